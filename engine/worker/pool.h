// Runs scripts, expressions and WASM in cordon-worker processes, from the event loop.
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "engine/loop/loop.h"

typedef struct WorkerPool WorkerPool;
typedef struct WorkerCall WorkerCall;

typedef enum {
    WORKER_SCRIPT,      // `source` is the body of async function(input, n, ctx)
    WORKER_EXPRESSIONS, // `expressions` see the members of `input` as variables
    WORKER_WASM,        // `input` goes to `export` of `module`, by zebflow-wasm-json-v1
} WorkerTask;

// What a script may use without asking the engine.
typedef struct {
    bool dynamic_code; // eval and the Function constructors
    bool timers;       // setTimeout and its kin
    bool time_now;     // n.time.now
    bool math_imul;    // n.math.imul
    bool math_u32;     // n.math.u32
} WorkerFeatures;

typedef struct {
    int64_t cpu_ms;      // processor time of the code itself, so a busy machine fails no script
    int64_t wall_ms;     // from when a worker takes the call, waits for answers included
    size_t output_bytes; // of the result, as JSON
    size_t memory_bytes; // that the worker may grow by
} WorkerLimits;

// Read during worker_call_start and not afterwards.
typedef struct {
    const char *owner; // a worker serves one owner all its life: project, bundle and digest
    WorkerTask task;
    const char *source;
    const json_t *expressions; // an array of strings, without their braces
    GBytes *module;
    const char *export;
    const json_t *input;
    const json_t *context; // a script's ctx
    WorkerFeatures features;
    WorkerLimits limits;
} WorkerRequest;

typedef enum {
    WORKER_OK,
    WORKER_SYNTAX,    // the script or an expression does not parse
    WORKER_THREW,     // or awaited something that can never settle
    WORKER_CPU_LIMIT, // the four limits fill in `cap` and `observed`
    WORKER_WALL_LIMIT,
    WORKER_MEMORY_LIMIT,
    WORKER_OUTPUT_LIMIT,
    WORKER_BAD_OUTPUT, // the result is not JSON
    WORKER_CRASHED,    // or could not be started
    WORKER_WASM_COMPILE,
    WORKER_WASM_INSTANTIATE, // as does any module with an import
    WORKER_WASM_MEMORY,
    WORKER_WASM_ALLOC,
    WORKER_WASM_ALLOC_CALL,
    WORKER_WASM_RUN,
    WORKER_WASM_RUN_CALL,
    WORKER_STATUS_COUNT,
} WorkerStatus;

// Borrowed for the length of the callback: take a reference to keep `value`.
typedef struct {
    WorkerStatus status;
    json_t *value;       // when OK; for expressions, an array with one value each
    const char *message; // otherwise; UTF-8 that the script may have chosen
    int64_t cap, observed;
} WorkerResult;

typedef enum {
    // fetch("http..."): {url, method, headers{}, body: string|null} -> {status, headers{}, body}
    WORKER_ASK_FETCH,
    // fetch of anything without a scheme: {path} -> {status, headers{}, body}
    WORKER_ASK_FILE,
    // n.run(argv, {stdin}): {argv[], stdin: string|null} -> {status, stdout, stderr}
    WORKER_ASK_RUN,
} WorkerAskKind;

// Something that a script wants of the engine. `arguments` is borrowed and is the script's word.
typedef struct {
    uint32_t id;
    WorkerAskKind kind;
    const json_t *arguments;
} WorkerAsk;

typedef struct {
    // Answer each ask, now or later. Several may be open. NULL rejects them all.
    void (*ask)(WorkerCall *call, const WorkerAsk *ask, void *data);
    // Called once, never from within worker_call_start. The call and its open asks are gone.
    void (*done)(const WorkerResult *result, void *data);
    void *data;
} WorkerHandler;

// `executable` is cordon-worker's path.
WorkerPool *worker_pool_new(Loop *loop, const char *executable);

// Drain the loop first. Kills every worker, and drops open calls without their callback.
void worker_pool_free(WorkerPool *pool);

// The pool owns the call, which waits its turn if the owner's workers are all busy.
WorkerCall *worker_call_start(WorkerPool *pool, const WorkerRequest *request,
                              WorkerHandler handler);

// Ends a call without its callback. Safe inside `ask`.
void worker_call_cancel(WorkerCall *call);

// Settles the promise behind an ask: with `value`, or with an Error that carries `message`.
void worker_call_resolve(WorkerCall *call, uint32_t ask, const json_t *value);
void worker_call_reject(WorkerCall *call, uint32_t ask, const char *message);
