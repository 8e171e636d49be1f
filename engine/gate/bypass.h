// Records the lookups and connections that a program tries without the proxy. They fail whether or
// not this sees them.
#pragma once

#include "engine/gate/guest.h"
#include "engine/gate/network.h"

typedef struct Bypass Bypass;

// Takes every socket but the proxy's.
Bypass *bypass_new(Guest *guest, const int sockets[NETWORK_SOCKET_COUNT]);
// Records what is still queued first.
void bypass_free(Bypass *bypass);
