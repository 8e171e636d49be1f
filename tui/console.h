// The interactive console.
#pragma once

#include "client/client.h"
#include "tui/rc.h"

typedef struct {
    Client *client; // the engine and project to open on; it stays the caller's
    const Rc *rc;
    bool read_only; // for every engine; a named engine's own setting is taken from `rc`
} ConsoleOptions;

// Takes over the terminal on standard input and output until the operator quits. It starts no
// engine. It fails before touching the terminal if cordonrc binds a command that does not exist.
bool console_run(const ConsoleOptions *options, Error **error);
