// Watching: refusals, their export, gaps and history.
#include "base/text.h"
#include "client/streams.h"
#include "tui/actions/csv.h"
#include "tui/actions/groups.h"
#include "tui/actions/output.h"
#include "tui/actions/values.h"
#include "views/render.h"

#define PAGE_ROWS 500
#define PROGRESS_ROWS 10000

typedef enum { FORMAT_JSONL, FORMAT_CSV, FORMAT_TEXT } Format;
static const char *const format_names[] = {"jsonl", "csv", NULL};

typedef struct {
    Output *output;
    Format format;
    bool follow, interrupted;
    int64_t rows;
    int64_t wanted; // how many older rows --last still asks for
} Feed;

static void write_decoded(const Feed *feed, const Refusal *refusal, bool colour) {
    FILE *out = feed->output->stream;
    if (feed->format == FORMAT_CSV) {
        csv_write_refusal(out, refusal);
        return;
    }
    g_autoptr(Line) line = refusal_line(refusal);
    line_print(line, out, colour);
}

static bool write_row(Invocation *invocation, const char *json, Error **error) {
    const Feed *feed = invocation_state(invocation);
    if (feed->format == FORMAT_JSONL) {
        fputs(json, feed->output->stream);
        putc('\n', feed->output->stream);
        return true;
    }
    const Refusal *refusal = refusal_decode(json, error);
    if (!refusal)
        return false;
    write_decoded(feed, refusal, invocation_frontend(invocation)->colour);
    model_unref(refusal);
    return true;
}

static bool check_written(const Feed *feed, Error **error) {
    FILE *out = feed->output->stream;
    if (feed->follow)
        fflush(out);
    return !ferror(out) || error_set_errno(error, ERROR_FAILED, "cannot write the refusals");
}

static void on_row(void *data, const char *json) {
    Invocation *invocation = data;
    Feed *feed = invocation_state(invocation);
    g_autoptr(Error) error = NULL;
    feed->interrupted = false;
    if (!write_row(invocation, json, &error) || !check_written(feed, &error))
        invocation_finish(invocation, error);
    else if (++feed->rows % PROGRESS_ROWS == 0 && feed->output->path)
        invocation_progress(invocation, "Exporting: %s refusals", text_count(feed->rows).text);
}

static void on_rows_ended(void *data, const Error *error) {
    Invocation *invocation = data;
    const Feed *feed = invocation_state(invocation);
    if (!error && feed->rows == 0 && feed->format == FORMAT_TEXT)
        print_note(invocation_has(invocation, "filter") ? "no refusal matches the filter"
                                                        : "no refusal is recorded in this project");
    g_autofree char *what =
        g_strdup_printf("%s refusal%s", text_count(feed->rows).text, feed->rows == 1 ? "" : "s");
    output_finish(feed->output, invocation, what, error);
}

static void on_interrupted(void *data, const Error *error) {
    Feed *feed = invocation_state(data);
    g_autofree char *note = g_strconcat(error->message, "; waiting to resume", NULL);
    if (!feed->interrupted)
        print_note(note);
    feed->interrupted = true;
}

static void stream_after(Invocation *invocation, int64_t seq) {
    const Feed *feed = invocation_state(invocation);
    if (feed->format == FORMAT_CSV)
        csv_write_header(feed->output->stream);
    client_stream_refusals(invocation_client(invocation), invocation_option(invocation, "filter"),
                           seq, feed->follow,
                           &(RecordReader){on_row, on_rows_ended, on_interrupted, invocation});
}

static void on_tail_page(void *data, const void *reply, const Error *error);

static void fetch_tail_page(Invocation *invocation, int64_t before) {
    const Feed *feed = invocation_state(invocation);
    RefusalQuery query = {invocation_option(invocation, "filter"),
                          CLAMP(feed->wanted, 1, PAGE_ROWS), before};
    client_refusals(invocation_client(invocation), &query, on_tail_page, invocation);
}

// Pages back to where `--last` starts. Without it, one page proves that the engine is there and
// takes the filter, since a stream that follows would wait for it for ever.
static void on_tail_page(void *data, const void *reply, const Error *error) {
    Invocation *invocation = data;
    Feed *feed = invocation_state(invocation);
    const RefusalPage *page = reply;
    if (invocation_failed(invocation, error))
        return;
    if (feed->wanted == 0 || page->rows.count == 0 || !page->older) {
        stream_after(invocation, 0);
        return;
    }
    feed->wanted -= page->rows.count;
    if (feed->wanted > 0)
        fetch_tail_page(invocation, page->rows.items[0].seq);
    else
        stream_after(invocation, page->rows.items[0].seq - 1);
}

static void write_refusals(Invocation *invocation, const char *file, Format format) {
    g_autoptr(Error) error = NULL;
    Feed *feed = invocation_keep(invocation, g_new0(Feed, 1), g_free);
    invocation_set_state(invocation, feed);
    *feed =
        (Feed){output_open(invocation, file, &error), format, invocation_has(invocation, "follow"),
               .wanted = value_count(invocation, "last", &error)};
    if (invocation_failed(invocation, error))
        return;
    if (feed->wanted || feed->follow)
        fetch_tail_page(invocation, 0);
    else
        stream_after(invocation, 0);
}

static void show_groups(Invocation *invocation) {
    g_autoptr(Error) error = NULL;
    GroupQuery query = {invocation_option(invocation, "filter"),
                        value_choice(invocation, "group", group_by_names, &error)};
    if (invocation_has(invocation, "follow") || invocation_has(invocation, "last") ||
        invocation_has(invocation, "csv"))
        error_set(&error, ERROR_INPUT, "--group goes with none of --follow, --last and --csv");
    if (invocation_failed(invocation, error))
        return;
    if (invocation_has(invocation, "json"))
        client_refusal_groups(invocation_client(invocation), &query, invocation_print_reply,
                              invocation);
    else
        invocation_show_view(invocation, "groups", group_by_names[query.by], query.filter);
}

static void refusals(Invocation *invocation) {
    bool json = invocation_has(invocation, "json"), csv = invocation_has(invocation, "csv");
    if (invocation_has(invocation, "group"))
        show_groups(invocation);
    else if (json && csv)
        invocation_fail(invocation, ERROR_INPUT, "choose one of --json and --csv");
    else if (csv)
        write_refusals(invocation, NULL, FORMAT_CSV);
    else if (invocation_frontend(invocation)->is_shell)
        write_refusals(invocation, NULL, json ? FORMAT_JSONL : FORMAT_TEXT);
    else
        invocation_show_view(invocation, "refusals", NULL, invocation_option(invocation, "filter"));
}

static void export_refusals(Invocation *invocation) {
    const char *file = invocation_operand(invocation, 0);
    g_autofree char *folded = g_ascii_strdown(file, -1);
    g_autoptr(Error) error = NULL;
    Format format = value_choice(invocation, "format", format_names, &error);
    if (!invocation_has(invocation, "format") && g_str_has_suffix(folded, ".csv"))
        format = FORMAT_CSV;
    if (!invocation_failed(invocation, error))
        write_refusals(invocation, file, format);
}

static void on_probed(void *data, const void *reply, const Error *error) {
    if (error || invocation_has(data, "json"))
        invocation_print_reply(data, reply, error);
    else
        invocation_show_view(data, "gaps", NULL, NULL);
}

static void gaps(Invocation *invocation) {
    Client *client = invocation_client(invocation);
    if (invocation_has(invocation, "probe")) {
        invocation_progress(invocation, "Probing each boundary");
        client_probe_gaps(client, on_probed, invocation);
    } else if (invocation_has(invocation, "json")) {
        client_gaps(client, invocation_print_reply, invocation);
    } else {
        invocation_show_view(invocation, "gaps", NULL, NULL);
    }
}

// The engine answers in pages, whose entries are joined here into one array.
static void on_history_page(void *data, const void *reply, const Error *error) {
    Invocation *invocation = data;
    const HistoryList *page = reply;
    GString *entries = invocation_state(invocation);
    if (invocation_failed(invocation, error))
        return;
    if (page->count == 0) {
        printf("[%s]\n", entries->str);
        invocation_finish(invocation, NULL);
        return;
    }
    g_autofree char *json = model_json(page);
    if (entries->len > 0)
        g_string_append_c(entries, ',');
    g_string_append_len(entries, json + 1, strlen(json) - 2);
    client_history(invocation_client(invocation), PAGE_ROWS, page->items[page->count - 1].seq,
                   on_history_page, invocation);
}

static void string_free(void *string) {
    g_string_free(string, true);
}

static void history(Invocation *invocation) {
    if (!invocation_has(invocation, "json")) {
        invocation_show_view(invocation, "history", NULL, NULL);
        return;
    }
    invocation_set_state(invocation, invocation_keep(invocation, g_string_new(NULL), string_free));
    client_history(invocation_client(invocation), PAGE_ROWS, 0, on_history_page, invocation);
}

#define FILTER_OPTION \
    { "filter", "EXPR", "only the refusals that match" }
#define LAST_OPTION \
    { "last", "COUNT", "only the newest COUNT" }

const Action refusal_actions[] = {
    {
        "refusals",
        "",
        "list what was refused, oldest first",
        .details =
            "A filter is words that must all match: plain text, or FIELD:VALUE with the "
            "fields bundle, host, code, node, kind, chain, by, port, run, since and until. "
            "A value may hold * and ?, and a leading ! negates. With --json, each refusal is "
            "one line.",
        .examples = "refusals --follow --last 10\n"
                    "refusals --filter 'bundle:crm-sync host:*.test since:1h'\n"
                    "refusals --group host",
        .options = OPTIONS({"follow", NULL, "keep printing new ones, across engine restarts"},
                           FILTER_OPTION, LAST_OPTION,
                           {"group", "bundle|host|code|pair", "count them, largest group first"},
                           {"csv", NULL, "print them as CSV"}),
        .run = refusals,
    },
    {
        "export",
        "FILE",
        "write refusals to a file, as JSON Lines or CSV",
        .examples = "export refusals.jsonl\nexport today.csv --filter since:24h",
        .options =
            OPTIONS(FILTER_OPTION, LAST_OPTION,
                    {"format", "jsonl|csv", "by default csv if FILE ends in .csv"}, FORCE_OPTION),
        .traits = ACTION_WRITES_HERE,
        .run = export_refusals,
    },
    {
        "gaps",
        "",
        "show what is still not confined, and what would close it",
        .examples = "gaps\ngaps --probe",
        .options = OPTIONS({"probe", NULL, "first try each boundary with harmless canaries"}),
        .run = gaps,
    },
    {
        "history",
        "",
        "show who changed what, and when",
        .examples = "history",
        .run = history,
    },
    {NULL},
};
