// The engine's durable memory: opening it, recording refusals, and waiting for the disk.
// Call the store from the loop's thread; its callbacks come there too.
#pragma once

#include "base/error.h"
#include "engine/loop/loop.h"
#include "engine/policy/refusal.h"

typedef struct Store Store;

// `error` is NULL on success, and belongs to the store.
typedef void StoreDone(const Error *error, void *data);
// Refusals of `project` were committed or pruned. NULL means that writing failed, or works again.
typedef void StoreObserver(const char *project, void *data);

typedef struct {
    const char *folder;    // holds the database and the signing key
    int64_t keep_refusals; // 0 for the default
} StoreOptions;

// Where the engine keeps its store, as a new string.
char *store_default_folder(void);

Store *store_open(Loop *loop, const StoreOptions *options, Error **error);
// Writes what is queued and signs a last checkpoint. No scan may be running.
void store_close(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

void store_observe(Store *store, StoreObserver *observer, void *data);
void store_unobserve(Store *store, StoreObserver *observer, void *data);

// Shows each refusal given to store_refuse(), at once, before it has a seq. NULL removes the tap.
typedef void StoreTap(const Refusal *refusal, void *data);
void store_tap(Store *store, StoreTap *tap, void *data);

// Queues a copy and returns at once. What cannot be written is counted as unrecorded.
void store_refuse(Store *store, const Refusal *refusal);

// For filling a store: queues copies, blocking while the queue is full rather than dropping any.
void store_refuse_many(Store *store, const Refusal *refusals, size_t count);

// Calls back once everything queued so far is committed, or has failed.
void store_sync(Store *store, StoreDone *done, void *data);
// The same, blocking. Any thread but the loop's may wait; the loop's only where nothing is served.
void store_wait(Store *store);

// Like store_sync(), and signs a checkpoint over any refusals that have none.
void store_seal(Store *store, StoreDone *done, void *data);
// Queues the record of admitted traffic now, ahead of its period.
void store_record_counts(Store *store);

typedef struct {
    int64_t refusals;   // that the project has stored
    int64_t pruned;     // that retention took from the project
    int64_t last_seq;   // of any project
    int64_t unrecorded; // of any project, since the engine started
    char *trouble;      // why writing fails, or NULL
} StoreStatus;

// A NULL project stands for all.
StoreStatus store_status(Store *store, const char *project);
void store_status_clear(StoreStatus *status);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StoreStatus, store_status_clear)
