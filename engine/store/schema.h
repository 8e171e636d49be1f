// The database's tables, and how an older database comes to have them.
#pragma once

#include "engine/store/db.h"

// The SQL that leads from each version to the next, ending in NULL. Only ever append to it.
extern const char *const schema_steps[];

// Fails for a file that is no store, or that needs more steps than are given.
bool schema_is_readable(Db *db, const char *path, const char *const *steps, Error **error);

// Opens `path` for writing, creating or migrating it. Before a migration it is copied to
// PATH.vN, where N is its version.
Db *schema_open(const char *path, const char *const *steps, Error **error);

// Writes a consistent, compact copy to a new file that only its owner can read.
bool schema_copy(Db *db, const char *path, Error **error);
