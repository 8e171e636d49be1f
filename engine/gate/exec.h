// The engine's side of `cordon exec`. The program gets the client's own descriptors, so its input
// and output need no copying, and its secrets never leave the engine.
#pragma once

#include "engine/gate/gate.h"

typedef struct ExecServer ExecServer;

ExecServer *exec_server_new(Gate *gate, Error **error);
// End every session first.
void exec_server_free(ExecServer *server);
