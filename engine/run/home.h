// Where a bundle keeps its files and keys. A home outlives upgrades. Its name holds the time of
// the first install, so it never passes to a later bundle of the same name, even if a crash left
// it.
#pragma once

#include "engine/policy/policy.h"
#include "engine/store/store.h"

// Each gives a new string.
char *home_name(const Installed *bundle);
char *home_project_folder(const char *project);
char *home_folder(const char *project_folder, const char *name);

// Deletes the homes of the bundles that `after` no longer has.
void home_sweep(Loop *loop, Store *store, const Policy *before, const Policy *after);
