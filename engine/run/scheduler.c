#include "engine/run/scheduler.h"

#include "base/text.h"
#include "engine/state/state.h"

struct Scheduler {
    Loop *loop;
    State *state;
    Runner *runner;
    GHashTable *tickers; // Schedule -> Ticker; a schedule that is unchanged keeps its address
};

typedef struct {
    Scheduler *scheduler;
    char *project;
    Schedule *schedule;
    struct event *timer;
    Run *run;
    char *trouble; // why the last turn failed, so that the log has each reason once
} Ticker;

static void ticker_free(void *data) {
    Ticker *ticker = data;
    g_clear_pointer(&ticker->run, run_cancel);
    event_free(ticker->timer);
    schedule_unref(ticker->schedule);
    g_free(ticker->project);
    g_free(ticker->trouble);
    g_free(ticker);
}

// Refusals have their own record.
static void note(Ticker *ticker, const Error *error) {
    bool failed = error && error->kind != ERROR_REFUSED && error->kind != ERROR_LIMIT;
    if (failed && g_strcmp0(error->code, ticker->trouble) != 0) {
        g_autofree char *why = text_safe(error->message);
        g_message("schedule %s of project %s failed: %s: %s", ticker->schedule->name,
                  ticker->project, error->code, why);
    }
    g_free(ticker->trouble);
    ticker->trouble = failed ? g_strdup(error->code) : NULL;
}

static void on_run_done(const RunResult *result, void *data) {
    Ticker *ticker = data;
    ticker->run = NULL;
    note(ticker, result->error);
}

static void on_tick(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    Ticker *ticker = data;
    const Schedule *schedule = ticker->schedule;
    loop_timer_start(ticker->timer, schedule->every_ms);
    const Policy *policy = state_policy(ticker->scheduler->state, ticker->project, NULL);
    const Installed *bundle = policy_bundle_of_kind(policy, schedule->kind);
    if (ticker->run || (bundle && installed_suspended(bundle)))
        return;
    bool is_pipeline = !bundle && policy_pipeline(policy, schedule->kind);
    RunRequest request = {
        .project = ticker->project,
        .kind = is_pipeline ? NULL : schedule->kind,
        .pipeline = is_pipeline ? schedule->kind : NULL,
        .input = schedule->input,
        .config = is_pipeline ? NULL : schedule->config,
    };
    g_autoptr(Error) error = NULL;
    ticker->run = runner_start(ticker->scheduler->runner, &request, on_run_done, ticker, &error);
    if (!ticker->run)
        note(ticker, error);
}

static void add_ticker(Scheduler *scheduler, const char *project, const Schedule *schedule) {
    Ticker *ticker = g_new(Ticker, 1);
    *ticker = (Ticker){scheduler, g_strdup(project), schedule_ref(schedule),
                       evtimer_new(loop_base(scheduler->loop), on_tick, ticker)};
    g_hash_table_insert(scheduler->tickers, ticker->schedule, ticker);
    loop_timer_start(ticker->timer, 0);
}

// The schedules of `policy` that `other` lacks. Either may be NULL.
static GPtrArray *schedules_only_in(const Policy *policy, const Policy *other) {
    GPtrArray *found = g_ptr_array_new();
    if (!policy || policy->regime != REGIME_CORDON)
        return found;
    GHashTableIter each;
    void *name, *schedule;
    g_hash_table_iter_init(&each, policy->tables[TABLE_SCHEDULES]);
    while (g_hash_table_iter_next(&each, &name, &schedule))
        if (!other || g_hash_table_lookup(other->tables[TABLE_SCHEDULES], name) != schedule)
            g_ptr_array_add(found, schedule);
    return found;
}

static void on_policy(const Policy *before, const Policy *after, void *data) {
    Scheduler *scheduler = data;
    g_autoptr(GPtrArray) gone = schedules_only_in(before, after);
    g_autoptr(GPtrArray) added = schedules_only_in(after, before);
    for (guint i = 0; i < gone->len; i++)
        g_hash_table_remove(scheduler->tickers, gone->pdata[i]);
    for (guint i = 0; i < added->len; i++)
        add_ticker(scheduler, after->project, added->pdata[i]);
}

Scheduler *scheduler_new(Loop *loop, State *state, Runner *runner) {
    Scheduler *scheduler = g_new(Scheduler, 1);
    *scheduler =
        (Scheduler){loop, state, runner, g_hash_table_new_full(NULL, NULL, NULL, ticker_free)};
    g_autoptr(GPtrArray) policies = state_policies(state);
    for (guint i = 0; i < policies->len; i++)
        on_policy(NULL, policies->pdata[i], scheduler);
    state_observe(state, on_policy, scheduler);
    return scheduler;
}

void scheduler_free(Scheduler *scheduler) {
    state_unobserve(scheduler->state, on_policy, scheduler);
    g_hash_table_unref(scheduler->tickers);
    g_free(scheduler);
}
