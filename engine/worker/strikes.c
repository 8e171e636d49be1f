#include "engine/worker/strikes.h"

enum { ENOUGH = 2, MOST_REMEMBERED = 4096 };

struct Strikes {
    GHashTable *counts; // by key_of()
};

// A script's source, a batch of expressions, or a module's export.
static char *key_of(const WorkerCall *call) {
    return g_strdup_printf("%x %s", g_bytes_hash(call->parts[0]), call->owner);
}

Strikes *strikes_new(void) {
    Strikes *strikes = g_new(Strikes, 1);
    strikes->counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return strikes;
}

void strikes_free(Strikes *strikes) {
    g_hash_table_unref(strikes->counts);
    g_free(strikes);
}

// A busy machine or a slow host can run out the wall clock, so that counts for less.
static unsigned weight_of(WorkerStatus status) {
    if (status == WORKER_CPU_LIMIT || status == WORKER_MEMORY_LIMIT)
        return ENOUGH;
    return status == WORKER_WALL_LIMIT;
}

void strikes_note(Strikes *strikes, const WorkerCall *call, WorkerStatus status) {
    g_autofree char *key = key_of(call);
    unsigned weight = weight_of(status);
    if (weight == 0) {
        g_hash_table_remove(strikes->counts, key);
        return;
    }
    if (g_hash_table_size(strikes->counts) == MOST_REMEMBERED)
        g_hash_table_remove_all(strikes->counts);
    unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(strikes->counts, key));
    g_hash_table_insert(strikes->counts, g_steal_pointer(&key), GUINT_TO_POINTER(count + weight));
}

bool strikes_against(const Strikes *strikes, const WorkerCall *call) {
    g_autofree char *key = key_of(call);
    return GPOINTER_TO_UINT(g_hash_table_lookup(strikes->counts, key)) >= ENOUGH;
}
