// Files for running code, off the loop and under the policy.
//
// The project's own code works in the project's files. A bundle works in a folder of its own,
// except under the paths that it has been granted, where it sees the project's.
#pragma once

#include "engine/run/beneath.h"
#include "engine/run/task.h"

typedef enum {
    FILE_READ,
    FILE_FETCH, // a script's read: beneath localFetchRoot, and up to maxOutputBytes
    FILE_WRITE,
    FILE_LIST,
    FILE_DELETE,
} FileVerb;

typedef struct {
    FileVerb verb;
    const char *path;
    GBytes *content; // to write
    OnConflict on_conflict;
    bool recursive; // to delete
    // May be NULL. Adds what was read to its entry, off the loop, since a large file takes long.
    void (*attach)(json_t *entry, GBytes *content);
} FileRequest;

// All of it is borrowed.
typedef struct {
    const Error *error; // as in beneath.h and quota.h; a refusal has been recorded
    const char *path;   // normalised
    json_t *entry;      // the file read or written, or the list of a folder's
    GBytes *content;    // that was read
} FileResult;

typedef void FileDone(Task *task, const FileResult *result, void *data);

// `done` is called once, perhaps from within this call, unless the task ends first.
void files_start(Task *task, const FileRequest *request, FileDone *done, void *data);
// Fails the task with the result's error, if it has one.
bool files_succeeded(Task *task, const FileResult *result);

// Where the project's files are, as a new string.
char *files_of_project(const Run *run);

// A file's bytes from a node's text, which may be base64. NULL once it has failed the task.
GBytes *files_decode(Task *task, const json_t *text, bool base64);
