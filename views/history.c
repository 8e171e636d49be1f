// The History view: who changed what, and when.
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "views/ops.h"

enum { PAGE_ROWS = 1000, MARGIN_ROWS = 50, CATCH_UP_MS = 250 };

// Older pages are added as the operator scrolls down to them.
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
    (history->before == 0 ? view_set_items : view_revise_items)(source->view, items);
}

static bool has_older(const View *view) {
    const HistoryList *page = view->main->reply;
    return page && page->count == PAGE_ROWS;
}

static char *id(const void *item) {
    return g_strdup_printf("%" PRId64, ((const HistoryEntry *)item)->seq);
}

// A record's deadline ends its summary, in UTC.
static void add_summary(Line *line, const char *summary) {
    static const char UNTIL[] = ", until ";
    const char *ending = g_strrstr(summary, UNTIL);
    int64_t deadline;
    if (ending && timestamp_parse(ending + strlen(UNTIL), &deadline, NULL)) {
        line_addf(line, STYLE_PLAIN, "%.*s", (int)(ending - summary), summary);
        add_deadline(line, deadline);
    } else {
        line_add(line, STYLE_PLAIN, summary);
    }
}

static void cells(G_GNUC_UNUSED View *view, const void *item, Cells *row) {
    const HistoryEntry *entry = item;
    add_time(row->cell[WHEN], STYLE_DIM, entry->time);
    if (*entry->project)
        line_addf(row->cell[REVISION], STYLE_DIM, "%" PRId64, entry->revision);
    line_add(row->cell[ACTOR], STYLE_STRONG, entry->actor);
    add_summary(row->cell[CHANGE], entry->summary);
    row->rank[WHEN] = row->rank[REVISION] = (double)entry->seq;
}

static void detail(G_GNUC_UNUSED View *view, const void *item, Page *page) {
    const HistoryEntry *entry = item;
    Line *title = line_new(), *what = line_new(), *when = line_new();
    if (!*entry->project)
        line_add(title, STYLE_STRONG, "Of the engine, for every project");
    else
        line_addf(title, STYLE_STRONG, "Revision %" PRId64 " of %s", entry->revision,
                  entry->project);
    page_title(page, title);
    add_summary(what, entry->summary);
    page_add(page, what);
    page_field_text(page, "By", STYLE_PLAIN, entry->actor);
    add_date_and_time(when, STYLE_PLAIN, entry->time);
    page_field(page, "When", when);
    page_field_text(page, "Kind", STYLE_DIM, entry->op);
}

// A record of the engine's own, such as a pairing, has no revision.
static int64_t newest_revision(const View *view) {
    for (guint i = 0; i < view->items->len; i++)
        if (*((const HistoryEntry *)view->items->pdata[i])->project)
            return ((const HistoryEntry *)view->items->pdata[i])->revision;
    return 0;
}

// A narrowing is in force, and announced, a moment before its record is written.
static void catch_up(View *view) {
    const Summary *summary = view_summary(view);
    if (summary && !view_shows_zebflow(view) && summary->revision > newest_revision(view))
        source_expire(view->main, CATCH_UP_MS);
}

static void empty(View *view, Page *page) {
    catch_up(view);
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

static void shown(View *view, int first, int count) {
    catch_up(view);
    if (has_older(view) && first + count > view_count(view) - MARGIN_ROWS) {
        ((History *)view->state)->wants_older = true;
        source_fetch(view->main);
    }
}

static const Verb verbs[] = {
    UNDO_VERB("undo latest"),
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
    .shown = shown,
    .noun = "change",
};

const ViewClass history_view = {"history", "History",      "Who changed what, and when?",
                                VIEW_LIST, .verbs = verbs, .ops = &ops};
