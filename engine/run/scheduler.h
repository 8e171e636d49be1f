// Starts each project's schedules, in that project and so under its sandbox.
#pragma once

#include "engine/run/runner.h"

typedef struct Scheduler Scheduler;

// A schedule first runs when it is added or the engine starts. It skips a turn while its last run
// goes on, and every turn while its bundle is suspended.
Scheduler *scheduler_new(Loop *loop, struct State *state, Runner *runner);
// Cancels its runs. Free it before the runner.
void scheduler_free(Scheduler *scheduler);
