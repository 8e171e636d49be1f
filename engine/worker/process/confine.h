// Takes away from the worker everything but computing and its two pipes.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Call after JavaScriptCore has warmed up: it reserves gigabytes, and opens files, as it starts.
bool confine_worker(size_t memory_bytes);
