// Public suffixes: the domains under which anyone can register a name.
#pragma once

#include <stdbool.h>

// Whether a folded host pattern is a wildcard that takes in a public suffix: *.github.io, and also
// *.amazonaws.com, which holds s3.amazonaws.com. Any thread may ask.
bool suffix_covered_by(const char *pattern);
