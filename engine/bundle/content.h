// The text of a package's files and scripts, and how it differs from an older version's.
#pragma once

#include "engine/bundle/package.h"

typedef enum { CONTENT_SCRIPT, CONTENT_FILE, CONTENT_SORT_COUNT } ContentSort;

// "script" or "file".
const char *content_sort_name(ContentSort sort);

// Both of these block, so call them off the loop.

// A Content. `name` is as a review gives it: a file's path, or "FUNCTION > NODE". Without
// `previous`, nothing is compared.
json_t *content_read(const Package *package, const Package *previous, ContentSort sort,
                     const char *name, Error **error);
// [Content], of each script and file that differs. One that has a diff has no text.
json_t *content_changes(const Package *package, const Package *previous, Error **error);
