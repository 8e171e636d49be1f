#include "tui/bindings.h"

#include <string.h>

#include "base/text.h"
#include "tui/controls.h"

// The controls, and the verbs of one view or with NULL of all.
static GStrv bindable_names(const ViewClass *view) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const Control *control = controls; control->name; control++)
        g_strv_builder_add(names, control->name);
    for (const ViewClass *const *class = view_classes; *class; class ++)
        for (const Verb *verb = (*class)->verbs; verb->name; verb++)
            if (!view || view == *class)
                g_strv_builder_add(names, verb->name);
    return g_strv_builder_end(names);
}

GStrv binding_action_words(const Binding *binding) {
    GStrv command = binding->command;
    GStrv words = g_strdupv(command + (command[0][1] == '\0'));
    if (command[0][1] != '\0')
        memmove(words[0], words[0] + 1, strlen(words[0]));
    return words;
}

static bool check_action(const char *const *words, Error **error) {
    if (words[0] && control_named(words[0]) && !action_find(words, NULL))
        return error_set(error, ERROR_INPUT, "'%s' is the console's own; write it without ':'",
                         words[0]);
    return action_find(words, error) != NULL;
}

static bool check_binding(const Binding *binding, Error **error) {
    const char *const *words = (const char *const *)binding->command;
    if (words[0][0] == ':') {
        g_auto(GStrv) action = binding_action_words(binding);
        return check_action((const char *const *)action, error);
    }
    const Control *control = control_named(words[0]);
    if (control && control->operand == OPERAND_VIEW && words[1] && !view_class_named(words[1]))
        return error_set(error, ERROR_INPUT, "there is no view '%s'", words[1]);
    if (control)
        return control_check_operands(control, words + 1, error);
    g_auto(GStrv) names = bindable_names(binding->view);
    if (!words[1] && g_strv_contains((const char *const *)names, words[0]))
        return true;
    if (action_find(words, NULL))
        return error_set(error, ERROR_INPUT, "'%s' is a command of the prompt; write ':%s'",
                         words[0], words[0]);
    g_autofree char *hint = text_hint(words[0], (const char *const *)names);
    return error_set(error, ERROR_INPUT, "no key can run '%s' there%s", words[0], hint);
}

bool bindings_check(const Keymap *keymap, Error **error) {
    g_autoptr(GString) faults = g_string_new(NULL);
    for (guint i = 0; i < keymap->bindings->len; i++) {
        const Binding *binding = g_ptr_array_index(keymap->bindings, i);
        g_autoptr(Error) fault = NULL;
        if (binding->command && !check_binding(binding, &fault))
            g_string_append_printf(faults, "%s%s: %s", faults->len ? "\n" : "", binding->origin,
                                   fault->message);
    }
    return faults->len == 0 || error_set(error, ERROR_INPUT, "%s", faults->str);
}
