// The system's name lookup, on threads of its own, so that a slow one delays nothing else.
#pragma once

#include "engine/loop/loop.h"
#include "engine/net/address.h"

typedef struct Resolver Resolver;
typedef struct Lookup Lookup;

// `addresses` holds Address, and is borrowed. Where it is empty, `failure` says why.
typedef void LookupDone(const GArray *addresses, const char *failure, void *data);

Resolver *resolver_new(Loop *loop);
// Cancel every lookup first, and drain the loop afterwards.
void resolver_free(Resolver *resolver);

Lookup *lookup_start(Resolver *resolver, const char *host, uint16_t port, LookupDone *done,
                     void *data);
void lookup_cancel(Lookup *lookup);
