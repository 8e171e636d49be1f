// The shape of Zebflow's NodeBundle document.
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
    static const char *const kinds[] = {"scalar",
                                        "repeated_list",
                                        "bool",
                                        "schema_field",
                                        "comma_separated_list",
                                        "key_value_pairs",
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
    {"key", WORDS},
    {"label", FIELD_TEXT},
    {"type", FIELD_TEXT},
    {"required", FIELD_BOOL},
    {"placeholder"},
    {"help"},
    {"default"},
    {"generate"},
    {"options"},
    {"fullWidth"},
    {"rows"},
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
    {"name", WORDS},
    {"label", WORDS},
    {"type", FIELD_TEXT},
    {"help", FIELD_TEXT},
    {"placeholder"},
    {"readonly"},
    {"rows"},
    {"language"},
    {"options"},
    {"data_source"},
    {"default_value"},
    {"sidebar"},
    {"span"},
    {0},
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
    const char *expected = json_member_or_empty(json_object_get(manifest, "spec"), spec_key);
    return g_str_equal(json_member_or_empty(json_object_get(manifest, "metadata"), key),
                       expected) ||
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
