// Runs an installed program in the engine's sandbox, as if it were this process.
#pragma once

#include "client/client.h"

// Hands the program this process's standard input, output and error, passes signals on, and blocks
// until it ends. Returns its exit status, or 128 and the signal; -1 with an error.
int exec_program(const Client *client, const char *name, const char *const *arguments,
                 void (*notice)(const char *text), Error **error);
