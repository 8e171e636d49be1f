// What a JSON value costs in memory, counting a shared part once for each place that it appears.
#pragma once

#include "base/json.h"

enum { WEIGHT_MAX_DEPTH = 1000 };

typedef struct {
    int64_t bytes; // an estimate
    bool too_deep;
} Weight;

// Stops as soon as it is past `cap` bytes or WEIGHT_MAX_DEPTH levels. NULL weighs nothing.
Weight json_weigh(const json_t *value, int64_t cap);
// The bytes that parsing `text` would take, without parsing it.
int64_t json_weigh_text(const char *text, size_t size);
