// One sandbox's HTTP and CONNECT proxy. Only that sandbox can reach the listener, so whoever
// connects is its guest.
#pragma once

#include "engine/gate/guest.h"

typedef struct Proxy Proxy;

// Takes `listener`.
Proxy *proxy_new(Guest *guest, int listener);
void proxy_free(Proxy *proxy);

// Cuts the connections that the policy in force no longer admits.
void proxy_review(Proxy *proxy);

// Appends each open connection to the array, oldest first.
void proxy_list(const Proxy *proxy, json_t *connections);
