// One call's dealings with the worker that takes it. The pool decides which worker that is.
#pragma once

#include "engine/worker/worker.h"

struct WorkerCall {
    WorkerPool *pool;
    char *owner;
    bool parsing; // its result, off the loop
    bool suspect; // so it runs at low priority
    WorkerHandler handler;
    WireHeader header;
    GBytes *parts[WIRE_PARTS];
    Loop *loop;
    Worker *worker;        // NULL while it waits its turn
    int64_t started;       // by the steady clock
    GHashTable *open_asks; // id -> Timer, or NULL for an ask that the handler answers
};

enum { CALL_MODULE_PART = 2 };

WorkerCall *call_new(Loop *loop, const WorkerRequest *request, WorkerHandler handler);
// Frees it, or leaves that to the thread that is parsing its result. The handler hears nothing.
void call_drop(WorkerCall *call);

void call_begin(WorkerCall *call, Worker *worker);

// Takes a WIRE_ASK, WIRE_TIMER or WIRE_CLEAR frame; false if no honest worker would send it. The
// handler may have cancelled the call by the time this returns.
bool call_take_ask(WorkerCall *call, const WireHeader *header, const char *part);

// Takes a WIRE_DONE frame, and finishes the call: now, or once a large result has been parsed.
void call_take_result(WorkerCall *call, const WireHeader *header, const char *part);

// A result that owns what WorkerResult only borrows.
typedef struct {
    WorkerResult result;
    char *message;
} Outcome;

Outcome outcome_of_limit(WorkerStatus status, int64_t cap, int64_t observed);
Outcome outcome_of_failure(WorkerStatus status, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Frees the call, then tells its handler, then frees the outcome.
void call_finish(WorkerCall *call, Outcome outcome);
