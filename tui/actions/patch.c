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

static void write_patch(Invocation *invocation, const char *json, const Error *error) {
    Output *output = invocation_state(invocation);
    if (!error)
        fprintf(output->stream, "%s\n", json ? json : "{}");
    output_finish(output, invocation, "the patch", error);
}

static void on_patch(void *data, const void *reply, const Error *error) {
    write_patch(data, reply ? ((const Patch *)reply)->project : NULL, error);
}

static void on_patch_previewed(void *data, const void *reply, const Error *error) {
    write_patch(data, reply ? ((const Preview *)reply)->patch : NULL, error);
}

static void patch_export(Invocation *invocation) {
    g_autoptr(Error) error = NULL;
    PairList settings = value_pairs(invocation, "set", &error);
    if (invocation_failed(invocation, error) || !output_attach(invocation))
        return;
    g_autoptr(Changes) changes = changes_new();
    for (size_t i = 0; i < settings.count; i++)
        changes_add(changes, &(Change){CHANGE_PATCH_SET, .key = settings.items[i].name,
                                       .value = settings.items[i].value});
    if (settings.count > 0)
        client_preview(invocation_client(invocation), changes, false, on_patch_previewed,
                       invocation);
    else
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
        .examples = "patch export sandbox.json\npatch export --set timeoutMs=500",
        .options =
            OPTIONS({"set", "KEY=VALUE", "as it would be with this key set; nothing is applied",
                     .repeats = true},
                    FORCE_OPTION),
        .traits = ACTION_WRITES_HERE,
        .run = patch_export,
    },
    {NULL},
};
