#include "engine/worker/call.h"

#include <string.h>

#include "base/clock.h"
#include "base/json_weight.h"
#include "base/text.h"

enum { INLINE_PARSE_BYTES = 64 << 10 };

typedef struct {
    WorkerCall *call;
    uint32_t ask;
    struct event *event;
} Timer;

static void timer_free(void *data) {
    Timer *timer = data;
    if (timer)
        event_free(timer->event);
    g_free(timer);
}

static GBytes *bytes_of_text(const char *text) {
    return g_bytes_new(text, strlen(text));
}

static GBytes *bytes_of_json(const json_t *value) {
    GString *text = g_string_new(NULL);
    json_append(text, value);
    return g_string_free_to_bytes(text);
}

static void encode_request(WorkerCall *call, const WorkerRequest *request) {
    call->header = (WireHeader){.features = request->features, .limits = request->limits};
    call->parts[1] = bytes_of_json(request->input);
    switch (request->task) {
    case WORKER_SCRIPT:
        call->header.kind = WIRE_SCRIPT;
        call->parts[0] = bytes_of_text(request->source);
        call->parts[2] = bytes_of_json(request->context);
        break;
    case WORKER_EXPRESSIONS:
        call->header.kind = WIRE_EXPRESSIONS;
        call->parts[0] = bytes_of_json(request->expressions);
        break;
    case WORKER_WASM:
        call->header.kind = WIRE_WASM;
        call->parts[0] = bytes_of_text(request->export);
        call->parts[CALL_MODULE_PART] = g_bytes_ref(request->module);
        break;
    }
}

WorkerCall *call_new(Loop *loop, const WorkerRequest *request, WorkerHandler handler) {
    WorkerCall *call = g_new0(WorkerCall, 1);
    call->loop = loop;
    call->owner = g_strdup(request->owner);
    call->handler = handler;
    call->open_asks = g_hash_table_new_full(NULL, NULL, NULL, timer_free);
    encode_request(call, request);
    return call;
}

static void call_free(WorkerCall *call) {
    for (int i = 0; i < WIRE_PARTS; i++)
        g_bytes_unref(call->parts[i]);
    g_hash_table_unref(call->open_asks);
    g_free(call->owner);
    g_free(call);
}

void call_drop(WorkerCall *call) {
    if (call->parsing)
        call->handler.done = NULL;
    else
        call_free(call);
}

void call_begin(WorkerCall *call, Worker *worker) {
    call->worker = worker;
    call->started = clock_steady_ms();
    worker_send(worker, call->header, call->parts);
}

// Takes `text`.
static void answer(WorkerCall *call, uint32_t ask, WireKind kind, GBytes *text) {
    if (g_hash_table_remove(call->open_asks, GUINT_TO_POINTER(ask)))
        worker_send(call->worker, (WireHeader){.kind = kind, .id = ask},
                    (GBytes *[WIRE_PARTS]){text});
    g_bytes_unref(text);
}

void worker_call_resolve(WorkerCall *call, uint32_t ask, const json_t *value) {
    answer(call, ask, WIRE_RESOLVE, bytes_of_json(value));
}

void worker_call_reject(WorkerCall *call, uint32_t ask, const char *message) {
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    answer(call, ask, WIRE_REJECT, bytes_of_text(valid));
}

static void on_timer(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    const Timer *timer = data;
    worker_call_resolve(timer->call, timer->ask, NULL);
}

static void start_timer(WorkerCall *call, uint32_t ask, int64_t ms) {
    Timer *timer = g_new(Timer, 1);
    *timer = (Timer){call, ask, evtimer_new(loop_base(call->loop), on_timer, timer)};
    g_hash_table_insert(call->open_asks, GUINT_TO_POINTER(ask), timer);
    loop_timer_start(timer->event, ms);
}

static void pass_ask_on(WorkerCall *call, const WireHeader *header, const char *part) {
    g_hash_table_insert(call->open_asks, GUINT_TO_POINTER(header->id), NULL);
    if (json_weigh_text(part, header->length[0]) > WIRE_ASK_BYTES) {
        worker_call_reject(call, header->id, "the request is too large");
        return;
    }
    g_autoptr(Error) error = NULL;
    g_autoptr(json_t) arguments = json_parse(part, header->length[0], "the request", &error);
    if (!arguments)
        worker_call_reject(call, header->id, error->message);
    else if (!call->handler.ask)
        worker_call_reject(call, header->id, "nothing outside the sandbox can be reached here");
    else
        call->handler.ask(call, &(WorkerAsk){header->id, header->code, arguments},
                          call->handler.data);
}

bool call_take_ask(WorkerCall *call, const WireHeader *header, const char *part) {
    if (header->kind == WIRE_CLEAR) {
        if (g_hash_table_lookup(call->open_asks, GUINT_TO_POINTER(header->id)))
            worker_call_resolve(call, header->id, NULL);
        return true;
    }
    if (call->header.kind != WIRE_SCRIPT || g_hash_table_size(call->open_asks) == WIRE_OPEN_ASKS ||
        header->length[0] > WIRE_ASK_BYTES)
        return false;
    if (header->kind == WIRE_TIMER && call->header.features.timers)
        start_timer(call, header->id, header->code);
    else if (header->kind == WIRE_ASK && header->code <= WORKER_ASK_RUN)
        pass_ask_on(call, header, part);
    else
        return false;
    return true;
}

Outcome outcome_of_failure(WorkerStatus status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Outcome outcome = {{status}, g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    return outcome;
}

static char *describe_limit(WorkerStatus status, int64_t cap, int64_t observed) {
    if (status == WORKER_CPU_LIMIT)
        return g_strdup_printf("timeout exceeded: %s of processor time", duration_format(cap).text);
    if (status == WORKER_WALL_LIMIT)
        return g_strdup_printf("timeout exceeded: %s in all", duration_format(cap).text);
    if (status == WORKER_MEMORY_LIMIT)
        return g_strdup_printf("memory limit exceeded: %s", text_size(cap).text);
    return g_strdup_printf("the result is %s, over the limit of %s", text_size(observed).text,
                           text_size(cap).text);
}

Outcome outcome_of_limit(WorkerStatus status, int64_t cap, int64_t observed) {
    // A refused allocation, or a timer, ends the call before it is seen to pass the cap.
    observed = MAX(observed, cap);
    return (Outcome){{status, .cap = cap, .observed = observed},
                     describe_limit(status, cap, observed)};
}

void call_finish(WorkerCall *call, Outcome outcome) {
    WorkerHandler handler = call->handler;
    call_free(call);
    outcome.result.message = outcome.message;
    if (handler.done)
        handler.done(&outcome.result, handler.data);
    json_decref(outcome.result.value);
    g_free(outcome.message);
}

// Short text can stand for a great many values, each far larger in the engine than in the worker.
static Outcome outcome_of_json(const char *text, size_t size, size_t memory_bytes) {
    int64_t weight = json_weigh_text(text, size);
    if (weight > (int64_t)memory_bytes)
        return outcome_of_limit(WORKER_MEMORY_LIMIT, (int64_t)memory_bytes, weight);
    g_autoptr(Error) error = NULL;
    json_t *value = json_parse(text, size, "the result", &error);
    return value ? (Outcome){{WORKER_OK, value}}
                 : outcome_of_failure(WORKER_BAD_OUTPUT, "%s", error->message);
}

typedef struct {
    WorkerCall *call;
    GBytes *text;
    Outcome outcome;
} Parse;

static void parse_result(void *data) {
    Parse *parse = data;
    g_autoptr(GBytes) text = g_steal_pointer(&parse->text);
    parse->outcome = outcome_of_json(g_bytes_get_data(text, NULL), g_bytes_get_size(text),
                                     parse->call->header.limits.memory_bytes);
}

static void on_parsed(void *data) {
    g_autofree Parse *parse = data;
    call_finish(parse->call, parse->outcome);
}

void call_take_result(WorkerCall *call, const WireHeader *header, const char *part) {
    size_t size = header->length[0], cap = call->header.limits.output_bytes;
    g_hash_table_remove_all(call->open_asks);
    if (header->code == WORKER_OUTPUT_LIMIT || (header->code == WORKER_OK && size > cap)) {
        call_finish(call, outcome_of_limit(WORKER_OUTPUT_LIMIT, cap, MAX(size, header->observed)));
    } else if (header->code != WORKER_OK) {
        WorkerStatus status = header->code < WORKER_STATUS_COUNT ? header->code : WORKER_CRASHED;
        call_finish(call,
                    (Outcome){{status}, g_utf8_make_valid(part, MIN(size, WIRE_MESSAGE_BYTES))});
    } else if (size <= INLINE_PARSE_BYTES) {
        call_finish(call, outcome_of_json(part, size, call->header.limits.memory_bytes));
    } else {
        Parse parse = {call, g_bytes_new(part, size)};
        call->parsing = true;
        loop_offload(call->loop, parse_result, on_parsed, g_memdup2(&parse, sizeof parse));
    }
}
