#include "base/json.h"

#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

json_t *json_parse(const void *text, size_t size, const char *name, Error **error) {
    const char *start = size ? text : "";
    if (size >= 3 && memcmp(start, BYTE_ORDER_MARK, 3) == 0) {
        start += 3;
        size -= 3;
    }
    const size_t flags = JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL;
    json_error_t cause;
    json_t *value = json_loadb(start, size, flags, &cause);
    // JavaScript writes whole numbers up to 1e21 as digits, which is past 64 bits.
    if (!value && json_error_code(&cause) == json_error_numeric_overflow)
        value = json_loadb(start, size, flags | JSON_DECODE_INT_AS_REAL, &cause);
    if (value)
        return value;
    if (json_error_code(&cause) == json_error_invalid_utf8)
        error_set(error, ERROR_INPUT, "%s:%d: not UTF-8 text; save it as UTF-8", name, cause.line);
    else
        error_set(error, ERROR_INPUT, "%s:%d:%d: not valid JSON: %s", name, cause.line,
                  cause.column, cause.text);
    return NULL;
}

json_t *json_parse_file(const char *path, size_t limit, Error **error) {
    g_autoptr(GBytes) bytes = file_read(path, limit, error);
    return bytes ? json_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), path, error)
                 : NULL;
}

const char *json_text(const json_t *value) {
    const char *text = json_string_value(value);
    return text && strlen(text) == json_string_length(value) ? text : NULL;
}

const char *json_member_text(const json_t *object, const char *key) {
    return json_text(json_object_get(object, key));
}

const char *json_member_or_empty(const json_t *object, const char *key) {
    const char *text = json_member_text(object, key);
    return text ? text : "";
}

json_t *json_member(const json_t *object, const char *key) {
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

json_t *json_at(const json_t *value, const char *path) {
    g_auto(GStrv) names = g_strsplit(path, ".", -1);
    for (char **name = names; *name && value; name++) {
        guint64 index;
        if (json_is_array(value) &&
            g_ascii_string_to_unsigned(*name, 10, 0, G_MAXINT, &index, NULL))
            value = json_array_get(value, index);
        else
            value = json_object_get(value, *name);
    }
    return (json_t *)value;
}

json_t *json_of_bytes(const char *data, size_t size) {
    json_t *text = json_stringn(size ? data : "", size);
    if (text)
        return text;
    g_autofree char *valid = g_utf8_make_valid(data, (gssize)size);
    return json_string_nocheck(valid);
}

json_t *json_of_text(const char *text) {
    return text ? json_of_bytes(text, strlen(text)) : json_null();
}

json_t *json_of_time(int64_t ms) {
    return ms ? json_string_nocheck(timestamp_format(ms).text) : json_null();
}

json_t *json_of_strv(const char *const *items) {
    json_t *array = json_array();
    for (; items && *items; items++)
        json_array_append_new(array, json_of_text(*items));
    return array;
}

json_t *json_of_strings(const GPtrArray *items) {
    json_t *array = json_array();
    for (guint i = 0; items && i < items->len; i++)
        json_array_append_new(array, json_of_text(items->pdata[i]));
    return array;
}

bool json_check_keys(const json_t *object, const char *const *known, Error **error) {
    if (!json_is_object(object))
        return error_set(error, ERROR_INPUT, "must be a JSON object");
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value) {
        if (!g_strv_contains(known, key)) {
            g_autofree char *hint = text_hint(key, known);
            return error_set(error, ERROR_INPUT, "unknown field '%s'%s", key, hint);
        }
    }
    return true;
}
