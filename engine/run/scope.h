// Whose code is running, and what it has been handed.
#pragma once

#include "engine/policy/policy.h"

// What one call into a bundle, or the project's own code in one run, has used up.
typedef struct {
    int64_t outbound_calls;
    int64_t memory_bytes; // of the answers that its unfinished pipelines hold
} Budget;

typedef struct Scope {
    Chain *chain;
    char *owner;          // of the workers that run its code
    char *home;           // see home.h; NULL for the project's own code
    json_t *placeholders; // an object
    GPtrArray *bound;     // ids of the call's credentials without a secret, outer calls' included
    int depth;
    Budget *budget; // its own, or that of the outermost bundle around it
    Budget own_budget;
} Scope;

Scope *scope_of_project(const char *project);
// Each of these borrows from `outer`, which must outlive it.
Scope *scope_of_bundle(const Scope *outer, const char *project, const Installed *bundle);
// For a project's pipeline that `outer` calls: under the caller's bundles, unless `released`.
Scope *scope_of_call(const Scope *outer, const char *project, bool released);
void scope_free(Scope *scope);
