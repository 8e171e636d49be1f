// The help screen, made from the live bindings and the action table.
#pragma once

#include "tui/state.h"

// With words, the help of the command that they name.
void help_open(Console *console, const char *const *words);
