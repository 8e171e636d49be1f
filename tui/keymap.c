#include "tui/keymap.h"

static void binding_free(void *data) {
    Binding *binding = data;
    g_strfreev(binding->command);
    g_free(binding->origin);
    g_free(binding);
}

Keymap *keymap_new(void) {
    Keymap *keymap = g_new(Keymap, 1);
    keymap->bindings = g_ptr_array_new_with_free_func(binding_free);
    return keymap;
}

void keymap_free(Keymap *keymap) {
    g_ptr_array_unref(keymap->bindings);
    g_free(keymap);
}

static Binding *find_exactly(const Keymap *keymap, const ViewClass *view, Key key) {
    for (guint i = 0; i < keymap->bindings->len; i++) {
        Binding *binding = g_ptr_array_index(keymap->bindings, i);
        if (binding->view == view && binding->key == key)
            return binding;
    }
    return NULL;
}

void keymap_bind(Keymap *keymap, const Binding *binding) {
    g_ptr_array_remove(keymap->bindings, find_exactly(keymap, binding->view, binding->key));
    Binding *copy = g_memdup2(binding, sizeof *binding);
    copy->command = g_strdupv(binding->command);
    copy->origin = g_strdup(binding->origin);
    g_ptr_array_add(keymap->bindings, copy);
}

const Binding *keymap_find(const Keymap *keymap, const ViewClass *view, Key key) {
    const Binding *binding = find_exactly(keymap, view, key);
    if (!binding)
        binding = find_exactly(keymap, NULL, key);
    return binding && binding->command ? binding : NULL;
}

static bool runs(const Binding *binding, const char *command) {
    g_autofree char *bound = binding->command ? g_strjoinv(" ", binding->command) : NULL;
    return g_strcmp0(bound, command) == 0;
}

char *keymap_keys_for(const Keymap *keymap, const ViewClass *view, const char *command, int limit) {
    GString *names = g_string_new(NULL);
    for (guint i = 0; i < keymap->bindings->len && limit > 0; i++) {
        const Binding *binding = g_ptr_array_index(keymap->bindings, i);
        if (!runs(binding, command) || keymap_find(keymap, view, binding->key) != binding)
            continue;
        g_autofree char *name = key_name(binding->key);
        g_string_append_printf(names, "%s%s", names->len ? " " : "", name);
        limit--;
    }
    return g_string_free(names, names->len == 0);
}
