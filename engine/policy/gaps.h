// What a policy leaves unconfined, with the evidence and the changes that would close it.
#pragma once

#include "engine/policy/change.h"
#include "engine/policy/diff.h"

// In the order listed: the standing limits are last.
typedef enum {
    GAP_CEILING,
    GAP_ANY_HOST,
    GAP_FUNCTION_CALL,
    GAP_CREDENTIAL_HOST,
    GAP_UNCHECKED_NODE,
    GAP_WIDE_WILDCARD,
    GAP_SANDBOX_WIDENED,
    GAP_PRIVATE_NET,
    GAP_SCHEDULER_ROOT,
    GAP_KERNEL_LAYER,
    GAP_SCRIPT_BRIDGE,
    GAP_HOST_RELAY,
    GAP_OPAQUE_TUNNEL,
    GAP_COUNT,
} GapId;

typedef enum { GAP_CLOSED, GAP_OPEN, GAP_INERT } GapState;

typedef struct {
    GapState state;
    GPtrArray *bundles; // the names of those that it is open to, sorted
    char *evidence;
    char *fix;
    GPtrArray *changes; // Change: what closes it, where a request can
} Gap;

typedef struct {
    Gap gaps[GAP_COUNT];
} Gaps;

// `missing_layers` names the kernel protections that this machine lacks; it may be NULL.
Gaps *gaps_compute(const Policy *policy, const char *const *missing_layers);
void gaps_free(Gaps *gaps);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Gaps, gaps_free)

// The next three leave out the standing limits, which no setting closes.
int gaps_count_open(const Gaps *gaps);
// An array of the names of the gaps that are open to the bundle.
json_t *gaps_of_bundle(const Gaps *gaps, const char *bundle);
// {gaps_opened, gaps_closed}: arrays of names. `differences` are those between the two policies.
json_t *gaps_compare(const Policy *before, const Policy *after, const GArray *differences);

// An array with one object per gap, indexed by GapId.
json_t *gaps_to_json(const Gaps *gaps);
