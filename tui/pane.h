// An open view with the operator's place in it: the selected row, scrolling and focus.
#pragma once

#include "tui/draw.h"
#include "tui/input.h"
#include "tui/motion.h"
#include "views/view.h"

typedef struct {
    View *view;
    char *opening_filter; // may be NULL
    char *selected;       // the id of the row under the cursor; NULL while there is none
    int cursor;
    bool rewinding; // the cursor stays on the first row until the oldest have arrived
    bool in_details;
    bool named; // opened by its name or key, not from a row
    Scroll rows, details;

    // From the last frame.
    int widest_rows;
    Rect header_area, rows_area, details_area;
} Pane;

// Takes over the view.
Pane *pane_new(View *view);
void pane_close(Pane *pane);

bool pane_has_cursor(const Pane *pane);
// Finds the selected row again after the view has changed, at the same height on screen.
void pane_settle(Pane *pane);
// The index of the row that the operator last saw selected, or -1 if it is gone.
int pane_selection(Pane *pane);

// Moves the cursor, or scrolls whatever has the focus.
void pane_move(Pane *pane, Motion motion);
void pane_focus_details(Pane *pane, bool focus);
void pane_mouse(Pane *pane, const InputEvent *event);

// Settle the pane first. `usual_height` is the area's height without passing messages, which take
// their room from the details so that the rows hold still. `details_key` names the key that moves
// the focus, or is NULL.
void pane_draw(Pane *pane, Rect area, int usual_height, const char *details_key);
