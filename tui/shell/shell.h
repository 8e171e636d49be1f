// The front end for a shell: it prints, asks on the terminal, and ends with an exit status.
#pragma once

#include "client/client.h"
#include "tui/rc.h"

typedef struct {
    Client *client;
    const Rc *rc;
    bool read_only, json;
} ShellOptions;

// Both return the exit status, having reported any error.
int shell_run(const ShellOptions *options, const char *const *words);
// What the console would show, as text.
int shell_print_views(const ShellOptions *options);

// Prints the error, and returns its exit status.
int shell_report(const Error *error);
