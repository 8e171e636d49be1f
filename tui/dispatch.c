#include "tui/dispatch.h"

#include <string.h>

#include "base/text.h"
#include "tui/actions/arguments.h"
#include "tui/bindings.h"
#include "tui/entry.h"
#include "tui/jobs.h"
#include "tui/link.h"
#include "tui/navigate.h"

static void run_control(Console *console, const Control *control, const char *const *operands) {
    g_autoptr(Error) error = NULL;
    if (!control_check_operands(control, operands, &error))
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
        g_auto(GStrv) words = binding_action_words(binding);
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

static void expand_homes(GStrv words) {
    for (char **word = words; *word; word++) {
        g_autofree char *typed = *word;
        *word = expand_home(typed);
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
