// The limits on a run. A breach is recorded, and ends the whole run: no error pin catches it.
// Each function that returns false has reported one.
#pragma once

#include "engine/run/task.h"

bool limit_breach(Task *task, SandboxKey key, int64_t cap, int64_t observed);
bool limit_check(Task *task, SandboxKey key, int64_t observed);

// Counts the task as a call in progress of its innermost bundle, or else of the project's own code.
// It checks the breaker and concurrency, and starts the wall clock that `clock` names.
bool limit_enter(Task *task, SandboxKey clock);

bool limit_spend_call(Task *task);

// Payloads share their parts, so a few nodes can build one that is far too large or deep to write.
bool limit_check_value(Task *task, const json_t *value);
// Counts `value` against the task's budget, and adds what that came to to `held`.
bool limit_hold_value(Task *task, const json_t *value, int64_t *held);
