// How each gap is looked for in a policy. Only gaps.c includes this.
#pragma once

#include "engine/policy/gaps.h"

enum { FACTS_SHOWN = 6 };

// What a search has turned up so far.
typedef struct {
    const Policy *policy;
    const char *const *missing_layers;
    Gap *gap;
    guint fact_count; // any at all opens the gap
    GPtrArray *facts; // phrases for the first FACTS_SHOWN
} Inquiry;

typedef struct {
    void (*bundle)(Inquiry *inquiry, const Installed *bundle); // called for each that can run
    void (*project)(Inquiry *inquiry);
} GapSearch;

GapSearch gap_search(GapId id, Regime regime);
