// Lines wrapped to a width: details, dialogs and whatever else reads as prose.
#pragma once

#include <stdio.h>

#include "client/model.h"
#include "views/line.h"

typedef struct {
    GPtrArray *lines; // of Line, none wider than `width`
    int width;
    int label_width; // where the values of fields start
} Page;

Page *page_new(int width);
void page_free(Page *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Page, page_free)

static inline const Line *page_line(const Page *page, guint index) {
    return g_ptr_array_index(page->lines, index);
}

// Each of these wraps, and takes over the lines that it is given.
void page_add(Page *page, Line *line);
void page_addf(Page *page, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
// `prefix` starts the first line, and the others are indented to match.
void page_hang(Page *page, Line *prefix, Line *line);
// The first line of a detail, which is clipped instead.
void page_title(Page *page, Line *title);
void page_bullet(Page *page, Style style, const char *text);
// A label and its value. A NULL label continues the field above.
void page_field(Page *page, const char *label, Line *value);
// The same for plain text; NULL or empty text adds nothing.
void page_field_text(Page *page, const char *label, Style style, const char *text);
// One item under another, beside one label.
void page_field_list(Page *page, const char *label, Style style, Strings list);
// An empty line, but never first and never two.
void page_gap(Page *page);
void page_heading(Page *page, const char *title);
// A heading, and a bullet for each item; none adds nothing.
void page_section(Page *page, const char *title, Style style, Strings items);

// With `colour`, styles become SGR sequences.
void line_print(const Line *line, FILE *out, bool colour);
void page_print(const Page *page, FILE *out, bool colour);
