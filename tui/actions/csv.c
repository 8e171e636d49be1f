#include "tui/actions/csv.h"

#include "base/clock.h"
#include "base/text.h"

// A spreadsheet would run a cell that starts like a formula; an apostrophe keeps it text. Some
// split at semicolons, so those are quoted too.
static void write_cell(FILE *out, const char *text) {
    g_autoptr(GString) safe = g_string_new(NULL);
    text_append_safe(safe, text, -1, CHARSET_UTF8);
    const char *start = safe->str + strspn(safe->str, " ");
    bool formula = *start && strchr("=+-@", *start);
    bool quoted = formula || strpbrk(safe->str, ",;\"");
    if (quoted)
        g_string_replace(safe, "\"", "\"\"", 0);
    fputs(formula ? ",\"'" : quoted ? ",\"" : ",", out);
    fputs(safe->str, out);
    if (quoted)
        putc('"', out);
}

static void write_list(FILE *out, Strings list) {
    g_autofree char *joined = g_strjoinv(" ", (char **)list.items);
    write_cell(out, joined);
}

void csv_write_header(FILE *out) {
    fputs("seq,time,project,bundle,chain,refused_by,node,kind,run,host,port,subject,code,message,"
          "reported\r\n",
          out);
}

void csv_write_refusal(FILE *out, const Refusal *refusal) {
    fprintf(out, "%" G_GINT64_FORMAT ",%s", refusal->seq, timestamp_format(refusal->time).text);
    write_cell(out, refusal->project);
    write_cell(out, refusal->bundle);
    write_list(out, refusal->chain);
    write_list(out, refusal->refused_by);
    write_cell(out, refusal->node);
    write_cell(out, refusal->kind);
    write_cell(out, refusal->run);
    write_cell(out, refusal->host);
    putc(',', out);
    if (refusal->port)
        fprintf(out, "%" G_GINT64_FORMAT, refusal->port);
    write_cell(out, refusal->subject);
    write_cell(out, refusal->code);
    write_cell(out, refusal->message);
    fputs(refusal->reported ? ",true\r\n" : ",false\r\n", out);
}
