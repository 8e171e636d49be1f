#include "engine/bundle/template.h"

#include <string.h>

// The part of a string that is still to be scanned, and the expression last found in it.
typedef struct {
    const char *rest, *end;
    const char *open, *close; // the expression with its braces; `close` is just past them
    const char *code, *code_end;
} Scanner;

static Scanner scanner_new(const json_t *string) {
    const char *text = json_string_value(string);
    return (Scanner){.rest = text, .end = text + json_string_length(string)};
}

// An unclosed or empty pair of braces is literal text.
static bool scanner_next(Scanner *scanner) {
    do {
        scanner->open = memmem(scanner->rest, (size_t)(scanner->end - scanner->rest), "{{", 2);
        if (!scanner->open)
            return false;
        scanner->code = scanner->open + 2;
        scanner->code_end = memmem(scanner->code, (size_t)(scanner->end - scanner->code), "}}", 2);
        if (!scanner->code_end)
            return false;
        scanner->rest = scanner->close = scanner->code_end + 2;
        while (scanner->code < scanner->code_end && g_ascii_isspace(*scanner->code))
            scanner->code++;
        while (scanner->code < scanner->code_end && g_ascii_isspace(scanner->code_end[-1]))
            scanner->code_end--;
    } while (scanner->code == scanner->code_end);
    return true;
}

static bool holds_code(const char *key) {
    return g_str_equal(key, "source") || g_str_equal(key, "markup");
}

static void collect(const json_t *value, GPtrArray *expressions) {
    if (json_is_string(value)) {
        Scanner scanner = scanner_new(value);
        while (scanner_next(&scanner))
            g_ptr_array_add(expressions,
                            g_strndup(scanner.code, (size_t)(scanner.code_end - scanner.code)));
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        collect(json_array_get(value, i), expressions);
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member)
        if (!holds_code(key))
            collect(member, expressions);
}

GPtrArray *template_expressions(const json_t *config) {
    GPtrArray *expressions = g_ptr_array_new_with_free_func(g_free);
    collect(config, expressions);
    return expressions;
}

typedef struct {
    const json_t *values;
    size_t taken;
} Supply;

static json_t *supply_take(Supply *supply) {
    json_t *value = json_array_get(supply->values, supply->taken++);
    return value ? value : json_null();
}

static json_t *expand_string(json_t *string, Supply *supply) {
    Scanner scanner = scanner_new(string);
    const char *copied = scanner.rest;
    if (!scanner_next(&scanner))
        return json_incref(string);
    if (scanner.open == copied && scanner.close == scanner.end)
        return json_incref(supply_take(supply));
    g_autoptr(GString) text = g_string_new(NULL);
    do {
        g_string_append_len(text, copied, scanner.open - copied);
        copied = scanner.close;
        const json_t *value = supply_take(supply);
        if (json_is_string(value))
            g_string_append_len(text, json_string_value(value), (gssize)json_string_length(value));
        else if (!json_is_null(value))
            json_append(text, value);
    } while (scanner_next(&scanner));
    g_string_append_len(text, copied, scanner.end - copied);
    return json_stringn_nocheck(text->str, text->len);
}

static json_t *expand(json_t *value, Supply *supply) {
    if (json_is_string(value))
        return expand_string(value, supply);
    if (json_is_array(value)) {
        json_t *array = json_array();
        for (size_t i = 0; i < json_array_size(value); i++)
            json_array_append_new(array, expand(json_array_get(value, i), supply));
        return array;
    }
    if (!json_is_object(value))
        return json_incref(value);
    json_t *object = json_object();
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member)
        json_object_set_new(object, key,
                            holds_code(key) ? json_incref(member) : expand(member, supply));
    return object;
}

json_t *template_expand(const json_t *config, const json_t *values) {
    return expand((json_t *)config, &(Supply){.values = values});
}
