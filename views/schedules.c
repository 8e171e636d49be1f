// The Schedules view: what the engine runs unasked.
#include "base/clock.h"
#include "views/ops.h"

enum { NAME, KIND, EVERY };

static const Column columns[] = {
    [NAME] = {"SCHEDULE", .min_width = 16},
    [KIND] = {"RUNS", CELL_DOTTED, .min_width = 24, .optional = 1},
    [EVERY] = {"EVERY"},
    {0},
};

static void arrived(Source *source) {
    VIEW_SET_LIST(source->view, *(const ScheduleList *)source->reply);
}

static char *id(const void *item) {
    return g_strdup(((const Schedule *)item)->name);
}

static void cells(G_GNUC_UNUSED View *view, const void *item, Cells *row) {
    const Schedule *schedule = item;
    line_add(row->cell[NAME], STYLE_STRONG, schedule->name);
    if (!g_str_equal(schedule->kind, schedule->name))
        line_add(row->cell[KIND], STYLE_PLAIN, schedule->kind);
    line_add(row->cell[EVERY], STYLE_PLAIN, schedule->every);
    int64_t every;
    if (duration_parse(schedule->every, &every, NULL))
        row->rank[EVERY] = (double)every;
}

static void detail(G_GNUC_UNUSED View *view, const void *item, Page *page) {
    const Schedule *schedule = item;
    page_title(page, line_of(STYLE_STRONG, schedule->name));
    page_addf(page, STYLE_PLAIN, "Runs %s every %s, under this project's sandbox.", schedule->kind,
              schedule->every);
}

static void empty(G_GNUC_UNUSED View *view, Page *page) {
    page_addf(page, STYLE_STRONG, "Nothing is scheduled in this project.");
    page_suggest(page, "Run a node again and again", "schedule add KIND --every 30s");
}

static Outcome add(G_GNUC_UNUSED View *view, G_GNUC_UNUSED const void *item) {
    return OUTCOME_PROMPT_FOR("schedule", "add");
}

static Outcome remove_schedule(G_GNUC_UNUSED View *view, const void *item) {
    return outcome_apply(&(Change){CHANGE_SCHEDULE_REMOVE, .name = ((const Schedule *)item)->name});
}

static const Verb verbs[] = {
    {"add", "add", "Schedule a node", add, .changes = true, .without_row = true},
    {"remove", "remove", "Remove it", remove_schedule, .changes = true},
    {0},
};

static const ViewOps ops = {
    .source = {.fetch = client_schedules, .arrived = arrived, .topics = ON(TOPIC_POLICY)},
    .columns = columns,
    .id = id,
    .cells = cells,
    .detail = detail,
    .empty = empty,
    .empty_in_zebflow = {"cordon does not read a Zebflow project's schedules.",
                         "See and change them in Zebflow."},
    .noun = "schedule",
};

const ViewClass schedules_view = {"schedules", "Schedules",           "What runs by itself?",
                                  VIEW_LIST,   .needs_summary = true, .verbs = verbs,
                                  .ops = &ops};
