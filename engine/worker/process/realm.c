#include "engine/worker/process/realm.h"

#include <jsc/jsc.h>
#include <sys/time.h>

#include "base/embed.h"
#include "engine/worker/process/values.h"

// JavaScriptCore exports this without installing its header.
void JSGlobalContextSetEvalEnabled(JSGlobalContextRef context, bool enabled, JSStringRef message);

EMBED_FILE(prelude_source, "engine/worker/process/prelude.js");
EMBED_FILE(url_source, "engine/worker/process/url.js");
EMBED_FILE(web_source, "engine/worker/process/web.js");

struct Realm {
    JSGlobalContextRef context;
    JSObjectRef entries; // what prelude.js returned
    const WireHeader *call;
    unsigned open_asks;
    WorkerStatus status;
    GBytes *outcome; // the value or the message, once there is one
};

static JSContextGroupRef group;
static JSClassRef global_class; // lets a global object point at its Realm
static JSStringRef prelude, constants;
static JSObjectRef module_cache; // outlives realms; only the prelude's WASM entry sees it
static uint32_t last_ask;        // never reused, so a late answer to an old call matches nothing

// SIGPROF ends the process, which stops what JavaScriptCore's own time limit cannot: await loops,
// regular expressions and WASM. Zero disarms it.
static void limit_cpu(int64_t ms) {
    struct itimerval timer = {.it_value = {.tv_sec = ms / 1000, .tv_usec = ms % 1000 * 1000}};
    setitimer(ITIMER_PROF, &timer, NULL);
}

// Takes `outcome`. The first one stands.
static void conclude(Realm *realm, WorkerStatus status, GBytes *outcome) {
    if (realm->outcome) {
        g_bytes_unref(outcome);
        return;
    }
    realm->status = status;
    realm->outcome = outcome;
}

// Declares a member of the prelude's `host`. Nothing else can call them, so arguments are as
// stated.
#define HOST_FUNCTION(name)                                                            \
    static JSValueRef name(JSContextRef context, JSObjectRef function G_GNUC_UNUSED,   \
                           JSObjectRef self G_GNUC_UNUSED, size_t count G_GNUC_UNUSED, \
                           const JSValueRef *arguments G_GNUC_UNUSED,                  \
                           JSValueRef *exception G_GNUC_UNUSED)

static Realm *realm_of(JSContextRef context) {
    return JSObjectGetPrivate(JSContextGetGlobalObject(context));
}

// seal(): the code is compiled and its input parsed, so its restrictions begin.
HOST_FUNCTION(host_seal) {
    Realm *realm = realm_of(context);
    JSStringRef why = JSStringCreateWithUTF8CString(
        "code generation is off in this sandbox (dangerZone.allowDynamicCode)");
    JSGlobalContextSetEvalEnabled(realm->context, realm->call->features.dynamic_code, why);
    JSStringRelease(why);
    limit_cpu(realm->call->limits.cpu_ms);
    return JSValueMakeUndefined(context);
}

// ask(WireKind, code, JSON): the ask's id, or 0 if it is one too many or too large.
HOST_FUNCTION(host_ask) {
    Realm *realm = realm_of(context);
    g_autoptr(GBytes) json = value_to_bytes(context, arguments[2]);
    if (realm->open_asks == WIRE_OPEN_ASKS || g_bytes_get_size(json) > WIRE_ASK_BYTES)
        return JSValueMakeNumber(context, 0);
    WireHeader header = {
        .kind = (uint32_t)JSValueToNumber(context, arguments[0], NULL),
        .code = (uint32_t)JSValueToNumber(context, arguments[1], NULL),
        .id = ++last_ask,
    };
    realm->open_asks++;
    channel_send(header, g_bytes_get_data(json, NULL), g_bytes_get_size(json));
    return JSValueMakeNumber(context, header.id);
}

// clear(id), of a timer's ask: it would otherwise count as open until it was due.
HOST_FUNCTION(host_clear) {
    uint32_t id = (uint32_t)JSValueToNumber(context, arguments[0], NULL);
    channel_send((WireHeader){.kind = WIRE_CLEAR, .id = id}, "", 0);
    return JSValueMakeUndefined(context);
}

// finish(WorkerStatus, JSON or message)
HOST_FUNCTION(host_finish) {
    conclude(realm_of(context), (WorkerStatus)JSValueToNumber(context, arguments[0], NULL),
             value_to_bytes(context, arguments[1]));
    return JSValueMakeUndefined(context);
}

static JSValueRef evaluate(JSContextRef context, const char *text, JSValueRef *exception) {
    JSStringRef source = JSStringCreateWithUTF8CString(text);
    JSValueRef value = JSEvaluateScript(context, source, NULL, NULL, 1, exception);
    JSStringRelease(source);
    return value;
}

// web(): the exports of web.js, which few scripts need and so few realms pay for.
HOST_FUNCTION(host_web) {
    JSValueRef urls = evaluate(context, url_source, exception);
    JSValueRef web = urls ? evaluate(context, web_source, exception) : NULL;
    return web ? JSObjectCallAsFunction(context, JSValueToObject(context, web, NULL), NULL, 1,
                                        &urls, exception)
               : NULL;
}

static const struct {
    const char *name;
    JSObjectCallAsFunctionCallback function;
} host_functions[] = {{"seal", host_seal},
                      {"ask", host_ask},
                      {"clear", host_clear},
                      {"finish", host_finish},
                      {"web", host_web}};

#define CONSTANT(name) \
    { #name, name }
static const struct {
    const char *name;
    int value;
} host_constants[] = {
    CONSTANT(WIRE_ASK),           CONSTANT(WIRE_TIMER),           CONSTANT(WORKER_ASK_FETCH),
    CONSTANT(WORKER_ASK_FILE),    CONSTANT(WORKER_ASK_RUN),       CONSTANT(WORKER_OK),
    CONSTANT(WORKER_SYNTAX),      CONSTANT(WORKER_THREW),         CONSTANT(WORKER_MEMORY_LIMIT),
    CONSTANT(WORKER_BAD_OUTPUT),  CONSTANT(WORKER_WASM_COMPILE),  CONSTANT(WORKER_WASM_INSTANTIATE),
    CONSTANT(WORKER_WASM_MEMORY), CONSTANT(WORKER_WASM_ALLOC),    CONSTANT(WORKER_WASM_ALLOC_CALL),
    CONSTANT(WORKER_WASM_RUN),    CONSTANT(WORKER_WASM_RUN_CALL),
};

// As JSON, since parsing that is cheaper than setting each member of each realm's host.
static JSStringRef format_constants(void) {
    g_autoptr(GString) json = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(host_constants); i++)
        g_string_append_printf(json, "%c\"%s\":%d", i ? ',' : '{', host_constants[i].name,
                               host_constants[i].value);
    return JSStringCreateWithUTF8CString(g_string_append_c(json, '}')->str);
}

static JSValueRef make_host(JSContextRef context) {
    JSObjectRef host =
        JSValueToObject(context, JSValueMakeFromJSONString(context, constants), NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(host_functions); i++)
        value_set(context, host, host_functions[i].name,
                  JSObjectMakeFunctionWithCallback(context, NULL, host_functions[i].function));
    return host;
}

void realm_init(void) {
    jsc_options_set_boolean("useJIT", FALSE);
    // The pool sets the priority of this thread alone, so it collects its own garbage.
    jsc_options_set_boolean("useConcurrentGC", FALSE);
    jsc_options_set_uint("numberOfGCMarkers", 1);
    group = JSContextGroupCreate();
    global_class = JSClassCreate(&kJSClassDefinitionEmpty);
    prelude = JSStringCreateWithUTF8CString(prelude_source);
    constants = format_constants();
}

Realm *realm_new(void) {
    Realm *realm = g_new0(Realm, 1);
    JSGlobalContextRef context = realm->context = JSGlobalContextCreateInGroup(group, global_class);
    JSObjectSetPrivate(JSContextGetGlobalObject(context), realm);
    JSValueRef host = make_host(context);
    JSValueRef set_up = JSEvaluateScript(context, prelude, NULL, NULL, 1, NULL);
    JSValueRef entries = JSObjectCallAsFunction(context, JSValueToObject(context, set_up, NULL),
                                                NULL, 1, &host, NULL);
    if (!entries)
        g_error("the prelude failed");
    realm->entries = JSValueToObject(context, entries, NULL);
    JSValueProtect(context, realm->entries);
    return realm;
}

void realm_free(Realm *realm) {
    JSValueUnprotect(realm->context, realm->entries);
    JSGlobalContextRelease(realm->context);
    g_clear_pointer(&realm->outcome, g_bytes_unref);
    g_free(realm);
}

static JSValueRef make_features(JSContextRef context, WorkerFeatures features) {
    JSObjectRef object = JSObjectMake(context, NULL, NULL);
    value_set(context, object, "dynamicCode", JSValueMakeBoolean(context, features.dynamic_code));
    value_set(context, object, "timers", JSValueMakeBoolean(context, features.timers));
    value_set(context, object, "timeNow", JSValueMakeBoolean(context, features.time_now));
    value_set(context, object, "mathImul", JSValueMakeBoolean(context, features.math_imul));
    value_set(context, object, "mathU32", JSValueMakeBoolean(context, features.math_u32));
    return object;
}

// Promise jobs have all run by the time this returns.
static void enter(Realm *realm, const char *entry, const JSValueRef *arguments, size_t count) {
    JSContextRef context = realm->context;
    JSObjectRef function =
        JSValueToObject(context, value_get(context, realm->entries, entry), NULL);
    JSObjectCallAsFunction(context, function, NULL, count, arguments, NULL);
}

static void start_code(Realm *realm, const char *entry, const Frame *call) {
    JSContextRef context = realm->context;
    JSValueRef arguments[] = {
        make_features(context, call->header.features), value_of_text(context, call->part[0]),
        value_of_text(context, call->part[1]), value_of_text(context, call->part[2])};
    enter(realm, entry, arguments, G_N_ELEMENTS(arguments));
}

static void start_wasm(Realm *realm, const Frame *call) {
    JSContextRef context = realm->context;
    if (!module_cache) {
        module_cache = JSObjectMake(context, NULL, NULL);
        JSValueProtect(context, module_cache);
    }
    JSValueRef arguments[] = {module_cache, value_of_text(context, call->part[0]),
                              value_of_bytes(context, call->part[1], call->header.length[1]),
                              call->header.code
                                  ? JSValueMakeNull(context)
                                  : value_of_bytes(context, call->part[2], call->header.length[2])};
    enter(realm, "wasm", arguments, G_N_ELEMENTS(arguments));
}

static void await_answer(Realm *realm, uint32_t first_ask) {
    g_auto(Frame) answer = {0};
    channel_receive(&answer);
    if (answer.header.id < first_ask)
        return;
    realm->open_asks--;
    JSContextRef context = realm->context;
    JSValueRef arguments[] = {JSValueMakeNumber(context, answer.header.id),
                              JSValueMakeBoolean(context, answer.header.kind == WIRE_RESOLVE),
                              value_of_text(context, answer.part[0])};
    enter(realm, "answer", arguments, G_N_ELEMENTS(arguments));
}

static void send_outcome(const Realm *realm) {
    size_t size;
    const char *text = g_bytes_get_data(realm->outcome, &size);
    WireHeader header = {.kind = WIRE_DONE, .code = realm->status};
    if (realm->status != WORKER_OK) {
        size = MIN(size, WIRE_MESSAGE_BYTES);
    } else if (size > realm->call->limits.output_bytes) {
        header.code = WORKER_OUTPUT_LIMIT;
        header.observed = size;
        size = 0;
    }
    channel_send(header, text, size);
}

void realm_serve(Realm *realm, const Frame *call) {
    static const char stuck[] = "the script awaits a promise that can never settle";
    uint32_t first_ask = last_ask + 1;
    realm->call = &call->header;
    if (call->header.kind == WIRE_WASM)
        start_wasm(realm, call);
    else
        start_code(realm, call->header.kind == WIRE_SCRIPT ? "script" : "expressions", call);
    while (!realm->outcome && realm->open_asks > 0)
        await_answer(realm, first_ask);
    limit_cpu(0);
    conclude(realm, WORKER_THREW, g_bytes_new_static(stuck, sizeof stuck - 1));
    send_outcome(realm);
}
