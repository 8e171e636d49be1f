// Paths as rules hold them: compared as text, segment by segment, without touching a disk.
#pragma once

#include "base/error.h"

// Relative to the project's files, without empty or "." segments; "." for all of them.
char *path_fold_relative(const char *text, Error **error);
char *path_fold_absolute(const char *text, Error **error);

// Whether `path` is `folder` or lies beneath it. Both are folded and relative.
bool path_is_within(const char *path, const char *folder);
