#include "engine/policy/value.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "engine/policy/path.h"

static json_t *refuse(const json_t *value, const char *expected, Error **error) {
    g_autofree char *shown = json_format(value);
    error_set(error, ERROR_INPUT, "expected %s, not %s", expected, shown);
    return NULL;
}

static json_t *parse_flag(const json_t *value, Error **error) {
    bool on = json_is_true(value);
    if (json_is_boolean(value) || (json_text(value) && text_parse_switch(json_text(value), &on)))
        return json_boolean(on);
    return refuse(value, "on or off", error);
}

// KB and MB are left out, since they mean two sizes each.
static bool read_size(const char *text, int64_t *bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB"};
    char *unit;
    int64_t count = g_ascii_strtoll(text, &unit, 10);
    for (size_t i = 0; g_ascii_isdigit(*text) && count <= INT32_MAX && i < G_N_ELEMENTS(units);
         i++) {
        *bytes = count << (10 * i);
        if (g_ascii_strcasecmp(unit + strspn(unit, " "), units[i]) == 0)
            return true;
    }
    return false;
}

static json_t *parse_number(const Option *option, const json_t *value, Error **error) {
    static const char *const expected[] = {
        [UNIT_NONE] = "a whole number",
        [UNIT_MS] = "a whole number of milliseconds, or a duration such as 2s",
        [UNIT_BYTES] = "a whole number of bytes, KiB, MiB or GiB",
    };
    g_autofree char *text =
        g_strstrip(json_text(value) ? g_strdup(json_text(value)) : json_format(value));
    int64_t number;
    bool read = g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, &number, NULL) ||
                (option->unit == UNIT_MS && duration_parse(text, &number, NULL)) ||
                (option->unit == UNIT_BYTES && read_size(text, &number));
    return read ? json_integer(number) : refuse(value, expected[option->unit], error);
}

static char *fold_entry(const Option *option, const json_t *value, Error **error) {
    if (!json_text(value)) {
        refuse(value, "text", error);
        return NULL;
    }
    g_autofree char *text = g_strstrip(g_strdup(json_text(value)));
    g_autofree char *folded = option->fold(text, error);
    // The folded value is read again, trimmed, from an export and at each start.
    if (folded && *folded &&
        (g_ascii_isspace(*folded) || g_ascii_isspace(folded[strlen(folded) - 1]))) {
        error_set(error, ERROR_INPUT, "'%s' means '%s', which starts or ends with a space", text,
                  folded);
        return NULL;
    }
    return g_steal_pointer(&folded);
}

static json_t *parse_text(const Option *option, const json_t *value, Error **error) {
    g_autofree char *folded = fold_entry(option, value, error);
    return folded ? json_string(folded) : NULL;
}

static json_t *split_entries(const char *text) {
    g_auto(GStrv) entries = text_split_list(text);
    return json_of_strv((const char *const *)entries);
}

static json_t *parse_list(const Option *option, const json_t *value, Error **error) {
    g_autoptr(json_t) entries =
        json_text(value) ? split_entries(json_text(value)) : json_incref((json_t *)value);
    if (!json_is_array(entries))
        return refuse(value, "a list", error);

    g_autoptr(GPtrArray) folded = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        char *entry = fold_entry(option, json_array_get(entries, i), error);
        if (!entry)
            return NULL;
        g_ptr_array_add(folded, entry);
    }
    g_ptr_array_sort(folded, text_compare_elements);

    json_t *list = json_array();
    for (guint i = 0; i < folded->len; i++)
        if (*(char *)folded->pdata[i] &&
            (i == 0 || !g_str_equal(folded->pdata[i - 1], folded->pdata[i])))
            json_array_append_new(list, json_string(folded->pdata[i]));
    return list;
}

static json_t *parse(const Option *option, const json_t *value, Error **error) {
    switch (option->type) {
    case OPTION_FLAG:
        return parse_flag(value, error);
    case OPTION_NUMBER:
        return parse_number(option, value, error);
    case OPTION_TEXT:
        return parse_text(option, value, error);
    case OPTION_LIST:
        break;
    }
    return parse_list(option, value, error);
}

json_t *sandbox_value_parse(SandboxKey key, const json_t *value, Error **error) {
    const Option *option = sandbox_option(key);
    g_autoptr(json_t) parsed = parse(option, value, error);
    if (!parsed) {
        error_prefix(error, "%s", option->name);
        return NULL;
    }
    json_int_t number = json_integer_value(parsed);
    bool might_be_lifted = option->liftable && number > 0 && number <= INT32_MAX;
    if (!might_be_lifted && !sandbox_value_check_range(key, parsed, error))
        return NULL;
    return g_steal_pointer(&parsed);
}

bool sandbox_value_check_range(SandboxKey key, const json_t *value, Error **error) {
    const Option *option = sandbox_option(key);
    int64_t number = json_integer_value(value);
    if (!json_is_integer(value) || (number >= option->minimum && number <= option->maximum))
        return true;
    return error_set(error, ERROR_INPUT,
                     "%s: %" PRId64 " is outside its range, %" PRId64 " to %" PRId64, option->name,
                     number, option->minimum, option->maximum);
}

json_t *sandbox_value_default(SandboxKey key) {
    const Option *option = sandbox_option(key);
    switch (option->type) {
    case OPTION_FLAG:
        return json_false();
    case OPTION_NUMBER:
        return json_integer(option->standard);
    case OPTION_TEXT:
        return json_string("");
    case OPTION_LIST:
        break;
    }
    return option->standard_entries ? split_entries(option->standard_entries) : json_array();
}

char *sandbox_value_format(const json_t *value) {
    if (json_is_boolean(value))
        return g_strdup(json_is_true(value) ? "on" : "off");
    if (json_is_string(value))
        return g_strdup(json_string_value(value));
    if (!json_is_array(value))
        return json_format(value);

    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(value); i++)
        g_string_append_printf(text, "%s%s", i ? "," : "", json_text(json_array_get(value, i)));
    return g_string_free(text, FALSE);
}

// Both lists are sorted.
static bool has_new_entry(const json_t *before, const json_t *after) {
    size_t kept = 0;
    for (size_t i = 0; i < json_array_size(before); i++)
        kept += json_equal(json_array_get(before, i), json_array_get(after, kept));
    return kept < json_array_size(after);
}

static bool restriction_loosens(const json_t *before, const json_t *after) {
    if (json_is_string(before))
        return *json_text(before) && !path_is_within(json_text(after), json_text(before));
    return json_array_size(before) && (!json_array_size(after) || has_new_entry(before, after));
}

bool sandbox_value_widens(SandboxKey key, const json_t *before, const json_t *after) {
    if (sandbox_option(key)->risk == WIDENS_TOWARD_NONE)
        return restriction_loosens(before, after);
    if (json_is_array(after))
        return has_new_entry(before, after);
    if (json_is_integer(after))
        return json_integer_value(after) > json_integer_value(before);
    return json_is_true(after) && !json_is_true(before);
}
