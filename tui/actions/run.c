// Running nodes and pipelines, now or on a schedule.
#include "tui/actions/groups.h"
#include "tui/actions/values.h"

static void show_result(Invocation *invocation, const RunResult *result) {
    Frontend *frontend = invocation_frontend(invocation);
    g_autoptr(Page) page = page_new(frontend->width);
    page_addf(page, result->error ? STYLE_DANGER : STYLE_GOOD, "pin: %s", result->pin);
    g_auto(GStrv) lines = g_strsplit(result->payload ? result->payload : "null", "\n", -1);
    for (char **line = lines; *line; line++)
        page_add(page, line_of(STYLE_PLAIN, *line));
    invocation_show_page(invocation, page);
}

static void on_result(void *data, const void *reply, const Error *error) {
    Invocation *invocation = data;
    const RunResult *result = reply;
    if (invocation_failed(invocation, error))
        return;
    if (!invocation_print_json(invocation, result))
        show_result(invocation, result);
    ErrorKind kind = result->refused ? ERROR_REFUSED : ERROR_FAILED;
    if (result->error)
        invocation_fail(invocation, kind, "%s (%s)", result->error->message, result->error->code);
    else if (result->refused || g_str_equal(result->pin, "error"))
        invocation_fail(invocation, kind, "the run ended on its error pin");
    else
        invocation_finish(invocation, NULL);
}

static bool names_a_file(const char *target) {
    return strchr(target, '/') || g_str_has_suffix(target, ".json") || g_str_equal(target, "-") ||
           g_file_test(target, G_FILE_TEST_IS_REGULAR);
}

// Every node kind has a dot in it.
static void choose_target(Invocation *invocation, RunRequest *request, Error **error) {
    const char *target = invocation_operand(invocation, 0);
    bool stored = invocation_has(invocation, "pipeline");
    if (!stored && names_a_file(target)) {
        request->document = value_json_file(invocation, target, error);
        if (request->document && !*error)
            invocation_blame(invocation, target);
    } else if (!stored && strchr(target, '.')) {
        request->kind = target;
    } else {
        request->pipeline = target;
    }
}

static void run(Invocation *invocation) {
    g_autoptr(Error) error = NULL;
    RunRequest request = {
        .hook = invocation_option(invocation, "hook"),
        .input = value_json_option(invocation, "input", &error),
        .config = value_json_option(invocation, "config", &error),
        .patch = value_json_option(invocation, "patch", &error),
    };
    choose_target(invocation, &request, &error);
    if (invocation_failed(invocation, error))
        return;
    invocation_progress(invocation, "Running %s", invocation_operand(invocation, 0));
    client_run(invocation_client(invocation), &request, on_result, invocation);
}

static bool pipeline_add(Invocation *invocation, Changes *changes, Error **error) {
    return add_document(CHANGE_PIPELINE_ADD, invocation, changes, error);
}

static bool pipeline_remove(Invocation *invocation, Changes *changes, Error **error G_GNUC_UNUSED) {
    return add_named(CHANGE_PIPELINE_REMOVE, invocation, changes);
}

static bool schedule_add(Invocation *invocation, Changes *changes, Error **error) {
    Change change = {
        CHANGE_SCHEDULE_ADD,
        .kind = invocation_operand(invocation, 0),
        .every = invocation_option(invocation, "every"),
        .input = value_json_option(invocation, "input", error),
        .config = value_json_option(invocation, "config", error),
    };
    if (*error)
        return false;
    changes_add(changes, &change);
    return true;
}

static bool schedule_remove(Invocation *invocation, Changes *changes, Error **error G_GNUC_UNUSED) {
    return add_named(CHANGE_SCHEDULE_REMOVE, invocation, changes);
}

#define INPUT_OPTION \
    { "input", "JSON", "the payload: JSON, @FILE, or - for standard input" }
#define CONFIG_OPTION \
    { "config", "JSON", "the node's settings, given the same way" }

const Action run_actions[] = {
    {
        "run",
        "KIND|PIPELINE_FILE",
        "run a bundle's node or a pipeline",
        .details = "It prints the pin that the run ended on, and the payload. The exit status is 3 "
                   "if a refusal ended it, and 1 for any other error. A name without a dot is a "
                   "stored pipeline.",
        .examples = "run x.crm_sync.contacts.sync --config '{\"credential_id\": \"crm\"}'\n"
                    "run nightly.zf.json --input @order.json",
        .options = OPTIONS(
            INPUT_OPTION, CONFIG_OPTION, {"hook", "HOOK", "run this lifecycle hook of the node"},
            {"patch", "JSON", "narrow the sandbox for this run"},
            {"pipeline", NULL, "the name is a stored pipeline, whatever it looks like"}),
        .traits = ACTION_CHANGES,
        .run = run,
    },
    {
        "pipeline add",
        "FILE",
        "store a pipeline of the project's own",
        .examples = "pipeline add nightly.zf.json",
        .build = pipeline_add,
    },
    {
        "pipeline list",
        "",
        "list the project's own pipelines",
        .examples = "pipeline list",
        .view = "pipelines",
        .fetch = client_pipelines,
    },
    {
        "pipeline remove",
        "PIPELINE",
        "remove a stored pipeline",
        .examples = "pipeline remove nightly",
        .build = pipeline_remove,
    },
    {
        "schedule add",
        "KIND",
        "run a node or stored pipeline again and again",
        .examples = "schedule add x.crm_sync.contacts.sync --every 30s "
                    "--config '{\"credential_id\": \"crm\"}'",
        .options = OPTIONS({"every", "DURATION", "the time between runs", .required = true},
                           INPUT_OPTION, CONFIG_OPTION),
        .build = schedule_add,
    },
    {
        "schedule list",
        "",
        "list the project's schedules",
        .examples = "schedule list",
        .view = "schedules",
        .fetch = client_schedules,
    },
    {
        "schedule remove",
        "SCHEDULE",
        "end a schedule",
        .examples = "schedule remove x.crm_sync.contacts.sync",
        .build = schedule_remove,
    },
    {
        "running",
        "",
        "list the programs that are running, and their connections",
        .examples = "running",
        .view = "running",
        .fetch = client_running,
    },
    {NULL},
};
