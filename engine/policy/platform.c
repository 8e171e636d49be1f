#include "engine/policy/platform.h"

#include <string.h>

#include "engine/net/host.h"

void platform_clear(Platform *platform) {
    patch_clear(&platform->patch);
    g_clear_pointer(&platform->resolve, g_hash_table_unref);
}

bool platform_add_resolve(Platform *platform, const char *text, Error **error) {
    const char *equals = strchr(text, '=');
    if (!equals)
        return error_set(error, ERROR_INPUT, "expected HOST=ADDR:PORT");
    g_autofree char *name = g_strstrip(g_strndup(text, equals - text));
    g_autofree char *host = host_fold(name, error);
    Address address;
    if (!host || !address_parse(equals + 1, &address, error))
        return false;
    if (!platform->resolve)
        platform->resolve = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_hash_table_replace(platform->resolve, g_steal_pointer(&host),
                         g_memdup2(&address, sizeof address));
    return true;
}

const Address *platform_resolve(const Platform *platform, const char *host) {
    return platform->resolve ? g_hash_table_lookup(platform->resolve, host) : NULL;
}

bool platform_set_patch(Platform *platform, const json_t *document, Error **error) {
    if (!patch_from_json(document, &platform->patch, error))
        return false;
    json_t *const *values = platform->patch.values;
    bool unbounded = json_is_true(values[SANDBOX_ALLOW_UNBOUNDED_LIMITS]);
    for (SandboxKey key = 0; key < SANDBOX_KEY_COUNT; key++)
        if (!platform_check_value(platform, key, values[key], unbounded, error))
            return false;
    return true;
}

bool platform_check_private_net(const Platform *platform, Error **error) {
    return platform->allow_private_net ||
           error_set(error, ERROR_REFUSED,
                     "a private rule cannot work, because the engine was started without "
                     "--allow-private-net; on its machine, run "
                     "'cordon engine restart --add --allow-private-net'");
}

bool platform_check_value(const Platform *platform, SandboxKey key, const json_t *value,
                          bool unbounded, Error **error) {
    if (key == SANDBOX_PRIVATE_NET_ALLOW && json_array_size(value) > 0)
        return platform_check_private_net(platform, error);
    return unbounded || sandbox_value_check_range(key, value, error);
}
