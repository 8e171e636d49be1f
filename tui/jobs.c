#include "tui/jobs.h"

#include <string.h>

#include "tui/actions/arguments.h"
#include "tui/confirm.h"
#include "tui/link.h"
#include "tui/navigate.h"
#include "tui/result.h"

struct Job {
    Changes *changes; // what it would apply, kept in case it cannot; may be NULL
    bool was_staged, put_off;
    bool leads_to_dialog;
    char *progress;
};

static void job_free(Job *job) {
    g_clear_pointer(&job->changes, changes_free);
    g_free(job->progress);
    g_free(job);
}

// Takes over `changes`.
static Job *job_start(Console *console, Changes *changes) {
    Job *job = g_new0(Job, 1);
    job->changes = changes;
    job->leads_to_dialog = true;
    job->progress = g_strdup("Working");
    g_ptr_array_add(console->jobs, job);
    console->awaited = job;
    return job;
}

static bool may_change(Console *console) {
    if (link_is_lost(console))
        console_notice(console, STYLE_DANGER, "Changes are disabled until the engine is back.");
    return !link_is_lost(console);
}

// The first word does not tell: options may come before the command, and --help replaces it.
static bool leads_to_preview(const char *const *words) {
    g_autoptr(Error) error = NULL;
    g_autoptr(Arguments) arguments = arguments_parse(words, &error);
    return arguments && arguments->action && action_previews(arguments->action);
}

void jobs_run(Console *console, const char *const *words) {
    bool previews = leads_to_preview(words);
    if (previews && !may_change(console))
        return;
    Job *job = job_start(console, changes_new());
    g_autoptr(Error) unstageable = NULL;
    if (!action_stage(&console->frontend, words, job->changes, &unstageable))
        g_clear_pointer(&job->changes, changes_free);
    job->leads_to_dialog = previews;
    action_run(&console->frontend, words, job);
}

void jobs_apply(Console *console, const Changes *changes) {
    if (!may_change(console))
        return;
    Job *job = job_start(console, changes_new());
    changes_add_all(job->changes, changes);
    action_apply(&console->frontend, changes, job);
}

void jobs_abandon(Console *console) {
    g_clear_pointer(&console->dialog, dialog_free);
    if (jobs_progress(console))
        console_notice(console, STYLE_WARNING, "Switching gave up on this: %s",
                       jobs_progress(console));
    action_abandon_all(&console->frontend);
    while (console->jobs->len > 0)
        job_free(g_ptr_array_steal_index_fast(console->jobs, 0));
    console->awaited = NULL;
}

void jobs_stage(Console *console, const Changes *changes) {
    if (console->frontend.read_only) {
        console_notice(console, STYLE_DANGER, "Nothing can be staged: this console is read-only.");
        return;
    }
    changes_add_all(console->staged, changes);
    console->warned_of_staged = false;
}

void jobs_confirm_staged(Console *console) {
    if (changes_count(console->staged) == 0) {
        console_notice(console, STYLE_PLAIN, "Nothing is staged.");
    } else if (may_change(console)) {
        Job *job = job_start(console, console->staged);
        job->was_staged = true;
        console->staged = changes_new();
        action_apply(&console->frontend, job->changes, job);
    }
}

bool jobs_hold_changes(const Console *console) {
    for (guint i = 0; i < console->jobs->len; i++)
        if (((const Job *)g_ptr_array_index(console->jobs, i))->changes)
            return true;
    return changes_count(console->staged) > 0;
}

bool jobs_expect_dialog(const Console *console) {
    return console->awaited && console->awaited->leads_to_dialog;
}

const char *jobs_progress(const Console *console) {
    const GPtrArray *jobs = console->jobs;
    if (jobs->len == 0 || console->dialog)
        return NULL;
    return ((const Job *)g_ptr_array_index(jobs, jobs->len - 1))->progress;
}

// A result takes the screen only if the operator has done nothing else since asking for it.
static bool may_interrupt(const Console *console, const Job *job) {
    return job == console->awaited && !console->dialog && console->entry == ENTRY_NONE;
}

static void show_view(Frontend *frontend, Invocation *invocation, const ViewClass *view,
                      const char *subject, const char *filter) {
    Console *console = (Console *)frontend;
    if (may_interrupt(console, invocation_tag(invocation)))
        navigate_jump(console, view, subject, filter);
    invocation_finish(invocation, NULL);
}

static void show_page(Frontend *frontend, Invocation *invocation, const char *title,
                      const Page *page) {
    Console *console = (Console *)frontend;
    result_keep(console, title, page);
    console->stale = true;
    if (may_interrupt(console, invocation_tag(invocation))) {
        result_show(console);
    } else {
        console_notice(console, STYLE_PLAIN, "%s has finished.", title);
        console_offer(console, "output", "shows the result");
    }
}

static void say(Frontend *frontend, const char *text) {
    console_notice((Console *)frontend, STYLE_STRONG, "%s", text);
}

static void progress(Frontend *frontend, Invocation *invocation, const char *text) {
    Console *console = (Console *)frontend;
    Job *job = invocation_tag(invocation);
    g_free(job->progress);
    job->progress = g_strdup(text);
    console->stale = true;
}

static void confirm(Frontend *frontend, Invocation *invocation, const Preview *preview) {
    Console *console = (Console *)frontend;
    Job *job = invocation_tag(invocation);
    job->leads_to_dialog = false;
    if (may_interrupt(console, job))
        confirm_preview(console, invocation, preview,
                        job->changes && !job->was_staged ? &job->put_off : NULL);
    else
        invocation_answer(invocation, false);
}

static void ask_secret(Frontend *frontend, Invocation *invocation, const char *label) {
    Console *console = (Console *)frontend;
    if (may_interrupt(console, invocation_tag(invocation)))
        confirm_secret(console, invocation, label);
    else
        invocation_give_secret(invocation, NULL);
}

// They go before any staged since, so that the order of the operator's decisions holds.
static void restage(Console *console, Job *job) {
    changes_add_all(job->changes, console->staged);
    changes_free(console->staged);
    console->staged = g_steal_pointer(&job->changes);
}

static void report_failure(Console *console, Job *job, const Error *error) {
    bool overtaken = job->changes && strcmp(error->code, "stale_token") == 0;
    // What may have been applied is not staged again, or one more key could repeat it.
    bool unknown = strcmp(error->code, "outcome_unknown") == 0;
    if (strcmp(error->code, "cancelled") == 0)
        console_notice(console, STYLE_PLAIN, "Cancelled; nothing changed.");
    else if (*error->message)
        console_notice(console, STYLE_DANGER, "%s", error->message);
    if (overtaken)
        console_offer(console, "confirm", "previews your change again");
    if (unknown)
        console_offer(console, "view history", "opens the history");
    if (overtaken || (job->was_staged && !unknown))
        restage(console, job);
}

static void done(Frontend *frontend, Invocation *invocation, const Error *error) {
    Console *console = (Console *)frontend;
    Job *job = invocation_tag(invocation);
    if (job->put_off)
        jobs_stage(console, job->changes);
    else if (error)
        report_failure(console, job, error);
    if (console->awaited == job)
        console->awaited = NULL;
    g_ptr_array_remove(console->jobs, job);
    job_free(job);
    console->stale = true;
}

const FrontendOps jobs_frontend_ops = {
    .show_view = show_view,
    .show_page = show_page,
    .say = say,
    .progress = progress,
    .confirm = confirm,
    .ask_secret = ask_secret,
    .done = done,
};
