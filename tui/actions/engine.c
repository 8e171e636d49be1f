// Starting and stopping the engine, and the consoles that are paired with it.
#include "base/clock.h"
#include "base/settings.h"
#include "base/version.h"
#include "client/local.h"
#include "tui/actions/groups.h"
#include "tui/actions/output.h"
#include "tui/actions/pair.h"
#include "tui/actions/values.h"

static void add_settings(Page *page, const Version *version) {
    page_field_text(page, "Listens on", STYLE_PLAIN,
                    *version->listen ? version->listen : "its local socket only");
    if (version->flags.count == 0)
        page_field_text(page, "Flags", STYLE_DIM, "none");
    for (size_t i = 0; i < version->flags.count; i++)
        page_field_text(page, i == 0 ? "Flags" : NULL, STYLE_PLAIN, version->flags.items[i]);
}

static void show_status(Invocation *invocation, const Version *version) {
    g_autoptr(Page) page = page_new(invocation_frontend(invocation)->width);
    g_autofree char *process =
        g_strdup_printf("%" G_GINT64_FORMAT ", up %s", version->pid,
                        duration_format_short(clock_wall_ms() - version->started).text);
    page->label_width = (int)strlen("Private net  ");
    page_field_text(page, "Engine", STYLE_STRONG, client_name(invocation_client(invocation)));
    page_field_text(page, "Version", STYLE_PLAIN, version->version);
    if (!g_str_equal(version->version, cordon_version))
        page_field_text(page, NULL, STYLE_WARNING, "differs from this cordon's");
    page_field_text(page, "Pid", STYLE_PLAIN, process);
    page_field_text(page, "Your role", STYLE_PLAIN, role_names[version->role]);
    page_field_text(page, "Private net", version->private_net ? STYLE_WARNING : STYLE_PLAIN,
                    version->private_net ? "open to rules of one address and port" : "closed");
    if (version->role == ROLE_OPERATOR)
        add_settings(page, version);
    for (size_t i = 0; i < version->layers.count; i++) {
        const Layer *layer = &version->layers.items[i];
        Line *prefix = line_of(STYLE_DIM, i == 0 ? "Layers" : NULL);
        line_pad(prefix, page->label_width);
        line_add(prefix, layer->active ? STYLE_GOOD : STYLE_DANGER,
                 layer->active ? "active   " : "MISSING  ");
        Line *line = line_of(STYLE_PLAIN, layer->name);
        if (*layer->detail)
            line_addf(line, STYLE_DIM, ": %s", layer->detail);
        page_hang(page, prefix, line);
    }
    invocation_show_page(invocation, page);
}

static void on_status(void *data, const void *reply, const Error *error) {
    if (reply && !invocation_print_json(data, reply))
        show_status(data, reply);
    invocation_finish(data, error);
}

static void engine_status(Invocation *invocation) {
    client_version(invocation_client(invocation), on_status, invocation);
}

static void on_answering(void *data, const void *reply, const Error *error) {
    const Version *version = reply;
    if (version)
        invocation_say(data, "The engine is running: version %s, pid %" G_GINT64_FORMAT ".",
                       version->version, version->pid);
    invocation_print_reply(data, reply, error);
}

// `report` is cordond's, with a line for each saved setting that the new flags dropped.
static void show_dropped(Invocation *invocation, const char *report) {
    g_auto(GStrv) lines = g_strsplit(report, "\n", -1);
    if (invocation_has(invocation, "json")) {
        for (GStrv line = lines; *line; line++)
            print_note(*line);
        return;
    }
    g_autoptr(Page) page = page_new(invocation_frontend(invocation)->width);
    for (GStrv line = lines; *line; line++)
        page_addf(page, STYLE_WARNING, "%s", *line);
    page_addf(page, STYLE_PLAIN,
              "To set a flag again and keep the others: cordon engine restart --add FLAG");
    invocation_show_page(invocation, page);
}

static void on_started(void *data, const char *output, const Error *error) {
    if (invocation_failed(data, error))
        return;
    if (*output)
        show_dropped(data, output);
    client_version(invocation_client(data), on_answering, data);
}

static void start_with(Invocation *invocation, const char *const *flags, OnExit done) {
    invocation_progress(invocation, "Starting the engine");
    local_start_engine(invocation_client(invocation), flags, done, invocation);
}

static bool refuse_unless_local(Invocation *invocation) {
    bool elsewhere = client_address(invocation_client(invocation)) != NULL;
    if (elsewhere)
        invocation_fail(invocation, ERROR_INPUT, "only the local engine can be started from here");
    return elsewhere;
}

static void engine_start(Invocation *invocation) {
    const char *const *flags = invocation_operands(invocation, 0);
    if (refuse_unless_local(invocation))
        return;
    if (*flags && local_engine_answers(invocation_client(invocation)))
        invocation_fail(
            invocation, ERROR_FAILED,
            "the engine is already running; 'cordon engine restart --add' takes the same flags");
    else
        start_with(invocation, flags, on_started);
}

static void on_stopped(void *data, const char *output G_GNUC_UNUSED, const Error *error) {
    if (!error)
        invocation_say(data, "The engine has stopped.");
    if (!error && invocation_has(data, "json"))
        puts("{}");
    invocation_finish(data, error);
}

static void stop_then(Invocation *invocation, OnExit stopped) {
    Client *client = invocation_client(invocation);
    if (!client_address(client) && !local_engine_answers(client)) {
        stopped(invocation, "", NULL);
        return;
    }
    invocation_progress(invocation, "Stopping the engine");
    local_stop_engine(client, stopped, invocation);
}

static void engine_stop(Invocation *invocation) {
    stop_then(invocation, on_stopped);
}

static void on_recovered(void *data, const char *output G_GNUC_UNUSED, const Error *error) {
    const Error *refusal = invocation_state(data);
    invocation_fail(data, refusal->kind, "%s; %s", refusal->message,
                    error ? "the engine is stopped" : "the engine runs with its earlier flags");
}

// A mistyped flag must not leave the engine down.
static void on_restarted(void *data, const char *output, const Error *error) {
    if (!error || !invocation_operand(data, 0)) {
        on_started(data, output, error);
        return;
    }
    invocation_set_state(data,
                         invocation_keep(data, error_copy(error), (GDestroyNotify)error_free));
    start_with(data, NULL, on_recovered);
}

static void on_stopped_for_restart(void *data, const char *output G_GNUC_UNUSED,
                                   const Error *error) {
    if (!invocation_failed(data, error))
        start_with(data, invocation_operands(data, 0), on_restarted);
}

static void engine_restart(Invocation *invocation) {
    if (!refuse_unless_local(invocation))
        stop_then(invocation, on_stopped_for_restart);
}

static void engines(Invocation *invocation) {
    if (invocation_has(invocation, "json"))
        invocation_fail(invocation, ERROR_INPUT,
                        "for JSON, ask each one: cordon --engine NAME engine status --json");
    else
        invocation_show_view(invocation, "engines", NULL, NULL);
}

static bool peer_approve(Invocation *invocation, Changes *changes, Error **error G_GNUC_UNUSED) {
    changes_add(changes, &(Change){CHANGE_PEER_APPROVE, .value = invocation_operand(invocation, 0),
                                   .kind = invocation_operand(invocation, 1)});
    return true;
}

static bool peer_revoke(Invocation *invocation, Changes *changes, Error **error G_GNUC_UNUSED) {
    return add_named(CHANGE_PEER_REVOKE, invocation, changes);
}

#define FLAGS_DETAILS                                                                         \
    "The flags are those of cordond, and every later start uses them. If any are given they " \
    "replace the saved ones, unless --add is among them. Each setting that is dropped is named."

#define FLAG(name, type, member, placeholder, help) {name, placeholder, help},
static const Option engine_flags[] = {
    {"add", NULL, "keep the saved flags, and add these to them"},
    ENGINE_SETTINGS(FLAG){NULL},
};

const Action engine_actions[] = {
    {
        "engine start",
        "[FLAG...]",
        "start the local engine, which other commands do when needed",
        .details = FLAGS_DETAILS,
        .handed_on = engine_flags,
        .examples = "engine start\nengine start --allow-private-net --listen 0.0.0.0:7443",
        .traits = ACTION_CHANGES | ACTION_NO_START | ACTION_PASS_REST,
        .run = engine_start,
    },
    {
        "engine stop",
        "",
        "stop the engine, and wait until it has gone",
        .examples = "engine stop",
        .traits = ACTION_CHANGES | ACTION_NO_START,
        .run = engine_stop,
    },
    {
        "engine restart",
        "[FLAG...]",
        "stop the local engine and start it again",
        .details = FLAGS_DETAILS,
        .handed_on = engine_flags,
        .examples = "engine restart\nengine restart --add --listen 0.0.0.0:7443",
        .traits = ACTION_CHANGES | ACTION_NO_START | ACTION_PASS_REST,
        .run = engine_restart,
    },
    {
        "engine status",
        "",
        "show the engine's version and flags, your role and the kernel's protections",
        .details = "It starts nothing: the exit status is 4 if no engine answers.",
        .examples = "engine status\nengine status --engine staging --json",
        .traits = ACTION_NO_START,
        .run = engine_status,
    },
    {
        "engines",
        "",
        "show the local engine and every one named in cordonrc, side by side",
        .examples = "engines",
        .traits = ACTION_NO_START,
        .run = engines,
    },
    {
        "pair",
        "URL",
        "ask a remote engine to let this console in",
        .details =
            "It shows a code, which the engine's operator compares and approves. Both ends then pin the other's key.",
        .examples = "pair https://staging.example:7443 --name laptop",
        .options = OPTIONS({"name", "NAME", "what the engine's operator sees this console as"},
                           {"replace", NULL, "accept a key other than the one already pinned"}),
        .traits = ACTION_SHELL_ONLY | ACTION_NO_START | ACTION_WRITES_HERE,
        .run = pair_run,
    },
    {
        "peer list",
        "",
        "list the consoles that are paired with the engine, or waiting to be",
        .examples = "peer list",
        .view = "peers",
        .fetch = client_peers,
    },
    {
        "peer approve",
        "CODE viewer|runner|operator",
        "approve the pairing whose other end shows this code",
        .details =
            "A viewer reads and previews, a runner may only call run, and an operator may do everything.",
        .examples = "peer approve 7Q2M-K9XD-41BV-ZT0H-8CNE viewer",
        .build = peer_approve,
    },
    {
        "peer revoke",
        "PEER",
        "end a pairing, and its open streams",
        .examples = "peer revoke laptop",
        .build = peer_revoke,
    },
    {NULL},
};
