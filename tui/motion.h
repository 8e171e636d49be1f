// Ways of moving through rows, shared by lists, details and dialogs.
#pragma once

#include "views/line.h"

typedef enum {
    MOTION_NONE,
    MOTION_UP,
    MOTION_DOWN,
    MOTION_WHEEL_UP,
    MOTION_WHEEL_DOWN,
    MOTION_HALF_PAGE_UP,
    MOTION_HALF_PAGE_DOWN,
    MOTION_PAGE_UP,
    MOTION_PAGE_DOWN,
    MOTION_FIRST,
    MOTION_LAST,
} Motion;

// Rows to move where `height` are in view; negative is up. The ends lie beyond any count.
int motion_distance(Motion motion, int height);

// A window of `height` rows on `count`.
typedef struct {
    int top, height, count;
} Scroll;

// Sets the sizes, and keeps the window within the rows.
void scroll_fit(Scroll *scroll, int height, int count);
void scroll_move(Scroll *scroll, Motion motion);
int scroll_rows_below(const Scroll *scroll);
// "12-30 of 85", or an empty line when every row is in view.
Line *scroll_position(const Scroll *scroll);
