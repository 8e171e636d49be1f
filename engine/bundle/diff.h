// Line-by-line differences, by diff(1).
#pragma once

#include "base/error.h"

// The hunks of a unified diff, without the two lines of its header; empty where nothing differs.
// It blocks, so call it off the loop. Texts that take too long to compare are ERROR_TOO_LARGE.
GBytes *diff_unified(GBytes *before, GBytes *after, Error **error);
