// JSON in and out, the same way in every program.
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

// Any JSON value, after an optional byte-order mark. A repeated key is an error. Strings may hold
// NUL, so use json_text() where a C string is needed. Errors start with `name`, line and column.
json_t *json_parse(const void *text, size_t size, const char *name, Error **error);
json_t *json_parse_file(const char *path, size_t limit, Error **error);

// Compact JSON that is safe on a terminal: hidden characters are escaped, invalid UTF-8 becomes
// U+FFFD, and numbers take their shortest form. NULL is written as null.
void json_append(GString *out, const json_t *value);
void json_append_string(GString *out, const char *text, gssize length);
char *json_format(const json_t *value);
// The same, indented by two spaces.
char *json_format_pretty(const json_t *value);

// The string's text; NULL for another type, or where it holds a NUL that would cut it short.
const char *json_text(const json_t *value);
const char *json_member_text(const json_t *object, const char *key);
// The same, with "" in place of NULL.
const char *json_member_or_empty(const json_t *object, const char *key);
// NULL where the member is absent or null.
json_t *json_member(const json_t *object, const char *key);
// What a dotted path such as "rows.0.host" names; "" is all of `value`. NULL where it is not there.
json_t *json_at(const json_t *value, const char *path);

// A string, with U+FFFD for what is not UTF-8, which json_string() refuses.
json_t *json_of_bytes(const char *data, size_t size);
// The same up to the NUL; null for NULL.
json_t *json_of_text(const char *text);
// RFC 3339; null for zero.
json_t *json_of_time(int64_t ms);
// Arrays of strings; NULL gives an empty one.
json_t *json_of_strv(const char *const *items);
json_t *json_of_strings(const GPtrArray *items);

// Fails unless `object` is an object whose keys are all among `known`, which ends in NULL.
bool json_check_keys(const json_t *object, const char *const *known, Error **error);
