// Lays a pane out: banner, header and rows, with the details below them or, given room, beside.
#include "tui/pane.h"

enum {
    GUTTER = 2, // for the cursor's marker
    SIDE_BY_SIDE_WIDTH = 140,
    USUAL_WIDTH = 80,
    NARROWEST_DETAILS = 76, // beside a list that wants more than the usual width
    MIN_LIST_HEIGHT = 7,
    LIST_HEIGHT_BEHIND_DETAILS = 2, // the header and the selected row
    SCROLL_MARGIN = 2,
};

static Rect text_area(Rect area) {
    rect_take_left(&area, GUTTER);
    rect_take_right(&area, 1);
    return area;
}

static void draw_banner(Rect *area, const Page *banner) {
    draw_page(text_area(rect_take_top(area, (int)banner->lines->len)), banner, 0);
}

static void keep_cursor_in_view(Pane *pane, int height, int count) {
    int margin = MIN(SCROLL_MARGIN, (height - 1) / 2);
    pane->rows.top =
        CLAMP(pane->rows.top, pane->cursor + margin + 1 - height, pane->cursor - margin);
    scroll_fit(&pane->rows, height, count);
}

static void draw_row(const Pane *pane, Rect area, int index) {
    g_autoptr(Line) row = view_row(pane->view, index);
    if (!pane_has_cursor(pane) || index != pane->cursor) {
        draw_line(text_area(area), row);
        return;
    }
    g_autoptr(Line) marked = line_of(STYLE_STRONG, "> ");
    line_append(marked, row);
    if (pane->in_details)
        draw_line(area, marked);
    else
        draw_line_as(area, marked, PART_SELECTED);
}

static void draw_rows(Pane *pane, Rect area) {
    int count = view_count(pane->view);
    g_autoptr(Line) header = view_header(pane->view);
    if (header) {
        pane->header_area = text_area(rect_take_top(&area, 1));
        draw_line(pane->header_area, header);
    }
    if (pane_has_cursor(pane))
        keep_cursor_in_view(pane, area.height, count);
    else
        scroll_fit(&pane->rows, area.height, count);
    pane->rows_area = area;
    for (int index = pane->rows.top; index < count && area.height > 0; index++)
        draw_row(pane, rect_take_top(&area, 1), index);
    view_show_rows(pane->view, pane->rows.top, MIN(pane->rows.height, count));
}

static Line *details_hint(const Pane *pane, const char *key) {
    Line *hint = pane->in_details ? scroll_position(&pane->details) : line_new();
    int hidden = scroll_rows_below(&pane->details);
    if (!key || (!pane->in_details && hidden == 0))
        return hint;
    line_addf(hint, STYLE_ACCENT, "%s%s", hint->width ? "  " : "", key);
    if (pane->in_details)
        line_add(hint, STYLE_DIM, " back");
    else
        line_addf(hint, STYLE_DIM, " %d more", hidden);
    return hint;
}

static void draw_details(Pane *pane, Rect area, const char *key) {
    pane->details_area = area;
    Rect rule = rect_take_top(&area, 1);
    area = text_area(area);
    g_autoptr(Page) page = view_detail(pane->view, pane->cursor, area.width);
    int lines = (int)page->lines->len;
    scroll_fit(&pane->details, area.height, MAX(lines - 1, 0));
    g_autoptr(Line) hint = details_hint(pane, key);
    draw_rule(rule, lines > 0 ? page_line(page, 0) : NULL, hint);
    draw_page(area, page, pane->details.top + 1);
}

static void draw_side_by_side(Pane *pane, Rect area, const char *details_key) {
    // It only grows, so that the divider does not wander as rows come and go.
    pane->widest_rows = MAX(pane->widest_rows, view_natural_width(pane->view) + GUTTER + 1);
    int most = MAX(area.width - NARROWEST_DETAILS - 1, USUAL_WIDTH);
    Rect list = rect_take_left(&area, CLAMP(pane->widest_rows, USUAL_WIDTH, most));
    draw_vertical_rule(rect_take_left(&area, 1));
    view_resize(pane->view, text_area(list).width);
    g_autoptr(Page) banner = view_banner(pane->view, list.height / 5);
    draw_banner(&list, banner);
    draw_rows(pane, list);
    draw_details(pane, area, details_key);
}

// A short list leaves its spare rows to the details. A feed keeps its share, since it grows.
static int list_height(Pane *pane, int height, int banner_height) {
    int share = height - height * 2 / 5;
    if (view_class(pane->view)->shape == VIEW_FEED)
        return share;
    return MIN(share, MAX(banner_height + view_count(pane->view) + 2, MIN_LIST_HEIGHT));
}

static void draw_stacked(Pane *pane, Rect area, int usual_height, const char *details_key) {
    view_resize(pane->view, text_area(area).width);
    if (pane->in_details) {
        draw_rows(pane, rect_take_top(&area, LIST_HEIGHT_BEHIND_DETAILS));
    } else {
        g_autoptr(Page) banner = view_banner(pane->view, usual_height / 7);
        int height = list_height(pane, usual_height, (int)banner->lines->len);
        Rect list = rect_take_top(&area, height);
        draw_banner(&list, banner);
        draw_rows(pane, list);
    }
    draw_details(pane, area, details_key);
}

static void draw_without_details(Pane *pane, Rect area) {
    view_resize(pane->view, text_area(area).width);
    g_autoptr(Page) banner = view_banner(pane->view, area.height / 5);
    draw_banner(&area, banner);
    if (view_count(pane->view) > 0) {
        draw_rows(pane, area);
        return;
    }
    rect_take_top(&area, 1);
    g_autoptr(Page) advice = view_empty(pane->view, text_area(area).width);
    draw_page(text_area(area), advice, 0);
    view_show_rows(pane->view, 0, 0); // a filter may match in pages that are yet to come
}

void pane_draw(Pane *pane, Rect area, int usual_height, const char *details_key) {
    pane->header_area = pane->rows_area = pane->details_area = (Rect){0};
    if (!pane->selected)
        draw_without_details(pane, area);
    else if (area.width >= SIDE_BY_SIDE_WIDTH)
        draw_side_by_side(pane, area, details_key);
    else
        draw_stacked(pane, area, usual_height, details_key);
}
