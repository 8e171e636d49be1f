// What a sandbox will hold, and the bubblewrap options that build it.
#pragma once

#include "base/error.h"

// Paths are absolute. Lists own their strings.
typedef struct {
    GPtrArray *argv;
    GHashTable *environment; // name -> value
    GPtrArray *read, *write;
    GPtrArray *links;  // symbolic links to make again inside; what they lead to is listed apart
    GPtrArray *search; // folders that go before the system's in PATH
    char *folder;      // where it starts; empty unless a listed path shows it
    char *own_files;   // readable, though it lies within the engine's state; may be NULL
    unsigned umask;
} Plan;

Plan *plan_new(const char *folder);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

// Appends copies. `items` ends in NULL.
void plan_add(GPtrArray *list, const char *const *items);
// Passes on those of the variables `names` that `environment` sets.
void plan_pass_variables(Plan *plan, const char *const *names, char **environment);

// The descriptors that bubblewrap is started with, beyond the standard three.
typedef enum {
    PLAN_FD_OPTIONS = 3, // not on its command line, where anyone could read the secrets
    PLAN_FD_INFO,
    PLAN_FD_SECCOMP,
    PLAN_FD_HOSTS,
    PLAN_FD_RESOLVER,
    PLAN_FD_END,
} PlanDescriptor;

// Each option ends in NUL. Fails for a path that is gone, has become a link, or is the engine's.
GString *plan_options(const Plan *plan, Error **error);
