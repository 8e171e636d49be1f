// The bundles that a change would stop, wholly or in part.
#pragma once

#include "engine/policy/diff.h"

// An array of {bundle, reason, nodes[]}, by bundle, with one member for each.
json_t *stops_find(const Policy *before, const Policy *after, const GArray *differences);
