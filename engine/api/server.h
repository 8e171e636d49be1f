// The API's listeners, and the routing of each request to its handler.
#pragma once

#include "engine/api/api.h"

typedef struct Server Server;

Server *server_open(Engine *engine, Error **error);
// Abandons the requests that are open.
void server_close(Server *server);
