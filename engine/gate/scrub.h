// Copies a program's output to where it is going, without its secrets.
#pragma once

#include "engine/policy/redact.h"

// Returns the end that the program writes to, or -1. A thread of its own does the copying, since
// `destination` is the client's, which may block and must not be made non-blocking. It keeps
// `witness` open until all has been written. Both descriptors stay the caller's.
int scrub_start(const Redactor *secrets, int destination, int witness);
