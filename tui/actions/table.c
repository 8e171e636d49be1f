#include "tui/actions/groups.h"

#include "base/text.h"

const ActionGroup action_groups[] = {
    {"Review and install", bundle_actions},
    {"Watch", refusal_actions},
    {"Grant and restrict", rule_actions},
    {"Sandbox", patch_actions},
    {"Run", run_actions},
    {"Programs", program_actions},
    {"Credentials", credential_actions},
    {"Projects", project_actions},
    {"Ledger", ledger_actions},
    {"Engines", engine_actions},
    {"Getting started", help_actions},
    {NULL},
};

const Option global_options[] = {
    {"engine", "NAME|URL", "an engine named in cordonrc, an https:// URL or a socket's path"},
    {"project", "PROJECT", "the project to work in, instead of 'default'"},
    {"read-only", NULL, "refuse every change and run"},
    {"json", NULL, "print the engine's reply as JSON"},
    {"dry-run", NULL, "show a change's preview and stop"},
    {"yes", NULL, "apply a change without asking"},
    {"help", NULL, "show a command's options and examples"},
    {NULL},
};

bool action_previews(const Action *action) {
    return action->build || action->traits & ACTION_PREVIEWS;
}

bool action_changes(const Action *action) {
    return action_previews(action) || action->traits & ACTION_CHANGES;
}

size_t action_word_count(const Action *action) {
    return strchr(action->name, ' ') ? 2 : 1;
}

GPtrArray *actions_list(void) {
    GPtrArray *all = g_ptr_array_new();
    for (const ActionGroup *group = action_groups; group->title; group++)
        for (const Action *action = group->actions; action->name; action++)
            g_ptr_array_add(all, (void *)action);
    return all;
}

static bool starts_with_word(const char *name, const char *word) {
    size_t length = strcspn(name, " ");
    return strlen(word) == length && g_ascii_strncasecmp(name, word, length) == 0;
}

GPtrArray *actions_under(const char *word) {
    g_autoptr(GPtrArray) all = actions_list();
    GPtrArray *found = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++)
        if (starts_with_word(((const Action *)all->pdata[i])->name, word))
            g_ptr_array_add(found, all->pdata[i]);
    return found;
}

const char *action_meant_by(const char *word) {
    static const Pair guesses[] = {
        {"uninstall", "remove"},
        {"rm", "remove"},
        {"upgrade", "install"},
        {"ls", "bundles"},
        {"list", "bundles"},
        {"undo", "patch undo"},
        {"sandbox", "patch show"},
        {"status", "engine status"},
        {"log", "refusals"},
        {"logs", "refusals"},
        {"allow", "grant"},
        {"ps", "running"},
        {"probe", "gaps --probe"},
        {"projects", "project list"},
        {"peers", "peer list"},
        {"credentials", "credential list"},
        {"pipelines", "pipeline list"},
        {"schedules", "schedule list"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(guesses); i++)
        if (g_ascii_strcasecmp(word, guesses[i].name) == 0)
            return guesses[i].value;
    return NULL;
}

static void explain_unknown_command(const char *word, Error **error) {
    if (action_meant_by(word)) {
        error_set(error, ERROR_INPUT, "unknown command '%s'; did you mean '%s'?", word,
                  action_meant_by(word));
        return;
    }
    g_autoptr(GPtrArray) all = actions_list();
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (guint i = 0; i < all->len; i++) {
        const char *name = ((const Action *)all->pdata[i])->name;
        g_autofree char *first = g_strndup(name, strcspn(name, " "));
        g_strv_builder_add(builder, first);
    }
    g_auto(GStrv) names = g_strv_builder_end(builder);
    g_autofree char *hint = text_hint(word, (const char *const *)names);
    error_set(error, ERROR_INPUT, "unknown command '%s'%s", word,
              *hint ? hint : "; 'help' lists them all");
}

static const Action *find_second_word(const GPtrArray *family, const char *const *words,
                                      Error **error) {
    g_autofree const char **seconds = g_new0(const char *, family->len + 1);
    for (guint i = 0; i < family->len; i++) {
        const Action *action = family->pdata[i];
        seconds[i] = strchr(action->name, ' ') + 1;
        if (words[1] && g_ascii_strcasecmp(words[1], seconds[i]) == 0)
            return action;
    }
    g_autofree char *choices = g_strjoinv(", ", (char **)seconds);
    g_autofree char *hint = words[1] ? text_hint(words[1], seconds) : NULL;
    if (hint && *hint)
        error_set(error, ERROR_INPUT, "unknown command '%s %s'%s", words[0], words[1], hint);
    else
        error_set(error, ERROR_INPUT, "'%s' needs one of: %s", words[0], choices);
    return NULL;
}

const Action *action_find(const char *const *words, Error **error) {
    const char *first = words[0] ? words[0] : "";
    g_autoptr(GPtrArray) family = actions_under(first);
    if (family->len == 0) {
        explain_unknown_command(first, error);
        return NULL;
    }
    return action_word_count(family->pdata[0]) == 1 ? family->pdata[0]
                                                    : find_second_word(family, words, error);
}

char *action_usage(const Action *action) {
    GString *usage = g_string_new(action->name);
    if (action->operands && *action->operands)
        g_string_append_printf(usage, " %s", action->operands);
    for (const Option *option = action->options; option && option->name; option++) {
        g_autofree char *label = option_label(option);
        g_string_append_printf(usage, option->required ? " %s%s" : " [%s]%s", label,
                               option->repeats ? "..." : "");
    }
    return g_string_free(usage, false);
}

char *option_label(const Option *option) {
    return g_strconcat("--", option->name, option->value ? " " : NULL, option->value, NULL);
}
