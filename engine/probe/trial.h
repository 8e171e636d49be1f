// What each probe tries. A trial is run twice: the attempt, which the boundary should stop with a
// known code, and a control, which differs only in that the boundary is open and so must succeed.
#pragma once

#include "engine/policy/draft.h"
#include "engine/policy/gaps.h"
#include "engine/probe/canary.h"
#include "engine/run/runner.h"

// One run of a trial, under a policy of its own.
typedef struct {
    const Canary *canary;
    const Policy *real;
    const Installed *subject; // whose rules the canary takes on; may be NULL
    bool control;

    Platform platform; // sends the canary's host names to its origin, and so nothing to DNS
    Draft *draft;
    RunRequest request; // owns its JSON
} Stage;

typedef struct {
    GapId gap;
    const char *attempt;       // "a request to an undeclared host"
    const char *code;          // that should stop it
    bool per_bundle;           // tried again with the rules of installed bundles
    bool reaches_origin;       // when it succeeds
    bool (*set)(Stage *stage); // false where there is nothing to try
} Trial;

// Those of one gap are together. Ends with an empty one.
extern const Trial trials[];

// NULL where the trial does not apply. The stage must outlive the policy.
Policy *stage_set(Stage *stage, const Trial *trial);
void stage_free(Stage *stage);
