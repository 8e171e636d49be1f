#include "engine/bundle/schema.h"

#include <string.h>

#include "base/text.h"

enum { QUOTED_CHARACTERS = 80, ONE_LINE_BYTES = 4096, NAME_BYTES = 256, DIGEST_DIGITS = 64 };

typedef struct {
    GString *path;
    GPtrArray *warnings;
    Error **error;
} Checker;

static bool check_members(Checker *checker, const json_t *object, const Field *field);

G_GNUC_PRINTF(3, 4)
static bool complain(const Checker *checker, const char *code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *complaint = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return error_set_code(checker->error, ERROR_INPUT, code, "%s%s%s", checker->path->str,
                          checker->path->len ? ": " : "", complaint);
}

static bool complain_of(const Checker *checker, const char *code, const char *text,
                        const char *complaint) {
    bool is_long = g_utf8_strlen(text, -1) > QUOTED_CHARACTERS;
    g_autofree char *shown = g_utf8_substring(text, 0, is_long ? QUOTED_CHARACTERS : -1);
    return complain(checker, code, "'%s%s' %s", shown, is_long ? "..." : "", complaint);
}

static bool check_text(const Checker *checker, const char *text, TextCheck *check,
                       const char *code) {
    const char *complaint = check ? check(text) : NULL;
    return !complaint || complain_of(checker, code, text, complaint);
}

static bool check_value(Checker *checker, const json_t *value, const Field *field) {
    switch (field->type) {
    case FIELD_TEXT:
        if (!json_is_string(value))
            return complain(checker, field->code, "must be a string");
        if (!json_text(value))
            return complain(checker, field->code, "must not hold a NUL character");
        return check_text(checker, json_string_value(value), field->check, field->code);
    case FIELD_BOOL:
        return json_is_boolean(value) || complain(checker, field->code, "must be true or false");
    case FIELD_COUNT:
        return (json_is_integer(value) && json_integer_value(value) >= 0) ||
               complain(checker, field->code, "must be a whole number, zero or more");
    case FIELD_OBJECT:
        if (!json_is_object(value))
            return complain(checker, field->code, "must be an object");
        return !field->members || check_members(checker, value, field);
    case FIELD_ANY:
        break;
    }
    return true;
}

static bool check_count(const Checker *checker, size_t count, const Field *field) {
    return !field->most || count <= field->most ||
           complain(checker, NULL, "has %zu entries, and the limit is %zu", count, field->most);
}

static bool check_list(Checker *checker, const json_t *list, const Field *field) {
    if (!json_is_array(list))
        return complain(checker, NULL, "must be a list");
    if (!check_count(checker, json_array_size(list), field))
        return false;
    g_autoptr(GHashTable) seen = field->unique ? g_hash_table_new(g_str_hash, g_str_equal) : NULL;
    size_t length = checker->path->len;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *element = json_array_get(list, i);
        g_string_append_printf(checker->path, "[%zu]", i);
        if (!check_value(checker, element, field))
            return false;
        if (seen) {
            const char *name = *field->unique ? json_member_or_empty(element, field->unique)
                                              : json_string_value(element);
            if (!g_hash_table_add(seen, (char *)name))
                return complain_of(checker, field->repeat_code, name, "is listed twice");
        }
        g_string_truncate(checker->path, length);
    }
    return true;
}

static bool check_map(Checker *checker, const json_t *map, const Field *field) {
    if (!json_is_object(map))
        return complain(checker, NULL, "must be an object");
    if (!check_count(checker, json_object_size(map), field))
        return false;
    size_t length = checker->path->len;
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)map, key, value) {
        if (!check_text(checker, key, field->check_key, NULL))
            return false;
        g_string_append_printf(checker->path, ".%s", key);
        if (!check_value(checker, value, field))
            return false;
        g_string_truncate(checker->path, length);
    }
    return true;
}

static bool check_field(Checker *checker, const json_t *value, const Field *field) {
    if (!value)
        return !field->required || complain(checker, NULL, "is missing");
    if (field->form == FIELD_LIST)
        return check_list(checker, value, field);
    if (field->form == FIELD_MAP)
        return check_map(checker, value, field);
    return check_value(checker, value, field);
}

static bool is_member(const Field *members, const char *key) {
    while (members->key && !g_str_equal(members->key, key))
        members++;
    return members->key != NULL;
}

static bool reject_unknown(const Checker *checker, const char *key, const Field *members) {
    g_autoptr(GPtrArray) known = g_ptr_array_new_null_terminated(0, NULL, true);
    for (; members->key; members++)
        g_ptr_array_add(known, (char *)members->key);
    g_autofree char *hint = text_hint(key, (const char *const *)known->pdata);
    g_autofree char *complaint = g_strconcat("is an unknown field", hint, NULL);
    return complain_of(checker, NULL, key, complaint);
}

static bool check_members(Checker *checker, const json_t *object, const Field *field) {
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value) {
        if (is_member(field->members, key))
            continue;
        if (!field->open)
            return reject_unknown(checker, key, field->members);
        if (checker->warnings)
            g_ptr_array_add(checker->warnings, g_strdup_printf("%s: the field '%s' is not known, "
                                                               "and is ignored",
                                                               checker->path->str, key));
    }
    size_t length = checker->path->len;
    for (const Field *member = field->members; member->key; member++) {
        g_string_append(g_string_append(checker->path, length ? "." : ""), member->key);
        if (!check_field(checker, json_member(object, member->key), member))
            return false;
        g_string_truncate(checker->path, length);
    }
    return true;
}

bool schema_check(const json_t *object, const Field *members, GPtrArray *warnings, Error **error) {
    g_autoptr(GString) path = g_string_new(NULL);
    Checker checker = {path, warnings, error};
    return check_value(&checker, object, &(Field){.type = FIELD_OBJECT, .members = members});
}

static const char *check_document_name(const char *text) {
    g_autofree char *name = g_strstrip(g_strdup(text));
    return strlen(name) > NAME_BYTES ? "is longer than 256 bytes" : check_label(name);
}

static const char *check_digest(const char *text) {
    const char *digits = g_str_has_prefix(text, "sha256:") ? text + strlen("sha256:") : "";
    bool valid = strlen(digits) == DIGEST_DIGITS && spelled_with(digits, "0123456789abcdefABCDEF");
    return valid ? NULL : "must be sha256: and 64 hex digits";
}

static const Field metadata_fields[] = {
    {"name", FIELD_TEXT, .required = true, .check = check_document_name},
    {"version", FIELD_TEXT, .check = check_label},
    {"digest", FIELD_TEXT, .check = check_digest},
    {"annotations", FIELD_TEXT, FIELD_MAP},
    {0},
};

static bool expect_text(const json_t *document, const char *key, const char *expected,
                        Error **error) {
    const char *found = json_member_or_empty(document, key);
    return g_str_equal(found, expected) ||
           error_set(error, ERROR_INPUT, "%s: must be \"%s\", not \"%s\"", key, expected, found);
}

bool schema_check_document(const json_t *document, const char *api_version, const char *kind,
                           const Field *spec, GPtrArray *warnings, Error **error) {
    const Field envelope[] = {
        {"apiVersion"},
        {"kind"},
        {"metadata", FIELD_OBJECT, .required = true, .members = metadata_fields},
        {"spec", FIELD_OBJECT, .required = true, .members = spec},
        {0},
    };
    if (!json_is_object(document))
        return error_set(error, ERROR_INPUT, "must be a JSON object of kind \"%s\"", kind);
    return expect_text(document, "kind", kind, error) &&
           expect_text(document, "apiVersion", api_version, error) &&
           schema_check(document, envelope, warnings, error);
}

GStrv schema_strings(const json_t *object, const char *key) {
    const json_t *list = json_object_get(object, key);
    g_autoptr(GStrvBuilder) strings = g_strv_builder_new();
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_text(json_array_get(list, i)))
            g_strv_builder_add(strings, json_text(json_array_get(list, i)));
    return g_strv_builder_end(strings);
}

bool spelled_with(const char *text, const char *alphabet) {
    return *text && text[strspn(text, alphabet)] == '\0';
}

const char *check_not_blank(const char *text) {
    for (; *text; text = g_utf8_next_char(text))
        if (!g_unichar_isspace(g_utf8_get_char(text)))
            return NULL;
    return "must not be blank";
}

const char *check_one_line(const char *text) {
    if (strlen(text) > ONE_LINE_BYTES)
        return "is longer than 4096 bytes";
    for (; *text; text = g_utf8_next_char(text))
        if (g_unichar_iscntrl(g_utf8_get_char(text)))
            return "must not hold control characters";
    return NULL;
}

const char *check_label(const char *text) {
    const char *complaint = check_not_blank(text);
    return complaint ? complaint : check_one_line(text);
}

const char *check_relative_path(const char *text) {
    g_autofree char *enclosed = g_strconcat("/", text, "/", NULL);
    if (text[0] == '/' || strstr(enclosed, "/../"))
        return "leads outside the package; it must be a relative path without '..'";
    if (strchr(text, '\\'))
        return "must use / between folders, not a backslash";
    if (g_str_has_prefix(enclosed, "/./"))
        return "must not start with ./";
    return check_label(text);
}

const char *check_package_name(const char *text) {
    bool valid =
        spelled_with(text, LOWER_ALNUM "-") && text[0] != '-' && !g_str_has_suffix(text, "-");
    return valid ? NULL : "must be lower-case letters, digits and inner hyphens";
}

const char *check_version(const char *text) {
    g_auto(GStrv) parts = g_strsplit(text, ".", 4);
    bool valid = g_strv_length(parts) == 3;
    for (size_t i = 0; valid && parts[i]; i++)
        valid = spelled_with(parts[i], G_CSET_DIGITS);
    return valid ? NULL : "must be three numbers, such as 1.0.0";
}
