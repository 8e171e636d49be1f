// What the parts of engine/run/ share of a runner and of one run.
#pragma once

#include "engine/loop/transfer.h"
#include "engine/policy/refusal.h"
#include "engine/run/breaker.h"
#include "engine/run/home.h"
#include "engine/run/outcome.h"
#include "engine/run/runner.h"
#include "engine/run/scheduler.h"
#include "engine/run/scope.h"
#include "engine/run/vault.h"
#include "engine/worker/pool.h"

typedef struct {
    RunDone *call;
    void *data;
} RunObserver;

struct Runner {
    RunnerSetup setup;
    WorkerPool *workers;
    Transfers *transfers;
    Breakers *breakers;
    Homes *homes;
    Scheduler *scheduler;
    GBytes *handle_key;
    GArray *observers; // RunObserver
    GQueue runs;
};

struct Run {
    Runner *runner;
    GList link; // in Runner.runs
    char *id;
    char *project;
    char *bundle; // that provides the kind asked for, if any does
    char *folder; // the project's
    int64_t started;
    Rehearsal rehearsal; // all NULL in a real run

    Patch patch;
    Policy *in_force; // as last seen
    Policy *narrowed; // the same, under `patch`

    Vault *vault;
    Scope *scope;      // the project's own
    PipelineNode node; // what was asked for; without a kind where that is a pipeline
    struct Task *root;
    unsigned tasks_ended;
    int refusals;
    json_t *breach;
    bool cancelled;
    Outcome outcome;  // the root's, once that has ended
    GString *payload; // the outcome's, redacted and as JSON

    RunDone *done;
    void *data;
};

// The policy for the next decision: the project's as it stands now, under the run's own patch.
const Policy *run_policy(Run *run);
// The same without the run's patch.
const Policy *run_project_policy(Run *run);

bool run_is_rehearsal(const Run *run);

// Records the refusal and frees it. Returns it as the error for the code that was refused.
Error *run_record(Run *run, Refusal *refusal);

// Reports how the root task ended, and frees the run, which is `data`.
void run_finish(const struct Task *root, void *data);
// Frees the run and all its work, reporting nothing.
void run_free(Run *run);
