// The Gaps view: what is still not confined.
#include <string.h>

#include "views/ops.h"

typedef struct {
    bool probe_next, probing;
} Gaps;

enum { STATE, ID, SEVERITY, BUNDLES, PROBE, TITLE };

static const Column columns[] = {
    [STATE] = {"STATE"},
    [ID] = {"GAP"},
    [SEVERITY] = {"RISK", .optional = 2},
    [BUNDLES] = {"BUNDLES", CELL_NUMBER, .optional = 3},
    [PROBE] = {"PROBE", .optional = 1},
    [TITLE] = {"WHAT IT MEANS", .min_width = 40},
    {0},
};

static void ask(Source *source) {
    Gaps *gaps = source->view->state;
    gaps->probing = gaps->probe_next;
    gaps->probe_next = false;
    (gaps->probing ? client_probe_gaps : client_gaps)(source->client, source_receive, source);
}

static char *id(const void *item) {
    return g_strdup(((const Gap *)item)->id);
}

static bool is_open(const Gap *gap) {
    return gap->state == GAP_OPEN && !gap->standing;
}

// What is open comes first, and what no setting changes comes last.
static int urgency(const Gap *gap) {
    if (gap->standing)
        return 3;
    return is_open(gap) ? 0 : gap->state == GAP_CLOSED ? 1 : 2;
}

static int compare_urgency(const void *left, const void *right) {
    return urgency(*(const Gap *const *)left) - urgency(*(const Gap *const *)right);
}

static void arrived(Source *source) {
    const GapList *gaps = source->reply;
    GPtrArray *items = g_ptr_array_new();
    for (size_t i = 0; i < gaps->count; i++)
        g_ptr_array_add(items, (void *)&gaps->items[i]);
    g_ptr_array_sort(items, compare_urgency);
    view_set_items(source->view, items);
}

static void add_state(Line *line, const Gap *gap) {
    if (is_open(gap))
        line_add(line, STYLE_DANGER, "OPEN");
    else if (gap->state == GAP_OPEN)
        line_add(line, STYLE_WARNING, "limit");
    else
        line_add(line, gap->state == GAP_CLOSED ? STYLE_GOOD : STYLE_DIM,
                 gap_state_names[gap->state]);
}

static void add_probe(Line *line, const Probe *probe) {
    if (probe->result == PROBE_HELD)
        line_add(line, STYLE_GOOD, "held");
    else
        line_add(line, STYLE_DANGER, "BREACHED");
}

static void cells(G_GNUC_UNUSED View *view, const void *item, Cells *row) {
    const Gap *gap = item;
    bool applies = gap->state == GAP_OPEN;
    add_state(row->cell[STATE], gap);
    row->rank[STATE] = urgency(gap);
    line_add(row->cell[ID], is_open(gap) ? STYLE_STRONG : STYLE_PLAIN, gap->id);
    line_add(row->cell[SEVERITY], is_open(gap) ? STYLE_WARNING : STYLE_DIM,
             applies ? gap->severity : NULL);
    row->rank[SEVERITY] =
        strcmp(gap->severity, "high") == 0 ? -1 : strcmp(gap->severity, "low") == 0;
    if (gap->bundles.count > 0)
        cells_count(row, BUNDLES, STYLE_PLAIN, (int64_t)gap->bundles.count);
    if (gap->probe)
        add_probe(row->cell[PROBE], gap->probe);
    line_add(row->cell[TITLE], applies ? STYLE_PLAIN : STYLE_DIM,
             applies ? gap->title : gap->evidence);
}

static void write_findings(const Gap *gap, Page *page) {
    page_field_joined(page, "Bundles", STYLE_STRONG, gap->bundles);
    page_field_text(page, "Evidence", STYLE_PLAIN, gap->evidence);
    if (gap->state == GAP_OPEN)
        page_field_text(page, gap->standing ? "Advice" : "To close", STYLE_PLAIN, gap->fix);
    page_field_changes(page, "Fix", gap->changes);
    if (gap->probe) {
        Line *line = line_new();
        add_probe(line, gap->probe);
        line_add(line, STYLE_PLAIN, " at ");
        add_time(line, STYLE_PLAIN, gap->probe->time);
        line_addf(line, STYLE_PLAIN, ": %s", gap->probe->detail);
        page_field(page, "Probe", line);
    }
}

static Line *title_of(const Gap *gap) {
    Line *title = line_of(STYLE_STRONG, gap->id);
    add_separator(title);
    add_state(title, gap);
    return title;
}

static void detail(G_GNUC_UNUSED View *view, const void *item, Page *page) {
    const Gap *gap = item;
    page_title(page, title_of(gap));
    if (gap->state == GAP_OPEN)
        page_addf(page, STYLE_STRONG, "%s", gap->title);
    write_findings(gap, page);
    if (gap->state == GAP_CLOSED)
        page_field_text(page, "If open", STYLE_DIM, gap->title);
    if (gap->standing)
        page_field_text(page, "Standing", STYLE_DIM,
                        "no setting closes it, so it is not counted as open");
    page_field_text(page, "In Zebflow", STYLE_DIM, gap->in_zebflow);
}

static void footer(View *view, Page *page) {
    for (guint i = 0; i < view->rows->len; i++) {
        const Gap *gap = view->rows->pdata[i];
        if (is_open(gap) || (gap->probe && gap->probe->result == PROBE_BREACHED)) {
            page_gap(page);
            page_title(page, title_of(gap));
            write_findings(gap, page);
        }
    }
}

static void status(View *view, Line *line) {
    int open = 0, closed = 0, held = 0, breached = 0;
    for (guint i = 0; i < view->items->len; i++) {
        const Gap *gap = view->items->pdata[i];
        open += is_open(gap);
        closed += gap->state == GAP_CLOSED;
        held += gap->probe && gap->probe->result == PROBE_HELD;
        breached += gap->probe && gap->probe->result == PROBE_BREACHED;
    }
    line_addf(line, open ? STYLE_DANGER : STYLE_GOOD, "%d open", open);
    line_addf(line, STYLE_DIM, ", %d closed", closed);
    if (((const Gaps *)view->state)->probing && view->main->busy) {
        add_separator(line);
        line_addf(line, STYLE_ACCENT, "probing%s", glyphs()->ellipsis);
    } else if (held + breached > 0) {
        add_separator(line);
        line_addf(line, breached ? STYLE_DANGER : STYLE_GOOD, "%d held, %d breached", held,
                  breached);
    }
}

static Outcome fix(G_GNUC_UNUSED View *view, const void *item) {
    const Gap *gap = item;
    if (gap->changes.count > 0)
        return outcome_stage_all(gap->changes);
    if (gap->state != GAP_OPEN)
        return outcome_notice("%s is %s: there is nothing to close.", gap->id,
                              gap_state_names[gap->state]);
    return outcome_notice("No change here closes %s. %s", gap->id, gap->fix);
}

static Outcome probe(View *view, G_GNUC_UNUSED const void *item) {
    Gaps *gaps = view->state;
    if (!gaps->probing || !view->main->busy) {
        gaps->probe_next = true;
        source_restart(view->main);
    }
    return (Outcome){0};
}

static Outcome open_bundle(G_GNUC_UNUSED View *view, const void *item) {
    const Gap *gap = item;
    return gap->bundles.count ? outcome_open(&bundle_view, gap->bundles.items[0], NULL)
                              : outcome_notice("This gap touches no bundle.");
}

static const Verb verbs[] = {
    {"fix", "close", "Stage the changes that close it", fix, .changes = true},
    {"probe", "probe", "Really try each boundary, with harmless canaries", probe,
     .without_row = true},
    {"bundle", "bundle", "Go to the first bundle that it touches", open_bundle},
    UNDO_VERB(NULL),
    {0},
};

static const ViewOps ops = {
    .source = {.ask = ask, .arrived = arrived, .topics = ON(TOPIC_POLICY)},
    .state_size = sizeof(Gaps),
    .columns = columns,
    .id = id,
    .cells = cells,
    .detail = detail,
    .footer = footer,
    .status = status,
};

const ViewClass gaps_view = {"gaps",    "Gaps",         "What is still not confined?",
                             VIEW_LIST, .verbs = verbs, .ops = &ops};
