// Refusals counted by bundle, host or reason, the noisiest first.
#include "views/refusal.h"

enum { MOST_GROUPS = 200, SPARK_WIDTH = 10 };

typedef struct {
    GroupBy by;
    const char *name;
} Grouping;

// In the order that the verb steps through them.
static const Grouping groupings[] = {
    {GROUP_BY_BUNDLE, "bundle"},
    {GROUP_BY_PAIR, "bundle and host"},
    {GROUP_BY_HOST, "host"},
    {GROUP_BY_CODE, "reason"},
};

typedef struct {
    size_t grouping;
    Source *histogram;
} Groups;

enum { COUNT, BUNDLE, HOST, REASON, TREND, FIRST, LAST };

static const Column columns[] = {
    [COUNT] = {"COUNT", CELL_NUMBER},
    [BUNDLE] = {"BUNDLE", .min_width = 12, .optional = 1},
    [HOST] = {"HOST", CELL_DOTTED, .min_width = 18, .optional = 1},
    [REASON] = {"REASON", .optional = 1},
    [TREND] = {"TREND", .optional = 2},
    [FIRST] = {"FIRST", .optional = 3},
    [LAST] = {"LAST"},
    {0},
};

static const Grouping *grouping_of(const View *view) {
    return &groupings[((const Groups *)view->state)->grouping];
}

static void open_groups(View *view) {
    Groups *groups = view->state;
    groups->histogram = view_add_source(view, &histogram_source);
    for (size_t i = 0; i < G_N_ELEMENTS(groupings); i++)
        if (g_strcmp0(view->subject, group_by_names[groupings[i].by]) == 0)
            groups->grouping = i;
    g_clear_pointer(&view->subject, g_free);
}

static void ask(Source *source) {
    GroupQuery query = {source->view->filter, grouping_of(source->view)->by, MOST_GROUPS,
                        .explain = true};
    client_refusal_groups(source->client, &query, source_receive, source);
}

static void arrived(Source *source) {
    const RefusalGroups *all = source->reply;
    VIEW_SET_LIST(source->view, all->groups);
    for (size_t i = 0; i < all->groups.count; i++)
        view_keep_moving(source->view, all->groups.items[i].spark);
    source_notify(((Groups *)source->view->state)->histogram, TOPIC_REFUSALS);
}

static void start_afresh(View *view) {
    view_forget(view);
    source_restart(view->main);
}

static char *id(const void *item) {
    return g_strdup(((const RefusalGroup *)item)->key);
}

static void add_name(Line *line, Style style, const char *name, const char *absent) {
    line_add(line, *name ? style : STYLE_DIM, or_else(name, absent));
}

static void cells(View *view, const void *item, Cells *row) {
    const RefusalGroup *group = item;
    GroupBy by = grouping_of(view)->by;
    cells_count(row, COUNT, STYLE_DANGER, group->count);
    if (by == GROUP_BY_BUNDLE || by == GROUP_BY_PAIR)
        add_name(row->cell[BUNDLE], STYLE_STRONG, group->bundle, "(project)");
    if (by == GROUP_BY_HOST || by == GROUP_BY_PAIR)
        add_name(row->cell[HOST], STYLE_PLAIN, group->host,
                 group->other_hosts ? "(other hosts)" : "(no host)");
    if (by == GROUP_BY_CODE)
        line_add(row->cell[REASON], STYLE_PLAIN, refusal_code_reason(group->code));
    add_sparkline(row->cell[TREND], group->spark, SPARK_WIDTH);
    add_time(row->cell[FIRST], STYLE_DIM, group->first);
    add_age(row->cell[LAST], STYLE_PLAIN, group->last);
    row->rank[FIRST] = (double)group->first;
    row->rank[LAST] = -(double)group->last;
}

static void detail(View *view, const void *item, Page *page) {
    const RefusalGroup *group = item;
    const RefusalGroups *all = view->main->reply;
    Line *title = line_new();
    add_counted(title, STYLE_STRONG, group->count, "refusal");
    line_addf(title, STYLE_PLAIN, ", %d%% of all", (int)(group->count * 100 / MAX(all->total, 1)));
    if (group->latest)
        line_add(title, STYLE_PLAIN, "; the latest:");
    page_title(page, title);
    if (group->other_hosts)
        page_addf(page, STYLE_WARNING, "These are for too many hosts to count one by one.");
    if (group->latest)
        refusal_explain(group->latest, page);
}

static void banner(View *view, Page *page, int max_lines) {
    histogram_write(((const Groups *)view->state)->histogram, page, max_lines);
}

static void empty(G_GNUC_UNUSED View *view, Page *page) {
    page_addf(page, STYLE_STRONG, "No refusals to group.");
}

static void status(View *view, Line *line) {
    add_counted(line, STYLE_DIM, ((const RefusalGroups *)view->main->reply)->total, "refusal");
    line_addf(line, STYLE_ACCENT, " by %s", grouping_of(view)->name);
    if (view->items->len >= MOST_GROUPS)
        line_addf(line, STYLE_DIM, ", the top %d", MOST_GROUPS);
}

static void footer(View *view, Page *page) {
    if (view->items->len >= MOST_GROUPS)
        page_addf(page, STYLE_DIM, "These are the %d largest groups; --filter narrows them.",
                  MOST_GROUPS);
}

static Outcome regroup(View *view, G_GNUC_UNUSED const void *item) {
    Groups *groups = view->state;
    groups->grouping = (groups->grouping + 1) % G_N_ELEMENTS(groupings);
    view->sorted = -1;
    start_afresh(view);
    return (Outcome){0};
}

static Outcome open_rows(G_GNUC_UNUSED View *view, const void *item) {
    const RefusalGroup *group = item;
    if (!*group->filter)
        return outcome_notice("No filter selects just these rows.");
    return outcome_open(&refusals_view, NULL, group->filter);
}

static Outcome on_latest(View *view, const RefusalGroup *group,
                         Outcome (*verb)(View *, const void *)) {
    return group->latest ? verb(view, group->latest)
                         : outcome_notice("This row stands for many different refusals.");
}

static Outcome fix(View *view, const void *item) {
    return on_latest(view, item, refusal_fix);
}

static Outcome fix_for_a_time(View *view, const void *item) {
    return on_latest(view, item, refusal_fix_for_a_time);
}

static Outcome open_bundle(View *view, const void *item) {
    return on_latest(view, item, refusal_open_bundle);
}

static Outcome deny(View *view, const void *item) {
    return on_latest(view, item, refusal_deny);
}

static Outcome suspend(View *view, const void *item) {
    return on_latest(view, item, refusal_suspend);
}

static const Verb verbs[] = {
    {"fix", "allow", "Stage all that would let the group's latest through", fix, .changes = true},
    {"fix-for", "for 10m", "The same for ten minutes; again for longer", fix_for_a_time,
     .changes = true},
    {"group", "regroup", "Group by bundle, bundle and host, host, or reason", regroup,
     .without_row = true},
    {"open", "rows", "Show the group's refusals", open_rows},
    {"bundle", NULL, "Go to the bundle", open_bundle},
    {"deny", NULL, "Stage a denial of the latest host", deny, .changes = true},
    {"suspend", NULL, "Stage the suspension of the bundle", suspend, .changes = true},
    {"export", NULL, "Export the filtered rows to a file", refusal_export, .without_row = true},
    UNDO_VERB(NULL),
    {0},
};

static const ViewOps ops = {
    .source = {.ask = ask,
               .arrived = arrived,
               .topics = ON(TOPIC_REFUSALS) | ON(TOPIC_POLICY),
               .spacing_ms = 250},
    .state_size = sizeof(Groups),
    .open = open_groups,
    .refilter = start_afresh,
    .columns = columns,
    .id = id,
    .cells = cells,
    .detail = detail,
    .banner = banner,
    .footer = footer,
    .empty = empty,
    .status = status,
};

const ViewClass groups_view = {"groups",  "Groups",       "Who is refused most, and where?",
                               VIEW_LIST, .verbs = verbs, .ops = &ops};
