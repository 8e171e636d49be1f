// What the parts of client/ share about a Client.
#pragma once

#include "client/client.h"

// Its URL, or the path of its socket.
const char *client_location(const Client *client);

// `drop` frees `task` when its owner cancels or the client goes.
void client_add_task(Client *client, const void *owner, void *task, GDestroyNotify drop);
// For a task that has run its course: drops it now.
void client_drop_task(Client *client, void *task);
