#include "engine/run/limit.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/json_weight.h"
#include "engine/policy/dispatch.h"

static const char *const phrases[SANDBOX_KEY_COUNT] = {
    [SANDBOX_TIMEOUT_MS] = "timeout",
    [SANDBOX_HOST_KILL_TIMEOUT_MS] = "timeout",
    [SANDBOX_MAX_SOURCE_BYTES] = "source size limit",
    [SANDBOX_MAX_OUTPUT_BYTES] = "output size limit",
    [SANDBOX_WALL_CLOCK_MS] = "wall clock",
    [SANDBOX_PIPELINE_WALL_CLOCK_MS] = "wall clock",
    [SANDBOX_MEMORY_BYTES] = "memory limit",
    [SANDBOX_OUTBOUND_CALLS] = "outbound call limit",
    [SANDBOX_BODY_BYTES] = "body size limit",
    [SANDBOX_DEPTH] = "depth limit",
    [SANDBOX_CONCURRENCY] = "concurrency limit",
};

static bool refuse_run(Task *task, const char *limit, int64_t cap, int64_t observed,
                       const char *message) {
    Run *run = task->run;
    Caller caller = task_caller(task);
    run->breach = json_pack("{sssIsI}", "limit", limit, "cap", (json_int_t)cap, "observed",
                            (json_int_t)observed);
    return task_admit(
        run->root, dispatch_refuse(run_policy(run), &caller, REFUSAL_LIMIT, limit, "%s", message));
}

static Breaker *breaker_of_task(const Task *task) {
    return breaker_of(task->run->runner->breakers, task->run->project,
                      chain_innermost(task->scope->chain));
}

static bool end_run(Task *task, const char *limit, const char *phrase, int64_t cap,
                    int64_t observed) {
    g_autofree char *message =
        g_strdup_printf("%s %s exceeded (limit %s, cap %" PRId64 ", observed %" PRId64 ")",
                        task_caller(task).kind, phrase, limit, cap, observed);
    return refuse_run(task, limit, cap, observed, message);
}

bool limit_breach(Task *task, SandboxKey key, int64_t cap, int64_t observed) {
    if (task->ended)
        return false;
    // Too many calls at once, or a limit narrowed for one run, are not the bundle's doing.
    bool callers_doing = key == SANDBOX_CONCURRENCY || task->run->patch.values[key];
    if (task->scope->chain && !callers_doing && !run_is_rehearsal(task->run))
        breaker_count_breach(breaker_of_task(task), clock_steady_ms());
    return end_run(task, sandbox_option(key)->name, phrases[key], cap, observed);
}

bool limit_check(Task *task, SandboxKey key, int64_t observed) {
    int64_t cap = sandbox_number(task_sandbox(task), key);
    return observed <= cap || limit_breach(task, key, cap, observed);
}

static bool check_breaker(Task *task, const Breaker *breaker) {
    int64_t left = breaker->open_until - clock_steady_ms();
    if (left <= 0)
        return true;
    g_autofree char *message = g_strdup_printf(
        "the breaker of node bundle '%s' is open after %d breaches of its limits in %s; retry in %s",
        chain_innermost(task->scope->chain), BREAKER_BREACHES,
        duration_format(BREAKER_WINDOW_MS).text,
        duration_format_short(left + MS_PER_SECOND - 1).text);
    return refuse_run(task, "breaker", BREAKER_BREACHES, BREAKER_BREACHES, message);
}

static void on_call_clock(Task *task, int64_t ms, int64_t elapsed_ms) {
    limit_breach(task, SANDBOX_WALL_CLOCK_MS, ms, elapsed_ms);
}

static void on_pipeline_clock(Task *task, int64_t ms, int64_t elapsed_ms) {
    limit_breach(task, SANDBOX_PIPELINE_WALL_CLOCK_MS, ms, elapsed_ms);
}

static void leave(void *data) {
    Breaker *breaker = data;
    breaker->running--;
}

bool limit_enter(Task *task, SandboxKey clock) {
    if (!run_is_rehearsal(task->run)) {
        Breaker *breaker = breaker_of_task(task);
        if (!check_breaker(task, breaker) ||
            !limit_check(task, SANDBOX_CONCURRENCY, breaker->running + 1))
            return false;
        breaker->running++;
        task_hold(task, breaker, leave);
    }
    task_set_alarm(task, sandbox_number(task_sandbox(task), clock),
                   clock == SANDBOX_WALL_CLOCK_MS ? on_call_clock : on_pipeline_clock);
    return true;
}

bool limit_spend_call(Task *task) {
    return limit_check(task, SANDBOX_OUTBOUND_CALLS, ++task->scope->budget->outbound_calls);
}

static Weight weigh(const Task *task, const json_t *value) {
    return json_weigh(value, sandbox_number(task_sandbox(task), SANDBOX_MEMORY_BYTES));
}

bool limit_check_value(Task *task, const json_t *value) {
    Weight weight = weigh(task, value);
    if (weight.too_deep)
        return end_run(task, "nesting", "payload nesting limit", WEIGHT_MAX_DEPTH,
                       WEIGHT_MAX_DEPTH + 1);
    return limit_check(task, SANDBOX_MEMORY_BYTES, weight.bytes);
}

bool limit_hold_value(Task *task, const json_t *value, int64_t *held) {
    int64_t bytes = weigh(task, value).bytes;
    *held += bytes;
    task->scope->budget->memory_bytes += bytes;
    return limit_check(task, SANDBOX_MEMORY_BYTES, task->scope->budget->memory_bytes);
}
