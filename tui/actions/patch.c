// The project's sandbox patch.
#include "tui/actions/groups.h"
#include "tui/actions/output.h"
#include "tui/actions/values.h"

static bool patch_set(Invocation *invocation, Changes *changes, Error **error G_GNUC_UNUSED) {
    changes_add(changes, &(Change){CHANGE_PATCH_SET, .key = invocation_operand(invocation, 0),
                                   .value = invocation_operand(invocation, 1),
                                   .duration = invocation_option(invocation, "for")});
    return true;
}

static bool patch_unset(Invocation *invocation, Changes *changes, Error **error G_GNUC_UNUSED) {
    changes_add(changes, &(Change){CHANGE_PATCH_UNSET, .key = invocation_operand(invocation, 0)});
    return true;
}

static bool patch_undo(Invocation *invocation G_GNUC_UNUSED, Changes *changes,
                       Error **error G_GNUC_UNUSED) {
    changes_add(changes, &(Change){CHANGE_UNDO});
    return true;
}

static bool patch_import(Invocation *invocation, Changes *changes, Error **error) {
    return add_document(CHANGE_PATCH_IMPORT, invocation, changes, error);
}

static void on_patch(void *data, const void *reply, const Error *error) {
    Output *output = invocation_state(data);
    const Patch *patch = reply;
    if (patch)
        fprintf(output->stream, "%s\n", patch->project ? patch->project : "{}");
    output_finish(output, data, "the project's patch", error);
}

static void patch_export(Invocation *invocation) {
    if (output_attach(invocation))
        client_patch(invocation_client(invocation), on_patch, invocation);
}

const Action patch_actions[] = {
    {
        "patch show",
        "",
        "show every sandbox key, with the value of each layer",
        .examples = "patch show",
        .view = "sandbox",
        .fetch = client_patch,
    },
    {
        "patch set",
        "KEY VALUE",
        "set a sandbox key for the project",
        .details = "KEY is a dotted name, or its last part where that is unique. VALUE is on, off, "
                   "a number or a comma-separated list.",
        .examples = "patch set allowNet on --for 1h\npatch set timeoutMs 500 --dry-run",
        .options = OPTIONS(FOR_OPTION),
        .build = patch_set,
    },
    {
        "patch unset",
        "KEY",
        "let a key inherit from the platform and the defaults again",
        .examples = "patch unset allowNet",
        .build = patch_unset,
    },
    {
        "patch undo",
        "",
        "reverse the project's latest change that is not yet undone",
        .examples = "patch undo",
        .build = patch_undo,
    },
    {
        "patch import",
        "FILE",
        "replace the project's patch with one in Zebflow's JSON shape",
        .examples = "patch import sandbox.json",
        .build = patch_import,
    },
    {
        "patch export",
        "[FILE]",
        "write the project's patch in Zebflow's JSON shape",
        .examples = "patch export sandbox.json",
        .options = OPTIONS(FORCE_OPTION),
        .run = patch_export,
    },
    {NULL},
};
