// The tables that a policy is made of.
#pragma once

#include <glib.h>

// Each is a table keyed by name. The comments give the type of its values.
typedef enum {
    TABLE_BUNDLES,     // Installed, each with a package
    TABLE_TAMPERED,    // Installed, none with a package
    TABLE_KINDS,       // a node kind -> the name of the bundle that provides it
    TABLE_NAME_SHAPES, // a shape -> a JSON object that counts the bundle names which have it
    TABLE_HOST_SHAPES, // the same for the domains of declared hosts
    TABLE_SETTINGS,    // a dotted sandbox key -> Setting
    TABLE_CREDENTIALS, // Credential
    TABLE_PIPELINES,   // Pipeline
    TABLE_SCHEDULES,   // Schedule
    TABLE_UNDO,        // a revision -> the JSON of what it replaced
    TABLE_COUNT,
} Table;

// An empty table, or a copy of `original`, that owns a reference to each value.
GHashTable *table_new(Table table, GHashTable *original);
// Takes a reference of its own; NULL removes the entry.
void table_put(Table table, GHashTable *entries, const char *name, const void *value);
// The values of any table keyed by text, in the order of its keys. Free the array; the values are
// borrowed.
GPtrArray *table_values(GHashTable *entries);
