// A node bundle's definition.json.
#pragma once

#include "engine/bundle/package.h"

#define MANIFEST_FILE "definition.json"
enum { MANIFEST_SIZE_LIMIT = 4 << 20 };

// Checks the shape of every field. `warnings` takes new strings.
bool manifest_check(const json_t *manifest, GPtrArray *warnings, Error **error);
// Checks that the parts of one of `spec.nodes` agree: its pins, fields, flags, layout and trigger.
bool manifest_check_node(const json_t *node, const GPtrArray *credentials, Error **error);

// Fills in the nodes, functions, modules and credentials of a package whose manifest has been
// checked. `left_out` is a set of the paths that need not be among its files, or NULL for a stored
// package, which was checked when it was read.
bool manifest_link(Package *package, GHashTable *left_out, Error **error);
