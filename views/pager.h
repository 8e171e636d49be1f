// One script or file of a review, to be read whole or as a diff.
#pragma once

#include "views/ops.h"

// It points into its review.
typedef struct {
    bool is_script;
    const char *name;             // a file's path, or "FUNCTION > NODE"
    const char *source;           // of a script that the package holds; else NULL
    int64_t size;                 // 0 where it was removed
    const Difference *difference; // NULL unless an upgrade adds, changes or removes it
} Entry;

// "script" or "file".
const char *entry_what(const Entry *entry);
bool entry_is_removed(const Entry *entry);
// Whether an older version of it exists and differs.
bool entry_has_diff(const Entry *entry);
// The name, and what the upgrade does to it, as a new line.
Line *entry_title(const Entry *entry);
// Asks for its Content, with the diff if it has one.
void entry_ask(const Entry *entry, const Review *review, Source *source);

// The pager shows the diff if there is one.
View *pager_open(const ViewHost *host, const Review *review, const Entry *entry);
