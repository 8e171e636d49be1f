// From a command line to its handler, and from changes through preview and question to apply.
#include "tui/actions/invocation_private.h"
#include "tui/actions/output.h"
#include "views/format.h"
#include "views/render.h"

static bool check_writable(const Invocation *invocation, Error **error) {
    bool read_only = invocation->frontend->read_only || invocation_has(invocation, "read-only");
    return !read_only || invocation_is_dry_run(invocation) ||
           error_set_code(error, ERROR_REFUSED, "read_only",
                          "read-only mode: nothing is changed or run");
}

static bool is_other(const char *asked, const char *current) {
    return asked && !g_str_equal(asked, current);
}

// The console has chosen its engine and project already, and has no standard output.
static bool check_fits_console(const Invocation *invocation, Error **error) {
    const Action *action = invocation->arguments->action;
    if (action->traits & ACTION_SHELL_ONLY)
        return error_set(error, ERROR_INPUT, "'cordon %s' works in a shell only", action->name);
    if (invocation_has(invocation, "json"))
        return error_set(error, ERROR_INPUT, "--json works in a shell only");
    if (is_other(invocation_option(invocation, "project"), client_project(invocation->client)))
        return error_set(error, ERROR_INPUT, "switch to that project first, in :projects");
    if (is_other(invocation_option(invocation, "engine"), client_name(invocation->client)))
        return error_set(error, ERROR_INPUT, "switch to that engine first, in :engines");
    return true;
}

static bool check_allowed(const Invocation *invocation, Error **error) {
    const Action *action = invocation->arguments->action;
    if (!action)
        return error_set(error, ERROR_INPUT, "a command is missing; 'help' lists them all");
    if (!invocation->frontend->is_shell && !check_fits_console(invocation, error))
        return false;
    bool has_effect = action_changes(action) || action->traits & ACTION_WRITES_HERE;
    if (has_effect && invocation_is_dry_run(invocation) && !action_previews(action))
        return error_set(error, ERROR_INPUT, "'%s' has no preview, so it takes no --dry-run",
                         action->name);
    return !action_changes(action) || check_writable(invocation, error);
}

static bool prepare(Invocation *invocation, const char *const *words, Error **error) {
    bool pasted = !invocation->frontend->is_shell && g_strcmp0(words[0], "cordon") == 0;
    Arguments *arguments = arguments_parse(words + pasted, error);
    if (!arguments)
        return false;
    arguments_free(invocation->arguments);
    invocation->arguments = arguments;
    return check_allowed(invocation, error);
}

static void run_change(Invocation *invocation, const Action *action) {
    g_autoptr(Changes) changes = changes_new();
    g_autoptr(Error) error = NULL;
    if (action->build(invocation, changes, &error))
        invocation_propose(invocation, changes);
    else
        invocation_finish(invocation, error);
}

void action_run(Frontend *frontend, const char *const *words, void *tag) {
    Invocation *invocation = invocation_new(frontend, tag);
    g_autoptr(Error) error = NULL;
    if (!prepare(invocation, words, &error)) {
        invocation_finish(invocation, error);
        return;
    }
    const Action *action = invocation->arguments->action;
    if (action->build)
        run_change(invocation, action);
    else if (action->run)
        action->run(invocation);
    else if (invocation_has(invocation, "json"))
        action->fetch(invocation->client, invocation_print_reply, invocation);
    else
        invocation_show_view(invocation, action->view, NULL, NULL);
}

bool action_stage(Frontend *frontend, const char *const *words, Changes *changes, Error **error) {
    g_autoptr(Invocation) invocation = invocation_new(frontend, NULL);
    if (!prepare(invocation, words, error))
        return false;
    const Action *action = invocation->arguments->action;
    if (!action->build)
        return error_set(error, ERROR_INPUT, "'%s' cannot be staged", action->name);
    if (invocation_is_dry_run(invocation))
        return error_set(error, ERROR_INPUT, "a dry run cannot be staged");
    return action->build(invocation, changes, error);
}

void action_apply(Frontend *frontend, const Changes *changes, void *tag) {
    Invocation *invocation = invocation_new(frontend, tag);
    g_autoptr(Error) error = NULL;
    if (check_writable(invocation, &error))
        invocation_propose(invocation, changes);
    else
        invocation_finish(invocation, error);
}

void action_abandon_all(Frontend *frontend) {
    while (!g_queue_is_empty(&frontend->running))
        invocation_free(g_queue_peek_head(&frontend->running));
}

static void on_preview(void *data, const void *reply, const Error *error) {
    Invocation *invocation = data;
    if (invocation_failed(invocation, error))
        return;
    const Preview *preview = invocation->preview = model_ref(reply);
    invocation_print_json(invocation, preview);
    if (preview->changes.count == 0) {
        invocation_say(invocation, "Nothing to change: it is already so.");
        invocation_finish(invocation, NULL);
    } else if (!preview->token && !invocation_is_dry_run(invocation) &&
               invocation->frontend->is_shell) {
        invocation_fail(invocation, ERROR_REFUSED,
                        "this engine lets you preview that with --dry-run, but not apply it");
    } else {
        invocation->frontend->ops->confirm(invocation->frontend, invocation, preview);
    }
}

void invocation_propose(Invocation *invocation, const Changes *changes) {
    invocation->undoes = changes_count(changes) == 1 && changes_get(changes, 0)->op == CHANGE_UNDO;
    invocation_progress(invocation, "Previewing");
    client_preview(invocation->client, changes, invocation_is_dry_run(invocation), on_preview,
                   invocation);
}

static void warn_unrecorded(Invocation *invocation, const char *cause) {
    g_autofree char *warning = g_strconcat(
        "In force, but not yet saved or recorded, so a restart may undo it: ", cause, NULL);
    if (invocation->frontend->is_shell)
        print_note(warning);
    else
        invocation_say(invocation, "%s", warning);
}

static void report_applied(Invocation *invocation, int64_t revision) {
    const Preview *preview = invocation->preview;
    g_autoptr(Line) line = line_of(STYLE_PLAIN, preview->changes.items->summary);
    if (preview->changes.items->until)
        add_deadline(line, preview->changes.items->until);
    add_more(line, 1, preview->changes.count);
    g_autofree char *what = line_text(line);
    if (preview_is_of_peers(preview))
        invocation_say(invocation, "Applied: %s", what);
    else
        invocation_say(invocation, "Applied as revision %" G_GINT64_FORMAT ": %s", revision, what);
}

static void on_applied(void *data, const void *reply, const Error *error) {
    Invocation *invocation = data;
    const Applied *applied = reply;
    if (applied && *applied->unrecorded)
        warn_unrecorded(invocation, applied->unrecorded);
    else if (applied)
        report_applied(invocation, applied->revision);
    invocation_finish(invocation, error);
}

void invocation_answer(Invocation *invocation, bool apply) {
    if (invocation_is_dry_run(invocation)) {
        invocation_finish(invocation, NULL);
    } else if (apply) {
        invocation_progress(invocation, "Applying");
        client_apply(invocation->client, invocation->preview, on_applied, invocation);
    } else {
        invocation_cancel(invocation);
    }
}
