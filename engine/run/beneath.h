// Files beneath a root folder. The kernel keeps each path inside the root as it opens it, so there
// is no moment between a check and a use. All of these block.
//
// Errors are ERROR_REFUSED for a path that leaves the root or is no plain file, ERROR_NOT_FOUND,
// ERROR_CONFLICT for a file that is in the way, and ERROR_FAILED.
#pragma once

#include "base/json.h"

typedef struct {
    char *root;  // made on the first write
    char *path;  // from beneath_normalize(); "" is the root
    bool follow; // symbolic links that stay beneath the root
} Place;

typedef enum { CONFLICT_ERROR, CONFLICT_SKIP, CONFLICT_OVERWRITE } OnConflict;

// Without empty and "." segments, as a new string. An absolute path or a ".." is refused.
char *beneath_normalize(const char *path, Error **error);

// An entry is {path, size, modified, kind, content_type}.
json_t *beneath_describe(const Place *place, Error **error);
// `size` receives the file's size, also where that is over `limit`, which is ERROR_TOO_LARGE.
GBytes *beneath_read(const Place *place, int64_t limit, int64_t *size, Error **error);
// Replaces the file atomically, making folders as needed.
bool beneath_write(const Place *place, GBytes *content, OnConflict on_conflict, Error **error);
// Entries, by name.
json_t *beneath_list(const Place *place, Error **error);
bool beneath_delete(const Place *place, bool recursive, Error **error);
