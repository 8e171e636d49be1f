// Refusals streamed to a file or to standard output, a row at a time.
#pragma once

#include "tui/actions/action.h"

typedef enum { FORMAT_JSONL, FORMAT_CSV, FORMAT_TEXT } Format;

// Writes those that --filter, --last and --follow select, and ends the run. `file` may be NULL.
void list_refusals(Invocation *invocation, const char *file, Format format);
