#include "tui/entry.h"

#include <string.h>

#include "base/paths.h"
#include "base/text.h"
#include "tui/dispatch.h"
#include "tui/navigate.h"
#include "tui/prompt.h"

static void add_all(GPtrArray *candidates, GStrv names) {
    g_auto(GStrv) owned = names;
    for (char **name = owned; *name; name++)
        g_ptr_array_add(candidates, g_strdup(*name));
}

static void add_operands(const Console *console, Operand operand, const char *word,
                         GPtrArray *candidates) {
    if (operand == OPERAND_VIEW) {
        for (const ViewClass *const *class = view_classes; *class; class ++)
            g_ptr_array_add(candidates, g_strdup((*class)->name));
    } else if (operand == OPERAND_ENGINE) {
        for (guint i = 0; i < console->engines->len; i++)
            g_ptr_array_add(candidates, g_strdup(g_array_index(console->engines, Pair, i).name));
    } else if (operand == OPERAND_PROJECT) {
        const char *const words[] = {"bundles", "--project", NULL};
        add_all(candidates, completer_match(console->completer, words, word));
    }
}

static void complete_command(void *data, const char *before, const char *word,
                             GPtrArray *candidates) {
    const Console *console = data;
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(before, NULL, &words, NULL)) {
        add_all(candidates, controls_first_words(console));
        return;
    }
    const Control *control = control_named(words[0]);
    if (!control || control->operand == OPERAND_COMMAND)
        add_all(candidates, completer_match(console->completer,
                                            (const char *const *)words + (control != NULL), word));
    else if (!words[1])
        add_operands(console, control->operand, word, candidates);
}

void entry_open_command(Console *console, const char *text) {
    g_autofree char *history = paths_state("command-history");
    completer_refresh(console->completer);
    prompt_open(&(PromptOptions){":", text, history, complete_command, console});
    console->entry = ENTRY_COMMAND;
}

void entry_open_filter(Console *console) {
    g_autofree char *history = paths_state("filter-history");
    console->filter_before = g_strdup(view_filter(navigate_pane(console)->view));
    prompt_open(
        &(PromptOptions){.label = "/", .initial = console->filter_before, .history_path = history});
    console->entry = ENTRY_FILTER;
}

void entry_close(Console *console) {
    if (console->entry != ENTRY_NONE)
        prompt_close();
    g_clear_pointer(&console->filter_before, g_free);
    console->entry = ENTRY_NONE;
}

static void apply_filter(const Console *console, const char *filter) {
    View *view = navigate_pane(console)->view;
    if (g_strcmp0(filter, view_filter(view)) != 0)
        view_set_filter(view, filter);
}

void entry_input(Console *console, const InputEvent *event) {
    PromptState state = event->kind == INPUT_KEY ? prompt_press(event->key) : PROMPT_EDITING;
    if (event->kind == INPUT_PASTE && event->text)
        prompt_paste(event->text);
    else if (event->kind == INPUT_PASTE)
        console_notice(console, STYLE_DANGER, "That paste is over %s.",
                       text_size(INPUT_MAX_PASTE).text);
    if (console->entry == ENTRY_FILTER)
        apply_filter(console, state == PROMPT_CANCELLED ? console->filter_before : prompt_text());
    if (state == PROMPT_EDITING)
        return;
    bool runs = state == PROMPT_ACCEPTED && console->entry == ENTRY_COMMAND;
    g_autofree char *line = g_strdup(prompt_text());
    // --secret takes only a name, but a value that follows it by mistake must not reach the disk.
    if (!line || !g_regex_match_simple("--secret[\\s=]+[^\\s=]+(=|\\s+[^-\\s])", line, 0, 0))
        prompt_remember();
    entry_close(console);
    if (runs)
        dispatch_line(console, line);
}

void entry_draw(Rect row) {
    enum { ROOM_AFTER_CURSOR = 8 };
    g_autofree char *typed = g_strndup(prompt_text(), prompt_cursor());
    g_autoptr(Line) line = line_of(STYLE_ACCENT, prompt_label());
    line_add(line, STYLE_PLAIN, typed);
    line_clip_start(line, row.width - ROOM_AFTER_CURSOR);
    draw_cursor(row.x + line->width, row.y);
    line_add(line, STYLE_PLAIN, prompt_text() + strlen(typed));
    line_clip(line, row.width);
    draw_line(row, line);
}

static void add_matches(Page *page, char *const *matches, int max_lines) {
    int count = (int)g_strv_length((char **)matches), widest = 0;
    for (int i = 0; i < count; i++) {
        g_autoptr(Line) match = line_of(STYLE_PLAIN, matches[i]);
        widest = MAX(widest, match->width + 2);
    }
    int columns = MAX(page->width / MAX(widest, 1), 1);
    int shown = count <= columns * max_lines ? count : columns * (max_lines - 1);
    for (int first = 0; first < shown; first += columns) {
        Line *line = line_new();
        for (int i = first; i < MIN(first + columns, shown); i++) {
            line_pad(line, (i - first) * widest);
            line_add(line, STYLE_ACCENT, matches[i]);
        }
        line_clip_start(line, page->width);
        page_add(page, line);
    }
    if (shown < count)
        page_addf(page, STYLE_DIM, "and %d more", count - shown);
}

static void add_usage(Page *page) {
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(prompt_text(), NULL, &words, NULL))
        return;
    const Action *action = action_find((const char *const *)words, NULL);
    g_autofree char *usage = action ? action_usage(action) : NULL;
    if (usage)
        page_addf(page, STYLE_DIM, "%s", usage);
}

Page *entry_advice(const Console *console, int width, int max_lines) {
    Page *page = page_new(width);
    if (console->entry == ENTRY_COMMAND && prompt_matches())
        add_matches(page, prompt_matches(), max_lines);
    else if (console->entry == ENTRY_COMMAND)
        add_usage(page);
    return page;
}
