#include "tui/header.h"

#include <string.h>

#include "base/text.h"
#include "base/version.h"
#include "tui/link.h"
#include "tui/navigate.h"
#include "views/format.h"

// Where the line is too narrow, each step gives something up. The engine and project always stay.
typedef enum {
    FIT_ALL,
    FIT_WITHOUT_NAME,
    FIT_WITHOUT_REVISION,
    FIT_SHORT_TABS,
    FIT_SHORT_ENGINE
} Fit;

enum { SHORT_ENGINE_WIDTH = 20, RULE_PADDING = 7, FEWEST_ALERT_ROWS = 2 };

static Line *identity(const Console *console, Fit fit) {
    static const struct {
        Style style;
        const char *word;
    } STATES[] = {[LINK_CONNECTING] = {STYLE_WARNING, "connecting"},
                  [LINK_LIVE] = {STYLE_GOOD, "live"},
                  [LINK_LOST] = {STYLE_DANGER, "OFFLINE"}};
    const Client *client = console->frontend.client;
    LinkState state = client_link(client)->state;
    Line *line = line_of(STYLE_ACCENT, fit == FIT_ALL ? " cordon  " : " ");
    g_autoptr(Line) engine = line_of(STYLE_STRONG, client_name(client));
    if (fit == FIT_SHORT_ENGINE)
        line_clip_start(engine, SHORT_ENGINE_WIDTH);
    line_append(line, engine);
    line_addf(line, STYLE_STRONG, "/%s", client_project(client));
    line_addf(line, STATES[state].style, "  %s", STATES[state].word);
    if (link_is_read_only(console))
        line_add(line, STYLE_WARNING, "  read-only");
    if (console->summary && fit < FIT_WITHOUT_REVISION)
        line_addf(line, STYLE_DIM, "  rev %" G_GINT64_FORMAT, console->summary->revision);
    return line;
}

static Line *tab_label(const Console *console, int tab, Fit fit) {
    const ViewClass *class = view_classes[tab];
    g_autofree char *command = g_strconcat("view ", class->name, NULL);
    g_autofree char *key = keymap_keys_for(console->keymap, navigate_class(console), command, 1);
    bool current = tab == console->tab;
    Line *line = line_of(STYLE_PLAIN, current ? "[" : " ");
    line_add(line, STYLE_ACCENT, key);
    if (current || !key || fit < FIT_SHORT_TABS)
        line_addf(line, STYLE_PLAIN, "%s%s", key ? " " : "", class->title);
    line_add(line, STYLE_PLAIN, current ? "]" : " ");
    return line;
}

static int width_needed(const Console *console, Fit fit) {
    g_autoptr(Line) line = identity(console, fit);
    int width = line->width + 1;
    for (int tab = 0; tab < VIEW_MAIN_COUNT; tab++) {
        g_autoptr(Line) label = tab_label(console, tab, fit);
        width += label->width;
    }
    return width;
}

static void draw_title(Console *console, Rect row) {
    Fit fit = FIT_ALL;
    while (fit < FIT_SHORT_ENGINE && width_needed(console, fit) > row.width)
        fit++;
    g_autoptr(Line) line = identity(console, fit);
    draw_line(rect_take_left(&row, line->width + 1), line);
    for (int tab = VIEW_MAIN_COUNT - 1; tab >= 0; tab--) {
        g_autoptr(Line) label = tab_label(console, tab, fit);
        console->tab_areas[tab] = rect_take_right(&row, label->width);
        if (tab == console->tab)
            draw_line_as(console->tab_areas[tab], label, PART_TAB);
        else
            draw_line(console->tab_areas[tab], label);
    }
}

static void add_lost_link(Page *page, const Console *console) {
    const Link *link = client_link(console->frontend.client);
    if (console->summary) {
        Line *line = line_of(STYLE_DANGER, "Engine lost ");
        add_age(line, STYLE_DANGER, link->since);
        line_add(line, STYLE_PLAIN, ": this is old data, and changes are disabled. Reconnecting.");
        page_add(page, line);
    } else {
        page_addf(page, STYLE_DANGER, "Not connected, so there is nothing to show. Trying again.");
    }
    if (link->problem)
        page_addf(page, STYLE_DIM, "%s", link->problem->message);
}

static void add_older_engine(Page *page, const Console *console) {
    Line *line = line_new();
    line_addf(line, STYLE_WARNING, "Engine %s is older than this console (%s). ",
              console->version->version, cordon_version);
    if (!client_address(console->frontend.client)) {
        line_add(line, STYLE_ACCENT, ":engine restart");
        line_add(line, STYLE_PLAIN, " updates it.");
    }
    page_add(page, line);
}

static Page *render_alerts(void *data, int width) {
    const Console *console = data;
    Page *page = page_new(width);
    const Summary *summary = console->summary;
    if (link_is_lost(console))
        add_lost_link(page, console);
    if (summary && summary->unrecorded > 0)
        page_addf(page, STYLE_DANGER, "Refusals that were enforced but could not be recorded: %s",
                  text_count(summary->unrecorded).text);
    if (console->version && strverscmp(console->version->version, cordon_version) < 0)
        add_older_engine(page, console);
    for (size_t i = 0; summary && i < summary->notices.count; i++)
        page_addf(page, STYLE_WARNING, "%s", summary->notices.items[i]);
    return page;
}

void header_show_alerts(Console *console) {
    g_autoptr(Page) page = render_alerts(console, console->frontend.width);
    if (page->lines->len == 0)
        console_notice(console, STYLE_PLAIN, "The engine has no notice for you.");
    else
        console_show(console, "Notices", (DialogOptions){.render = render_alerts, .data = console});
}

// Some last as long as the project is open, so they get few rows unless the view has none to show.
static void draw_alerts(Console *console, Rect *area) {
    int width = rect_inset(*area, 1).width;
    int most = area->height / (view_count(navigate_pane(console)->view) > 0 ? 10 : 4);
    most = MAX(most, FEWEST_ALERT_ROWS);
    g_autoptr(Page) page = render_alerts(console, width);
    if ((int)page->lines->len > most) {
        g_autoptr(Line) more = line_of(STYLE_PLAIN, "  ");
        console_add_key(console, more, "notices");
        line_add(more, STYLE_DIM, " reads on");
        Line *last = page->lines->pdata[most - 1];
        line_clip(last, width - more->width);
        line_append(last, more);
    }
    draw_page(rect_inset(rect_take_top(area, MIN((int)page->lines->len, most)), 1), page, 0);
}

// A bundle's own view goes by the bundle's name.
static const char *crumb(const View *view) {
    bool is_bundle = view_class(view) == view_class_named("bundle");
    return is_bundle ? view_subject(view) : view_class(view)->title;
}

static void draw_trail(const Console *console, Rect row) {
    g_autoptr(Line) trail = line_of(STYLE_DIM, view_classes[console->tab]->title);
    for (guint i = 0; i < console->stack->len; i++) {
        const Pane *pane = g_ptr_array_index(console->stack, i);
        line_add(trail, STYLE_DIM, " > ");
        line_add(trail, i + 1 == console->stack->len ? STYLE_HEADING : STYLE_DIM,
                 crumb(pane->view));
    }
    g_autoptr(Line) way_back = line_new();
    console_add_key(console, way_back, "back");
    line_add(way_back, STYLE_DIM, " back");
    line_clip_start(trail, row.width - way_back->width - RULE_PADDING);
    draw_rule(row, trail, way_back);
}

void header_draw(Console *console, Rect *area) {
    draw_title(console, rect_take_top(area, 1));
    draw_alerts(console, area);
    if (console->stack->len > 0)
        draw_trail(console, rect_take_top(area, 1));
}
