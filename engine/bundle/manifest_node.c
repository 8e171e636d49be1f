// The rules by which the parts of one of a manifest's nodes must agree.
#include <string.h>

#include "engine/bundle/manifest.h"
#include "engine/bundle/schema.h"

// The config keys that a node describes, in each of its three ways.
typedef struct {
    const json_t *properties;
    GHashTable *fields, *flags;
} ConfigKeys;

static GHashTable *member_set(const json_t *objects, const char *key) {
    GHashTable *set = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < json_array_size(objects); i++)
        g_hash_table_add(set, (char *)json_member_or_empty(json_array_get(objects, i), key));
    return set;
}

static bool check_help(const json_t *fields, Error **error) {
    for (size_t i = 0; i < json_array_size(fields); i++) {
        const json_t *field = json_array_get(fields, i);
        if (!g_str_equal(json_member_or_empty(field, "type"), "section") &&
            check_not_blank(json_member_or_empty(field, "help")))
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
    const json_t *trigger = json_member(node, "trigger");
    if (!trigger && !json_member(node, "run"))
        return error_set(error, ERROR_INPUT, "run: is missing, and the node is not a trigger");
    if (!trigger && json_member(node, "lifecycle"))
        return error_set(error, ERROR_INPUT, "lifecycle: only a trigger may have hooks");
    if (trigger &&
        json_array_size(json_object_get(json_object_get(node, "definition"), "input_pins")))
        return error_set(error, ERROR_INPUT, "definition.input_pins: a trigger has none");
    return check_path_template(json_member_or_empty(trigger, "path_template"), keys, error);
}

bool manifest_check_node(const json_t *node, const GPtrArray *credentials, Error **error) {
    const json_t *definition = json_object_get(node, "definition");
    g_autoptr(GHashTable) fields = member_set(json_object_get(definition, "fields"), "name");
    g_autoptr(GHashTable) flags =
        member_set(json_object_get(definition, "dsl_flags"), "config_key");
    const ConfigKeys keys = {
        json_object_get(json_object_get(definition, "config_schema"), "properties"), fields, flags};
    return check_trigger(node, &keys, error) &&
           check_help(json_object_get(definition, "fields"), error) &&
           check_properties(&keys, error) &&
           check_layout(json_object_get(definition, "layout"), &keys, error) &&
           check_credentials(credentials, &keys, error);
}
