// Remembers the code that keeps running into its limits, so that its neighbours need not suffer it.
#pragma once

#include "engine/worker/call.h"

typedef struct Strikes Strikes;

Strikes *strikes_new(void);
void strikes_free(Strikes *strikes);

void strikes_note(Strikes *strikes, const WorkerCall *call, WorkerStatus status);
// Whether this owner's latest call of the same code ran out of processor time or memory, or its
// latest two ran out of time.
bool strikes_against(const Strikes *strikes, const WorkerCall *call);
