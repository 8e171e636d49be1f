// A layer of sandbox settings, and its shape in Zebflow's JSON.
#pragma once

#include "engine/policy/value.h"

// One layer: NULL where it says nothing. Owns a reference to each value, and never edits one.
typedef struct {
    json_t *values[SANDBOX_KEY_COUNT];
} Patch;

// Reads Zebflow's nested shape into an empty patch. An unknown key is an error.
bool patch_from_json(const json_t *document, Patch *patch, Error **error);
json_t *patch_to_json(const Patch *patch);
void patch_clear(Patch *patch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Patch, patch_clear)
