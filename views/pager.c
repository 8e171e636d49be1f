#include "views/pager.h"

#include "views/listing.h"
#include "views/review.h"

const char *entry_what(const Entry *entry) {
    return entry->is_script ? "script" : "file";
}

bool entry_is_removed(const Entry *entry) {
    return entry->difference && entry->difference->change == DIFFERENCE_REMOVED;
}

bool entry_has_diff(const Entry *entry) {
    return entry->difference && entry->difference->change != DIFFERENCE_ADDED;
}

Line *entry_title(const Entry *entry) {
    Line *title = line_new();
    if (entry->difference) {
        review_add_change(title, entry->difference->change);
        line_add(title, STYLE_PLAIN, " ");
    }
    line_add(title, STYLE_STRONG, entry->name);
    return title;
}

void entry_ask(const Entry *entry, const Review *review, Source *source) {
    ContentQuery query = {
        .path = *review->path ? review->path : NULL,
        .digest = review->digest,
        .from_digest = entry_has_diff(entry) ? review->upgrade->from_digest : NULL,
        .file = entry->is_script ? NULL : entry->name,
        .script = entry->is_script ? entry->name : NULL,
    };
    if (query.path)
        client_review_content(source->client, &query, source_receive, source);
    else
        client_bundle_content(source->client, review->name, &query, source_receive, source);
}

typedef struct {
    const Review *review;
    Entry entry; // its name is the view's subject
} Pager;

static void close_pager(View *view) {
    model_unref(((Pager *)view->state)->review);
}

static void banner(View *view, Page *page, G_GNUC_UNUSED int max_lines) {
    page_title(page, entry_title(&((const Pager *)view->state)->entry));
}

static void write_script(View *view, Page *page) {
    listing_write_text(((const Pager *)view->state)->entry.source, G_MAXINT, page);
}

static void script_status(View *view, Line *line) {
    add_counted(line, STYLE_DIM, listing_count_lines(((const Pager *)view->state)->entry.source),
                "line");
}

static void ask(Source *source) {
    const Pager *pager = source->view->state;
    entry_ask(&pager->entry, pager->review, source);
}

static void arrived(Source *source) {
    view_arrange(source->view);
}

static void write_content(View *view, Page *page) {
    listing_write(view->main->reply, G_MAXINT, page);
}

static void content_status(View *view, Line *line) {
    listing_add_count(line, view->main->reply);
}

static Outcome open_whole(View *view, G_GNUC_UNUSED const void *item) {
    const Pager *pager = view->state;
    if (entry_is_removed(&pager->entry))
        return outcome_notice("The upgrade removes it, so there is no new text.");
    Entry whole = pager->entry;
    whole.difference = NULL;
    return (Outcome){OUTCOME_PUSH, .child = pager_open(&view->host, pager->review, &whole)};
}

static const Verb no_verbs[] = {{0}};

static const Verb diff_verbs[] = {
    {"open", "whole text", "Read the whole new text", open_whole, .without_row = true},
    {0},
};

// A review holds its scripts, so this one fetches nothing.
static const ViewOps script_ops = {
    .state_size = sizeof(Pager),
    .close = close_pager,
    .banner = banner,
    .write = write_script,
    .status = script_status,
};

static const ViewOps content_ops = {
    .source = {.ask = ask, .arrived = arrived},
    .state_size = sizeof(Pager),
    .close = close_pager,
    .banner = banner,
    .write = write_content,
    .status = content_status,
};

static const ViewClass script_view = {"script",      "Script",          "What does this script do?",
                                      VIEW_DOCUMENT, .verbs = no_verbs, .ops = &script_ops};
static const ViewClass file_view = {"file",
                                    "File",
                                    "What does this file hold?",
                                    VIEW_DOCUMENT,
                                    .verbs = no_verbs,
                                    .ops = &content_ops};
static const ViewClass diff_view = {"diff",
                                    "Diff",
                                    "What does the upgrade change here?",
                                    VIEW_DOCUMENT,
                                    .verbs = diff_verbs,
                                    .ops = &content_ops};

View *pager_open(const ViewHost *host, const Review *review, const Entry *entry) {
    const ViewClass *whole = entry->is_script ? &script_view : &file_view;
    View *view = view_new(entry_has_diff(entry) ? &diff_view : whole, host, entry->name);
    Pager *pager = view->state;
    *pager = (Pager){model_ref(review), *entry};
    pager->entry.name = view->subject;
    if (view->class == &script_view)
        view->main->reply = model_ref(review);
    view_refresh(view);
    view_arrange(view);
    return view;
}
