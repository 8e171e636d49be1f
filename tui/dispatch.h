// From a key or a typed line to what it runs: one of the console's controls, a verb of the view in
// front, or a command from the action table.
#pragma once

#include "tui/controls.h"

// The control that the key runs in the view in front, or NULL.
const Control *dispatch_control_for(const Console *console, Key key);
void dispatch_key(Console *console, Key key);
void dispatch_line(Console *console, const char *line);
