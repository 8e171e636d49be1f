// What a Zebflow project has installed at one moment, as a policy under Zebflow's rules.
#pragma once

#include "engine/policy/policy.h"

// The files that a snapshot is read from.
typedef struct {
    GPtrArray *folders; // those in which a change could alter it, as owned strings
    char *stamp;        // differs whenever one of the files does
} Sources;

// `root` is the project's folder. Like snapshot_read(), this blocks.
Sources sources_find(const char *root);
void sources_clear(Sources *sources);

typedef struct {
    Policy *policy;
    GPtrArray *notices; // sentences: what could not be read, and what Zebflow does not log
} Snapshot;

// The policy that follows `before`, whose project and platform it has.
Snapshot snapshot_read(const char *root, const Policy *before);
void snapshot_clear(Snapshot *snapshot);
