#include "tui/footer.h"

#include "tui/entry.h"
#include "tui/jobs.h"
#include "tui/link.h"
#include "tui/navigate.h"
#include "views/format.h"

// Adds "KEY hint" if the command has a key and the line stays within `width`.
static void add_hint(const Console *console, Line *line, const char *command, const char *hint,
                     int width) {
    g_autofree char *key = keymap_keys_for(console->keymap, navigate_class(console), command, 1);
    if (!key)
        return;
    g_autoptr(Line) addition = line_of(STYLE_PLAIN, line->width > 0 ? "  " : "");
    line_add(addition, STYLE_ACCENT, key);
    line_addf(addition, STYLE_PLAIN, " %s", hint);
    if (line->width + addition->width <= width)
        line_append(line, addition);
}

static bool is_worth_a_hint(const Console *console, const Verb *verb) {
    bool barred =
        verb->drafts ? console->frontend.read_only : verb->changes && link_is_read_only(console);
    return verb->hint && !barred && (verb->without_row || navigate_pane(console)->selected);
}

static void draw_hints(const Console *console, Rect row) {
    g_autoptr(Line) always = line_new();
    add_hint(console, always, "command", "command", row.width);
    add_hint(console, always, "help", "help", row.width);
    add_hint(console, always, "close", console->stack->len > 0 ? "close" : "quit", row.width);
    draw_line(rect_take_right(&row, always->width), always);

    g_autoptr(Line) line = line_new();
    for (const Verb *verb = navigate_class(console)->verbs; verb->name; verb++)
        if (is_worth_a_hint(console, verb))
            add_hint(console, line, verb->name, verb->hint, row.width - 2);
    add_hint(console, line, "filter", "filter", row.width - 2);
    draw_line(row, line);
}

// A bar across the screen: nothing that is staged is in force, and that must not be missed.
static void draw_staged(const Console *console, Rect row) {
    int width = row.width - 2;
    g_autoptr(Line) keys = line_new();
    add_hint(console, keys, "confirm", link_is_read_only(console) ? "previews" : "confirms", width);
    add_hint(console, keys, "unstage", "drops", width);

    size_t count = changes_count(console->staged);
    g_autoptr(Line) line = line_new();
    line_addf(line, STYLE_PLAIN, " %zu staged: ", count);
    for (size_t i = count; i > 0 && line->width < width; i--) {
        g_autofree char *command = change_command(changes_get(console->staged, i - 1));
        line_addf(line, STYLE_PLAIN, "%s%s", i < count ? "; " : "", command);
    }
    line_clip(line, width - keys->width - 1);
    line_pad(line, width - keys->width + 1);
    line_append(line, keys);
    draw_line_as(row, line, PART_STAGED);
}

// An empty view explains its own error, and the header explains a lost engine.
static const Error *view_problem(const Console *console) {
    View *view = navigate_pane(console)->view;
    return view_count(view) > 0 && !link_is_lost(console) ? view_error(view) : NULL;
}

static Page *messages(const Console *console, int width, int max_lines) {
    Page *page = entry_advice(console, width, max_lines);
    if (view_problem(console))
        page_addf(page, STYLE_DANGER, "%s", view_problem(console)->message);
    if (console->notice)
        page_add(page, line_copy(console->notice));
    return page;
}

void footer_draw(const Console *console, Rect *area) {
    Rect last = rect_take_bottom(area, 1);
    if (console->entry != ENTRY_NONE)
        entry_draw(last);
    else if (!console->dialog)
        draw_hints(console, rect_inset(last, 1));
    int max_lines = area->height / 3;
    g_autoptr(Page) page = messages(console, rect_inset(*area, 1).width, max_lines);
    draw_page(rect_inset(rect_take_bottom(area, MIN((int)page->lines->len, max_lines)), 1), page,
              0);
    if (changes_count(console->staged) > 0)
        draw_staged(console, rect_take_bottom(area, 1));
}

// A tab asks for nothing but the project.
static bool lacks_project(const Console *console) {
    const Error *error = view_error(navigate_pane(console)->view);
    return console->stack->len == 0 && error && error->kind == ERROR_NOT_FOUND;
}

static Line *activity(const Console *console) {
    const Pane *pane = navigate_pane(console);
    Line *line = pane_has_cursor(pane) ? line_new() : scroll_position(&pane->rows);
    if (jobs_progress(console)) {
        add_separator(line);
        line_addf(line, STYLE_WARNING, "%s%s", jobs_progress(console), glyphs()->ellipsis);
        line_add(line, STYLE_DIM, jobs_expect_dialog(console) ? " Esc gives up" : "");
    } else if (navigate_class(console)->shape == VIEW_FEED && !view_is_following(pane->view)) {
        console_add_key(console, line, "follow");
        line_add(line, STYLE_DIM, " follows");
    } else if (lacks_project(console)) {
        console_add_key(console, line, "view projects");
        line_add(line, STYLE_DIM, " lists the projects");
    } else if (console->summary && console->summary->inbox > 0 && console->stack->len == 0) {
        add_separator(line);
        console_add_key(console, line, "view inbox");
        line_addf(line, STYLE_WARNING, " %" G_GINT64_FORMAT " to review", console->summary->inbox);
    }
    return line;
}

void footer_draw_status(const Console *console, Rect row) {
    g_autoptr(Line) status = view_status(navigate_pane(console)->view);
    g_autoptr(Line) right = activity(console);
    draw_rule(row, status, right);
}
