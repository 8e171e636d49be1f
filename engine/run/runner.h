// Runs a node or a pipeline under its project's policy, and records what the policy refuses.
#pragma once

#include "base/json.h"
#include "engine/config.h"
#include "engine/loop/loop.h"
#include "engine/policy/policy.h"

typedef struct Runner Runner;
typedef struct Run Run;
struct Gate;
struct State;
struct Store;

typedef struct {
    Loop *loop;
    const Config *config;
    struct State *state;
    struct Store *store;
    struct Gate *gate;
} RunnerSetup;

Runner *runner_new(const RunnerSetup *setup, Error **error);
// Runs in progress are dropped without their callback.
void runner_free(Runner *runner);

// Runs under a policy that is not in force, and leaves no mark on the project: its refusals show
// only in its result, and nothing is recorded, counted, observed or held against a breaker.
typedef struct {
    const Policy *policy;
    const char *folder; // stands in for the project's folder
} Rehearsal;

// Read during runner_start(), which takes references to the JSON. Give one of the first three.
typedef struct {
    const char *project;
    const char *kind;     // of a bundle's node, or a native one
    const char *pipeline; // the name of one of the project's own
    json_t *document;     // a Pipeline, run as the project's own
    json_t *input;        // NULL for {}
    json_t *config;       // for `kind`; NULL for {}
    const char *hook;     // "on_activate" or "on_deactivate" of `kind`, in place of the node
    json_t *patch;        // the run's sandbox layer, which may only narrow
    const Rehearsal *rehearsal;
} RunRequest;

typedef enum { RUN_OK, RUN_FAILED, RUN_REFUSED, RUN_LIMITED, RUN_CANCELLED } RunOutcome;

// "ok", "failed", "refused", "limited" or "cancelled".
const char *run_outcome_name(RunOutcome outcome);

// Borrowed for the length of a callback. Nothing in it holds a secret.
typedef struct {
    const char *id;
    const char *project;
    const char *kind;   // NULL for a pipeline
    const char *bundle; // that provides `kind`, or NULL
    int64_t started, ended;
    RunOutcome outcome;
    int refusals; // recorded on the way, whether or not one ended the run
    const char *pin;
    const GString *payload; // as JSON
    const Error *error;     // NULL for RUN_OK
    json_t *breach;         // {limit, cap, observed} for RUN_LIMITED, else NULL
} RunResult;

typedef void RunDone(const RunResult *result, void *data);

// NULL for a request that cannot start. Otherwise `done` is called once, never from within this
// call, and the run is gone after it.
Run *runner_start(Runner *runner, const RunRequest *request, RunDone *done, void *data,
                  Error **error);
// Stops the run's work at once. Observers hear of it, and `done` is not called.
void run_cancel(Run *run);

// Tells of every run that ends, for as long as the runner lives.
void runner_observe(Runner *runner, RunDone *observer, void *data);

// When the bundle's open breaker closes again, by the wall clock; 0 where it is not open.
int64_t runner_breaker_until(const Runner *runner, const char *project, const char *bundle);
