#include "views/page.h"

enum { USUAL_LABEL_WIDTH = 12 };

Page *page_new(int width) {
    Page *page = g_new(Page, 1);
    *page = (Page){.lines = g_ptr_array_new_with_free_func((GDestroyNotify)line_free),
                   .width = width,
                   .label_width = USUAL_LABEL_WIDTH};
    return page;
}

void page_free(Page *page) {
    if (!page)
        return;
    g_ptr_array_unref(page->lines);
    g_free(page);
}

void page_add(Page *page, Line *line) {
    g_ptr_array_extend_and_steal(page->lines, line_wrap(line, page->width));
    line_free(line);
}

void page_addf(Page *page, Style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    page_add(page, line_of(style, text));
}

void page_hang(Page *page, Line *prefix, Line *line) {
    if (prefix->width > page->width / 2) {
        page_add(page, prefix);
        prefix = line_of(STYLE_PLAIN, page->width > 8 ? "    " : "");
    }
    g_autoptr(GPtrArray) parts = line_wrap(line, page->width - prefix->width);
    for (guint i = 0; i < parts->len; i++) {
        Line *joined = line_new();
        if (i == 0)
            line_append(joined, prefix);
        line_pad(joined, prefix->width);
        line_append(joined, parts->pdata[i]);
        g_ptr_array_add(page->lines, joined);
    }
    line_free(prefix);
    line_free(line);
}

void page_title(Page *page, Line *title) {
    line_clip(title, page->width);
    g_ptr_array_add(page->lines, title);
}

void page_bullet(Page *page, Style style, const char *text) {
    page_hang(page, line_of(style, glyphs()->bullet), line_of(style, text));
}

void page_field(Page *page, const char *label, Line *value) {
    Line *prefix = line_of(STYLE_DIM, label);
    line_pad(prefix, MAX(page->label_width, prefix->width + 1));
    page_hang(page, prefix, value);
}

void page_field_text(Page *page, const char *label, Style style, const char *text) {
    if (text && *text)
        page_field(page, label, line_of(style, text));
}

void page_field_list(Page *page, const char *label, Style style, Strings list) {
    for (size_t i = 0; i < list.count; i++)
        page_field(page, i == 0 ? label : NULL, line_of(style, list.items[i]));
}

void page_gap(Page *page) {
    if (page->lines->len > 0 && page_line(page, page->lines->len - 1)->width > 0)
        g_ptr_array_add(page->lines, line_new());
}

void page_heading(Page *page, const char *title) {
    page_gap(page);
    page_add(page, line_of(STYLE_HEADING, title));
}

void page_section(Page *page, const char *title, Style style, Strings items) {
    if (items.count > 0)
        page_heading(page, title);
    for (size_t i = 0; i < items.count; i++)
        page_bullet(page, style, items.items[i]);
}

void line_print(const Line *line, FILE *out, bool colour) {
    static const char *const codes[STYLE_COUNT] = {
        [STYLE_DIM] = "2",   [STYLE_STRONG] = "1",   [STYLE_HEADING] = "1", [STYLE_ACCENT] = "36",
        [STYLE_GOOD] = "32", [STYLE_WARNING] = "33", [STYLE_DANGER] = "31",
    };
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < line->spans->len; i++) {
        const Span *span = line_span(line, i);
        if (colour && codes[span->style])
            g_string_append_printf(text, "\033[%sm%s\033[m", codes[span->style], span->text);
        else
            g_string_append(text, span->text);
    }
    fprintf(out, "%s\n", g_strchomp(text->str));
}

void page_print(const Page *page, FILE *out, bool colour) {
    for (guint i = 0; i < page->lines->len; i++)
        line_print(page_line(page, i), out, colour);
}
