// What the console's modules share. Nothing outside tui/*.c includes this.
#pragma once

#include "tui/actions/action.h"
#include "tui/actions/complete.h"
#include "tui/console.h"
#include "tui/dialog.h"
#include "tui/pane.h"

typedef struct Job Job;

typedef enum { ENTRY_NONE, ENTRY_COMMAND, ENTRY_FILTER } Entry;

typedef struct {
    Frontend frontend; // first, so that its operations can find the rest
    const ConsoleOptions *options;
    const Keymap *keymap;
    bool stale; // the screen needs drawing
    bool quitting;

    // link.c
    GArray *engines;  // of Pair: the name and address of each engine that can be switched to
    Summary *summary; // NULL until it first arrives
    Version *version; // likewise
    bool summary_loading, summary_outdated;
    Completer *completer;

    // navigate.c
    Pane *tabs[VIEW_MAIN_COUNT]; // each opens when first shown
    int tab;
    GPtrArray *stack; // of Pane, opened on top of the tab

    // jobs.c
    GPtrArray *jobs;
    Job *awaited; // the last job, until the operator turns to something else
    Changes *staged;

    // result.c
    char *result_title;
    Page *result; // may be NULL

    // entry.c
    Entry entry;
    char *filter_before;

    Dialog *dialog; // may be NULL
    Line *notice;   // shown until the next key; may be NULL
    bool warned_of_staged;
    Rect tab_areas[VIEW_MAIN_COUNT];
} Console;

// Opens something to read. `options` needs no kind or title.
void console_show(Console *console, const char *title, DialogOptions options);
// Puts a message on the status line.
void console_notice(Console *console, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
// Adds the key that runs `command` in the view in front, or the command itself if none does.
void console_add_key(const Console *console, Line *line, const char *command);
// Ends the notice with an offer: "c confirms".
void console_offer(Console *console, const char *command, const char *purpose);
