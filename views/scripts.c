// The scripts and files of a review, and the pager for one script.
#include <string.h>

#include "views/review.h"

enum { TAB_WIDTH = 4, MOST_LINES_IN_DETAIL = 200 };

// Shows a reply that it is given, in place of fetching one.
static View *open_on(const ViewClass *class, const ViewHost *host, const char *subject,
                     const Review *review) {
    View *view = view_new(class, host, subject);
    view->main->reply = model_ref(review);
    return view;
}

// Tabs become spaces, and the return of a CRLF goes. Any other control stays, to be escaped.
static Line *source_line(const char *start, const char *end) {
    g_autoptr(GString) text = g_string_new(NULL);
    if (end > start && end[-1] == '\r')
        end--;
    for (; start < end; start++)
        if (*start == '\t')
            g_string_append_printf(text, "%*s", TAB_WIDTH - (int)(text->len % TAB_WIDTH), "");
        else
            g_string_append_c(text, *start);
    return line_of(STYLE_PLAIN, text->str);
}

static int count_lines(const char *source) {
    int lines = 0;
    for (; *source; source++)
        lines += *source == '\n' || !source[1];
    return lines;
}

static void write_source(const char *source, int most_lines, Page *page) {
    int lines = count_lines(source);
    int digits = g_snprintf(NULL, 0, "%d", lines);
    for (int number = 1; number <= MIN(lines, most_lines); number++) {
        const char *end = strchrnul(source, '\n');
        Line *gutter = line_new();
        line_addf(gutter, STYLE_DIM, "%*d ", digits, number);
        page_hang(page, gutter, source_line(source, end));
        source = *end ? end + 1 : end;
    }
    if (lines > most_lines)
        page_add(page, more_line(lines - most_lines));
}

typedef struct {
    const Script *script;
} Pager;

static void write_script(View *view, Page *page) {
    write_source(((const Pager *)view->state)->script->source, G_MAXINT, page);
}

static void pager_empty(G_GNUC_UNUSED View *view, Page *page) {
    page_addf(page, STYLE_DIM, "The script is empty.");
}

static void pager_status(View *view, Line *line) {
    add_counted(line, STYLE_DIM, count_lines(((const Pager *)view->state)->script->source), "line");
}

static const ViewOps pager_ops = {
    .state_size = sizeof(Pager),
    .write = write_script,
    .empty = pager_empty,
    .status = pager_status,
};

static const ViewClass pager_view = {"script",
                                     "Script",
                                     "What does this script do?",
                                     VIEW_DOCUMENT,
                                     .verbs = (const Verb[]){{0}},
                                     .ops = &pager_ops};

// One of the two is set.
typedef struct {
    const Script *script;
    const PackageFile *file;
} Entry;

typedef struct {
    Entry *entries;
} Contents;

enum { WHAT, NAME, SIZE };

static const Column columns[] = {
    [WHAT] = {"WHAT"},
    [NAME] = {"NAME", .min_width = 20},
    [SIZE] = {"SIZE", CELL_NUMBER},
    {0},
};

static void close_contents(View *view) {
    g_free(((Contents *)view->state)->entries);
}

static char *name_of(const void *item) {
    const Entry *entry = item;
    return entry->file ? g_strdup(entry->file->path)
                       : g_strdup_printf("%s > %s", entry->script->function, entry->script->node);
}

static void cells(G_GNUC_UNUSED View *view, const void *item, Cells *row) {
    const Entry *entry = item;
    g_autofree char *name = name_of(entry);
    guint64 size = entry->file ? (guint64)entry->file->size : strlen(entry->script->source);
    line_add(row->cell[WHAT], STYLE_DIM, entry->file ? "file" : "script");
    line_add(row->cell[NAME], entry->file ? STYLE_PLAIN : STYLE_STRONG, name);
    line_add(row->cell[SIZE], STYLE_PLAIN, text_size(size).text);
    row->rank[SIZE] = (double)size;
}

static void detail(View *view, const void *item, Page *page) {
    const Entry *entry = item;
    g_autofree char *name = name_of(entry);
    page_title(page, line_of(STYLE_STRONG, name));
    if (entry->script)
        write_source(entry->script->source, MOST_LINES_IN_DETAIL, page);
    else
        page_addf(page, STYLE_DIM, "One of the files under the digest %s",
                  ((const Review *)view->main->reply)->digest);
}

static void status(View *view, Line *line) {
    const Review *review = view->main->reply;
    add_counted(line, STYLE_DIM, (int64_t)review->scripts.count, "script");
    add_separator(line);
    add_counted(line, STYLE_DIM, (int64_t)review->files.count, "file");
}

static Outcome open_script(View *view, const void *item) {
    const Entry *entry = item;
    if (!entry->script)
        return outcome_notice("Only scripts open here; this is a file of the package.");
    g_autofree char *name = name_of(entry);
    View *pager = open_on(&pager_view, &view->host, name, view->main->reply);
    ((Pager *)pager->state)->script = entry->script;
    view_arrange(pager);
    return (Outcome){OUTCOME_PUSH, .child = pager};
}

static const Verb verbs[] = {
    {"open", "read", "Read the whole script", open_script},
    {0},
};

static const ViewOps ops = {
    .state_size = sizeof(Contents),
    .close = close_contents,
    .columns = columns,
    .id = name_of,
    .cells = cells,
    .detail = detail,
    .status = status,
};

static const ViewClass scripts_view = {
    "scripts", "Scripts",      "What code does the package hold?",
    VIEW_LIST, .verbs = verbs, .ops = &ops};

View *scripts_open(const ViewHost *host, const Review *review) {
    View *view = open_on(&scripts_view, host, review->name, review);
    size_t count = review->scripts.count + review->files.count;
    Entry *entries = ((Contents *)view->state)->entries = g_new0(Entry, count);
    for (size_t i = 0; i < review->scripts.count; i++)
        entries[i].script = &review->scripts.items[i];
    for (size_t i = 0; i < review->files.count; i++)
        entries[review->scripts.count + i].file = &review->files.items[i];
    view_set_array(view, entries, count, sizeof *entries);
    return view;
}
