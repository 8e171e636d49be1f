// A HubPackage: a bundle's files in one JSON document, with what Zebflow does on installing them.
#pragma once

#include "engine/bundle/package.h"

enum { HUB_SIZE_LIMIT = 25 << 20 };

// The files that it carries, as a tree. The paths of those that it only refers to are added to
// `left_out`, a set that owns its strings.
GPtrArray *hub_unpack(const json_t *document, GHashTable *left_out, Error **error);

// Adds the document's install-time effects, and what could not be read, to the package made of it.
void hub_describe(const json_t *document, Package *package);
