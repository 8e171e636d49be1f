// Projects, each with its own bundles, credentials, pipelines and patch.
#include "tui/actions/groups.h"
#include "tui/actions/values.h"

static bool project_add(Invocation *invocation, Changes *changes, Error **error G_GNUC_UNUSED) {
    return add_named(CHANGE_PROJECT_ADD, invocation, changes);
}

const Action project_actions[] = {
    {
        "project add",
        "NAME",
        "make an empty project",
        .examples = "project add shop",
        .build = project_add,
    },
    {
        "project list",
        "",
        "list the engine's projects",
        .examples = "project list",
        .view = "projects",
        .fetch = client_projects,
    },
    {NULL},
};
