// The Pipelines view: the project's own code, which no host list limits.
#include "views/ops.h"

enum { NAME, NODES, DESCRIPTION };

static const Column columns[] = {
    [NAME] = {"PIPELINE", .min_width = 20},
    [NODES] = {"NODES", CELL_NUMBER},
    [DESCRIPTION] = {"DESCRIPTION", .min_width = 20, .optional = 1},
    {0},
};

static void arrived(Source *source) {
    VIEW_SET_LIST(source->view, *(const PipelineList *)source->reply);
}

static char *id(const void *item) {
    return g_strdup(((const Pipeline *)item)->name);
}

static void cells(G_GNUC_UNUSED View *view, const void *item, Cells *row) {
    const Pipeline *pipeline = item;
    line_add(row->cell[NAME], STYLE_STRONG, pipeline->name);
    cells_count(row, NODES, STYLE_PLAIN, pipeline->nodes);
    line_add(row->cell[DESCRIPTION], STYLE_DIM, pipeline->description);
}

static void detail(G_GNUC_UNUSED View *view, const void *item, Page *page) {
    const Pipeline *pipeline = item;
    page_title(page, line_of(STYLE_STRONG, pipeline->name));
    page_field_text(page, "About", STYLE_PLAIN, pipeline->description);
    page_addf(page, STYLE_DIM,
              "A bundle that calls it keeps it under the bundle's own limits, "
              "unless you grant that function.");
}

static void empty(G_GNUC_UNUSED View *view, Page *page) {
    page_addf(page, STYLE_STRONG, "This project has no pipelines of its own.");
    page_suggest(page, "Store one, so that it can be called by name", "pipeline add FILE");
}

static Outcome run(G_GNUC_UNUSED View *view, const void *item) {
    return OUTCOME_PROMPT_FOR("run", "--pipeline", ((const Pipeline *)item)->name);
}

static Outcome add(G_GNUC_UNUSED View *view, G_GNUC_UNUSED const void *item) {
    return OUTCOME_PROMPT_FOR("pipeline", "add");
}

static Outcome remove_pipeline(G_GNUC_UNUSED View *view, const void *item) {
    return outcome_apply(&(Change){CHANGE_PIPELINE_REMOVE, .name = ((const Pipeline *)item)->name});
}

static const Verb verbs[] = {
    {"open", "run", "Run it", run, .changes = true},
    {"add", "add", "Store a pipeline", add, .changes = true, .without_row = true},
    {"remove", "remove", "Remove it", remove_pipeline, .changes = true},
    {0},
};

static const ViewOps ops = {
    .source = {.fetch = client_pipelines, .arrived = arrived, .topics = ON(TOPIC_POLICY)},
    .columns = columns,
    .id = id,
    .cells = cells,
    .detail = detail,
    .empty = empty,
    .empty_in_zebflow = {"cordon does not read a Zebflow project's pipelines.",
                         "See and change them in Zebflow."},
    .noun = "pipeline",
};

const ViewClass pipelines_view = {
    "pipelines", "Pipelines",           "What code is the project's own?",
    VIEW_LIST,   .needs_summary = true, .verbs = verbs,
    .ops = &ops};
