#include "tui/help.h"

#include <string.h>

#include "tui/actions/groups.h"
#include "tui/controls.h"
#include "tui/navigate.h"

enum { KEY_WIDTH = 9, PAIR_WIDTH = 13, GROUP_WIDTH = 20 };

// Each {VIEW COMMAND} stands for the key that runs the command in that view.
static const char *const RECIPES[][2] = {
    {"Install", "{bundles install} reviews a package or an upgrade. There, {review install} asks "
                "for consent."},
    {"Watch", "{all view refusals} is the live feed. {refusals group} groups it, noisiest first. "
              "{refusals export} exports it. {all filter} filters: bundle:crm host:*.test "
              "code:undeclared since:1h !text"},
    {"Allow", "On a refusal or a group, {refusals fix} stages the fix, or {refusals fix-for} for "
              "ten minutes. {all confirm} previews and confirms what is staged."},
    {"Undo", "{history undo} undoes the latest change. {all view history} lists them all."},
    {"Gaps", "In {all view gaps}, {gaps probe} really tries each boundary, and {gaps fix} stages "
             "what closes it."},
    {"Sandbox",
     "In {all view sandbox}, {sandbox toggle} toggles a key and {sandbox open} edits it."},
};

static void add_key(const Console *console, Line *line, const char *placeholder) {
    g_auto(GStrv) parts = g_strsplit(placeholder, " ", 2);
    g_autofree char *key =
        keymap_keys_for(console->keymap, view_class_named(parts[0]), parts[1], 1);
    line_addf(line, STYLE_ACCENT, "%s%s", key ? "" : ":", key ? key : parts[1]);
}

static Line *label(Style style, const char *text, int width) {
    Line *line = line_of(style, text);
    line_pad(line, MAX(width, line->width + 1));
    return line;
}

static void add_recipes(const Console *console, Page *page) {
    page_heading(page, "Common jobs");
    for (size_t i = 0; i < G_N_ELEMENTS(RECIPES); i++) {
        g_auto(GStrv) parts = g_strsplit_set(RECIPES[i][1], "{}", -1);
        Line *line = line_new();
        for (size_t part = 0; parts[part]; part++) {
            if (part % 2 == 1)
                add_key(console, line, parts[part]);
            else
                line_add(line, STYLE_PLAIN, parts[part]);
        }
        page_hang(page, label(STYLE_STRONG, RECIPES[i][0], KEY_WIDTH), line);
    }
}

static char *keys_for(const Console *console, const char *command, int limit) {
    return keymap_keys_for(console->keymap, navigate_class(console), command, limit);
}

static void add_verbs(const Console *console, Page *page) {
    const ViewClass *class = navigate_class(console);
    Line *heading = line_of(STYLE_HEADING, class->title);
    line_addf(heading, STYLE_DIM, "  %s", class->help);
    page_add(page, heading);
    for (const Verb *verb = class->verbs; verb->name; verb++) {
        Line *key = line_new();
        console_add_key(console, key, verb->name);
        line_pad(key, MAX(KEY_WIDTH, key->width + 1));
        page_hang(page, key, line_of(STYLE_PLAIN, verb->help));
    }
}

static void add_views(const Console *console, Page *page) {
    page_heading(page, "Views");
    for (const ViewClass *const *class = view_classes; *class; class ++) {
        if ((*class)->needs_subject)
            continue;
        g_autofree char *command = g_strconcat("view ", (*class)->name, NULL);
        g_autofree char *key = keys_for(console, command, 1);
        Line *name = label(STYLE_ACCENT, key, 3);
        line_addf(name, STYLE_ACCENT, ":%s", (*class)->name);
        line_pad(name, MAX(2 * KEY_WIDTH, name->width + 1));
        page_hang(page, name, line_of(STYLE_PLAIN, (*class)->help));
    }
}

static void add_controls(const Console *console, Page *page) {
    page_heading(page, "Keys");
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func((GDestroyNotify)line_free);
    int widest = 0;
    for (const Control *control = controls; control->name; control++) {
        g_autofree char *keys = keys_for(console, control->name, 2);
        if (!keys || control->operand != OPERAND_NONE)
            continue;
        Line *entry = label(STYLE_ACCENT, keys, PAIR_WIDTH);
        line_add(entry, STYLE_PLAIN, control->help);
        g_ptr_array_add(entries, entry);
        widest = MAX(widest, entry->width + 2);
    }
    guint rows = 2 * widest - 2 <= page->width ? (entries->len + 1) / 2 : entries->len;
    for (guint row = 0; row < rows; row++) {
        Line *line = line_new();
        for (guint i = row; i < entries->len; i += rows) {
            line_pad(line, i == row ? 0 : widest);
            line_append(line, g_ptr_array_index(entries, i));
        }
        page_add(page, line);
    }
}

static void add_own_bindings(const Console *console, Page *page) {
    for (guint i = 0; i < console->keymap->bindings->len; i++) {
        const Binding *binding = g_ptr_array_index(console->keymap->bindings, i);
        if (keymap_find(console->keymap, navigate_class(console), binding->key) != binding)
            continue;
        bool listed_elsewhere = binding->command[0][0] != ':' &&
                                (!binding->command[1] || g_str_equal(binding->command[0], "view"));
        if (listed_elsewhere)
            continue;
        g_autofree char *key = key_name(binding->key);
        g_autofree char *command = g_strjoinv(" ", binding->command);
        page_hang(page, label(STYLE_ACCENT, key, PAIR_WIDTH), line_of(STYLE_PLAIN, command));
    }
}

static void add_command_name(Line *line, const char *name) {
    line_addf(line, STYLE_ACCENT, "%s%s", line->width ? " " : "", name);
}

// A family of commands, such as "patch set" and "patch show", goes by its first word.
static Line *command_names(const ActionGroup *group) {
    Line *line = line_new();
    g_autofree char *last = NULL;
    for (const Action *action = group->actions; action->name; action++) {
        g_autofree char *word = g_strndup(action->name, strcspn(action->name, " "));
        if (!(action->traits & ACTION_SHELL_ONLY) && g_strcmp0(word, last) != 0) {
            add_command_name(line, word);
            g_free(last);
            last = g_steal_pointer(&word);
        }
    }
    return line;
}

static void add_commands(const Console *console, Page *page) {
    Line *heading = line_of(STYLE_HEADING, "Commands  "), *own = line_new();
    console_add_key(console, heading, "command");
    line_add(heading, STYLE_DIM, " runs one, Tab completes it, and ");
    line_add(heading, STYLE_ACCENT, ":help NAME");
    line_add(heading, STYLE_DIM, " explains it");
    page_gap(page);
    page_add(page, heading);
    for (const ActionGroup *group = action_groups; group->title; group++)
        page_hang(page, label(STYLE_PLAIN, group->title, GROUP_WIDTH), command_names(group));
    for (const Control *control = controls; control->name; control++)
        if (control->operand != OPERAND_NONE && !control->operand_is_optional)
            add_command_name(own, control->name);
    page_hang(page, label(STYLE_PLAIN, "Only here", GROUP_WIDTH), own);
}

static Page *render_help(void *data, int width) {
    const Console *console = data;
    Page *page = page_new(width);
    add_verbs(console, page);
    add_recipes(console, page);
    add_controls(console, page);
    add_own_bindings(console, page);
    add_views(console, page);
    add_commands(console, page);
    return page;
}

static Page *render_action(void *data, int width) {
    return action_help(data, width);
}

static Page *render_family(void *data, int width) {
    const GPtrArray *family = data;
    Page *page = page_new(width);
    for (guint i = 0; i < family->len; i++) {
        const Action *action = family->pdata[i];
        g_autofree char *usage = action_usage(action);
        page_add(page, line_of(STYLE_ACCENT, usage));
        page_hang(page, label(STYLE_PLAIN, NULL, 4), line_of(STYLE_PLAIN, action->summary));
    }
    return page;
}

static void explain(Console *console, const char *const *words) {
    g_autoptr(Error) error = NULL;
    g_autoptr(GPtrArray) family = actions_under(words[0]);
    const Action *action = action_find(words, &error);
    const Control *control = control_named(words[0]);
    if (action) {
        console_show(console, action->name,
                     (DialogOptions){.render = render_action, .data = (void *)action});
    } else if (family->len > 0 && !words[1]) {
        console_show(console, words[0],
                     (DialogOptions){.render = render_family,
                                     .data = g_steal_pointer(&family),
                                     .destroy = (GDestroyNotify)g_ptr_array_unref});
    } else if (control) {
        g_autofree char *usage = control_usage(control);
        console_notice(console, STYLE_PLAIN, "%s: %s", usage, control->help);
    } else {
        console_notice(console, STYLE_DANGER, "%s", error->message);
    }
}

void help_open(Console *console, const char *const *words) {
    if (words[0])
        explain(console, words);
    else
        console_show(console, "Help", (DialogOptions){.render = render_help, .data = console});
}
