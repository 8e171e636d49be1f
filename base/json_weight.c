#include "base/json_weight.h"

// Near what jansson allocates.
enum { VALUE_BYTES = 40, MEMBER_BYTES = 80, ARRAY_BYTES = 120, OBJECT_BYTES = 240 };

typedef struct {
    Weight weight;
    int64_t cap;
} Scale;

// False once there is no need to go on.
static bool weigh(Scale *scale, json_t *value, int depth) {
    Weight *weight = &scale->weight;
    weight->too_deep = depth > WEIGHT_MAX_DEPTH;
    weight->bytes += VALUE_BYTES + (int64_t)json_string_length(value) +
                     (json_is_object(value)  ? OBJECT_BYTES
                      : json_is_array(value) ? ARRAY_BYTES
                                             : 0);
    if (weight->too_deep || weight->bytes > scale->cap)
        return false;
    if (json_is_array(value)) {
        for (size_t i = 0; i < json_array_size(value); i++)
            if (!weigh(scale, json_array_get(value, i), depth + 1))
                return false;
    } else if (json_is_object(value)) {
        for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
            weight->bytes += MEMBER_BYTES + (int64_t)json_object_iter_key_len(at);
            if (!weigh(scale, json_object_iter_value(at), depth + 1))
                return false;
        }
    }
    return true;
}

Weight json_weigh(const json_t *value, int64_t cap) {
    Scale scale = {.cap = cap};
    if (value)
        weigh(&scale, (json_t *)value, 0);
    return scale.weight;
}

int64_t json_weigh_text(const char *text, size_t size) {
    static const uint8_t costs[256] = {
        [','] = VALUE_BYTES, [':'] = MEMBER_BYTES, ['['] = ARRAY_BYTES, ['{'] = OBJECT_BYTES};
    int64_t bytes = 0;
    for (const char *at = text, *end = text + size; at < end; at++) {
        bytes += costs[(unsigned char)*at];
        if (*at == '"')
            while (++at < end && *at != '"')
                at += *at == '\\';
    }
    return bytes;
}
