// The project switcher.
#include <string.h>

#include "views/ops.h"

enum { NAME, BUNDLES, REVISION, ENGINE };

static const Column columns[] = {
    [NAME] = {"PROJECT", .min_width = 20},
    [BUNDLES] = {"BUNDLES", CELL_NUMBER},
    [REVISION] = {"REV", CELL_NUMBER},
    [ENGINE] = {"ENGINE"},
    {0},
};

static void arrived(Source *source) {
    VIEW_SET_LIST(source->view, *(const ProjectList *)source->reply);
}

static char *id(const void *item) {
    return g_strdup(((const Project *)item)->name);
}

static void cells(View *view, const void *item, Cells *row) {
    const Project *project = item;
    line_add(row->cell[NAME], STYLE_STRONG, project->name);
    if (!view->printed && strcmp(project->name, client_project(view->host.client)) == 0)
        line_add(row->cell[NAME], STYLE_ACCENT, " (current)");
    cells_count(row, BUNDLES, STYLE_PLAIN, project->bundles);
    cells_count(row, REVISION, STYLE_DIM, project->revision);
    line_add(row->cell[ENGINE], STYLE_PLAIN, engine_kind_names[project->engine]);
    if (project->read_only)
        line_add(row->cell[ENGINE], STYLE_WARNING, ", read-only");
}

static void detail(G_GNUC_UNUSED View *view, const void *item, Page *page) {
    const Project *project = item;
    page_title(page, line_of(STYLE_STRONG, project->name));
    page_addf(page, STYLE_PLAIN, "%s",
              project->engine == ENGINE_ZEBFLOW
                  ? "Zebflow runs this project under its own rules. cordon reads its files, and "
                    "enforces and changes nothing there."
                  : "It has its own bundles, grants, credentials, pipelines and sandbox patch.");
}

static Outcome switch_to(G_GNUC_UNUSED View *view, const void *item) {
    return (Outcome){OUTCOME_PROJECT, .subject = id(item)};
}

static Outcome add(G_GNUC_UNUSED View *view, G_GNUC_UNUSED const void *item) {
    return OUTCOME_PROMPT_FOR("project", "add");
}

static const Verb verbs[] = {
    {"open", "switch", "Switch to it", switch_to},
    {"add", "add", "Add a project", add, .changes = true, .without_row = true},
    {0},
};

static const ViewOps ops = {
    .source = {.fetch = client_projects, .arrived = arrived, .topics = ON(TOPIC_POLICY)},
    .columns = columns,
    .id = id,
    .cells = cells,
    .detail = detail,
    .noun = "project",
};

const ViewClass projects_view = {"projects", "Projects",     "Which project do I want?",
                                 VIEW_LIST,  .verbs = verbs, .ops = &ops};
