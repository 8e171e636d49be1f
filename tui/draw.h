// Puts lines on the screen. Only a Line can be drawn, so all text has been made safe first.
#pragma once

#include "tui/look.h"
#include "views/page.h"

typedef struct {
    int x, y, width, height;
} Rect;

bool rect_contains(Rect rect, int x, int y);
// Each cuts a strip off `rect`, no larger than what is left, and returns it.
Rect rect_take_top(Rect *rect, int height);
Rect rect_take_bottom(Rect *rect, int height);
Rect rect_take_left(Rect *rect, int width);
Rect rect_take_right(Rect *rect, int width);
// Less `margin` cells on the left and on the right.
Rect rect_inset(Rect rect, int margin);

// Call it once the terminal is open.
void draw_set_looks(const Look looks[PART_COUNT], bool colour);

// Starts a frame, and returns the whole screen.
Rect draw_begin(void);
// Shows the cursor in this frame; otherwise it is hidden.
void draw_cursor(int x, int y);
void draw_end(void);
// Makes the next frame repaint every cell.
void draw_invalidate(void);

// Each draws on the first row of `area`, and clips to it.
void draw_line(Rect area, const Line *line);
// Fills the row, with one look in place of the line's own styles.
void draw_line_as(Rect area, const Line *line, Part part);
// A rule, with a label set into each end. Either may be NULL.
void draw_rule(Rect area, const Line *left, const Line *right);

void draw_page(Rect area, const Page *page, int first_line);
// Joins a rule that starts to its right on the first row.
void draw_vertical_rule(Rect area);
// Dims what is there already.
void draw_fade(Rect area);
// Clears the area and frames it, with labels set into the top left and bottom right edges.
void draw_box(Rect area, const Line *title, const Line *footer);
