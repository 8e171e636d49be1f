#include "engine/worker/pool.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "engine/loop/loop.h"
#include "engine/worker/call.h"
#include "engine/worker/strikes.h"

enum {
    MOST_WORKERS = 32,
    MOST_WORKERS_PER_OWNER = 8,
    IDLE_MS = 60 * 1000,
    START_MS = 30 * 1000,
    WATCH_MS = 20,
    // The lowest priority starves honest code on a busy machine, so it takes more than a slow call:
    // one that runs this long without waiting for anything, or code with a record of breaches.
    SPIN_MS = 2000,
};

typedef enum { SLOT_STARTING, SLOT_IDLE, SLOT_BUSY, SLOT_DYING } SlotState;

// A worker, and what the pool knows of it.
typedef struct {
    WorkerPool *pool;
    char *owner;
    int64_t memory_bytes; // fixed when it starts
    Worker *worker;
    SlotState state;
    WorkerCall *call;
    GBytes *module; // the one that the worker holds compiled
    Priority priority;
    struct event *timer; // gives up on a start, watches a call, or reaps an idle worker
} Slot;

struct WorkerPool {
    Loop *loop;
    char *executable;
    GQueue slots;   // least recently used first; the dying too
    GQueue waiting; // calls, oldest first
    Strikes *strikes;
    struct event *dispatch;
};

static void request_dispatch(WorkerPool *pool) {
    if (!g_queue_is_empty(&pool->waiting))
        event_active(pool->dispatch, 0, 0);
}

static void slot_free(Slot *slot) {
    g_queue_remove(&slot->pool->slots, slot);
    event_free(slot->timer);
    g_bytes_unref(slot->module);
    g_free(slot->owner);
    g_free(slot);
}

static void slot_retire(Slot *slot) {
    slot->state = SLOT_DYING;
    event_del(slot->timer);
    worker_kill(slot->worker);
    request_dispatch(slot->pool);
}

static bool slot_is_lowest(const Slot *slot) {
    return slot->priority == PRIORITY_LOWEST;
}

static void slot_set_priority(Slot *slot, Priority priority) {
    if (slot->priority == priority || slot_is_lowest(slot))
        return;
    slot->priority = priority;
    worker_set_priority(slot->worker, priority);
}

static void slot_rest(Slot *slot) {
    slot_set_priority(slot, PRIORITY_NORMAL);
    slot->state = SLOT_IDLE;
    loop_timer_start(slot->timer, IDLE_MS);
    g_queue_remove(&slot->pool->slots, slot);
    g_queue_push_tail(&slot->pool->slots, slot);
    request_dispatch(slot->pool);
}

static void finish(WorkerPool *pool, WorkerCall *call, Outcome outcome) {
    strikes_note(pool->strikes, call, outcome.result.status);
    call_finish(call, outcome);
}

static void slot_fail(Slot *slot, Outcome outcome) {
    slot_retire(slot);
    finish(slot->pool, g_steal_pointer(&slot->call), outcome);
}

static Outcome memory_outcome(const Slot *slot, int64_t growth) {
    return outcome_of_limit(WORKER_MEMORY_LIMIT, slot->memory_bytes, growth);
}

static void slot_begin(Slot *slot, WorkerCall *call) {
    GBytes **module = &call->parts[CALL_MODULE_PART];
    if (call->header.kind == WIRE_WASM && slot->module == *module) {
        g_clear_pointer(module, g_bytes_unref);
        call->header.code = true;
    } else if (call->header.kind == WIRE_WASM) {
        g_bytes_unref(slot->module);
        slot->module = g_bytes_ref(*module);
    }
    slot->state = SLOT_BUSY;
    slot->call = call;
    call_begin(call, slot->worker);
    loop_timer_start(slot->timer, MIN(WATCH_MS, call->header.limits.wall_ms));
}

static void slot_take_result(Slot *slot, const WireHeader *header, const char *part) {
    WorkerPool *pool = slot->pool;
    Footprint growth = worker_growth(slot->worker);
    if (header->code == WORKER_MEMORY_LIMIT) {
        slot_fail(slot, memory_outcome(slot, growth.resident));
        return;
    }
    // What earlier calls left behind counts against the cap, so no call starts with under half.
    if (slot_is_lowest(slot) || growth.data > slot->memory_bytes / 2)
        slot_retire(slot);
    else
        slot_rest(slot);
    WorkerCall *call = g_steal_pointer(&slot->call);
    strikes_note(pool->strikes, call, header->code);
    call_take_result(call, header, part);
}

static void on_frame(const WireHeader *header, const char *part, void *data) {
    Slot *slot = data;
    if (slot->state == SLOT_STARTING && header->kind == WIRE_READY)
        slot_rest(slot);
    else if (slot->state != SLOT_BUSY)
        slot_retire(slot);
    else if (header->kind == WIRE_DONE)
        slot_take_result(slot, header, part);
    else if (!call_take_ask(slot->call, header, part))
        slot_fail(slot, outcome_of_failure(WORKER_CRASHED, "the worker broke the protocol"));
}

static Outcome death_outcome(const Slot *slot, int status, int64_t peak_growth) {
    int cause = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (cause == SIGPROF)
        return outcome_of_limit(WORKER_CPU_LIMIT, slot->call->header.limits.cpu_ms, 0);
    // JavaScriptCore aborts where it cannot throw, and says nothing of why.
    bool aborted = cause == SIGABRT || cause == SIGTRAP || cause == SIGILL || cause == SIGSEGV;
    if (aborted && peak_growth > slot->memory_bytes / 4)
        return memory_outcome(slot, slot->memory_bytes);
    return outcome_of_failure(WORKER_CRASHED, "the worker died: %s",
                              cause ? strsignal(cause) : "it exited");
}

static bool slot_suits(const Slot *slot, const WorkerCall *call) {
    return slot_is_lowest(slot) == call->suspect &&
           slot->memory_bytes == (int64_t)call->header.limits.memory_bytes &&
           g_str_equal(slot->owner, call->owner);
}

static WorkerCall *take_waiting(const Slot *slot) {
    WorkerPool *pool = slot->pool;
    for (GList *link = pool->waiting.head; link; link = link->next) {
        WorkerCall *call = link->data;
        if (slot_suits(slot, call)) {
            g_queue_delete_link(&pool->waiting, link);
            return call;
        }
    }
    return NULL;
}

static void on_ended(int status, int64_t peak_growth, void *data) {
    Slot *slot = data;
    WorkerPool *pool = slot->pool;
    WorkerCall *call = slot->call;
    Outcome outcome = {0};
    if (call)
        outcome = death_outcome(slot, status, peak_growth);
    // Each failed start fails a call, or a worker that cannot start would be retried for ever.
    else if (slot->state == SLOT_STARTING && (call = take_waiting(slot)))
        outcome = outcome_of_failure(WORKER_CRASHED, "%s did not start; run `cordon doctor`",
                                     pool->executable);
    slot_free(slot);
    request_dispatch(pool);
    if (call)
        finish(pool, call, outcome);
}

static void slot_watch(Slot *slot) {
    const WorkerCall *call = slot->call;
    int64_t elapsed = clock_steady_ms() - call->started, allowed = call->header.limits.wall_ms;
    int64_t growth = worker_growth(slot->worker).resident;
    if (growth > slot->memory_bytes) {
        slot_fail(slot, memory_outcome(slot, growth));
    } else if (elapsed >= allowed) {
        slot_fail(slot, outcome_of_limit(WORKER_WALL_LIMIT, allowed, elapsed));
    } else {
        bool spins = elapsed >= SPIN_MS && g_hash_table_size(call->open_asks) == 0;
        slot_set_priority(slot, spins ? PRIORITY_LOWEST : PRIORITY_PATIENT);
        loop_timer_start(slot->timer, MIN(WATCH_MS, allowed - elapsed));
    }
}

static void on_slot_timer(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    Slot *slot = data;
    if (slot->state == SLOT_BUSY)
        slot_watch(slot);
    else if (slot->state == SLOT_IDLE)
        slot_retire(slot);
    else
        worker_kill(slot->worker);
}

static bool slot_start(WorkerPool *pool, const WorkerCall *call, Error **error) {
    Slot *slot = g_new0(Slot, 1);
    slot->pool = pool;
    slot->owner = g_strdup(call->owner);
    slot->memory_bytes = (int64_t)call->header.limits.memory_bytes;
    slot->timer = evtimer_new(loop_base(pool->loop), on_slot_timer, slot);
    slot->worker =
        worker_spawn(loop_base(pool->loop), pool->executable, call->header.limits.memory_bytes,
                     (WorkerListener){on_frame, on_ended, slot}, error);
    if (!slot->worker) {
        slot_free(slot);
        return false;
    }
    g_queue_push_tail(&pool->slots, slot);
    loop_timer_start(slot->timer, START_MS);
    if (call->suspect)
        slot_set_priority(slot, PRIORITY_LOWEST);
    return true;
}

typedef struct {
    Slot *ready; // the idle worker that suits the call and was most recently used
    Slot *spare; // the idle worker that was least recently used
    bool starting;
    unsigned owned, living;
} Census;

static Census take_census(const WorkerPool *pool, const WorkerCall *call) {
    Census census = {0};
    for (const GList *link = pool->slots.head; link; link = link->next) {
        Slot *slot = link->data;
        bool owned = slot_suits(slot, call);
        census.living += slot->state != SLOT_DYING;
        census.owned += owned && slot->state != SLOT_DYING;
        census.starting |= owned && slot->state == SLOT_STARTING;
        if (slot->state == SLOT_IDLE && owned)
            census.ready = slot;
        if (slot->state == SLOT_IDLE && !census.spare)
            census.spare = slot;
    }
    return census;
}

// An owner gains one worker at a time: a warm one is usually free again before a new one is up.
static bool grow(WorkerPool *pool, const WorkerCall *call, Census census, Error **error) {
    if (census.starting || census.owned == MOST_WORKERS_PER_OWNER)
        return true;
    if (census.living == MOST_WORKERS && !census.spare)
        return true;
    if (census.living == MOST_WORKERS)
        slot_retire(census.spare);
    return slot_start(pool, call, error);
}

typedef enum { GROW_FROM_NONE, GROW_ANY } Growth;

// Oldest call first. False once it has failed one, whose handler may have changed the queue.
static bool serve_waiting(WorkerPool *pool, Growth growth) {
    for (GList *link = pool->waiting.head, *next; link; link = next) {
        WorkerCall *call = link->data;
        next = link->next;
        Census census = take_census(pool, call);
        g_autoptr(Error) error = NULL;
        if (census.ready) {
            g_queue_delete_link(&pool->waiting, link);
            slot_begin(census.ready, call);
        } else if ((growth == GROW_ANY || census.owned == 0) && !grow(pool, call, census, &error)) {
            g_queue_delete_link(&pool->waiting, link);
            request_dispatch(pool);
            call_finish(call, outcome_of_failure(WORKER_CRASHED, "%s", error->message));
            return false;
        }
    }
    return true;
}

// An owner without a worker may take one from later calls, or a few busy owners would starve it.
// One that only wants more gets what is left.
static void on_dispatch(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *pool) {
    if (serve_waiting(pool, GROW_FROM_NONE))
        serve_waiting(pool, GROW_ANY);
}

WorkerPool *worker_pool_new(Loop *loop, const char *executable) {
    WorkerPool *pool = g_new0(WorkerPool, 1);
    pool->loop = loop;
    pool->executable = g_strdup(executable);
    pool->strikes = strikes_new();
    pool->dispatch = event_new(loop_base(loop), -1, 0, on_dispatch, pool);
    return pool;
}

void worker_pool_free(WorkerPool *pool) {
    for (Slot *slot; (slot = g_queue_peek_head(&pool->slots));) {
        g_clear_pointer(&slot->call, call_drop);
        worker_destroy(slot->worker);
        slot_free(slot);
    }
    g_queue_clear_full(&pool->waiting, (GDestroyNotify)call_drop);
    strikes_free(pool->strikes);
    event_free(pool->dispatch);
    g_free(pool->executable);
    g_free(pool);
}

WorkerCall *worker_call_start(WorkerPool *pool, const WorkerRequest *request,
                              WorkerHandler handler) {
    WorkerCall *call = call_new(pool->loop, request, handler);
    call->pool = pool;
    call->suspect = strikes_against(pool->strikes, call);
    g_queue_push_tail(&pool->waiting, call);
    request_dispatch(pool);
    return call;
}

void worker_call_cancel(WorkerCall *call) {
    g_queue_remove(&call->pool->waiting, call);
    for (GList *link = call->pool->slots.head; link; link = link->next) {
        Slot *slot = link->data;
        if (slot->call == call) {
            slot->call = NULL;
            slot_retire(slot);
        }
    }
    call_drop(call);
}
