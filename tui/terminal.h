// Takes the terminal over for curses, and gives it back on every way out, a crash included.
#pragma once

#include "base/error.h"

typedef enum {
    TERMINAL_QUIET,
    TERMINAL_REDRAW, // resized, or back from the background
    TERMINAL_QUIT,
} TerminalEvent;

bool terminal_open(bool mouse, Error **error);
void terminal_close(void);

// Readable when a signal has arrived; terminal_take_signals then deals with it.
int terminal_signal_fd(void);
TerminalEvent terminal_take_signals(void);

// Hands the terminal to the shell, as Ctrl-Z does elsewhere, and returns after `fg`.
void terminal_suspend(void);
