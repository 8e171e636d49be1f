// The top of the screen: engine, project and tabs, then whatever the operator must know.
#pragma once

#include "tui/state.h"

// Takes the rows that it needs off the top of `area`.
void header_draw(Console *console, Rect *area);
// Opens the warnings in full, since the header may have room only for their start.
void header_show_alerts(Console *console);
