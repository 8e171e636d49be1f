// Does for a script what its worker cannot: requests, files and programs, each under the policy.
#pragma once

#include "engine/run/task.h"

// Settles the script's promise, now or later. A refusal rejects it, and is kept in `task->denial`.
void broker_answer(Task *task, const WorkerAsk *ask);
