// The TLS listener: a caller is whoever its key was paired as.
#pragma once

#include "engine/api/api.h"

typedef struct Remote Remote;

Remote *remote_open(Engine *engine, void (*route)(Request *request), Error **error);
void remote_close(Remote *remote);

// Ends the connections of callers whose role has been taken away or changed.
void remote_recheck(Remote *remote);

// New strings, or NULL for a request that came over the Unix socket.
char *remote_key(const Request *request);
char *remote_pairing_code(const Request *request);
