#include "tui/dispatch.h"

#include <string.h>

#include "base/text.h"
#include "tui/entry.h"
#include "tui/jobs.h"
#include "tui/link.h"
#include "tui/navigate.h"

static bool check_operands(const Control *control, const char *const *operands, Error **error) {
    bool takes_one = control->operand == OPERAND_PROJECT || control->operand == OPERAND_ENGINE;
    bool too_few =
        !operands[0] && control->operand != OPERAND_NONE && !control->operand_is_optional;
    bool too_many = operands[0] && (control->operand == OPERAND_NONE || (takes_one && operands[1]));
    g_autofree char *usage = control_usage(control);
    return !(too_few || too_many) || error_set(error, ERROR_INPUT, "expected: %s", usage);
}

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

// The words of a binding that starts with ':', without it.
static GStrv action_words(char *const *command) {
    GStrv words = g_strdupv((char **)command + (command[0][1] == '\0'));
    if (command[0][1] != '\0')
        memmove(words[0], words[0] + 1, strlen(words[0]));
    return words;
}

static bool check_binding(const Binding *binding, Error **error) {
    const char *const *words = (const char *const *)binding->command;
    if (words[0][0] == ':') {
        g_auto(GStrv) action = action_words(binding->command);
        return action_find((const char *const *)action, error) != NULL;
    }
    const Control *control = control_named(words[0]);
    if (control && control->operand == OPERAND_VIEW && words[1] && !view_class_named(words[1]))
        return error_set(error, ERROR_INPUT, "there is no view '%s'", words[1]);
    if (control)
        return check_operands(control, words + 1, error);
    g_auto(GStrv) names = bindable_names(binding->view);
    if (!words[1] && g_strv_contains((const char *const *)names, words[0]))
        return true;
    if (action_find(words, NULL))
        return error_set(error, ERROR_INPUT, "'%s' is a command of the prompt; write ':%s'",
                         words[0], words[0]);
    g_autofree char *hint = text_hint(words[0], (const char *const *)names);
    return error_set(error, ERROR_INPUT, "no key can run '%s' there%s", words[0], hint);
}

bool dispatch_check(const Keymap *keymap, Error **error) {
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

static void run_control(Console *console, const Control *control, const char *const *operands) {
    g_autoptr(Error) error = NULL;
    if (!check_operands(control, operands, &error))
        console_notice(console, STYLE_DANGER, "%s", error->message);
    else if (control->run)
        control->run(console, operands);
    else
        pane_move(navigate_pane(console), control->motion);
}

static void carry_out(Console *console, Outcome *outcome) {
    switch (outcome->kind) {
    case OUTCOME_NOTHING:
        break;
    case OUTCOME_NOTICE:
        console_notice(console, STYLE_PLAIN, "%s", outcome->text);
        break;
    case OUTCOME_OPEN:
        navigate_open(console, outcome->view, outcome->subject, outcome->text);
        break;
    case OUTCOME_PUSH:
        navigate_push(console, pane_new(g_steal_pointer(&outcome->child)));
        break;
    case OUTCOME_APPLY:
        jobs_apply(console, outcome->changes);
        break;
    case OUTCOME_STAGE:
        if (outcome->text)
            console_notice(console, STYLE_PLAIN, "%s", outcome->text);
        jobs_stage(console, outcome->changes);
        break;
    case OUTCOME_PROPOSE:
        if (changes_count(console->staged) > 0 || link_is_read_only(console))
            jobs_stage(console, outcome->changes);
        else
            jobs_apply(console, outcome->changes);
        break;
    case OUTCOME_UNSTAGE:
        changes_remove(console->staged, outcome->index);
        break;
    case OUTCOME_PROMPT:
        entry_open_command(console, outcome->text);
        break;
    case OUTCOME_PROJECT:
        link_switch_project(console, outcome->subject);
        break;
    case OUTCOME_ENGINE:
        link_switch_engine(console, outcome->subject);
        break;
    }
}

static void run_verb(Console *console, const Verb *verb) {
    Pane *pane = navigate_pane(console);
    g_auto(Outcome) outcome = view_run(pane->view, verb, pane_selection(pane));
    carry_out(console, &outcome);
}

const Control *dispatch_control_for(const Console *console, Key key) {
    const Binding *binding = keymap_find(console->keymap, navigate_class(console), key);
    return binding ? control_named(binding->command[0]) : NULL;
}

void dispatch_key(Console *console, Key key) {
    const Binding *binding = keymap_find(console->keymap, navigate_class(console), key);
    if (!binding)
        return;
    const char *name = binding->command[0];
    const Control *control = control_named(name);
    const Verb *verb = view_verb_named(navigate_class(console), name);
    if (name[0] == ':') {
        g_auto(GStrv) words = action_words(binding->command);
        jobs_run(console, (const char *const *)words);
    } else if (control) {
        run_control(console, control, (const char *const *)binding->command + 1);
    } else if (verb) {
        run_verb(console, verb);
    } else if (strcmp(name, "open") == 0) {
        pane_focus_details(navigate_pane(console), true);
    } else {
        g_autofree char *typed = key_name(key);
        console_notice(console, STYLE_PLAIN, "%s does nothing in %s.", typed,
                       navigate_class(console)->title);
        console_offer(console, "help", "lists the keys");
    }
}

// The action table would suggest only its own names for a typo.
static void run_action(Console *console, const char *const *words) {
    g_auto(GStrv) known = controls_first_words(console);
    const char *nearest = text_nearest(words[0], (const char *const *)known);
    if (nearest && !action_meant_by(words[0]) && g_ascii_strcasecmp(nearest, words[0]) != 0)
        console_notice(console, STYLE_DANGER, "unknown command '%s'; did you mean '%s'?", words[0],
                       nearest);
    else
        jobs_run(console, words);
}

// Commands come before verbs and views of the same name, so that a line means what it does in a
// shell.
static void run_words(Console *console, const char *const *words) {
    const Control *control = control_named(strcmp(words[0], "q") == 0 ? "quit" : words[0]);
    bool is_bare_name = !words[1] && !action_find(words, NULL);
    const Verb *verb = is_bare_name ? view_verb_named(navigate_class(console), words[0]) : NULL;
    if (control)
        run_control(console, control, words + 1);
    else if (verb)
        run_verb(console, verb);
    else if (is_bare_name && view_class_named(words[0]))
        run_control(console, control_named("view"), words);
    else
        run_action(console, words);
}

// No shell stands between the prompt and the command to do this.
static void expand_homes(GStrv words) {
    for (char **word = words; *word; word++) {
        if (g_str_has_prefix(*word, "~/")) {
            g_autofree char *typed = *word;
            *word = g_strconcat(g_get_home_dir(), typed + 1, NULL);
        }
    }
}

void dispatch_line(Console *console, const char *line) {
    g_auto(GStrv) words = NULL;
    g_autoptr(GError) problem = NULL;
    if (!g_shell_parse_argv(line, NULL, &words, &problem)) {
        if (problem->code != G_SHELL_ERROR_EMPTY_STRING)
            console_notice(console, STYLE_DANGER,
                           "A quote is left open, or the line ends in a backslash.");
        return;
    }
    expand_homes(words);
    bool from_shell = g_str_equal(words[0], "cordon") && words[1];
    run_words(console, (const char *const *)words + from_shell);
}
