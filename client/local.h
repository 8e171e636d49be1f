// The engine as a process on this machine. client_cancel() stops the waiting, never the engine.
#pragma once

#include "client/calls.h"

// Whether something listens on the client's socket.
bool local_engine_answers(const Client *client);

// `output` is what the program printed, also where it failed.
typedef void (*OnExit)(void *data, const char *output, const Error *error);

// Runs cordond with these flags, which end in NULL, to its end.
void local_run_cordond(Client *client, const char *const *flags, OnExit done, void *data);
// Returns once the engine answers. Flags, if there are any, replace its saved settings.
void local_start_engine(Client *client, const char *const *flags, OnExit done, void *data);
// Shuts any engine down and, where it is a process of this machine, waits until it has gone.
void local_stop_engine(Client *client, OnExit done, void *data);

// What `cordond --verify-export` printed, for model_unref(); NULL if it is no report.
Verification *verification_decode(const char *output);
