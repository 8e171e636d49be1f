// A sandbox's view of the file system, as bubblewrap options.
#pragma once

#include "engine/gate/plan.h"

#define MOUNTS_HOME "/sandbox"

bool mounts_add(GString *options, const Plan *plan, Error **error);

// Each word is followed by a NUL.
void options_add_words(GString *options, const char *const *words);
#define OPTIONS_ADD(options, ...) \
    options_add_words(options, (const char *const[]){__VA_ARGS__, NULL})
void options_add_descriptor(GString *options, const char *option, PlanDescriptor fd);
