// The frames that the pool and cordon-worker exchange over the worker's stdin and stdout.
#pragma once

#include "engine/worker/pool.h"

typedef enum {
    // To the worker.
    WIRE_SCRIPT,      // parts: source, input, context
    WIRE_EXPRESSIONS, // parts: expressions, variables
    WIRE_WASM,        // parts: export, input, module; `code` is 1 for the module sent last
    WIRE_RESOLVE,     // of ask `id`; part: value
    WIRE_REJECT,      // of ask `id`; part: message
    // From the worker, which the pool does not trust.
    WIRE_READY,
    WIRE_ASK,   // `code` is a WorkerAskKind; part: arguments
    WIRE_TIMER, // an ask that the pool resolves after `code` milliseconds
    WIRE_CLEAR, // timer `id` was cleared, so the pool resolves it now
    WIRE_DONE,  // `code` is a WorkerStatus; part: value or message
} WireKind;

enum {
    WIRE_PARTS = 3,
    WIRE_MESSAGE_BYTES = 4096,
    WIRE_ASK_BYTES = 16 << 20,
    WIRE_OPEN_ASKS = 1024,
};

// Followed by its parts, back to back. Both ends come from one build, so the layout is native.
typedef struct {
    uint32_t kind, id, code;
    WorkerFeatures features;
    WorkerLimits limits;
    uint64_t observed; // the size of a result that was over the limit, and so not sent
    uint64_t length[WIRE_PARTS];
} WireHeader;
