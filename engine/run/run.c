// One run: the policy that it answers to, the refusals that it meets, and its result.
#include "engine/run/run.h"

#include "base/clock.h"
#include "base/json_weight.h"
#include "engine/policy/draft.h"
#include "engine/run/task.h"
#include "engine/state/state.h"
#include "engine/store/store.h"

// A larger result is written out off the loop.
enum { INLINE_PAYLOAD_BYTES = 256 << 10 };

const char *run_outcome_name(RunOutcome outcome) {
    static const char *const names[] = {
        [RUN_OK] = "ok",           [RUN_FAILED] = "failed",       [RUN_REFUSED] = "refused",
        [RUN_LIMITED] = "limited", [RUN_CANCELLED] = "cancelled",
    };
    return names[outcome];
}

bool run_is_rehearsal(const Run *run) {
    return run->rehearsal.policy != NULL;
}

// A key that the project has since narrowed further keeps the project's value.
static Policy *narrow(const Policy *policy, const Patch *patch) {
    g_autoptr(Draft) draft = NULL;
    for (SandboxKey key = 0; key < SANDBOX_KEY_COUNT; key++) {
        const json_t *value = patch->values[key];
        if (!value || sandbox_value_widens(key, sandbox_value(policy->sandbox, key), value))
            continue;
        if (!draft)
            draft = draft_new(policy);
        g_autoptr(Setting) setting = setting_replace(NULL, value, 0);
        draft_put(draft, TABLE_SETTINGS, sandbox_option(key)->name, setting);
    }
    return draft ? draft_finish(draft, policy->revision) : policy_ref(policy);
}

const Policy *run_project_policy(Run *run) {
    if (run_is_rehearsal(run))
        return run->rehearsal.policy;
    return state_policy(run->runner->setup.state, run->project, NULL);
}

const Policy *run_policy(Run *run) {
    const Policy *policy = run_project_policy(run);
    if (policy != run->in_force) {
        g_clear_pointer(&run->in_force, policy_unref);
        g_clear_pointer(&run->narrowed, policy_unref);
        run->in_force = policy_ref(policy);
        run->narrowed = narrow(policy, &run->patch);
    }
    return run->narrowed;
}

static void redact_in_place(const Run *run, char **text) {
    g_autofree char *original = *text;
    *text = redact_text(vault_redactor(run->vault), original);
}

Error *run_record(Run *run, Refusal *refusal) {
    // A bundle to which a secret was revealed can put it in a host name or a path.
    redact_in_place(run, &refusal->host);
    redact_in_place(run, &refusal->subject);
    redact_in_place(run, &refusal->message);
    if (!run_is_rehearsal(run))
        store_refuse(run->runner->setup.store, refusal);
    run->refusals++;

    Error *error = NULL;
    error_set_code(&error, refusal->code == REFUSAL_LIMIT ? ERROR_LIMIT : ERROR_REFUSED,
                   refusal_code_name(refusal->code), "%s", refusal->message);
    refusal_free(refusal);
    return error;
}

static RunOutcome outcome_of(const Run *run, const Error *error) {
    if (!error)
        return RUN_OK;
    if (run->cancelled)
        return RUN_CANCELLED;
    if (run->breach)
        return RUN_LIMITED;
    return error->kind == ERROR_REFUSED ? RUN_REFUSED : RUN_FAILED;
}

// Any thread may, since nothing else touches a run whose root has ended.
static void write_payload(void *data) {
    Run *run = data;
    g_autoptr(json_t) payload = redact_json(vault_redactor(run->vault), run->outcome.payload);
    json_append(run->payload, payload);
}

static void report(void *data) {
    Run *run = data;
    Error *error = run->outcome.error;
    if (error)
        redact_in_place(run, &error->message);
    RunResult result = {
        .id = run->id,
        .project = run->project,
        .kind = run->node.kind,
        .bundle = run->bundle,
        .started = run->started,
        .ended = clock_wall_ms(),
        .outcome = outcome_of(run, error),
        .refusals = run->refusals,
        .pin = run->outcome.pin,
        .payload = run->payload,
        .error = error,
        .breach = run->breach,
    };
    const GArray *observers = run->runner->observers;
    for (guint i = 0; i < observers->len && !run_is_rehearsal(run); i++) {
        const RunObserver *observer = &g_array_index(observers, RunObserver, i);
        observer->call(&result, observer->data);
    }
    if (run->done)
        run->done(&result, run->data);
    run_free(run);
}

void run_finish(const Task *root, void *data) {
    Run *run = data;
    run->root = NULL;
    run->outcome = outcome_copy(&root->outcome);
    // A pin can be named by an expression.
    redact_in_place(run, &run->outcome.pin);
    if (json_weigh(run->outcome.payload, INLINE_PAYLOAD_BYTES).bytes > INLINE_PAYLOAD_BYTES) {
        loop_offload(run->runner->setup.loop, write_payload, report, run);
        return;
    }
    write_payload(run);
    report(run);
}

void run_cancel(Run *run) {
    run->done = NULL;
    if (!run->root || run->root->ended)
        return;
    run->cancelled = true;
    task_fail_code(run->root, "cancelled", "the run was cancelled");
}

void run_free(Run *run) {
    g_queue_unlink(&run->runner->runs, &run->link);
    g_clear_pointer(&run->root, task_drop);
    g_clear_pointer(&run->in_force, policy_unref);
    g_clear_pointer(&run->narrowed, policy_unref);
    if (run_is_rehearsal(run))
        policy_unref((Policy *)run->rehearsal.policy);
    patch_clear(&run->patch);
    vault_free(run->vault);
    json_decref(run->breach);
    outcome_clear(&run->outcome);
    g_string_free(run->payload, TRUE);
    scope_free(run->scope);
    g_free((char *)run->node.kind);
    g_free(run->node.answer_key);
    json_decref(run->node.config);
    g_clear_pointer(&run->node.expressions, g_ptr_array_unref);
    g_free(run->id);
    g_free(run->project);
    g_free(run->bundle);
    g_free(run->folder);
    g_free(run);
}
