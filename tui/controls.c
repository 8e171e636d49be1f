#include "tui/controls.h"

#include <string.h>

#include "tui/entry.h"
#include "tui/header.h"
#include "tui/help.h"
#include "tui/jobs.h"
#include "tui/link.h"
#include "tui/navigate.h"
#include "tui/result.h"
#include "tui/terminal.h"

#define NO_OPERANDS const char *const *operands G_GNUC_UNUSED

static View *front_view(const Console *console) {
    return navigate_pane(console)->view;
}

static void toggle_details(Console *console, NO_OPERANDS) {
    Pane *pane = navigate_pane(console);
    pane_focus_details(pane, !pane->in_details);
}

static void open_view(Console *console, const char *const *operands) {
    const ViewClass *class = view_class_named(operands[0]);
    if (!class)
        console_notice(console, STYLE_DANGER, "There is no view '%s'.", operands[0]);
    else if (class->needs_subject != (operands[1] != NULL))
        console_notice(console, STYLE_DANGER, "Expected: view %s%s", class->name,
                       class->needs_subject ? " SUBJECT" : "");
    else
        navigate_jump(console, class, operands[1], NULL);
}

static void next_view(Console *console, NO_OPERANDS) {
    navigate_to_tab(console, (console->tab + 1) % VIEW_MAIN_COUNT);
}

static void previous_view(Console *console, NO_OPERANDS) {
    navigate_to_tab(console, (console->tab + VIEW_MAIN_COUNT - 1) % VIEW_MAIN_COUNT);
}

static bool is_same_filter(const char *left, const char *right) {
    return strcmp(left ? left : "", right ? right : "") == 0;
}

static void back(Console *console, NO_OPERANDS) {
    Pane *pane = navigate_pane(console);
    if (pane->in_details)
        pane_focus_details(pane, false);
    else if (!is_same_filter(view_filter(pane->view), pane->opening_filter))
        view_set_filter(pane->view, pane->opening_filter);
    else
        navigate_pop(console);
}

static void quit(Console *console, NO_OPERANDS) {
    console->quitting = changes_count(console->staged) == 0 || console->warned_of_staged;
    console->warned_of_staged = true;
    if (console->quitting)
        return;
    console_notice(console, STYLE_WARNING,
                   "The staged changes are not applied. Quit again to drop them.");
    console_offer(console, "confirm", "confirms");
}

static void close_view(Console *console, const char *const *operands) {
    if (!navigate_pop(console))
        quit(console, operands);
}

static void filter(Console *console, NO_OPERANDS) {
    entry_open_filter(console);
}

static void sort(Console *console, int step) {
    const ViewClass *class = view_class(front_view(console));
    if (view_sort(front_view(console), step))
        return;
    console_notice(console, STYLE_PLAIN, "%s keeps its own order.", class->title);
    if (view_verb_named(class, "group"))
        console_offer(console, "group", "groups it, largest first");
}

static void sort_next(Console *console, NO_OPERANDS) {
    sort(console, 1);
}

static void sort_previous(Console *console, NO_OPERANDS) {
    sort(console, -1);
}

static void sort_reverse(Console *console, NO_OPERANDS) {
    sort(console, 0);
}

static void follow(Console *console, NO_OPERANDS) {
    const ViewClass *class = view_class(front_view(console));
    if (class->shape != VIEW_FEED) {
        console_notice(console, STYLE_PLAIN, "%s is no feed, so there is nothing to pause.",
                       class->title);
        return;
    }
    pane_focus_details(navigate_pane(console), false);
    view_follow(front_view(console), !view_is_following(front_view(console)));
}

static void refresh(Console *console, NO_OPERANDS) {
    view_refresh(front_view(console));
}

static void stage(Console *console, const char *const *operands) {
    g_autoptr(Changes) changes = changes_new();
    g_autoptr(Error) error = NULL;
    if (action_stage(&console->frontend, operands, changes, &error))
        jobs_stage(console, changes);
    else
        console_notice(console, STYLE_DANGER, "%s", error->message);
}

static void confirm(Console *console, NO_OPERANDS) {
    jobs_confirm_staged(console);
}

static void unstage(Console *console, NO_OPERANDS) {
    size_t count = changes_count(console->staged);
    if (count > 0)
        changes_remove(console->staged, count - 1);
    else
        console_notice(console, STYLE_PLAIN, "Nothing is staged.");
}

static void switch_project(Console *console, const char *const *operands) {
    link_switch_project(console, operands[0]);
}

static void switch_engine(Console *console, const char *const *operands) {
    link_switch_engine(console, operands[0]);
}

static void command(Console *console, NO_OPERANDS) {
    entry_open_command(console, NULL);
}

static void output(Console *console, NO_OPERANDS) {
    result_show(console);
}

static void notices(Console *console, NO_OPERANDS) {
    header_show_alerts(console);
}

static void redraw(Console *console G_GNUC_UNUSED, NO_OPERANDS) {
    draw_invalidate();
}

static void background(Console *console, NO_OPERANDS) {
    terminal_suspend();
    view_refresh(front_view(console));
}

const Control controls[] = {
    {"down", "next row", MOTION_DOWN},
    {"up", "previous row; pauses", MOTION_UP},
    {"page-down", "next page", MOTION_PAGE_DOWN},
    {"page-up", "previous page", MOTION_PAGE_UP},
    {"half-page-down", "half a page down", MOTION_HALF_PAGE_DOWN},
    {"half-page-up", "half a page up", MOTION_HALF_PAGE_UP},
    {"first", "first row", MOTION_FIRST},
    {"last", "last row; follows", MOTION_LAST},
    {"details", "enlarge the details", .run = toggle_details},
    {"follow", "pause or follow a feed", .run = follow},
    {"filter", "filter the rows", .run = filter},
    {"sort-next", "sort by the next column", .run = sort_next},
    {"sort-previous", "sort by the one before", .run = sort_previous},
    {"sort-reverse", "reverse the order", .run = sort_reverse},
    {"refresh", "fetch the view again", .run = refresh},
    {"next-view", "next tab", .run = next_view},
    {"previous-view", "previous tab", .run = previous_view},
    {"back", "clear filter, go back", .run = back},
    {"confirm", "preview staged changes", .run = confirm},
    {"unstage", "drop the last staged", .run = unstage},
    {"command", "type a command", .run = command},
    {"output", "last command's output", .run = output},
    {"notices", "the engine's notices", .run = notices},
    {"redraw", "repaint the screen", .run = redraw},
    {"background", "suspend to the shell", .run = background},
    {"close", "close the view, or quit", .run = close_view},
    {"quit", "quit", .run = quit},
    {"help", "this screen, or a command's options and examples", .run = help_open,
     .operand = OPERAND_COMMAND, .operand_is_optional = true},
    {"view", "open a view by name", .run = open_view, .operand = OPERAND_VIEW},
    {"stage", "stage a change, to confirm with others", .run = stage, .operand = OPERAND_COMMAND},
    {"use-project", "switch to another project", .run = switch_project, .operand = OPERAND_PROJECT},
    {"use-engine", "switch to an engine that cordonrc names", .run = switch_engine,
     .operand = OPERAND_ENGINE},
    {NULL},
};

const Control *control_named(const char *name) {
    for (const Control *control = controls; control->name; control++)
        if (g_ascii_strcasecmp(control->name, name) == 0)
            return control;
    return NULL;
}

char *control_usage(const Control *control) {
    static const char *const OPERANDS[] = {[OPERAND_VIEW] = "VIEW",
                                           [OPERAND_PROJECT] = "PROJECT",
                                           [OPERAND_ENGINE] = "ENGINE",
                                           [OPERAND_COMMAND] = "COMMAND"};
    if (control->operand == OPERAND_NONE)
        return g_strdup(control->name);
    return g_strdup_printf(control->operand_is_optional ? "%s [%s]" : "%s %s", control->name,
                           OPERANDS[control->operand]);
}

bool control_check_operands(const Control *control, const char *const *operands, Error **error) {
    bool takes_one = control->operand == OPERAND_PROJECT || control->operand == OPERAND_ENGINE;
    bool too_few =
        !operands[0] && control->operand != OPERAND_NONE && !control->operand_is_optional;
    bool too_many = operands[0] && (control->operand == OPERAND_NONE || (takes_one && operands[1]));
    g_autofree char *usage = control_usage(control);
    return !(too_few || too_many) || error_set(error, ERROR_INPUT, "expected: %s", usage);
}

GStrv controls_first_words(const Console *console) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_auto(GStrv) actions = completer_match(console->completer, (const char *const[]){NULL}, "");
    g_strv_builder_addv(words, (const char **)actions);
    for (const ViewClass *const *class = view_classes; *class; class ++)
        if (!(*class)->needs_subject)
            g_strv_builder_add(words, (*class)->name);
    for (const Control *control = controls; control->name; control++)
        if (control->operand != OPERAND_NONE)
            g_strv_builder_add(words, control->name);
    return g_strv_builder_end(words);
}
