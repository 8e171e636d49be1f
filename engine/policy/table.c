#include "engine/policy/table.h"

#include <stdlib.h>

#include "base/text.h"
#include "engine/bundle/names.h"
#include "engine/policy/credential.h"
#include "engine/policy/installed.h"
#include "engine/policy/schedule.h"

typedef void *Acquire(const void *value);

static const struct {
    Acquire *acquire;
    GDestroyNotify release;
} ownership[TABLE_COUNT] = {
    [TABLE_BUNDLES] = {(Acquire *)installed_ref, (GDestroyNotify)installed_unref},
    [TABLE_TAMPERED] = {(Acquire *)installed_ref, (GDestroyNotify)installed_unref},
    [TABLE_KINDS] = {(Acquire *)g_strdup, g_free},
    [TABLE_NAME_SHAPES] = {(Acquire *)json_incref, (GDestroyNotify)json_decref},
    [TABLE_HOST_SHAPES] = {(Acquire *)json_incref, (GDestroyNotify)json_decref},
    [TABLE_SETTINGS] = {(Acquire *)setting_ref, (GDestroyNotify)setting_unref},
    [TABLE_CREDENTIALS] = {(Acquire *)credential_ref, (GDestroyNotify)credential_unref},
    [TABLE_PIPELINES] = {(Acquire *)pipeline_ref, (GDestroyNotify)pipeline_unref},
    [TABLE_SCHEDULES] = {(Acquire *)schedule_ref, (GDestroyNotify)schedule_unref},
    [TABLE_UNDO] = {(Acquire *)json_incref, (GDestroyNotify)json_decref},
};

// Names are shared with the original, which makes a copy cheap.
GHashTable *table_new(Table table, GHashTable *original) {
    GHashTable *entries = g_hash_table_new_full(
        g_str_hash, g_str_equal, (GDestroyNotify)g_ref_string_release, ownership[table].release);
    if (!original)
        return entries;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, original);
    for (void *name, *value; g_hash_table_iter_next(&iterator, &name, &value);)
        g_hash_table_insert(entries, g_ref_string_acquire(name), ownership[table].acquire(value));
    return entries;
}

void table_put(Table table, GHashTable *entries, const char *name, const void *value) {
    if (value)
        g_hash_table_insert(entries, g_ref_string_new(name), ownership[table].acquire(value));
    else
        g_hash_table_remove(entries, name);
}

GPtrArray *table_values(GHashTable *entries) {
    g_autofree const char **names = names_sorted(entries);
    GPtrArray *values = g_ptr_array_new();
    for (const char **name = names; *name; name++)
        g_ptr_array_add(values, g_hash_table_lookup(entries, *name));
    return values;
}
