#include "engine/probe/probe.h"

#include "engine/probe/trial.h"

// Bundles whose rules one trial is tried with. Those that the gap names come first.
enum { MAX_SUBJECTS = 8 };

typedef struct {
    const Trial *trial;
    const Installed *subject;
    bool control;
} Turn;

struct Probe {
    Loop *loop;
    Runner *runner;
    Policy *policy;
    ProbeDone *done; // NULL once cancelled
    void *data;

    Canary canary;
    Error *error;
    GArray *turns; // Turn
    guint next;
    GPtrArray *stages;
    Run *run;
    int requests_before;
    Finding findings[GAP_COUNT];
};

static void add_turns(Probe *probe, const Trial *trial, const Installed *subject) {
    const Turn turns[] = {{trial, subject, true}, {trial, subject, false}};
    g_array_append_vals(probe->turns, turns, G_N_ELEMENTS(turns));
}

// Whether its host list and grants are all that stands between the bundle and the network.
static bool is_at_large(const Installed *bundle) {
    return !installed_suspended(bundle) && installed_withheld(bundle) == 0 &&
           capability_in(installed_ceiling(bundle), CAPABILITY_NETWORK);
}

static void plan_subjects(Probe *probe, const Trial *trial, const GPtrArray *named,
                          const GPtrArray *bundles) {
    guint count = MIN(named->len, MAX_SUBJECTS);
    for (guint i = 0; i < count; i++)
        add_turns(probe, trial, policy_bundle(probe->policy, named->pdata[i]));
    for (guint i = 0; named->len == 0 && i < bundles->len && count < MAX_SUBJECTS; i++) {
        if (is_at_large(bundles->pdata[i])) {
            add_turns(probe, trial, bundles->pdata[i]);
            count++;
        }
    }
}

static void prepare(void *data) {
    Probe *probe = data;
    g_autoptr(Gaps) gaps = gaps_compute(probe->policy, NULL);
    g_autoptr(GPtrArray) bundles = policy_list(probe->policy, TABLE_BUNDLES);
    for (const Trial *trial = trials; trial->set; trial++) {
        add_turns(probe, trial, NULL);
        if (trial->per_bundle)
            plan_subjects(probe, trial, gaps->gaps[trial->gap].bundles, bundles);
    }
    canary_make_files(&probe->canary, &probe->error);
}

static void remove_files(void *data) {
    Probe *probe = data;
    canary_remove_files(&probe->canary);
}

static void report_and_free(void *data) {
    Probe *probe = data;
    if (probe->done)
        probe->done(probe->policy, probe->error ? NULL : probe->findings, probe->error,
                    probe->data);
    for (GapId gap = 0; gap < GAP_COUNT; gap++)
        g_free(probe->findings[gap].detail);
    g_ptr_array_unref(probe->stages);
    g_array_unref(probe->turns);
    error_free(probe->error);
    policy_unref(probe->policy);
    g_free(probe);
}

static void finish(Probe *probe) {
    canary_close(&probe->canary);
    loop_offload(probe->loop, remove_files, report_and_free, probe);
}

// Takes `detail`.
static void conclude(Finding *finding, bool held, char *detail) {
    g_free(finding->detail);
    *finding = (Finding){held, detail};
}

static void judge(Probe *probe, const Turn *turn, const Error *error) {
    const Trial *trial = turn->trial;
    Finding *finding = &probe->findings[trial->gap];
    bool reached = probe->canary.requests > probe->requests_before;
    if (turn->control) {
        if (error || reached != trial->reaches_origin)
            conclude(finding, false,
                     g_strdup_printf("not proved: the control for %s failed: %s", trial->attempt,
                                     error ? error->message : "the origin saw no request"));
    } else if (!error || reached) {
        conclude(finding, false,
                 g_strconcat(trial->attempt, " succeeded",
                             turn->subject ? " under the rules of " : NULL,
                             turn->subject ? turn->subject->name : NULL, NULL));
    } else if (!g_str_equal(error->code, trial->code)) {
        conclude(finding, false,
                 g_strdup_printf("not proved: %s ended with %s, not %s", trial->attempt,
                                 error->code, trial->code));
    } else if (!turn->subject) {
        conclude(finding, true,
                 g_strdup_printf("%s%s%s was stopped with %s",
                                 finding->detail ? finding->detail : "",
                                 finding->detail ? "; " : "", trial->attempt, trial->code));
    }
}

static void take_turns(Probe *probe);

static void on_run_done(const RunResult *result, void *data) {
    Probe *probe = data;
    probe->run = NULL;
    judge(probe, &g_array_index(probe->turns, Turn, probe->next - 1), result->error);
    take_turns(probe);
}

static void start_turn(Probe *probe, const Turn *turn) {
    Stage *stage = g_new(Stage, 1);
    *stage = (Stage){&probe->canary, probe->policy, turn->subject, turn->control};
    g_ptr_array_add(probe->stages, stage);
    g_autoptr(Policy) policy = stage_set(stage, turn->trial);
    if (!policy)
        return;
    RunRequest request = stage->request;
    request.rehearsal = &(Rehearsal){policy, probe->canary.folder};
    probe->requests_before = probe->canary.requests;
    probe->run = runner_start(probe->runner, &request, on_run_done, probe, &probe->error);
}

static void take_turns(Probe *probe) {
    while (!probe->run && !probe->error && probe->next < probe->turns->len) {
        const Turn *turn = &g_array_index(probe->turns, Turn, probe->next++);
        const Finding *finding = &probe->findings[turn->trial->gap];
        if (finding->held || !finding->detail)
            start_turn(probe, turn);
    }
    if (!probe->run)
        finish(probe);
}

static void on_prepared(void *data) {
    Probe *probe = data;
    if (probe->done && !probe->error && canary_listen(&probe->canary, probe->loop, &probe->error))
        take_turns(probe);
    else
        finish(probe);
}

Probe *probe_start(Loop *loop, Runner *runner, const Policy *policy, ProbeDone *done, void *data) {
    Probe *probe = g_new(Probe, 1);
    *probe = (Probe){loop, runner, policy_ref(policy), done, data};
    probe->turns = g_array_new(FALSE, FALSE, sizeof(Turn));
    probe->stages = g_ptr_array_new_with_free_func((GDestroyNotify)stage_free);
    loop_offload(loop, prepare, on_prepared, probe);
    return probe;
}

void probe_cancel(Probe *probe) {
    probe->done = NULL;
    if (!probe->run)
        return; // it is off the loop, and ends when it comes back
    g_clear_pointer(&probe->run, run_cancel);
    finish(probe);
}
