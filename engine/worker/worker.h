// One cordon-worker process, seen from the engine: frames in and out, its memory, its end.
#pragma once

#include "base/error.h"
#include "engine/worker/footprint.h"
#include "engine/worker/wire.h"

typedef struct Worker Worker;

typedef struct {
    // `part` is header->length[0] bytes, borrowed. None arrives after worker_kill.
    void (*frame)(const WireHeader *header, const char *part, void *data);
    // `status` is as from wait(2). The Worker is gone by then. `peak_growth` is an upper bound,
    // since the kernel starts a child's peak from its parent's.
    void (*ended)(int status, int64_t peak_growth, void *data);
    void *data;
} WorkerListener;

// A frame larger than `memory_bytes` kills it.
Worker *worker_spawn(struct event_base *base, const char *executable, size_t memory_bytes,
                     WorkerListener listener, Error **error);

// `parts` may hold NULL; the header's lengths are filled in.
void worker_send(Worker *worker, WireHeader header, GBytes *const parts[WIRE_PARTS]);

// How much it has grown since it became ready.
Footprint worker_growth(const Worker *worker);

typedef enum {
    PRIORITY_NORMAL,
    PRIORITY_PATIENT, // keeps its share of the processor, but lets brief work go first
    PRIORITY_LOWEST,  // for good: only a privileged process could raise it again
} Priority;

void worker_set_priority(Worker *worker, Priority priority);

// `ended` follows.
void worker_kill(Worker *worker);

// Ends it now, without `ended`.
void worker_destroy(Worker *worker);
