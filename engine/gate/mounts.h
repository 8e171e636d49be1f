// A sandbox's view of the file system, as bubblewrap options.
#pragma once

#include "engine/gate/plan.h"

#define MOUNTS_HOME "/sandbox"

bool mounts_add(GString *options, const Plan *plan, Error **error);

// Each word is followed by a NUL.
void options_add(GString *options, ...) G_GNUC_NULL_TERMINATED;
void options_add_descriptor(GString *options, const char *option, PlanDescriptor fd);
