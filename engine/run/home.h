// Where a bundle keeps its files and keys. A home outlives upgrades. Its name holds the time of
// the first install, so it never passes to a later bundle of the same name, even if a crash left
// it.
#pragma once

#include "engine/loop/lane.h"
#include "engine/policy/policy.h"
#include "engine/run/quota.h"
#include "engine/store/store.h"

typedef struct Homes Homes;

// Changes to a folder take turns, which keeps its count exact and lets none follow its removal.
typedef struct {
    Lane changes;
    Quota quota; // for the lane's jobs alone
} Home;

Homes *homes_new(Loop *loop, Store *store);
// Drain the loop first.
void homes_free(Homes *homes);

// Made on first use, and owned by `homes`.
Home *home_at(Homes *homes, const char *folder);

// Each gives a new string.
char *home_name(const Installed *bundle);
char *home_project_folder(const char *project);
char *home_folder(const char *project_folder, const char *name);

// Deletes the homes of the bundles that `after` no longer has.
void homes_sweep(Homes *homes, const Policy *before, const Policy *after);
