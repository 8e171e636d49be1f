// Finds the refusals in the trace of one of Zebflow's runs.
#pragma once

#include "engine/policy/policy.h"
#include "engine/policy/refusal.h"

typedef struct {
    const char *id;
    int64_t time;
    const json_t *trace;
} TracedRun;

// Adds each refusal once to `refusals`, which owns them. Those found in payloads are marked as
// reported, since a bundle or a caller could have written them.
void trace_find_refusals(const Policy *policy, const TracedRun *run, GPtrArray *refusals);
