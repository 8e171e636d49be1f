// Runs a program in a pseudo-terminal and reads its screen as a terminal emulator shows it.
// A wait that runs out fails the test and prints the screen.
#pragma once

#include "tests/support/engine.h"

// What a terminal sends for keys that are not characters.
#define PRESS_ENTER "\r"
#define PRESS_TAB "\t"
#define PRESS_BACKSPACE "\177"
#define PRESS_UP "\033[A"
#define PRESS_DOWN "\033[B"
#define PRESS_LEFT "\033[D"
#define PRESS_HOME "\033[H"
#define PRESS_END "\033[F"
#define PRESS_PAGE_DOWN "\033[6~"
#define PRESS_ESC "\033"
#define PRESS_CTRL_C "\003"
#define PRESS_CTRL_R "\022"
#define PRESS_CTRL_U "\025"
#define PRESS_CTRL_Z "\032"

typedef struct Screen Screen;

typedef struct {
    const char *const *argv; // ends in NULL
    const char *const *env;  // "NAME=value" settings on top of the test's own; may be NULL
    int columns, rows;       // 80x24 unless set
} ScreenOptions;

typedef struct {
    bool reverse, bold, coloured;
    gunichar character; // 0 where nothing was drawn
    int colour;         // of the text, as an index of the terminal's palette; -1 for the default
} ScreenCell;

// `argv` starts with a program's path.
Screen *screen_start(const ScreenOptions *options);
// Opens the console on the engine, and waits until it is live. `argv` holds only its arguments.
// `options` may be NULL.
Screen *screen_start_console(const TestEngine *engine, const ScreenOptions *options);
// Asks the program to end if it still runs, and fails the test unless it does so cleanly.
void screen_free(Screen *screen);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Screen, screen_free)
pid_t screen_pid(const Screen *screen);

void screen_type(Screen *screen, const char *keys);
void screen_paste(Screen *screen, const char *text);
void screen_click(Screen *screen, int column, int row);
void screen_wheel(Screen *screen, bool up, int column, int row);
void screen_resize(Screen *screen, int columns, int rows);

// Types ":LINE" and Enter.
void screen_command(Screen *screen, const char *line);
// Waits until the open dialog asks its question, then types `word` and Enter, or with NULL "y".
void screen_confirm(Screen *screen, const char *word);

// Each returns the row where the match starts. Patterns are PCRE; ^ and $ match at each row's ends.
int screen_wait_for(Screen *screen, const char *text);
int screen_wait_for_pattern(Screen *screen, const char *pattern);
void screen_wait_until_gone(Screen *screen, const char *text);
// For benchmarks: the g_get_monotonic_time() of the output that first makes the screen match,
// without waiting for the frame to end. It must not match already.
int64_t screen_time_pattern(Screen *screen, const char *pattern);
// Returns a wait status, as waitpid gives it.
int screen_wait_for_exit(Screen *screen);

// The screen as it stood after the last wait: rows joined by '\n', without trailing blanks.
const char *screen_text(const Screen *screen);
bool screen_shows(const Screen *screen, const char *text);
ScreenCell screen_cell(const Screen *screen, int column, int row);
int screen_cursor_column(const Screen *screen);
// The column where `text` starts on `row`, or -1.
int screen_column_of(const Screen *screen, int row, const char *text);
// Whether the main screen, the cursor, line editing and plain mouse and paste are all back.
bool screen_is_restored(Screen *screen);
