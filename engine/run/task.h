// One node being run. A run is a stack of tasks, each waiting for the one inside it.
//
// A task ends once; later attempts do nothing. Its callback comes later, from the loop, so code
// that ends a task may go on using it, and no graph can overflow the stack or starve the loop.
#pragma once

#include "engine/run/run.h"

typedef struct Task Task;

// The task is gone after it.
typedef void TaskDone(const Task *task, void *data);

struct Task {
    Run *run;
    Task *child;
    const PipelineNode *node;
    const BundleNode *provided; // what its bundle says of it, once that has been entered
    EntryPoint entry;
    Scope *scope;  // around the node, until a bundle's node or a call enters its own
    json_t *input; // the payload that arrived
    json_t *config;
    const char *pipeline;    // the id of the one that holds the node; NULL for the root
    json_t *trigger, *nodes; // $trigger and $nodes
    bool error_is_a_pin;     // a failure only leaves on `error`, as from a 0.10 bundle's node

    bool ended;
    Outcome outcome;
    Error *denial; // the latest refusal of something that its script asked for

    Task *parent;
    WorkerCall *call;
    GArray *holds;
    struct event *finish;
    TaskDone *done;
    void *data;
};

// `parent` is NULL for a run's root. `node` must outlive the task.
Task *task_new(Run *run, Task *parent, const PipelineNode *node, json_t *input, TaskDone *done,
               void *data);
// Stops and frees the task and those inside it, without their callbacks.
void task_drop(Task *task);

// For a callback that cannot be cancelled. Once `ended` is set it may read nothing else.
Task *task_ref(Task *task);
void task_unref(Task *task);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Task, task_unref)

// Keeps `data` until the task is gone, or until task_release().
void task_hold(Task *task, void *data, GDestroyNotify release);
void task_release(Task *task, void *data);
// Takes `scope`, and puts the task inside it.
void task_enter(Task *task, Scope *scope);

typedef void TaskAlarm(Task *task, int64_t ms, int64_t elapsed_ms);
// Calls back after `ms`, unless the task has ended by then.
void task_set_alarm(Task *task, int64_t ms, TaskAlarm *call);

typedef struct {
    LoopCall *work;                       // on another thread
    void (*done)(Task *task, void *data); // skipped if the task has ended
    GDestroyNotify release;
} TaskJob;

// `lane` is NULL for a job that need wait for no other.
void task_offload(Task *task, Lane *lane, const TaskJob *job, void *data);

Caller task_caller(const Task *task);
const Sandbox *task_sandbox(const Task *task);

// A new reference to the payload that arrived, with `value` (taken) added under `key`.
json_t *task_payload_with(const Task *task, const char *key, json_t *value);

// Ways to end. Each takes the references, errors and refusals that it is given.

// Leaves on `out`: in 0.10 `value` is the new payload; in 0.11 it is added under the node's key.
void task_answer(Task *task, json_t *value);
// Leaves on `pin` with the payload that arrived.
void task_pass(Task *task, const char *pin);
void task_end(Task *task, Outcome outcome);

// These leave on `error`, and return false.
bool task_fail(Task *task, Error *error);
bool task_fail_code(Task *task, const char *code, const char *format, ...) G_GNUC_PRINTF(3, 4);
// With the node's own code for `cause`: "CONFIG" gives FW_NODE_HTTP_REQUEST_CONFIG.
bool task_fault(Task *task, const char *cause, const char *format, ...) G_GNUC_PRINTF(3, 4);
// True for NULL. Otherwise records the refusal, and fails with it.
bool task_admit(Task *task, Refusal *refusal);
