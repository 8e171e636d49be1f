// A policy's next revision, with all that differs in it. Applying it only puts `after` in force.
#pragma once

#include "engine/policy/effect.h"

// Immutable and reference-counted.
typedef struct {
    Policy *before, *after;
    GArray *differences; // Difference
    GPtrArray *effects;  // Effect; none when nothing would change
    Direction direction; // of its widest effect
    const char *cause;   // "undo" or "expire", to record in place of each effect's op; else NULL
    json_t *reviews;
} Preview;

// `before` is an empty policy where the change is CHANGE_PROJECT_ADD. Installs need their packages.
Preview *preview_new(const Policy *before, const GPtrArray *changes, const char *actor, int64_t now,
                     Error **error);
// Of letting all that has expired by `now` fall back.
Preview *preview_of_expiry(const Policy *before, int64_t now);

Preview *preview_ref(const Preview *preview);
void preview_unref(Preview *preview);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Preview, preview_unref)

// The API's Preview, without what only the engine's state knows: token, runs and replay.
// It works out the consequences, so call it off the loop.
json_t *preview_to_json(const Preview *preview);
