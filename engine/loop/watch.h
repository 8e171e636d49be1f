// Tells the loop when something changes in a folder, with no wake-ups in between.
#pragma once

#include <stdbool.h>

#include "engine/loop/loop.h"

typedef struct Watch Watch;

// `changed` is given the data of a folder, once for all that happens to it within a moment.
Watch *watch_new(Loop *loop, LoopCall *changed);
void watch_free(Watch *watch);

// Watches the folder's own entries, and their content. Adding a folder again replaces its data.
// On failure, errno says why.
bool watch_add(Watch *watch, const char *folder, void *data);
// Stops watching every folder that has this data.
void watch_forget(Watch *watch, const void *data);
