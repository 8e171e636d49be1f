// The {{ }} expressions in a node's config.
#pragma once

#include "base/json.h"

// The JavaScript of each expression, in the order met, as strings that the array owns.
GPtrArray *template_expressions(const json_t *config);

// A new config in which the Nth expression is replaced by the Nth element of `values`. A string
// that is one expression takes the value's type; otherwise the parts are joined as text.
json_t *template_expand(const json_t *config, const json_t *values);
