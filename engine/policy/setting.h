// A value that an operator set, for good or for a time.
#pragma once

#include <stdint.h>

#include "base/json.h"

// Immutable and reference-counted.
typedef struct Setting {
    json_t *value;            // for a rule, true grants and false denies
    int64_t expires;          // 0 for never
    struct Setting *fallback; // in force again on expiry; may be NULL
} Setting;

Setting *setting_new(const json_t *value, int64_t expires, const Setting *fallback);
// What takes the place of `current`, which may be NULL. If it expires, `current` comes back.
Setting *setting_replace(const Setting *current, const json_t *value, int64_t expires);
// Both accept NULL.
Setting *setting_ref(const Setting *setting);
void setting_unref(Setting *setting);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Setting, setting_unref)

// The setting itself or one of its fallbacks; NULL once all have expired.
const Setting *setting_at(const Setting *setting, int64_t now);
bool setting_equal(const Setting *left, const Setting *right);

// NULL is written as null, and anything unreadable is read as NULL.
json_t *setting_to_json(const Setting *setting);
Setting *setting_from_json(const json_t *json);
