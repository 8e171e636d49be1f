// Where an export goes: standard output, or a file that appears only once it is whole.
#pragma once

#include <stdio.h>

#include "tui/actions/invocation.h"

#define FORCE_OPTION \
    { "force", NULL, "replace FILE if it exists" }

typedef struct {
    FILE *stream;
    const char *path; // NULL for standard output
    char *draft;      // what becomes `path`
} Output;

// `file` may be NULL or "-". It is kept by the invocation, and removed unless finished.
Output *output_open(Invocation *invocation, const char *file, Error **error);
// Opens the first operand as the invocation's state. If that fails, it ends the run.
bool output_attach(Invocation *invocation);
// Without an error, puts the file in place and says `what` it holds. Ends the run.
void output_finish(Output *output, Invocation *invocation, const char *what, const Error *error);

// "cordon: TEXT" on standard error, made safe. For the shell only.
void print_note(const char *text);
