// Runs a pipeline's nodes one at a time, in the order that its generation prescribes.
#pragma once

#include "engine/run/task.h"

// `outcome` is that of the node that gave the pipeline its value, or of the one that ended it.
typedef void GraphDone(Task *task, const Outcome *outcome);

// Runs `pipeline` inside `task` and its scope. `done` may be called from within this call.
void graph_start(Task *task, const Pipeline *pipeline, json_t *input, GraphDone *done);

// What a function that ended well hands to its caller, as a new reference.
json_t *graph_result(const Outcome *outcome, Generation caller);
