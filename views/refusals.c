// The Refusals view: what has been tried, as it happens.
#include <inttypes.h>

#include "views/feed.h"
#include "views/refusal.h"

enum { TIME, BUNDLE, NODE, HOST, REASON, REFUSED_BY };

static const Column columns[] = {
    [TIME] = {"TIME"},
    [BUNDLE] = {"BUNDLE", .min_width = 12},
    [NODE] = {"NODE", .min_width = 5, .optional = 1},
    [HOST] = {"HOST", CELL_DOTTED, .min_width = 20},
    [REASON] = {"REASON", .min_width = 10},
    [REFUSED_BY] = {"REFUSED BY", .min_width = 10, .optional = 2},
    {0},
};

static char *id(const void *item) {
    return g_strdup_printf("%" PRId64, ((const Refusal *)item)->seq);
}

static void cells(G_GNUC_UNUSED View *view, const void *item, Cells *row) {
    const Refusal *refusal = item;
    add_time(row->cell[TIME], STYLE_DIM, refusal->time);
    add_refused_caller(row->cell[BUNDLE], refusal);
    line_add(row->cell[NODE], STYLE_PLAIN, refusal->node);
    add_refused_target(row->cell[HOST], refusal);
    line_add(row->cell[REASON], STYLE_DANGER, refusal_word(refusal));
    if (refusal->reported)
        line_add(row->cell[REFUSED_BY], STYLE_WARNING, "(reported) ");
    add_list(row->cell[REFUSED_BY], STYLE_PLAIN, refusal->refused_by);
}

static void detail(G_GNUC_UNUSED View *view, const void *item, Page *page) {
    const Refusal *refusal = item;
    Line *title = line_new();
    add_refused_caller(title, refusal);
    if (*refusal->host)
        line_addf(title, STYLE_PLAIN, " %s %s", glyphs()->arrow, refusal->host);
    add_separator(title);
    line_add(title, STYLE_DANGER, refusal_reason(refusal));
    page_title(page, title);
    refusal_explain(refusal, page);
}

static void banner(View *view, Page *page, int max_lines) {
    histogram_write(((const Feed *)view->state)->histogram, page, max_lines);
}

static void empty(View *view, Page *page) {
    const Summary *summary = view_summary(view);
    if (summary && summary->unrecorded > 0) {
        page_addf(page, STYLE_DANGER, "There were refusals, but the engine could not record them.");
    } else {
        page_addf(page, STYLE_STRONG, "No refusals.");
        page_addf(page, STYLE_PLAIN, "Whatever the engine stops appears here as it happens.");
        page_suggest(page, "Run a bundle's node", "run KIND");
    }
}

static void status(View *view, Line *line) {
    const Feed *feed = view->state;
    const RefusalPage *total = feed->total->reply, *unseen = feed->unseen->reply;
    line_add(line, feed->paused_at ? STYLE_WARNING : STYLE_GOOD,
             feed->paused_at ? "paused" : "following");
    if (unseen && unseen->total > 0)
        line_addf(line, STYLE_WARNING, ", %s new", text_count(unseen->total).text);
    add_separator(line);
    if (total)
        add_counted(line, STYLE_DIM, total->total, "refusal");
    else
        line_add(line, STYLE_DIM, "counting");
    if (feed->pruned > 0) {
        add_separator(line);
        line_addf(line, STYLE_DIM, "%s older pruned", text_count(feed->pruned).text);
    }
}

static void footer(View *view, Page *page) {
    const Feed *feed = view->state;
    if (feed->has_older)
        page_addf(page, STYLE_DIM, "These are the newest; `cordon refusals` prints them all.");
}

static Outcome group(View *view, G_GNUC_UNUSED const void *item) {
    return outcome_open(&groups_view, NULL, view->filter);
}

static Outcome toggle_follow(View *view, G_GNUC_UNUSED const void *item) {
    view_follow(view, !view_is_following(view));
    return (Outcome){0};
}

static const Verb verbs[] = {
    {"fix", "allow", "Stage all that would let this through", refusal_fix, .changes = true},
    {"fix-for", "for 10m", "The same for ten minutes; again for longer", refusal_fix_for_a_time,
     .changes = true},
    {"group", "group", "Group the rows, noisiest first", group, .without_row = true},
    {"bundle", "bundle", "Go to the bundle", refusal_open_bundle},
    {"toggle", NULL, "Pause, or follow again", toggle_follow, .without_row = true},
    {"deny", NULL, "Stage a denial of this host, which beats any grant", refusal_deny,
     .changes = true},
    {"suspend", NULL, "Stage the suspension of the bundle", refusal_suspend, .changes = true},
    {"export", NULL, "Export the filtered rows to a file", refusal_export, .without_row = true},
    UNDO_VERB(NULL),
    {0},
};

static const ViewOps ops = {
    .source = {.ask = feed_ask, .arrived = feed_arrived, .topics = ON(TOPIC_REFUSALS)},
    .state_size = sizeof(Feed),
    .open = feed_open,
    .close = feed_close,
    .refresh = feed_refresh,
    .refilter = feed_refilter,
    .notify = feed_notify,
    .shown = feed_shown,
    .columns = columns,
    .id = id,
    .cells = cells,
    .detail = detail,
    .banner = banner,
    .footer = footer,
    .empty = empty,
    .empty_in_zebflow =
        {"No refusal has been observed.",
         "That does not mean that there was none: cordon sees only what Zebflow logs."},
    .status = status,
};

const ViewClass refusals_view = {"refusals",
                                 "Refusals",
                                 "What has been tried, and stopped?",
                                 VIEW_FEED,
                                 .needs_summary = true,
                                 .verbs = verbs,
                                 .ops = &ops};
