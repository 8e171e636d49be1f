#include "engine/policy/patch.h"

#include <string.h>

static bool is_section(const char *name) {
    g_autofree char *prefix = g_strconcat(name, ".", NULL);
    for (SandboxKey key = 0; key < SANDBOX_KEY_COUNT; key++)
        if (g_ascii_strncasecmp(sandbox_option(key)->name, prefix, strlen(prefix)) == 0)
            return true;
    return false;
}

static bool read_key(const char *name, const json_t *value, Patch *patch, Error **error) {
    SandboxKey key;
    if (!sandbox_key_parse(name, &key, error))
        return false;
    if (json_is_null(value))
        return true;
    if (patch->values[key])
        return error_set(error, ERROR_INPUT, "%s is set twice", sandbox_option(key)->name);
    patch->values[key] = sandbox_value_parse(key, value, error);
    return patch->values[key] != NULL;
}

static bool read_section(const char *section, const json_t *object, Patch *patch, Error **error) {
    if (!json_is_object(object) && !json_is_null(object))
        return error_set(error, ERROR_INPUT, "%s: expected an object", section);
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)object, name, value) {
        g_autofree char *dotted = g_strconcat(section, ".", name, NULL);
        if (!read_key(dotted, value, patch, error))
            return false;
    }
    return true;
}

bool patch_from_json(const json_t *document, Patch *patch, Error **error) {
    if (!json_is_object(document))
        return error_set(error, ERROR_INPUT, "a patch is a JSON object");
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)document, name, value) {
        bool nested = is_section(name) || json_object_size(value) > 0;
        if (!(nested ? read_section : read_key)(name, value, patch, error))
            return false;
    }
    return true;
}

// The object in which a key belongs, made if need be.
static json_t *section_of(json_t *document, SandboxKey key) {
    const char *name = sandbox_option(key)->name;
    const char *dot = strchr(name, '.');
    if (!dot)
        return document;
    if (!json_object_getn(document, name, dot - name))
        json_object_setn_new(document, name, dot - name, json_object());
    return json_object_getn(document, name, dot - name);
}

json_t *patch_to_json(const Patch *patch) {
    json_t *document = json_object();
    for (SandboxKey key = 0; key < SANDBOX_KEY_COUNT; key++)
        if (patch->values[key])
            json_object_set(section_of(document, key), sandbox_key_word(key), patch->values[key]);
    return document;
}

void patch_clear(Patch *patch) {
    for (SandboxKey key = 0; key < SANDBOX_KEY_COUNT; key++)
        json_decref(g_steal_pointer(&patch->values[key]));
}
