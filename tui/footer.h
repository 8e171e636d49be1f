// The bottom of the screen: the view's status, staged changes, messages, and keys or the prompt.
#pragma once

#include "tui/state.h"

// The status line and the bottom line.
#define FOOTER_ROWS 2

// Draws all but the status line, and takes the rows that it needs off the bottom of `area`.
void footer_draw(const Console *console, Rect *area);
// Draw it after the pane, whose position it reports.
void footer_draw_status(const Console *console, Rect row);
