#include "tui/draw.h"

#include <curses.h>
#include <string.h>

#include "base/text.h"

typedef struct {
    const char *horizontal, *vertical, *top_left, *top_right, *bottom_left, *bottom_right, *tee;
} Frame;

static const Frame UNICODE_FRAME = {"─", "│", "┌", "┐", "└", "┘", "├"};
static const Frame ASCII_FRAME = {"-", "|", "+", "+", "+", "+", "+"};

static attr_t attributes[PART_COUNT];
static struct {
    int x, y;
    bool shown;
} cursor;

bool rect_contains(Rect rect, int x, int y) {
    return x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;
}

Rect rect_take_top(Rect *rect, int height) {
    Rect strip = {rect->x, rect->y, rect->width, CLAMP(height, 0, rect->height)};
    rect->y += strip.height;
    rect->height -= strip.height;
    return strip;
}

Rect rect_take_bottom(Rect *rect, int height) {
    height = CLAMP(height, 0, rect->height);
    rect->height -= height;
    return (Rect){rect->x, rect->y + rect->height, rect->width, height};
}

Rect rect_take_left(Rect *rect, int width) {
    Rect strip = {rect->x, rect->y, CLAMP(width, 0, rect->width), rect->height};
    rect->x += strip.width;
    rect->width -= strip.width;
    return strip;
}

Rect rect_take_right(Rect *rect, int width) {
    width = CLAMP(width, 0, rect->width);
    rect->width -= width;
    return (Rect){rect->x + rect->width, rect->y, width, rect->height};
}

Rect rect_inset(Rect rect, int margin) {
    rect_take_left(&rect, margin);
    rect_take_right(&rect, margin);
    return rect;
}

static short available(Colour colour) {
    if (colour.wanted < COLORS)
        return colour.wanted;
    return (short)(colour.fallback < COLORS ? colour.fallback : COLOUR_DEFAULT);
}

void draw_set_looks(const Look looks[PART_COUNT], bool colour) {
    colour = colour && has_colors() && start_color() == OK && use_default_colors() == OK;
    for (int part = 0; part < PART_COUNT; part++) {
        const Look *look = &looks[part];
        short pair = (short)(part + 1);
        attributes[part] = (look->bold ? A_BOLD : 0) | (look->dim ? A_DIM : 0) |
                           (look->reverse ? A_REVERSE : 0) | (look->underline ? A_UNDERLINE : 0);
        if (colour &&
            init_pair(pair, available(look->foreground), available(look->background)) == OK)
            attributes[part] |= COLOR_PAIR(pair);
    }
    if (!colour)
        attributes[PART_SELECTED] |= A_REVERSE; // its look may have been a colour alone
}

Rect draw_begin(void) {
    erase();
    cursor.shown = false;
    return (Rect){0, 0, COLS, LINES};
}

void draw_cursor(int x, int y) {
    cursor.x = x;
    cursor.y = y;
    cursor.shown = true;
}

void draw_end(void) {
    move(cursor.shown ? cursor.y : LINES - 1, cursor.shown ? cursor.x : 0);
    refresh();
    curs_set(cursor.shown);
}

void draw_invalidate(void) {
    clearok(curscr, TRUE);
}

// Draws as much of the safe `text` as fits, and takes that much off `area`.
static void put(Rect *area, int part, const char *text) {
    int width = 0;
    const char *end = text;
    for (; *end; end = g_utf8_next_char(end)) {
        int cells = text_character_width(g_utf8_get_char(end));
        if (width + cells > area->width)
            break;
        width += cells;
    }
    if (area->height > 0 && end > text) {
        attrset(attributes[part]);
        mvaddnstr(area->y, area->x, text, (int)(end - text));
    }
    rect_take_left(area, *end ? area->width : width);
}

static void fill(Rect area, int part, const char *glyph) {
    while (area.width > 0)
        put(&area, part, glyph);
}

static void put_line(Rect *area, const Line *line) {
    for (guint i = 0; i < line->spans->len; i++)
        put(area, line_span(line, i)->style, line_span(line, i)->text);
}

void draw_line(Rect area, const Line *line) {
    put_line(&area, line);
}

void draw_line_as(Rect area, const Line *line, Part part) {
    for (guint i = 0; i < line->spans->len; i++)
        put(&area, part, line_span(line, i)->text);
    fill(area, part, " ");
}

static const Frame *frame(void) {
    return g_get_charset(NULL) ? &UNICODE_FRAME : &ASCII_FRAME;
}

// The label, cut to `width` with a space on each side. Empty for NULL or an empty label.
static Line *spaced(const Line *label, int width) {
    Line *line = line_new();
    if (label && label->width > 0 && width > 3) {
        line_add(line, STYLE_PLAIN, " ");
        line_append(line, label);
        line_clip(line, width - 1);
        line_add(line, STYLE_PLAIN, " ");
    }
    return line;
}

void draw_rule(Rect area, const Line *left, const Line *right) {
    fill(area, PART_BORDER, frame()->horizontal);
    area = rect_inset(area, 1);
    g_autoptr(Line) end = spaced(right, area.width);
    draw_line(rect_take_right(&area, end->width), end);
    g_autoptr(Line) start = spaced(left, area.width);
    draw_line(area, start);
}

void draw_page(Rect area, const Page *page, int first_line) {
    for (guint i = (guint)first_line; i < page->lines->len && area.height > 0; i++)
        draw_line(rect_take_top(&area, 1), page_line(page, i));
}

void draw_fade(Rect area) {
    attr_t faded = attributes[STYLE_DIM];
    for (int y = area.y; y < area.y + area.height; y++)
        mvchgat(y, area.x, area.width, faded & ~A_COLOR, (short)PAIR_NUMBER(faded), NULL);
}

void draw_vertical_rule(Rect area) {
    fill(rect_take_top(&area, 1), PART_BORDER, frame()->tee);
    while (area.height > 0)
        fill(rect_take_top(&area, 1), PART_BORDER, frame()->vertical);
}

// Draws the two ends of a row, and returns what lies between them.
static Rect draw_ends(Rect row, const char *left, const char *right) {
    fill(rect_take_left(&row, 1), PART_BORDER, left);
    fill(rect_take_right(&row, 1), PART_BORDER, right);
    return row;
}

void draw_box(Rect area, const Line *title, const Line *footer) {
    const Frame *parts = frame();
    draw_rule(draw_ends(rect_take_top(&area, 1), parts->top_left, parts->top_right), title, NULL);
    draw_rule(draw_ends(rect_take_bottom(&area, 1), parts->bottom_left, parts->bottom_right), NULL,
              footer);
    while (area.height > 0)
        fill(draw_ends(rect_take_top(&area, 1), parts->vertical, parts->vertical), STYLE_PLAIN,
             " ");
}
