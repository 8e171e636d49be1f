// n.run: a command of a project's own script, in the sandbox that programs get.
#pragma once

#include "engine/gate/gate.h"

typedef struct Command Command;

// Read during command_start() and not afterwards.
typedef struct {
    const char *project;
    Caller caller;
    const Sandbox *sandbox; // its paths, environment keys and maxOutputBytes apply
    const char *folder;     // the project's files: readable, and where it starts
    const char *const *argv;
    const json_t *input; // a string for standard input, or else none
} CommandRequest;

// Either `result`, which is {status, stdout, stderr}, or `error`. Both are borrowed.
typedef void CommandDone(const json_t *result, const Error *error, void *data);

// The caller has checked allowRun. `done` is called once, later, unless this returns NULL.
Command *command_start(Gate *gate, const CommandRequest *request, CommandDone *done, void *data,
                       Error **error);
// Kills it, without the callback.
void command_cancel(Command *command);
