// The parts of a view as lines and pages, and the whole of it as plain text.
#include "base/text.h"
#include "views/ops.h"

enum {
    UNLIMITED = 1 << 20,
    // A longer list is measured only when its rows arrive.
    MOST_ROWS_MEASURED_PER_DRAW = 64,
};

static void fill_cells(View *view, int index, Cells *cells) {
    cells_init(cells);
    view->ops->cells(view, view->rows->pdata[index], cells);
}

// Cells also change between replies: a change is staged, a countdown runs.
static void measure_again(View *view) {
    if (view_count(view) > MOST_ROWS_MEASURED_PER_DRAW)
        return;
    for (int i = 0; i < view_count(view); i++) {
        g_auto(Cells) cells;
        fill_cells(view, i, &cells);
        table_measure(&view->table, &cells);
    }
    table_fit(&view->table, view->width);
}

int view_natural_width(View *view) {
    return view->ops->columns ? table_natural_width(&view->table) : PROSE_WIDTH;
}

Page *view_banner(View *view, int max_lines) {
    Page *page = page_new(view->width);
    if (view->ops->banner && view_has_data(view) && max_lines > 0)
        view->ops->banner(view, page, max_lines);
    if ((int)page->lines->len > MAX(max_lines, 0))
        g_ptr_array_set_size(page->lines, max_lines);
    return page;
}

Line *view_header(View *view) {
    if (!view->ops->columns)
        return NULL;
    measure_again(view);
    Line *header = table_header(&view->table, view->sorted, view->descending);
    line_clip(header, view->width);
    return header;
}

Line *view_row(View *view, int index) {
    if (!view->ops->columns)
        return line_copy(view->rows->pdata[index]);
    g_auto(Cells) cells;
    fill_cells(view, index, &cells);
    Line *row = table_row(&view->table, &cells);
    line_clip(row, view->width);
    return row;
}

Page *view_detail(View *view, int index, int width) {
    if (!view->ops->detail)
        return NULL;
    Page *page = page_new(width);
    view->ops->detail(view, view->rows->pdata[index], page);
    return page;
}

Page *view_empty(View *view, int width) {
    Page *page = page_new(MIN(width, PROSE_WIDTH));
    if (view_error(view)) {
        page_addf(page, STYLE_DANGER, "%s", view_error(view)->message);
    } else if (!view_has_data(view)) {
        page_addf(page, STYLE_DIM, "Asking the engine%s", glyphs()->ellipsis);
    } else if (view->filter) {
        page_addf(page, STYLE_STRONG, "Nothing matches the filter %s", view->filter);
        page_gap(page);
        page_addf(page, STYLE_DIM, "%s",
                  view->ops->refilter
                      ? "Terms look like bundle:crm host:*.test code:undeclared since:1h !text"
                      : "A row must hold every word, and none that starts with !");
    } else if (view->ops->empty_in_zebflow.headline && view_shows_zebflow(view)) {
        page_addf(page, STYLE_STRONG, "%s", view->ops->empty_in_zebflow.headline);
        page_addf(page, STYLE_PLAIN, "%s", view->ops->empty_in_zebflow.caveat);
    } else if (view->ops->empty) {
        view->ops->empty(view, page);
    }
    return page;
}

Line *view_status(View *view) {
    Line *line = line_new();
    if (view->ops->noun && view_has_data(view)) {
        if (view->rows->len < view->items->len)
            line_addf(line, STYLE_DIM, "%s of ", text_count(view->rows->len).text);
        add_counted(line, STYLE_DIM, view->items->len, view->ops->noun);
    }
    if (view->ops->status && view_has_data(view))
        view->ops->status(view, line);
    if (view->filter) {
        add_separator(line);
        line_addf(line, STYLE_ACCENT, "/%s", view->filter);
    }
    return line;
}

void view_print(View *view, FILE *out, int width, bool colour) {
    int prose_width = width > 0 ? width : PROSE_WIDTH;
    if (view_count(view) == 0) {
        g_autoptr(Page) empty = view_empty(view, prose_width);
        page_print(empty, out, colour);
        return;
    }
    view->printed = true;
    view_arrange(view);
    view_resize(view, width == 0 && view->ops->columns ? UNLIMITED : prose_width);
    g_autoptr(Line) header = view_header(view);
    if (header)
        line_print(header, out, colour);
    for (int i = 0; i < view_count(view); i++) {
        g_autoptr(Line) row = view_row(view, i);
        line_print(row, out, colour);
    }
    if (view->ops->footer) {
        g_autoptr(Page) footer = page_new(prose_width);
        view->ops->footer(view, footer);
        if (footer->lines->len > 0)
            fputc('\n', out);
        page_print(footer, out, colour);
    }
}
