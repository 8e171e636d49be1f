// What it would take for a refused call to be admitted.
#pragma once

#include "engine/policy/change.h"
#include "engine/policy/refusal.h"

typedef struct {
    GPtrArray *steps;   // a sentence for each thing that is still missing; none once it is fixed
    GPtrArray *changes; // Change: the steps that a request can make, for every layer that refuses
} Remedy;

// Judged by `policy`, not by the one that refused.
Remedy *remedy_new(const Policy *policy, const Refusal *refusal);
void remedy_free(Remedy *remedy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Remedy, remedy_free)

// Adds `check`, `steps` and `changes` to a refusal's JSON. `policy` may be NULL.
void remedy_explain(const Policy *policy, const Refusal *refusal, json_t *object);
