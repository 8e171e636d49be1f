// The rules of Zebflow's NodeBundle contract that need only the manifest.
#include <string.h>

#include "engine/bundle/manifest.h"
#include "engine/bundle/schema.h"

enum { HOST_BYTES = 253 };

static bool has_inner_dots(const char *text) {
    return strchr(text, '.') && text[0] != '.' && !g_str_has_suffix(text, ".") &&
           !strstr(text, "..");
}

static const char *check_host(const char *text) {
    const char *name = g_str_has_prefix(text, "*.") ? text + 2 : text;
    if (strpbrk(name, ":/"))
        return "must be a host name alone, without scheme, port or path";
    if (strchr(name, '*'))
        return "may have a wildcard only as its first label, as in *.example.com";
    if (!g_str_is_ascii(name))
        return "must be written in punycode (xn--...)";
    if (strpbrk(name, G_CSET_A_2_Z))
        return "must be in lower case";
    if (!spelled_with(name, LOWER_ALNUM ".-"))
        return "must be letters, digits, dots and hyphens";
    if (!has_inner_dots(name))
        return "must have two or more labels, and no leading, trailing or doubled dot";
    return strlen(name) > HOST_BYTES ? "is longer than 253 bytes" : NULL;
}

static const char *check_kind(const char *text) {
    return spelled_with(text, LOWER_ALNUM "_.") && has_inner_dots(text)
               ? NULL
               : "must be two or more dotted segments of lower-case letters, digits and _";
}

static const char *check_name(const char *text) {
    return spelled_with(text, ALNUM "._-") ? NULL : "must be letters, digits and . _ -";
}

static const char *check_icon(const char *text) {
    return *text ? check_relative_path(text) : NULL;
}

static const char *check_abi(const char *text) {
    return g_str_equal(text, "zebflow-wasm-json-v1") ? NULL : "must be zebflow-wasm-json-v1";
}

static const char *check_pin(const char *text) {
    return *text && !strpbrk(text, " \t\r\n") ? NULL : "must be one word";
}

static const char *check_flag(const char *text) {
    return g_str_has_prefix(text, "--") && !g_ascii_isspace(text[strlen(text) - 1])
               ? NULL
               : "must start with -- and have no space around it";
}

static const char *check_flag_kind(const char *text) {
    static const char *const kinds[] = {"scalar",       "repeated_list",        "bool",
                                        "schema_field", "comma_separated_list", "key_value_pairs",
                                        NULL};
    return g_strv_contains(kinds, text)
               ? NULL
               : "must be scalar, repeated_list, bool, key_value_pairs or schema_field";
}

static const char *check_trigger_type(const char *text) {
    static const char *const types[] = {"webhook", "ws", "ws_client", "cron", NULL};
    return g_strv_contains(types, text) ? NULL : "must be webhook, ws, ws_client or cron";
}

#define WORDS FIELD_TEXT, .required = true, .check = check_not_blank
#define OBJECTS FIELD_OBJECT, FIELD_LIST

static const Field credential_field_fields[] = {
    {"key", WORDS}, {"label", FIELD_TEXT}, {"type", FIELD_TEXT}, {"required", FIELD_BOOL},
    {"placeholder"}, {"help"}, {"default"}, {"generate"}, {"options"}, {"fullWidth"}, {"rows"},
    {0},
};

static const Field credential_fields[] = {
    {"kind", WORDS},
    {"title", WORDS},
    {"description", WORDS},
    {"config_key", WORDS},
    {"fields", OBJECTS, .members = credential_field_fields, .open = true},
    {"placeholders", FIELD_TEXT, FIELD_MAP},
    {0},
};

static const Field module_fields[] = {
    {"path", FIELD_TEXT, .required = true, .check = check_relative_path},
    {"abi", FIELD_TEXT, .required = true, .check = check_abi},
    {0},
};

static const Field binding_fields[] = {
    {"function", FIELD_TEXT},
    {"module", FIELD_TEXT},
    {"export", FIELD_TEXT, .check = check_not_blank},
    {0},
};

static const Field lifecycle_fields[] = {
    {"on_activate", FIELD_OBJECT, .members = binding_fields},
    {"on_deactivate", FIELD_OBJECT, .members = binding_fields},
    {0},
};

static const Field secret_header_fields[] = {{"header", WORDS}, {"placeholder", WORDS}, {0}};

static const Field trigger_fields[] = {
    {"type", FIELD_TEXT, .required = true, .check = check_trigger_type},
    {"path_template", FIELD_TEXT},
    {"secret_header", FIELD_OBJECT, .members = secret_header_fields},
    {0},
};

static const Field example_fields[] = {
    {"title", WORDS}, {"config", FIELD_OBJECT}, {"description"}, {"input"}, {"output"}, {0},
};

static const Field failure_fields[] = {{"code", WORDS}, {"description", WORDS}, {0}};

static const Field flag_fields[] = {
    {"flag", FIELD_TEXT, .required = true, .check = check_flag},
    {"config_key", WORDS},
    {"description", WORDS},
    {"kind", FIELD_TEXT, .check = check_flag_kind},
    {"required", FIELD_BOOL},
    {"value"},
    {"choices", FIELD_TEXT, FIELD_LIST},
    {"max_repeat", FIELD_COUNT},
    {"secret"},
    {0},
};

static const Field form_fields[] = {
    {"name", WORDS}, {"label", WORDS}, {"type", FIELD_TEXT}, {"help", FIELD_TEXT}, {"placeholder"},
    {"readonly"}, {"rows"}, {"language"}, {"options"}, {"data_source"}, {"default_value"},
    {"sidebar"}, {"span"}, {0},
};

static const Field profile_fields[] = {
    {"provider", WORDS},
    {"credential_kinds", FIELD_TEXT, FIELD_LIST},
    {"models", FIELD_TEXT, FIELD_LIST},
    {"roles"},
    {"choices"},
    {"options"},
    {0},
};

static const Field definition_fields[] = {
    {"input_pins", FIELD_TEXT, FIELD_LIST, .check = check_pin, .unique = ""},
    {"output_pins", FIELD_TEXT, FIELD_LIST, .check = check_pin, .unique = ""},
    {"config_schema", FIELD_OBJECT},
    {"input_schema", FIELD_OBJECT},
    {"output_schema", FIELD_OBJECT},
    {"examples", OBJECTS, .members = example_fields, .open = true},
    {"failure_semantics", OBJECTS, .members = failure_fields, .open = true, .unique = "code"},
    {"fields", OBJECTS, .members = form_fields, .open = true, .unique = "name"},
    {"layout", FIELD_ANY, FIELD_LIST},
    {"dsl_flags", OBJECTS, .members = flag_fields, .open = true, .unique = "flag"},
    {"profiles", OBJECTS, .members = profile_fields, .open = true},
    {0},
};

static const Field node_fields[] = {
    {"kind", FIELD_TEXT, .required = true, .check = check_kind},
    {"title", WORDS},
    {"description", WORDS},
    {"icon", FIELD_TEXT, .check = check_icon},
    {"ui_category", FIELD_TEXT},
    {"ui_category_label", FIELD_TEXT},
    {"uses_credentials", FIELD_TEXT, FIELD_LIST, .most = 32},
    {"run", FIELD_OBJECT, .members = binding_fields},
    {"trigger", FIELD_OBJECT, .members = trigger_fields},
    {"lifecycle", FIELD_OBJECT, .members = lifecycle_fields},
    {"definition", FIELD_OBJECT, .members = definition_fields},
    {0},
};

static const Field spec_fields[] = {
    {"package", FIELD_TEXT, .required = true, .check = check_package_name},
    {"version", FIELD_TEXT, .required = true, .check = check_version},
    {"title", WORDS},
    {"description", WORDS},
    {"icon", FIELD_TEXT, .check = check_icon},
    {"hosts", FIELD_TEXT, FIELD_LIST, .check = check_host, .most = 64, .unique = ""},
    {"credentials", OBJECTS, .members = credential_fields, .most = 32, .unique = "kind"},
    {"functions", FIELD_TEXT, FIELD_MAP, .check = check_relative_path, .check_key = check_name,
     .most = 256},
    {"modules", FIELD_OBJECT, FIELD_MAP, .members = module_fields, .check_key = check_name,
     .most = 64},
    {"nodes", OBJECTS, .required = true, .members = node_fields, .most = 256, .unique = "kind"},
    {0},
};

static bool check_echo(const json_t *manifest, const char *key, const char *spec_key,
                       Error **error) {
    const char *expected = schema_text(json_object_get(manifest, "spec"), spec_key);
    return g_str_equal(schema_text(json_object_get(manifest, "metadata"), key), expected) ||
           error_set(error, ERROR_INPUT, "metadata.%s: must equal spec.%s, '%s'", key, spec_key,
                     expected);
}

bool manifest_check(const json_t *manifest, GPtrArray *warnings, Error **error) {
    return schema_check_document(manifest, ZEBFLOW_API_VERSION, "NodeBundle", spec_fields, warnings,
                                 error) &&
           check_echo(manifest, "name", "package", error) &&
           check_echo(manifest, "version", "version", error) &&
           (json_array_size(json_object_get(json_object_get(manifest, "spec"), "nodes")) ||
            error_set(error, ERROR_INPUT, "spec.nodes: must list at least one node"));
}

// The config keys that a node describes, in each of its three ways.
typedef struct {
    const json_t *properties;
    GHashTable *fields, *flags;
} ConfigKeys;

static GHashTable *member_set(const json_t *objects, const char *key) {
    GHashTable *set = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < json_array_size(objects); i++)
        g_hash_table_add(set, (char *)schema_text(json_array_get(objects, i), key));
    return set;
}

static bool check_help(const json_t *fields, Error **error) {
    for (size_t i = 0; i < json_array_size(fields); i++) {
        const json_t *field = json_array_get(fields, i);
        if (!g_str_equal(schema_text(field, "type"), "section") &&
            check_not_blank(schema_text(field, "help")))
            return error_set(error, ERROR_INPUT, "definition.fields[%zu].help: must not be blank",
                             i);
    }
    return true;
}

static bool check_properties(const ConfigKeys *keys, Error **error) {
    static const char *const built_in[] = {"title", "timeout", "timeout_secs", NULL};
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)keys->properties, key, value)
        if (!g_hash_table_contains(keys->fields, key) && !g_hash_table_contains(keys->flags, key) &&
            !g_strv_contains(built_in, key))
            return error_set(error, ERROR_INPUT,
                             "definition.config_schema: '%s' needs an entry in fields or dsl_flags",
                             key);
    return true;
}

static bool check_layout(const json_t *items, const ConfigKeys *keys, Error **error) {
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        const char *name = json_text(item);
        const json_t *inner = json_object_get(item, json_object_get(item, "row") ? "row" : "col");
        if (name && !g_hash_table_contains(keys->fields, name))
            return error_set(error, ERROR_INPUT, "definition.layout: there is no field '%s'", name);
        if (!name && (json_object_size(item) != 1 || json_array_size(inner) == 0))
            return error_set(error, ERROR_INPUT,
                             "definition.layout: each item must be a field's name, or a row or col "
                             "that is not empty");
        if (!check_layout(inner, keys, error))
            return false;
    }
    return true;
}

static bool check_credentials(const GPtrArray *credentials, const ConfigKeys *keys, Error **error) {
    for (guint i = 0; i < credentials->len; i++) {
        const CredentialType *type = credentials->pdata[i];
        if (!json_object_get(keys->properties, type->config_key) ||
            !g_hash_table_contains(keys->fields, type->config_key) ||
            !g_hash_table_contains(keys->flags, type->config_key))
            return error_set(error, ERROR_INPUT,
                             "uses_credentials: '%s' needs its config_key, '%s', in all of "
                             "config_schema.properties, fields and dsl_flags",
                             type->kind, type->config_key);
    }
    return true;
}

static bool check_path_template(const char *text, const ConfigKeys *keys, Error **error) {
    for (const char *open = strstr(text, "{{"); open; open = strstr(text, "{{")) {
        text = strstr(open, "}}");
        if (!text)
            return error_set(error, ERROR_INPUT, "trigger.path_template: a {{ is not closed");
        g_autofree char *key = g_strstrip(g_strndup(open + 2, (size_t)(text - open - 2)));
        if (!json_object_get(keys->properties, key))
            return error_set(error, ERROR_INPUT,
                             "trigger.path_template: '%s' is not in config_schema.properties", key);
    }
    return true;
}

static bool check_trigger(const json_t *node, const ConfigKeys *keys, Error **error) {
    const json_t *trigger = schema_member(node, "trigger");
    if (!trigger && !schema_member(node, "run"))
        return error_set(error, ERROR_INPUT, "run: is missing, and the node is not a trigger");
    if (!trigger && schema_member(node, "lifecycle"))
        return error_set(error, ERROR_INPUT, "lifecycle: only a trigger may have hooks");
    if (trigger && json_array_size(json_object_get(json_object_get(node, "definition"), "input_pins")))
        return error_set(error, ERROR_INPUT, "definition.input_pins: a trigger has none");
    return check_path_template(schema_text(trigger, "path_template"), keys, error);
}

bool manifest_check_node(const json_t *node, const GPtrArray *credentials, Error **error) {
    const json_t *definition = json_object_get(node, "definition");
    g_autoptr(GHashTable) fields = member_set(json_object_get(definition, "fields"), "name");
    g_autoptr(GHashTable) flags = member_set(json_object_get(definition, "dsl_flags"), "config_key");
    const ConfigKeys keys = {
        json_object_get(json_object_get(definition, "config_schema"), "properties"), fields, flags};
    return check_trigger(node, &keys, error) &&
           check_help(json_object_get(definition, "fields"), error) &&
           check_properties(&keys, error) &&
           check_layout(json_object_get(definition, "layout"), &keys, error) &&
           check_credentials(credentials, &keys, error);
}
