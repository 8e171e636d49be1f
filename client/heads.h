// The last ledger head seen of each engine, kept on this side so that truncation shows.
#pragma once

#include "client/calls.h"

// The saved head as JSON. NULL without an error where there is none yet.
char *head_load(const Client *client, Error **error);
bool head_save(const Client *client, const char *json, Error **error);

// Saves the engine's present head in the background, unless its key changed or records were lost:
// then the old one stays, as evidence for `ledger verify`.
void head_remember(Client *client);
