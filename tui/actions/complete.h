// Completion of a command line, from the action table and the names that an engine knows.
#pragma once

#include "client/client.h"

typedef struct Completer Completer;

Completer *completer_new(Client *client);
void completer_free(Completer *completer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Completer, completer_free)

// Fetches the names of bundles, keys and so on in the background. Call it when a prompt opens.
void completer_refresh(Completer *completer);
// The same, in the project that `words` name. `ready` runs when all have come, or soon regardless.
void completer_refresh_for(Completer *completer, const char *const *words, OnReady ready,
                           void *data);

// What may follow `words` and starts with `prefix`, sorted and unquoted. Folders end in "/".
GStrv completer_match(const Completer *completer, const char *const *words, const char *prefix);
