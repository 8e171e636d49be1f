// How each gap is looked for in a policy. Only gaps.c includes this.
#pragma once

#include "engine/policy/gaps.h"

// What a search has turned up so far.
typedef struct {
    const Policy *policy;
    const char *const *missing_layers;
    Gap *gap;
    GPtrArray *facts; // phrases for the evidence; any at all opens the gap
} Inquiry;

typedef struct {
    void (*bundle)(Inquiry *inquiry, const Installed *bundle); // called for each that can run
    void (*project)(Inquiry *inquiry);
} GapSearch;

GapSearch gap_search(GapId id, Regime regime);
