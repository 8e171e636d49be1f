#include "views/line.h"

#include <langinfo.h>
#include <string.h>

#include "base/text.h"

static Charset charset(void) {
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0 ? CHARSET_UTF8 : CHARSET_ASCII;
}

const Glyphs *glyphs(void) {
    static const Glyphs sets[] = {
        [CHARSET_UTF8] = {.yes = "●",
                          .no = "·",
                          .ellipsis = "…",
                          .arrow = "→",
                          .separator = " · ",
                          .bullet = "• ",
                          .branch = "├ ",
                          .last_branch = "└ ",
                          .trunk = "│ ",
                          .ascending = "↑",
                          .descending = "↓",
                          .bars = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}},
        [CHARSET_ASCII] = {.yes = "*",
                           .no = ".",
                           .ellipsis = "~",
                           .arrow = "->",
                           .separator = " | ",
                           .bullet = "- ",
                           .branch = "+ ",
                           .last_branch = "` ",
                           .trunk = "| ",
                           .ascending = "^",
                           .descending = "v",
                           .bars = {" ", "_", "_", "-", "-", "=", "=", "#", "#"}},
    };
    return &sets[charset()];
}

static void span_clear(void *span) {
    g_free(((Span *)span)->text);
}

Line *line_new(void) {
    Line *line = g_new0(Line, 1);
    line->spans = g_array_new(FALSE, FALSE, sizeof(Span));
    g_array_set_clear_func(line->spans, span_clear);
    return line;
}

Line *line_of(Style style, const char *text) {
    Line *line = line_new();
    line_add(line, style, text);
    return line;
}

Line *line_copy(const Line *line) {
    Line *copy = line_new();
    line_append(copy, line);
    return copy;
}

void line_free(Line *line) {
    if (!line)
        return;
    g_array_unref(line->spans);
    g_free(line);
}

// Takes over `text`, which is safe already.
static void add_span(Line *line, Style style, char *text) {
    line->width += text_width(text);
    g_array_append_vals(line->spans, &(Span){style, text}, 1);
}

void line_add(Line *line, Style style, const char *text) {
    if (!text || !*text)
        return;
    GString *safe = g_string_new(NULL);
    text_append_safe(safe, text, -1, charset());
    add_span(line, style, g_string_free(safe, FALSE));
}

void line_addf(Line *line, Style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    line_add(line, style, text);
}

void line_append(Line *line, const Line *other) {
    for (guint i = 0; i < other->spans->len; i++)
        add_span(line, line_span(other, i)->style, g_strdup(line_span(other, i)->text));
}

void line_pad(Line *line, int width) {
    if (line->width < width)
        add_span(line, STYLE_PLAIN, g_strnfill((gsize)(width - line->width), ' '));
}

char *line_text(const Line *line) {
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < line->spans->len; i++)
        g_string_append(text, line_span(line, i)->text);
    return g_strchomp(g_string_free(text, FALSE));
}

// A place between two characters of a line.
typedef struct {
    guint span;
    const char *at; // NULL at the end of the line
    int cell;
} Place;

static Place place_first(const Line *line) {
    return (Place){.at = line->spans->len ? line_span(line, 0)->text : NULL};
}

static Place place_next(const Line *line, Place place) {
    place.cell += text_character_width(g_utf8_get_char(place.at));
    place.at = g_utf8_next_char(place.at);
    if (!*place.at)
        place.at = ++place.span < line->spans->len ? line_span(line, place.span)->text : NULL;
    return place;
}

// The furthest place that is not beyond `cell`.
static Place place_within(const Line *line, Place place, int cell) {
    while (place.at) {
        Place next = place_next(line, place);
        if (next.cell > cell)
            break;
        place = next;
    }
    return place;
}

static void append_between(Line *out, const Line *line, Place from, Place to) {
    for (guint i = from.span; i <= to.span && i < line->spans->len; i++) {
        const Span *span = line_span(line, i);
        const char *start = i == from.span ? from.at : span->text;
        size_t size = i == to.span ? (size_t)(to.at - start) : strlen(start);
        if (size > 0)
            add_span(out, span->style, g_strndup(start, size));
    }
}

static void swap_lines(Line *left, Line *right) {
    Line held = *left;
    *left = *right;
    *right = held;
}

void line_clip(Line *line, int width) {
    if (line->width <= MAX(width, 0))
        return;
    g_autoptr(Line) kept = line_new();
    if (width > 0) {
        Place start = place_first(line);
        append_between(kept, line, start, place_within(line, start, width - 1));
        line_add(kept, STYLE_DIM, glyphs()->ellipsis);
    }
    swap_lines(line, kept);
}

void line_clip_start(Line *line, int width) {
    if (line->width <= width || width <= 0) {
        line_clip(line, width);
        return;
    }
    Place start = place_first(line);
    while (start.at && line->width - start.cell > width - 1)
        start = place_next(line, start);
    g_autoptr(Line) kept = line_of(STYLE_DIM, glyphs()->ellipsis);
    append_between(kept, line, start, (Place){.span = line->spans->len});
    swap_lines(line, kept);
}

// Where the line that begins at `start` ends: after its last whole word, or else at the margin.
static Place find_break(const Line *line, Place start, int width) {
    Place margin = place_within(line, start, start.cell + width);
    if (!margin.at || *margin.at == ' ')
        return margin;
    if (margin.at == start.at)
        return place_next(line, start);
    Place end = margin;
    bool in_word = false;
    for (Place place = start; place.at != margin.at; place = place_next(line, place)) {
        if (*place.at == ' ' && in_word)
            end = place;
        in_word = *place.at != ' ';
    }
    return end;
}

GPtrArray *line_wrap(const Line *line, int width) {
    GPtrArray *lines = g_ptr_array_new_with_free_func((GDestroyNotify)line_free);
    Place start = place_first(line);
    do {
        Place end = find_break(line, start, MAX(width, 1));
        Line *part = line_new();
        append_between(part, line, start, end);
        g_ptr_array_add(lines, part);
        for (start = end; start.at && *start.at == ' ';)
            start = place_next(line, start);
    } while (start.at);
    return lines;
}
