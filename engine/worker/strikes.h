// Remembers the code that keeps running into its limits, so that its neighbours need not suffer it.
#pragma once

#include "engine/worker/call.h"

typedef struct Strikes Strikes;

Strikes *strikes_new(void);
void strikes_free(Strikes *strikes);

void strikes_note(Strikes *strikes, const WorkerCall *call, WorkerStatus status);
// Whether this owner's latest calls of the same code all ran out of time or memory.
bool strikes_against(const Strikes *strikes, const WorkerCall *call);
