// The one thread that writes. It commits all that has queued since it last did, together.
#pragma once

#include "engine/store/ledger.h"

typedef struct Writer Writer;

typedef struct {
    // On the writer's thread, within a transaction. It is called again for each retry.
    void (*write)(Ledger *ledger, void *data);
    // On the loop's thread, once, after the first attempt.
    StoreDone *done;
    // On the loop's thread, once the task is written or given up.
    GDestroyNotify free;
    void *data;
    bool retry; // after a failure, keep it and write it before any later task
    bool seal;  // leave no refusal outside a checkpoint
    bool wipe;  // leave nothing that it overwrites in the write-ahead log
} Task;

// Takes the ledger. `observer` is called on the loop's thread.
Writer *writer_start(Loop *loop, Ledger *ledger, int64_t keep_refusals, StoreObserver *observer,
                     void *data);
// Finishes what is queued, drains the loop, and closes the ledger.
void writer_stop(Writer *writer);

// Copies the task, any of whose functions may be NULL. It follows every refusal queued before it.
void writer_add_task(Writer *writer, const Task *task);

typedef enum { WHEN_FULL_DROP, WHEN_FULL_WAIT } WhenFull;

void writer_add_refusals(Writer *writer, const Refusal *refusals, size_t count, WhenFull when_full);
// Blocks until all that was queued has been attempted.
void writer_wait(Writer *writer);

// The latest record that is known to be committed.
Link writer_head(Writer *writer);

// Fills in `unrecorded` and `trouble`.
void writer_report(Writer *writer, StoreStatus *status);
