// Follows a Zebflow project's invocation log, without writing to it or beside it.
#pragma once

#include "engine/policy/policy.h"

// How far the log has been read.
typedef struct {
    int64_t id;      // of the last row; 0 before the first
    int64_t run;     // a hash of that row's run, by which the log is known again
    int64_t inode;   // of the log, for when that row has been trimmed
    int64_t backlog; // the last id when the log was first seen; holes below it are old
    int64_t missed;  // runs that were trimmed before they were read, or were unreadable
} LogCursor;

// As a new string, and back. NULL, or anything unreadable, gives the start of the log.
char *log_cursor_format(const LogCursor *cursor);
LogCursor log_cursor_parse(const char *text);

typedef struct {
    LogCursor cursor;
    GPtrArray *refusals; // Refusal, owned
    bool more;           // there is more to read at once
} LogBatch;

// Reads the next rows after `batch->cursor`, and moves it. A log that does not exist is empty.
// After a failure the batch is as it was. It blocks.
bool invocations_read(const char *path, const Policy *policy, LogBatch *batch, Error **error);
