// Which view is in front: four tabs, and a stack of views opened on top of them.
#pragma once

#include "tui/state.h"

Pane *navigate_pane(const Console *console);
const ViewClass *navigate_class(const Console *console);

void navigate_to_tab(Console *console, int tab);
// A main view with no filter is its tab. Anything else opens on top, so that Esc comes back.
void navigate_open(Console *console, const ViewClass *class, const char *subject,
                   const char *filter);
// The same for a view that the operator names. It takes the place of any other that was named, so
// that roaming leaves no long way back.
void navigate_jump(Console *console, const ViewClass *class, const char *subject,
                   const char *filter);
// Takes over the pane.
void navigate_push(Console *console, Pane *pane);
// Returns false if there was nothing on top to close.
bool navigate_pop(Console *console);
// Follow it with navigate_to_tab(), unless the console is ending.
void navigate_close_all(Console *console);
