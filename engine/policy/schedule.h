// A run that the engine starts again and again.
#pragma once

#include "base/json.h"

// Immutable and reference-counted.
typedef struct {
    char *name;
    char *kind; // a bundle's node kind, or the name of a project pipeline
    int64_t every_ms;
    json_t *input, *config; // may be NULL
} Schedule;

Schedule *schedule_new(const char *name, const char *kind, int64_t every_ms, const json_t *input,
                       const json_t *config);
Schedule *schedule_ref(const Schedule *schedule);
void schedule_unref(Schedule *schedule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Schedule, schedule_unref)
