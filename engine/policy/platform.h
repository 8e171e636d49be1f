// What the engine's operator set at start, and no request can change.
#pragma once

#include "engine/net/address.h"
#include "engine/policy/patch.h"

typedef struct {
    bool allow_private_net;
    Patch patch;
    GHashTable *resolve; // a folded host -> Address; may be NULL
} Platform;

void platform_clear(Platform *platform);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Platform, platform_clear)

// Reads HOST=ADDR:PORT.
bool platform_add_resolve(Platform *platform, const char *text, Error **error);
// Where --resolve sends a folded host; NULL if it says nothing of it.
const Address *platform_resolve(const Platform *platform, const char *host);

// Reads the platform's own patch, once `allow_private_net` is set.
bool platform_set_patch(Platform *platform, const json_t *document, Error **error);

// Fails, saying what to do, unless a private rule can take effect.
bool platform_check_private_net(const Platform *platform, Error **error);
// Fails if a key's value could not take effect. `unbounded` is allowUnboundedLimits, as in force.
bool platform_check_value(const Platform *platform, SandboxKey key, const json_t *value,
                          bool unbounded, Error **error);
