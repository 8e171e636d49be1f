// The values of sandbox keys, which are held as JSON.
#pragma once

#include "base/json.h"
#include "engine/policy/option.h"

// Checks and folds a value, given as JSON or as a string that an operator typed. New reference.
json_t *sandbox_value_parse(SandboxKey key, const json_t *value, Error **error);
// sandbox_value_parse() leaves this check out for a range that can be lifted.
bool sandbox_value_check_range(SandboxKey key, const json_t *value, Error **error);
json_t *sandbox_value_default(SandboxKey key);
// As an operator would type it; the caller frees it.
char *sandbox_value_format(const json_t *value);
bool sandbox_value_widens(SandboxKey key, const json_t *before, const json_t *after);
