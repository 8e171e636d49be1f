// Paths as rules hold them: one spelling for each, found without touching a disk.
#pragma once

#include "engine/bundle/program.h" // path_is_within()

// Relative to the project's files, without empty or "." segments; "." for all of them.
char *path_fold_relative(const char *text, Error **error);
char *path_fold_absolute(const char *text, Error **error);
