// One line of styled text. All that is added to it is made safe for a terminal on the way in.
#pragma once

#include <glib.h>
#include <stdbool.h>

// What text means; the front end chooses how that looks. Words always carry the meaning too.
typedef enum {
    STYLE_PLAIN,
    STYLE_DIM,     // labels, defaults, what is absent
    STYLE_STRONG,  // names and verdicts
    STYLE_HEADING, // column and section titles
    STYLE_ACCENT,  // commands to type, charts, the operator's own settings
    STYLE_GOOD,    // closed, held, narrowed
    STYLE_WARNING, // unusual, widened, about to expire
    STYLE_DANGER,  // refused, open, breached
    STYLE_COUNT,
} Style;

typedef struct {
    Style style;
    char *text;
} Span;

typedef struct {
    GArray *spans; // of Span
    int width;     // in terminal cells
} Line;

Line *line_new(void);
Line *line_of(Style style, const char *text);
Line *line_copy(const Line *line);
void line_free(Line *line);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Line, line_free)

static inline const Span *line_span(const Line *line, guint index) {
    return &g_array_index(line->spans, Span, index);
}

// NULL text adds nothing.
void line_add(Line *line, Style style, const char *text);
void line_addf(Line *line, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
void line_append(Line *line, const Line *other);
// Adds spaces up to `width`.
void line_pad(Line *line, int width);
// Cuts it to `width`, ending in an ellipsis if anything was lost.
void line_clip(Line *line, int width);
// Cuts from the front instead, for a host name, whose end says who owns it.
void line_clip_start(Line *line, int width);
// Breaks it into a new array of Line, at spaces where it can. Nothing is lost.
GPtrArray *line_wrap(const Line *line, int width);

// Without styles or trailing spaces, as a new string.
char *line_text(const Line *line);

// Our own symbols, in ASCII unless the locale is UTF-8.
typedef struct {
    const char *yes, *no, *ellipsis, *arrow, *separator, *bullet;
    const char *branch, *last_branch, *trunk, *ascending, *descending;
    const char *bars[9]; // from empty to full
} Glyphs;

const Glyphs *glyphs(void);
