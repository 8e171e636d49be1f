#include "engine/run/breaker.h"

#include <glib.h>

struct Breakers {
    GHashTable *by_name; // "project/bundle" -> Breaker
};

Breakers *breakers_new(void) {
    Breakers *breakers = g_new(Breakers, 1);
    breakers->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return breakers;
}

void breakers_free(Breakers *breakers) {
    g_hash_table_unref(breakers->by_name);
    g_free(breakers);
}

static char *name_of(const char *project, const char *bundle) {
    return g_strconcat(project, "/", bundle, NULL);
}

Breaker *breaker_of(Breakers *breakers, const char *project, const char *bundle) {
    g_autofree char *name = name_of(project, bundle);
    Breaker *breaker = g_hash_table_lookup(breakers->by_name, name);
    if (!breaker) {
        breaker = g_new0(Breaker, 1);
        g_hash_table_insert(breakers->by_name, g_steal_pointer(&name), breaker);
    }
    return breaker;
}

void breaker_count_breach(Breaker *breaker, int64_t now) {
    if (now < breaker->open_until)
        return;
    breaker->breaches[breaker->breach_count++ % BREAKER_BREACHES] = now;
    int64_t oldest = breaker->breaches[breaker->breach_count % BREAKER_BREACHES];
    if (breaker->breach_count < BREAKER_BREACHES || now - oldest > BREAKER_WINDOW_MS)
        return;
    breaker->breach_count = 0;
    breaker->open_until = now + BREAKER_OPEN_MS;
}

int64_t breaker_open_for(const Breakers *breakers, const char *project, const char *bundle,
                         int64_t now) {
    g_autofree char *name = name_of(project, bundle);
    const Breaker *breaker = g_hash_table_lookup(breakers->by_name, name);
    return breaker ? MAX(breaker->open_until - now, 0) : 0;
}
