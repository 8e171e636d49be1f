// The last command's result of several lines, kept so that it can be read again.
#pragma once

#include "tui/state.h"

// Copies both.
void result_keep(Console *console, const char *title, const Page *page);
void result_show(Console *console);
void result_forget(Console *console);
