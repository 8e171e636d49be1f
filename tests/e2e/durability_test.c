// What the engine keeps when it is killed under load, and what it does on a full disk.
// CORDON_TEST_KILLS sets the number of kills.
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "base/socket.h"
#include "tests/support/bundle.h"

enum { USUAL_KILLS = 8, LOAD_THREADS = 2, MAX_LOAD_RUNS = 5000, MAX_LIFE_MS = 60 };

#define RUN_BODY "{\"kind\":\"x.noisy.job.run\"}"

static void install_noisy(TestEngine *engine) {
    bundle_install(engine, &(BundleSketch){"noisy", .hosts = "api.test",
                                           .nodes = "{`kind`:`http.response.fetch`,`config`:"
                                                    "{`url`:`http://undeclared.test/`}}"});
}

// Until the engine is gone.
static void *run_again_and_again(void *data) {
    const TestEngine *engine = data;
    g_autofree char *request = g_strdup_printf(
        "POST /v1/run HTTP/1.1\r\nContent-Length: %zu\r\n\r\n" RUN_BODY, strlen(RUN_BODY));
    g_auto(Descriptor) fd = socket_connect(engine->socket, SOCK_STREAM, NULL);
    char answer[16384];
    for (int i = 0; i < MAX_LOAD_RUNS; i++)
        if (!file_write_all(fd, request, strlen(request)) || read(fd, answer, sizeof answer) <= 0)
            break;
    return NULL;
}

typedef struct {
    pid_t pid;
    gulong delay_us;
} Doom;

static void *kill_later(void *data) {
    const Doom *doom = data;
    g_usleep(doom->delay_us);
    kill(doom->pid, SIGKILL);
    return NULL;
}

// Returns the status of the last call made.
static long try_change(TestEngine *engine, const char *op, const char *host) {
    const ApiReply *preview =
        api_post(engine, "/v1/preview",
                 "{`changes`:[{`op`:`%s`,`bundle`:`noisy`,`kind`:`host`,`value`:`%s`}]}", op, host);
    const char *token = json_member_text(preview->json, "token");
    return token ? api_post(engine, "/v1/apply", "{`token`:`%s`}", token)->status : 0;
}

static bool is_allowed(TestEngine *engine, const char *host) {
    const json_t *reply = api_get(engine, "/v1/check?bundle=noisy&url=https://%s/", host)->json;
    return g_strcmp0(json_member_text(reply, "verdict"), "allow") == 0;
}

typedef struct {
    int attempts;
    GPtrArray *granted; // the hosts whose grant was acknowledged in this life
    json_t *shown;      // the newest refusal that a client has seen
} Witness;

static bool witness_more(TestEngine *engine, Witness *witness) {
    g_autofree char *host = g_strdup_printf("h%d.test", witness->attempts++);
    if (try_change(engine, "grant", host) == 200)
        g_ptr_array_add(witness->granted, g_steal_pointer(&host));
    const ApiReply *page = api_get(engine, "/v1/refusals?limit=1");
    if (json_at(page->json, "rows.0")) {
        json_decref(witness->shown);
        witness->shown = json_incref(json_at(page->json, "rows.0"));
    }
    return page->status == 200;
}

static void live_and_die(TestEngine *engine, Witness *witness, gulong delay_us) {
    GThread *threads[LOAD_THREADS + 1];
    for (int i = 0; i < LOAD_THREADS; i++)
        threads[i] = g_thread_new("load", run_again_and_again, engine);
    wait_until(witness_more(engine, witness) && witness->shown);
    Doom doom = {engine->process->pid, delay_us};
    threads[LOAD_THREADS] = g_thread_new("doom", kill_later, &doom);
    while (witness_more(engine, witness))
        continue;
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        g_thread_join(threads[i]);
    test_engine_kill(engine);
}

static void assert_nothing_lost(TestEngine *engine, const Witness *witness) {
    assert_true(witness->granted->len > 0);
    for (guint i = 0; i < witness->granted->len; i++)
        assert_true(is_allowed(engine, witness->granted->pdata[i]));
    // The count shows that none before it is missing either.
    json_int_t seq = json_integer_value(json_object_get(witness->shown, "seq"));
    const json_t *page = api_get(engine, "/v1/refusals?limit=1&count=1&before=%lld", seq + 1)->json;
    assert_true(json_equal(json_at(page, "rows.0"), witness->shown));
    assert_int_equal(json_integer_value(json_object_get(page, "total")), seq);
    // A change and its record commit together.
    assert_true(json_equal(json_at(api_get(engine, "/v1/history?limit=1")->json, "0.revision"),
                           json_at(api_get(engine, "/v1/summary")->json, "revision")));
}

static void kills_lose_nothing_that_was_acknowledged_or_shown(void **state) {
    TestEngine *engine = *state;
    const char *asked = g_getenv("CORDON_TEST_KILLS");
    int64_t kills = asked ? g_ascii_strtoll(asked, NULL, 10) : USUAL_KILLS;
    g_autoptr(GRand) random = g_rand_new_with_seed(9);
    g_autoptr(GPtrArray) granted = g_ptr_array_new_with_free_func(g_free);
    Witness witness = {.granted = granted};
    install_noisy(engine);
    for (int64_t life = 0; life < kills; life++) {
        live_and_die(engine, &witness, g_rand_int_range(random, 0, MAX_LIFE_MS * 1000));
        test_engine_launch(engine, "%s", "");
        assert_nothing_lost(engine, &witness);
        g_ptr_array_set_size(granted, 0);
        g_clear_pointer(&witness.shown, json_decref);
    }
    assert_json(api_post(engine, "/v1/ledger/verify", "{}")->json, "{`ok`:true,`problems`:[]}");
}

static void limit_file_size(const TestEngine *engine, rlim_t bytes) {
    struct rlimit limit;
    assert_int_equal(prlimit(engine->process->pid, RLIMIT_FSIZE, NULL, &limit), 0);
    limit.rlim_cur = MIN(bytes, limit.rlim_max);
    assert_int_equal(prlimit(engine->process->pid, RLIMIT_FSIZE, &limit, NULL), 0);
}

static void a_full_disk_stops_widening_but_not_narrowing_or_enforcement(void **state) {
    TestEngine *engine = *state;
    install_noisy(engine);
    limit_file_size(engine, 32768); // the log is already longer
    assert_int_equal(try_change(engine, "grant", "wider.test"), 500);
    assert_false(is_allowed(engine, "wider.test"));
    assert_int_equal(try_change(engine, "deny", "api.test"), 200);
    assert_false(is_allowed(engine, "api.test"));
    assert_json(api_post(engine, "/v1/run", RUN_BODY)->json, "{`refused`:true}");
    wait_until(strstr(api_get(engine, "/v1/summary")->text, "\"unrecorded\":1"));
    assert_contains(api_get(engine, "/v1/summary")->text, "The ledger cannot be written");

    limit_file_size(engine, RLIM_INFINITY);
    wait_until(!strstr(api_get(engine, "/v1/summary")->text, "cannot be written"));
    test_engine_kill(engine);
    test_engine_launch(engine, "%s", "");
    assert_false(is_allowed(engine, "api.test") || is_allowed(engine, "wider.test"));
    assert_contains(api_get(engine, "/v1/history")->text, "could not be recorded: 1");
    assert_json(api_post(engine, "/v1/ledger/verify", "{}")->json, "{`ok`:true}");
}

int main(void) {
    signal(SIGPIPE, SIG_IGN);
    const struct CMUnitTest tests[] = {
        ENGINE_TEST(kills_lose_nothing_that_was_acknowledged_or_shown),
        ENGINE_TEST(a_full_disk_stops_widening_but_not_narrowing_or_enforcement),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
