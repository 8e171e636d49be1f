// The API's listeners, and the routing of each request to its handler.
#pragma once

#include "engine/api/api.h"

typedef struct Server Server;

Server *server_open(Engine *engine, Error **error);
// Ends the connections of peers whose role no longer holds.
void server_recheck_peers(Server *server);
// Abandons the requests that are open.
void server_close(Server *server);
