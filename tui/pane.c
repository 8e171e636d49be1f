#include "tui/pane.h"

Pane *pane_new(View *view) {
    Pane *pane = g_new0(Pane, 1);
    pane->view = view;
    pane->opening_filter = g_strdup(view_filter(view));
    return pane;
}

void pane_close(Pane *pane) {
    view_close(pane->view);
    g_free(pane->opening_filter);
    g_free(pane->selected);
    g_free(pane);
}

bool pane_has_cursor(const Pane *pane) {
    return view_class(pane->view)->shape != VIEW_DOCUMENT;
}

static void select_row(Pane *pane, int index) {
    int count = view_count(pane->view);
    pane->cursor = MAX(MIN(index, count - 1), 0);
    char *id = count > 0 ? view_row_id(pane->view, pane->cursor) : NULL;
    if (g_strcmp0(id, pane->selected) != 0)
        pane->details.top = 0;
    g_free(pane->selected);
    pane->selected = id;
    pane->in_details &= id != NULL;
}

// Looking under the cursor first is quick, and keeps apart two rows that a package gave one name.
static int find_selected(Pane *pane) {
    if (!pane->selected)
        return -1;
    g_autofree char *id =
        pane->cursor < view_count(pane->view) ? view_row_id(pane->view, pane->cursor) : NULL;
    return g_strcmp0(id, pane->selected) == 0 ? pane->cursor
                                              : view_find(pane->view, pane->selected);
}

static int row_to_keep(Pane *pane) {
    if (view_is_following(pane->view))
        return view_count(pane->view) - 1;
    if (pane->rewinding)
        return 0;
    int found = find_selected(pane);
    return found >= 0 ? found : pane->cursor;
}

void pane_settle(Pane *pane) {
    if (!pane_has_cursor(pane))
        return;
    int before = pane->cursor;
    select_row(pane, row_to_keep(pane));
    pane->rows.top += pane->cursor - before;
    pane->rewinding &= view_is_loading(pane->view);
}

int pane_selection(Pane *pane) {
    if (!pane->selected)
        pane_settle(pane);
    return find_selected(pane);
}

static void move_cursor(Pane *pane, Motion motion) {
    int distance = motion_distance(motion, pane->rows.height);
    if (motion == MOTION_FIRST)
        view_rewind(pane->view);
    else if (distance < 0 || motion == MOTION_LAST)
        view_follow(pane->view, motion == MOTION_LAST);
    pane_settle(pane);
    pane->rewinding = motion == MOTION_FIRST && view_class(pane->view)->shape == VIEW_FEED;
    if (ABS(distance) > 1)
        scroll_move(&pane->rows, motion);
    select_row(pane, pane->cursor + distance);
}

void pane_move(Pane *pane, Motion motion) {
    if (pane->in_details)
        scroll_move(&pane->details, motion);
    else if (pane_has_cursor(pane))
        move_cursor(pane, motion);
    else
        scroll_move(&pane->rows, motion);
}

void pane_focus_details(Pane *pane, bool focus) {
    pane->in_details = focus && pane->selected;
    if (pane->in_details)
        view_follow(pane->view, false); // or the details would change while being read
}

static void click(Pane *pane, int x, int y) {
    if (rect_contains(pane->header_area, x, y))
        view_sort_at(pane->view, x - pane->header_area.x);
    pane_focus_details(pane, rect_contains(pane->details_area, x, y));
    if (!pane_has_cursor(pane) || !rect_contains(pane->rows_area, x, y))
        return;
    view_follow(pane->view, false);
    pane_settle(pane);
    int index = pane->rows.top + y - pane->rows_area.y;
    if (index < view_count(pane->view))
        select_row(pane, index);
}

void pane_mouse(Pane *pane, const InputEvent *event) {
    Motion motion = event->kind == INPUT_WHEEL_UP ? MOTION_WHEEL_UP : MOTION_WHEEL_DOWN;
    if (event->kind == INPUT_CLICK)
        click(pane, event->x, event->y);
    else if (rect_contains(pane->details_area, event->x, event->y))
        scroll_move(&pane->details, motion);
    else
        pane_move(pane, motion);
}
