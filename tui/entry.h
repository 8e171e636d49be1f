// The bottom line while the operator types a command or a filter.
#pragma once

#include "tui/state.h"

// `text` may be NULL.
void entry_open_command(Console *console, const char *text);
// The view is filtered as the text changes; cancelling puts the old filter back.
void entry_open_filter(Console *console);
void entry_close(Console *console);

void entry_input(Console *console, const InputEvent *event);
void entry_draw(Rect row);
// What stands above the line: completions, or the usage of the command being typed. May be empty.
Page *entry_advice(const Console *console, int width, int max_lines);
