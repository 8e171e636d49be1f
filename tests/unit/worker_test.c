// Scripts, expressions and WASM in real cordon-worker processes.
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>

#include "base/json.h"
#include "engine/worker/pool.h"
#include "tests/support/testing.h"

enum { MEMORY_BYTES = 64 << 20, PATIENT_MS = 60000 };

static Loop *loop;
static WorkerPool *pool;
static WorkerRequest request;
static GString *asked;
static uint32_t unanswered;

typedef struct {
    bool done;
    WorkerStatus status;
    char *text; // the value as JSON, or the message
    int64_t cap, observed;
} Reply;

static Reply last;

static void on_done(const WorkerResult *result, void *data) {
    Reply *reply = data;
    g_free(reply->text);
    *reply = (Reply){true, result->status,
                     result->value ? json_format(result->value) : g_strdup(result->message),
                     result->cap, result->observed};
}

static void on_ask(WorkerCall *call, const WorkerAsk *ask, void *data G_GNUC_UNUSED) {
    json_append(asked, ask->arguments);
    g_autoptr(json_t) reply =
        json_pack("{si s{ss} ss}", "status", 201, "headers", "X-Kind", "test", "body", "[7]");
    if (ask->kind == WORKER_ASK_FETCH)
        worker_call_resolve(call, ask->id, reply);
    else if (ask->kind == WORKER_ASK_FILE)
        worker_call_reject(call, ask->id, "local fetch denied: no root");
    else
        unanswered = ask->id;
}

static void wait_for(const Reply *reply) {
    while (!reply->done)
        event_base_loop(loop_base(loop), EVLOOP_ONCE);
}

static WorkerStatus run(void) {
    last.done = false;
    worker_call_start(pool, &request, (WorkerHandler){on_ask, on_done, &last});
    wait_for(&last);
    return last.status;
}

static WorkerStatus script(const char *source) {
    request.task = WORKER_SCRIPT;
    request.source = source;
    return run();
}

#define assert_gives(source, expected)            \
    do {                                          \
        script(source);                           \
        assert_string_equal(last.text, expected); \
        assert_int_equal(last.status, WORKER_OK); \
    } while (0)

#define assert_fails(outcome, expected, part)                     \
    do {                                                          \
        WorkerStatus status = outcome;                            \
        if (status != (expected) || !strstr(last.text, part))     \
            fail_msg("status %d, saying: %s", status, last.text); \
    } while (0)

static WorkerStatus expressions(const char *first, const char *second) {
    g_autoptr(json_t) sources = json_pack("[s s*]", first, second);
    request.task = WORKER_EXPRESSIONS;
    request.expressions = sources;
    return run();
}

static GBytes *assemble(const char *fields) {
    g_autofree char *command =
        g_strdup_printf("echo '(module %s)' | wat2wasm - --output=- | base64", fields);
    g_autofree char *encoded = NULL;
    const char *argv[] = {"/bin/sh", "-c", command, NULL};
    assert_true(g_spawn_sync(NULL, (char **)argv, NULL, 0, NULL, NULL, &encoded, NULL, NULL, NULL));
    size_t size;
    guchar *bytes = g_base64_decode(encoded, &size);
    assert_true(size > 0);
    return g_bytes_new_take(bytes, size);
}

#define ABI_FIELDS                                                                              \
    "(memory (export \"memory\") 1) (func (export \"zebflow_alloc\") (param i32) (result i32) " \
    "i32.const 64)"
#define ENTRY(body) "(func (export \"go\") (param i32 i32) (result i64) " body ")"
#define ECHO "(i64.or (i64.const 0x4000000000) (i64.extend_i32_u (local.get 1)))"

static WorkerStatus wasm(const char *fields) {
    g_autoptr(GBytes) module = assemble(fields);
    request.task = WORKER_WASM;
    request.module = module;
    request.export = "go";
    return run();
}

static void a_script_sees_its_input_and_context(void **state G_GNUC_UNUSED) {
    assert_gives("await 0; return `${input.name}:${ctx?.name}`", "\"ünï:ünï\"");
    assert_gives("", "null");
}

static void nothing_carries_over_between_calls(void **state G_GNUC_UNUSED) {
    assert_gives("globalThis.kept = 1; Array.prototype.kept = 2; return kept", "1");
    assert_gives("return [typeof kept, typeof [].kept]", "[\"undefined\",\"undefined\"]");
}

static void every_javascript_value_survives_as_json(void **state G_GNUC_UNUSED) {
    assert_gives("return ['a\\ud800', '\\\\ud800', '😀', 'a\\0b'.length, 0.1]",
                 "[\"a\xef\xbf\xbd\",\"\\\\ud800\",\"😀\",3,0.1]");
    assert_int_equal(script("return 1e20"), WORKER_OK);
    assert_fails(script("const a = []; a.push(a); return a"), WORKER_BAD_OUTPUT, "cyclic");
}

static void errors_say_what_went_wrong(void **state G_GNUC_UNUSED) {
    assert_fails(script("return ("), WORKER_SYNTAX, "SyntaxError");
    assert_fails(script("}),(async function(){"), WORKER_SYNTAX, "SyntaxError");
    assert_fails(script("throw new Error('no chat')"), WORKER_THREW, "no chat");
    assert_fails(script("throw {code: 7}"), WORKER_THREW, "{\"code\":7}");
    assert_fails(script("await new Promise(() => {})"), WORKER_THREW, "never settle");
    assert_fails(script("const f = () => f() + 1; f()"), WORKER_THREW, "RangeError");
}

static void code_generation_needs_its_switch(void **state G_GNUC_UNUSED) {
    const char *sources[] = {"return eval('2')", "return Function('return 2')()",
                             "return (async () => {}).constructor('return 2')()"};
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        request.features.dynamic_code = false;
        assert_fails(script(sources[i]), WORKER_THREW, "allowDynamicCode");
        request.features.dynamic_code = true;
        assert_gives(sources[i], "2");
    }
    assert_int_equal(script("await import('fs')"), WORKER_THREW);
}

static void timers_need_their_switch(void **state G_GNUC_UNUSED) {
    const char *source = "clearTimeout(setTimeout(() => { throw 1 }, 0)); let ticks = 0;"
                         "await new Promise(done => setInterval(() => ++ticks == 3 && done(), 1));"
                         "return ticks";
    assert_fails(script(source), WORKER_THREW, "allowTimers");
    request.features.timers = true;
    assert_gives(source, "3");
    assert_gives(
        "for (let i = 0; i < 3000; i++) { clearTimeout(setTimeout(() => { throw 1 }, 1e6));"
        "  if (i % 500 == 0) await new Promise(done => setTimeout(done, 0)); } return 2",
        "2");
    assert_gives("return 1", "1");
}

static void helpers_follow_the_capabilities(void **state G_GNUC_UNUSED) {
    request.features.math_u32 = true;
    assert_gives("return [n.math.u32(-1), typeof n.math.imul, typeof n.time.now, typeof Deno]",
                 "[4294967295,\"undefined\",\"undefined\",\"undefined\"]");
}

static void scripts_have_urls_and_base64(void **state G_GNUC_UNUSED) {
    assert_gives(
        "const u = new URL('../c d?x=a%20b', 'HTTPS://A.test:443/a/b/'); const was = u.href;"
        "u.searchParams.set('y', '&'); return [was, u, btoa('é!'), atob('6SE=')]",
        "[\"https://a.test/a/c%20d?x=a%20b\",\"https://a.test/a/c%20d?x=a+b&y=%26\","
        "\"6SE=\",\"é!\"]");
    assert_gives("return [new Date(0).toLocaleString('en-GB'), 'b'.localeCompare('a')]",
                 "[\"01/01/1970, 00:00:00\",1]");
}

static void a_url_stays_whole_however_its_parts_are_set(void **state G_GNUC_UNUSED) {
    static const char *const cases[][2] = {
        {"u.pathname = 'v1/a b?'", "https://a.test/v1/a%20b%3F?a=1"},
        {"u.hash = 'top'", "https://a.test/x?a=1#top"},
        {"u.host = 'B.test:8'", "https://b.test:8/x?a=1"},
        {"u.href = 'http://c.test'", "http://c.test/"},
        {"u.protocol = 'http'; u.port = 80", "http://a.test/x?a=1"},
        {"u.username = 'a@b'; u.password = 'c/'", "https://a%40b:c%2F@a.test/x?a=1"},
        {"const p = u.searchParams; u.search = 'b=#'; p.set(1, 2)", "https://a.test/x?b=%23&1=2"},
        {"u.search = 'b=%41%&a=%C3%A9'; u.searchParams.sort()", "https://a.test/x?a=%C3%A9&b=A%25"},
        {"u = new URL('https://a.test\\\\@b.test/%2e./c')", "https://a.test/c"},
        {"u = new URL('/p', 'https://me@a.test:0443/')", "https://me@a.test/p"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *source =
            g_strdup_printf("let u = new URL('https://a.test/x?a=1'); %s; return u", cases[i][0]);
        g_autofree char *expected = g_strdup_printf("\"%s\"", cases[i][1]);
        assert_gives(source, expected);
    }
}

static void fetch_and_files_are_asked_of_the_engine(void **state G_GNUC_UNUSED) {
    assert_gives(
        "const r = await fetch('http://a.test/', {method: 'post', headers: {A: 1}, body: 'b'});"
        "return [r.status, r.ok, r.headers.get('x-kind'), await r.json()]",
        "[201,true,\"test\",[7]]");
    assert_string_equal(asked->str, "{\"url\":\"http://a.test/\",\"method\":\"POST\","
                                    "\"headers\":{\"a\":\"1\"},\"body\":\"b\"}");
    assert_fails(script("await fetch('/notes.txt')"), WORKER_THREW, "local fetch denied");
    assert_fails(script("await fetch('http://a.test/', {body: new Uint8Array(2)})"), WORKER_THREW,
                 "not bytes");
}

static void an_answer_nobody_awaited_does_not_reach_the_next_call(void **state G_GNUC_UNUSED) {
    assert_gives("fetch('/a').catch(() => {}); return 1", "1");
    assert_gives("return (await fetch('http://a.test/')).status", "201");
}

static void endless_code_meets_the_cpu_limit(void **state G_GNUC_UNUSED) {
    const char *sources[] = {"for (;;);", "for (;;) await 0",
                             "(async () => { for (;;) await 0 })(); return 1"};
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        request.limits.cpu_ms = 20;
        assert_fails(script(sources[i]), WORKER_CPU_LIMIT, "timeout exceeded");
        assert_int_equal(last.cap, 20);
        request.limits.cpu_ms = PATIENT_MS;
        assert_gives("return 1", "1");
    }
}

static void an_unanswered_ask_meets_the_wall_limit(void **state G_GNUC_UNUSED) {
    request.limits.wall_ms = 30;
    assert_fails(script("await n.run(['true'])"), WORKER_WALL_LIMIT, "timeout exceeded");
    assert_true(last.observed >= 30);
}

static void allocation_bombs_meet_the_memory_limit(void **state G_GNUC_UNUSED) {
    const char *sources[] = {"const a = []; for (;;) a.push(new Uint8Array(1 << 22).fill(1))",
                             "const a = []; for (;;) a.push(new Array(1e5).fill(1.5))"};
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        assert_fails(script(sources[i]), WORKER_MEMORY_LIMIT, "memory limit exceeded");
        assert_gives("return 1", "1");
    }
}

static void a_large_result_meets_the_output_limit(void **state G_GNUC_UNUSED) {
    assert_int_equal(script("return 'x'.repeat(500000)"), WORKER_OK);
    assert_int_equal(strlen(last.text), 500002);
    request.limits.output_bytes = 100;
    assert_int_equal(script("return 'x'.repeat(98)"), WORKER_OK);
    assert_int_equal(script("return 'x'.repeat(99)"), WORKER_OUTPUT_LIMIT);
    assert_int_equal(last.observed, 101);
}

static void a_result_too_heavy_for_the_engine_is_not_parsed(void **state G_GNUC_UNUSED) {
    request.limits.output_bytes = MEMORY_BYTES;
    assert_int_equal(script("return Array(1e6).fill({})"), WORKER_MEMORY_LIMIT);
}

static void expressions_run_as_a_batch(void **state G_GNUC_UNUSED) {
    assert_int_equal(expressions("name.replace(/ü/, 'u') // why", "undefined"), WORKER_OK);
    assert_string_equal(last.text, "[\"unï\",null]");
    assert_fails(expressions("1", "name +"), WORKER_SYNTAX, "{{ name + }}");
    assert_fails(expressions("missing", "1"), WORKER_THREW, "{{ missing }}");
}

static void a_module_answers_by_the_abi(void **state G_GNUC_UNUSED) {
    g_autoptr(GBytes) module = assemble(ABI_FIELDS ENTRY(ECHO));
    request.task = WORKER_WASM;
    request.module = module;
    request.export = "go";
    for (int i = 0; i < 3; i++) {
        assert_int_equal(run(), WORKER_OK);
        assert_string_equal(last.text, "{\"name\":\"ünï\"}");
    }
}

static void a_module_with_an_import_fails_to_instantiate(void **state G_GNUC_UNUSED) {
    assert_fails(wasm("(import \"env\" \"open\" (func))" ABI_FIELDS ENTRY(ECHO)),
                 WORKER_WASM_INSTANTIATE, "env.open");
}

static void a_broken_module_is_named_by_its_step(void **state G_GNUC_UNUSED) {
    assert_fails(wasm(ENTRY(ECHO)), WORKER_WASM_MEMORY, "memory");
    assert_fails(wasm(ABI_FIELDS), WORKER_WASM_RUN, "'go'");
    assert_fails(wasm(ABI_FIELDS ENTRY("(i64.load (i32.const 99999))")), WORKER_WASM_RUN_CALL,
                 "bounds");
    assert_fails(wasm(ABI_FIELDS ENTRY("i64.const 99999")), WORKER_WASM_MEMORY, "outside");
    assert_fails(wasm(ABI_FIELDS ENTRY("i64.const 1")), WORKER_BAD_OUTPUT, "JSON");
    request.limits.cpu_ms = 20;
    assert_int_equal(wasm(ABI_FIELDS ENTRY("(loop br 0) i64.const 0")), WORKER_CPU_LIMIT);
}

static void many_calls_of_several_owners_all_finish(void **state G_GNUC_UNUSED) {
    const char *owners[] = {"a", "b", "c"};
    Reply replies[60] = {0};
    request.source = "return 1";
    for (size_t i = 0; i < G_N_ELEMENTS(replies); i++) {
        request.owner = owners[i % G_N_ELEMENTS(owners)];
        worker_call_start(pool, &request, (WorkerHandler){NULL, on_done, &replies[i]});
    }
    for (size_t i = 0; i < G_N_ELEMENTS(replies); i++) {
        wait_for(&replies[i]);
        assert_string_equal(replies[i].text, "1");
        g_free(replies[i].text);
    }
}

typedef struct {
    WorkerCall *call;
    uint32_t ask;
} Held;

static void hold_ask(WorkerCall *call, const WorkerAsk *ask, void *held) {
    g_queue_push_tail(held, g_memdup2(&(Held){call, ask->id}, sizeof(Held)));
}

static void an_owner_without_a_worker_goes_before_later_calls(void **state G_GNUC_UNUSED) {
    enum { ALL_WORKERS = 32 };
    static const char *const owners[] = {"a", "b", "c", "d"};
    g_autofree char *executable = built_program("cordon-worker");
    WorkerPool *full = worker_pool_new(loop, executable);
    GQueue held = G_QUEUE_INIT;
    request.source = "await n.run(['wait'])";
    for (size_t i = 0; i < ALL_WORKERS; i++) {
        request.owner = owners[i % G_N_ELEMENTS(owners)];
        worker_call_start(full, &request, (WorkerHandler){hold_ask, NULL, &held});
    }
    while (held.length < ALL_WORKERS)
        event_base_loop(loop_base(loop), EVLOOP_ONCE);

    WorkerRequest newcomer = request;
    newcomer.owner = "e";
    newcomer.source = "return 1";
    last.done = false;
    worker_call_start(full, &newcomer, (WorkerHandler){NULL, on_done, &last});
    const Held *first = g_queue_peek_head(&held);
    for (size_t i = 0; i < G_N_ELEMENTS(owners); i++) {
        request.owner = owners[i];
        worker_call_start(full, &request, (WorkerHandler){hold_ask, NULL, &held});
    }
    worker_call_resolve(first->call, first->ask, NULL);
    while (!last.done && held.length == ALL_WORKERS)
        event_base_loop(loop_base(loop), EVLOOP_ONCE);
    worker_pool_free(full);
    g_queue_clear_full(&held, g_free);
    assert_true(last.done);
}

static bool is_patient(pid_t pid) {
    return sched_getscheduler(pid) == SCHED_BATCH;
}

static bool is_lowest(pid_t pid) {
    return getpriority(PRIO_PROCESS, (id_t)pid) == 19;
}

static bool some_worker(bool (*holds)(pid_t)) {
    g_autofree char *children = NULL;
    assert_true(g_file_get_contents("/proc/thread-self/children", &children, NULL, NULL));
    char *rest = children;
    for (pid_t pid; (pid = (pid_t)strtol(rest, &rest, 10)) > 0;)
        if (holds(pid))
            return true;
    return false;
}

// Returns once some worker meets the condition, or the call is done.
static WorkerCall *start_until(bool (*holds)(pid_t)) {
    last.done = false;
    WorkerCall *call = worker_call_start(pool, &request, (WorkerHandler){on_ask, on_done, &last});
    while (!last.done && !some_worker(holds))
        event_base_loop(loop_base(loop), EVLOOP_ONCE);
    return call;
}

static WorkerCall *start_and_await(bool (*holds)(pid_t)) {
    WorkerCall *call = start_until(holds);
    assert_false(last.done);
    return call;
}

static void a_long_call_gives_way_until_it_ends(void **state G_GNUC_UNUSED) {
    request.source = "return n.run(['wait']);";
    unanswered = 0;
    WorkerCall *call = start_and_await(is_patient);
    while (!unanswered)
        event_base_loop(loop_base(loop), EVLOOP_ONCE);
    worker_call_resolve(call, unanswered, NULL);
    wait_for(&last);
    assert_false(some_worker(is_patient));
}

static void code_that_last_ran_out_of_time_gets_the_lowest_priority(void **state G_GNUC_UNUSED) {
    request.limits.cpu_ms = 5;
    assert_int_equal(script("for (let again;;);"), WORKER_CPU_LIMIT);
    worker_call_cancel(start_and_await(is_lowest));
}

// Never true, since a worker that an earlier test left dying may be patient too.
static bool terminate_if_patient(pid_t pid) {
    if (is_patient(pid))
        kill(pid, SIGTERM);
    return false;
}

static void a_killed_worker_is_not_blamed_for_the_engines_memory(void **state G_GNUC_UNUSED) {
    g_autofree char *ballast = g_strnfill(4 * (size_t)MEMORY_BYTES, 'x');
    request.owner = "fresh";
    request.source = "return n.run(['wait']);";
    start_until(terminate_if_patient);
    assert_fails(last.status, WORKER_CRASHED, "Terminated");
    assert_non_null(ballast);
}

static void a_large_input_arrives_whole(void **state G_GNUC_UNUSED) {
    g_autofree char *text = g_strnfill(3000000, 'x');
    g_autoptr(json_t) large = json_pack("[ss]", text, "end");
    request.input = large;
    assert_gives("return input[0].length + input[1];", "\"3000000end\"");
}

static void a_cancelled_call_never_reports(void **state G_GNUC_UNUSED) {
    Reply reply = {0};
    request.source = "await n.run(['true'])";
    WorkerCall *call = worker_call_start(pool, &request, (WorkerHandler){on_ask, on_done, &reply});
    while (asked->len == 0)
        event_base_loop(loop_base(loop), EVLOOP_ONCE);
    worker_call_cancel(call);
    assert_gives("return 1", "1");
    assert_false(reply.done);
}

static void a_worker_that_cannot_start_fails_the_call(void **state G_GNUC_UNUSED) {
    WorkerPool *working = pool;
    const char *executables[] = {"/nonexistent", "/bin/false"};
    for (size_t i = 0; i < G_N_ELEMENTS(executables); i++) {
        pool = worker_pool_new(loop, executables[i]);
        assert_fails(script("return 1"), WORKER_CRASHED, executables[i]);
        worker_pool_free(pool);
    }
    pool = working;
}

static json_t *input;

static int reset(void **state G_GNUC_UNUSED) {
    request = (WorkerRequest){.owner = "test",
                              .input = input,
                              .context = input,
                              .limits = {PATIENT_MS, PATIENT_MS, 1 << 20, MEMORY_BYTES}};
    g_string_truncate(asked, 0);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_script_sees_its_input_and_context, reset),
        cmocka_unit_test_setup(nothing_carries_over_between_calls, reset),
        cmocka_unit_test_setup(every_javascript_value_survives_as_json, reset),
        cmocka_unit_test_setup(errors_say_what_went_wrong, reset),
        cmocka_unit_test_setup(code_generation_needs_its_switch, reset),
        cmocka_unit_test_setup(timers_need_their_switch, reset),
        cmocka_unit_test_setup(helpers_follow_the_capabilities, reset),
        cmocka_unit_test_setup(scripts_have_urls_and_base64, reset),
        cmocka_unit_test_setup(a_url_stays_whole_however_its_parts_are_set, reset),
        cmocka_unit_test_setup(fetch_and_files_are_asked_of_the_engine, reset),
        cmocka_unit_test_setup(an_answer_nobody_awaited_does_not_reach_the_next_call, reset),
        cmocka_unit_test_setup(endless_code_meets_the_cpu_limit, reset),
        cmocka_unit_test_setup(an_unanswered_ask_meets_the_wall_limit, reset),
        cmocka_unit_test_setup(allocation_bombs_meet_the_memory_limit, reset),
        cmocka_unit_test_setup(a_large_result_meets_the_output_limit, reset),
        cmocka_unit_test_setup(a_result_too_heavy_for_the_engine_is_not_parsed, reset),
        cmocka_unit_test_setup(expressions_run_as_a_batch, reset),
        cmocka_unit_test_setup(a_module_answers_by_the_abi, reset),
        cmocka_unit_test_setup(a_module_with_an_import_fails_to_instantiate, reset),
        cmocka_unit_test_setup(a_broken_module_is_named_by_its_step, reset),
        cmocka_unit_test_setup(many_calls_of_several_owners_all_finish, reset),
        cmocka_unit_test_setup(an_owner_without_a_worker_goes_before_later_calls, reset),
        cmocka_unit_test_setup(a_long_call_gives_way_until_it_ends, reset),
        cmocka_unit_test_setup(code_that_last_ran_out_of_time_gets_the_lowest_priority, reset),
        cmocka_unit_test_setup(a_killed_worker_is_not_blamed_for_the_engines_memory, reset),
        cmocka_unit_test_setup(a_large_input_arrives_whole, reset),
        cmocka_unit_test_setup(a_cancelled_call_never_reports, reset),
        cmocka_unit_test_setup(a_worker_that_cannot_start_fails_the_call, reset),
    };
    g_autofree char *executable = built_program("cordon-worker");
    loop = loop_new();
    pool = worker_pool_new(loop, executable);
    input = json_pack("{ss}", "name", "ünï");
    asked = g_string_new(NULL);
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    worker_pool_free(pool);
    loop_free(loop);
    return failed;
}
