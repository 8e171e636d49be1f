// State on disk: rows and package bytes, which commit together with the records of their change.
#pragma once

#include "engine/store/record.h"
#include "engine/store/store.h"

typedef struct Commit Commit;

Commit *commit_new(void);
void commit_free(Commit *commit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Commit, commit_free)

// Each copies its arguments, and steps apply in order. `table` is any name, such as "bundle".
void commit_put(Commit *commit, const char *table, const char *project, const char *key,
                const char *value);
void commit_delete(Commit *commit, const char *table, const char *project, const char *key);
// For rows that hold secrets: what these replace or delete leaves no trace in the store's files.
void commit_put_secret(Commit *commit, const char *table, const char *project, const char *key,
                       const char *value);
void commit_delete_secret(Commit *commit, const char *table, const char *project, const char *key);
void commit_put_blob(Commit *commit, const char *digest, GBytes *bytes);
void commit_delete_blob(Commit *commit, const char *digest);
void commit_record(Commit *commit, const Record *record);

typedef enum {
    COMMIT_OR_DROP,  // for a widening: after an error, nothing of it is ever written
    COMMIT_OR_RETRY, // for a narrowing: after an error it is kept, and written before any later one
} CommitMode;

// Takes the commit. Commits are written, and answered, in order. `done` may be NULL.
void store_commit(Store *store, Commit *commit, CommitMode mode, StoreDone *done, void *data);

// The reads below block briefly, and see every commit that has been answered.

// Returning false ends the walk as a failure.
typedef bool RowVisitor(const char *project, const char *key, const char *value, void *data,
                        Error **error);
// In order of project, then key. A value comes without its leading spaces.
bool store_each_row(Store *store, const char *table, RowVisitor *visit, void *data, Error **error);

// ERROR_NOT_FOUND where there is none.
GBytes *store_blob(Store *store, const char *digest, Error **error);

// What the wall clock said when the newest record was written.
int64_t store_latest_time(Store *store);

// A project's changes, newest first, below `before` (0 for the newest).
bool store_history(Store *store, const char *project, int64_t before, int64_t limit,
                   RecordVisitor *visit, void *data, Error **error);
