// Where a request is going, read once so that the guard and the transport cannot disagree.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "engine/net/address.h"

typedef struct {
    char *host; // folded
    uint16_t port;
    char *url;       // rewritten around `host`: fetch this one. NULL from target_from_host
    bool is_literal; // the host is an address, not a name
    Address address; // set when `is_literal`
} Target;

// The error's message completes "outbound URL ..." and never quotes the path or the query.
Target *target_from_url(const char *url, Error **error);
// For a tunnel, or a request line that is already split. IPv6 may come without brackets.
Target *target_from_host(const char *host, uint16_t port, Error **error);
void target_free(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)
