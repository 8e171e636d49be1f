// Running a node's JavaScript or WASM in a worker, under the sandbox's limits.
#pragma once

#include "engine/run/task.h"

// Both may be called only while the task has not ended. A breach of a limit never reaches `done`.
typedef struct {
    void (*ask)(Task *task, const WorkerAsk *ask); // may be NULL
    void (*done)(Task *task, const WorkerResult *result);
} CodeHandler;

// Fills in the request's owner and limits. `output_limit` is the key that bounds the result.
void code_start(Task *task, WorkerRequest request, SandboxKey output_limit, CodeHandler handler);

// New objects: the variables that an expression sees, less $placeholder; and a script's `ctx`.
json_t *code_variables(const Task *task);
json_t *code_context(const Task *task);

// `values` holds one for each expression, and is borrowed.
typedef void CodeEvaluated(Task *task, json_t *values);
// Calls back, perhaps from within this call, or fails the task.
void code_evaluate(Task *task, const json_t *expressions, json_t *variables, CodeEvaluated *done);
