#include "views/listing.h"

#include <stdlib.h>
#include <string.h>

#include "views/format.h"

enum { TAB_WIDTH = 4 };

static const char *next_line(const char *text) {
    const char *end = strchrnul(text, '\n');
    return *end ? end + 1 : end;
}

int listing_count_lines(const char *text) {
    int lines = 0;
    for (; *text; text = next_line(text))
        lines++;
    return lines;
}

// The first line of `start`. Tabs become spaces; any other control stays, to be escaped. So does
// the return of a CRLF on a line that is styled as a change, since it may be all that changed.
static Line *text_line(const char *start, Style style) {
    const char *end = strchrnul(start, '\n');
    if (style == STYLE_PLAIN && end > start && end[-1] == '\r')
        end--;
    g_autoptr(GString) text = g_string_new(NULL);
    for (; start < end; start++)
        if (*start == '\t')
            g_string_append_printf(text, "%*s", TAB_WIDTH - (int)(text->len % TAB_WIDTH), "");
        else
            g_string_append_c(text, *start);
    return line_of(style, text->str);
}

// Every row of a wrapped line repeats the mark and the rule; only the first has the numbers.
static void write_line(const char *mark, const char *numbers, Style style, const char *text,
                       Page *page) {
    int gutter = (int)(strlen(mark) + strlen(numbers));
    g_autoptr(Line) whole = text_line(text, style);
    g_autoptr(GPtrArray) parts =
        line_wrap(whole, page->width - gutter - text_width(glyphs()->trunk));
    for (guint i = 0; i < parts->len; i++) {
        Line *row = line_of(style, mark);
        line_addf(row, STYLE_DIM, "%*s%s", (int)strlen(numbers), i == 0 ? numbers : "",
                  glyphs()->trunk);
        line_append(row, parts->pdata[i]);
        page_title(page, row);
    }
}

static int digits_of(gint64 number) {
    return g_snprintf(NULL, 0, "%" G_GINT64_FORMAT, number);
}

static void write_rest(const char *rest, Page *page) {
    if (*rest)
        page_add(page, more_line((size_t)listing_count_lines(rest)));
}

void listing_write_text(const char *text, int most_lines, Page *page) {
    int digits = digits_of(listing_count_lines(text));
    if (!*text)
        page_addf(page, STYLE_DIM, "It is empty.");
    for (int number = 1; *text && number <= most_lines; number++, text = next_line(text)) {
        g_autofree char *numbers = g_strdup_printf("%*d ", digits, number);
        write_line("", numbers, STYLE_PLAIN, text, page);
    }
    write_rest(text, page);
}

// The numbers of the next line in the old text and in the new.
typedef struct {
    gint64 before, after;
} Position;

static bool is_old(const char *line) {
    return *line == ' ' || *line == '-';
}

static bool is_new(const char *line) {
    return *line == ' ' || *line == '+';
}

// The position after `line`. A hunk starts with "@@ -BEFORE,COUNT +AFTER,COUNT @@".
static Position advance(Position at, const char *line) {
    if (strncmp(line, "@@ -", strlen("@@ -")) != 0)
        return (Position){at.before + is_old(line), at.after + is_new(line)};
    char *rest;
    guint32 before = (guint32)strtoul(line + strlen("@@ -"), &rest, 10);
    return (Position){before, (guint32)strtoul(rest + strcspn(rest, "+\n"), NULL, 10)};
}

static void append_number(GString *numbers, int digits, bool shown, gint64 number) {
    if (shown)
        g_string_append_printf(numbers, "%*" G_GINT64_FORMAT " ", digits, number);
    else
        g_string_append_printf(numbers, "%*s ", digits, "");
}

static void write_diff_line(const char *line, Position at, int digits, Page *page) {
    if (!is_old(line) && !is_new(line)) {
        page_add(page, text_line(line, *line == '@' ? STYLE_ACCENT : STYLE_DIM));
        return;
    }
    g_autoptr(GString) numbers = g_string_new(" ");
    append_number(numbers, digits, is_old(line), at.before);
    append_number(numbers, digits, is_new(line), at.after);
    Style style = *line == ' ' ? STYLE_PLAIN : *line == '+' ? STYLE_GOOD : STYLE_DANGER;
    write_line((const char[]){*line, '\0'}, numbers->str, style, line + 1, page);
}

static void write_diff(const char *diff, int most_lines, Page *page) {
    Position end = {0}, at = {0};
    for (const char *line = diff; *line; line = next_line(line))
        end = advance(end, line);
    int digits = digits_of(MAX(MAX(end.before, end.after) - 1, 0));
    if (!*diff)
        page_addf(page, STYLE_DIM, "It is empty.");
    for (int count = 0; *diff && count < most_lines; count++, diff = next_line(diff)) {
        write_diff_line(diff, at, digits, page);
        at = advance(at, diff);
    }
    write_rest(diff, page);
}

static void write_omission(const Content *content, Page *page) {
    bool binary = content->omitted == OMITTED_BINARY;
    if (content->text) {
        page_addf(page, STYLE_WARNING, "There is no diff, as %s. This is the whole new text.",
                  binary ? "the old version is binary" : "it is too large to compare");
        return;
    }
    Line *line = line_of(STYLE_WARNING, binary ? "Binary, or not UTF-8: " : "Too large to show: ");
    line_add(line, STYLE_WARNING,
             text_size((guint64)(content->size ? content->size : content->from_size)).text);
    if (content->size && content->from_size)
        line_addf(line, STYLE_WARNING, ", was %s", text_size((guint64)content->from_size).text);
    page_add(page, line);
}

void listing_write(const Content *content, int most_lines, Page *page) {
    if (content->omitted != OMITTED_NOTHING)
        write_omission(content, page);
    if (content->diff)
        write_diff(content->diff, most_lines, page);
    else if (content->text)
        listing_write_text(content->text, most_lines, page);
}

void listing_add_count(Line *line, const Content *content) {
    if (!content->diff) {
        if (content->text)
            add_counted(line, STYLE_DIM, listing_count_lines(content->text), "line");
        return;
    }
    gint64 added = 0, removed = 0;
    for (const char *each = content->diff; *each; each = next_line(each)) {
        added += *each == '+';
        removed += *each == '-';
    }
    line_addf(line, STYLE_GOOD, "+%s", text_count(added).text);
    line_addf(line, STYLE_DANGER, " -%s", text_count(removed).text);
}
