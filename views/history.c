// The History view: who changed what, and when.
#include <inttypes.h>

#include "views/ops.h"

enum { PAGE_ROWS = 1000 };

// Older pages are kept as the operator asks for them.
typedef struct {
    GPtrArray *pages; // of HistoryList, newest first
    int64_t before;   // of the call in flight; zero for the newest
    bool wants_older;
} History;

enum { WHEN, REVISION, ACTOR, CHANGE };

static const Column columns[] = {
    [WHEN] = {"WHEN"},
    [REVISION] = {"REV", CELL_NUMBER},
    [ACTOR] = {"WHO", .min_width = 10},
    [CHANGE] = {"CHANGE", .min_width = 30},
    {0},
};

static void release_page(void *page) {
    model_unref(page);
}

static void open_history(View *view) {
    ((History *)view->state)->pages = g_ptr_array_new_with_free_func(release_page);
}

static void close_history(View *view) {
    g_ptr_array_unref(((History *)view->state)->pages);
}

static void ask(Source *source) {
    History *history = source->view->state;
    const GPtrArray *items = source->view->items;
    history->before =
        history->wants_older ? ((const HistoryEntry *)items->pdata[items->len - 1])->seq : 0;
    history->wants_older = false;
    client_history(source->client, PAGE_ROWS, history->before, source_receive, source);
}

static void arrived(Source *source) {
    History *history = source->view->state;
    if (history->before == 0)
        g_ptr_array_set_size(history->pages, 0);
    g_ptr_array_add(history->pages, model_ref(source->reply));
    GPtrArray *items = g_ptr_array_new();
    for (guint i = 0; i < history->pages->len; i++) {
        const HistoryList *page = history->pages->pdata[i];
        for (size_t j = 0; j < page->count; j++)
            g_ptr_array_add(items, (void *)&page->items[j]);
    }
    view_set_items(source->view, items);
}

static bool has_older(const View *view) {
    const HistoryList *page = view->main->reply;
    return page && page->count == PAGE_ROWS;
}

static char *id(const void *item) {
    return g_strdup_printf("%" PRId64, ((const HistoryEntry *)item)->seq);
}

static void cells(G_GNUC_UNUSED View *view, const void *item, Cells *row) {
    const HistoryEntry *entry = item;
    add_time(row->cell[WHEN], STYLE_DIM, entry->time);
    line_addf(row->cell[REVISION], STYLE_DIM, "%" PRId64, entry->revision);
    line_add(row->cell[ACTOR], STYLE_STRONG, entry->actor);
    line_add(row->cell[CHANGE], STYLE_PLAIN, entry->summary);
    row->rank[WHEN] = row->rank[REVISION] = (double)entry->seq;
}

static void detail(G_GNUC_UNUSED View *view, const void *item, Page *page) {
    const HistoryEntry *entry = item;
    Line *title = line_new(), *when = line_new();
    line_addf(title, STYLE_STRONG, "Revision %" PRId64 " of %s", entry->revision, entry->project);
    page_title(page, title);
    page_addf(page, STYLE_PLAIN, "%s", entry->summary);
    page_field_text(page, "By", STYLE_PLAIN, entry->actor);
    add_date_and_time(when, STYLE_PLAIN, entry->time);
    page_field(page, "When", when);
    page_field_text(page, "Kind", STYLE_DIM, entry->op);
}

static void empty(G_GNUC_UNUSED View *view, Page *page) {
    page_addf(page, STYLE_STRONG, "Nothing has been changed in this project.");
    page_addf(page, STYLE_PLAIN, "Every install, grant, patch and expiry will be listed here.");
}

static void status(View *view, Line *line) {
    if (has_older(view))
        line_add(line, STYLE_WARNING, ", and older ones");
}

static void footer(View *view, Page *page) {
    if (has_older(view))
        page_addf(page, STYLE_DIM, "These are the newest; `cordon ledger export` holds them all.");
}

static Outcome load_older(View *view, G_GNUC_UNUSED const void *item) {
    if (!has_older(view))
        return outcome_notice("That is the whole history.");
    ((History *)view->state)->wants_older = true;
    source_restart(view->main);
    return (Outcome){0};
}

static const Verb verbs[] = {
    UNDO_VERB("undo latest"),
    {"add", NULL, "Load older changes", load_older, .without_row = true},
    {0},
};

static const ViewOps ops = {
    .source = {.ask = ask, .arrived = arrived, .topics = ON(TOPIC_POLICY)},
    .state_size = sizeof(History),
    .open = open_history,
    .close = close_history,
    .columns = columns,
    .id = id,
    .cells = cells,
    .detail = detail,
    .empty = empty,
    .status = status,
    .footer = footer,
    .noun = "change",
};

const ViewClass history_view = {"history", "History",      "Who changed what, and when?",
                                VIEW_LIST, .verbs = verbs, .ops = &ops};
