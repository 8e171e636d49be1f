// Really tries each boundary of a project, with a canary, against loopback and scratch files.
#pragma once

#include "engine/policy/gaps.h"
#include "engine/run/runner.h"

typedef struct Probe Probe;

typedef struct {
    bool held;    // every attempt was stopped with the right code, and every control succeeded
    char *detail; // NULL for a gap that has no probe
} Finding;

// `findings` is indexed by GapId, and is NULL where `error` says why nothing could be tried.
typedef void ProbeDone(const Policy *policy, const Finding *findings, const Error *error,
                       void *data);

// `done` is called once, never from within this call, and the probe is gone after it.
Probe *probe_start(Loop *loop, Runner *runner, const Policy *policy, ProbeDone *done, void *data);
// Ends it without its callback.
void probe_cancel(Probe *probe);
