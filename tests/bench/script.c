// Script nodes beside `deno run`, and a bundle beside neighbours that misbehave.
#include <curl/curl.h>
#include <string.h>

#include "tests/bench/servers.h"

#define PREPARE \
    "const { value } = input.function; return { id: value?.id ?? 0, name: 'order ' + value?.id };"
#define FINISH "return { size: input.response.body.a.length };"

enum { CALLS = 2000 };

static void time_calls(TestEngine *engine, const char *name, gulong pause_us, Samples *times) {
    for (int call = -50; call < CALLS; call++) {
        if (pause_us)
            g_usleep(pause_us);
        double began = now_ms();
        const ApiReply *reply = api_post(
            engine, "/v1/run", "{`kind`:`x.%s.job.run`,`config`:{`value`:{`id`:%d}}}", name, call);
        if (call >= 0)
            samples_add(times, now_ms() - began);
        assert_json(reply->json, "{`pin`:`out`}");
    }
}

static double call_ms(TestEngine *engine, const char *name) {
    Samples times = {0};
    time_calls(engine, name, 0, &times);
    return samples_median(&times);
}

// Runs the real binary: the package's own launcher is a Node script, whose start is not Deno's.
static double deno_ms(const char *source) {
    g_autofree char *deno = built_program("peers/node_modules/deno/deno");
    g_autofree char *path = write_file(scratch_folder(), "main.js", source);
    return command_ms((const char *const[]){deno, "run", "--allow-net=127.0.0.1", path, NULL},
                      (const char *const[]){"DENO_NO_UPDATE_CHECK=1", NULL}, 30);
}

static double origin_ms(const char *url) {
    CURL *curl = curl_easy_init();
    FILE *nowhere = fopen("/dev/null", "w");
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, nowhere);
    Samples times = {0};
    for (int call = 0; call < CALLS; call++)
        TIME(&times, assert_int_equal(curl_easy_perform(curl), CURLE_OK));
    curl_easy_cleanup(curl);
    fclose(nowhere);
    return samples_median(&times);
}

static void compare_with_deno(TestEngine *engine, const Server *origin) {
#define DENO_PREPARE \
    "const script = await (async (input) => { " PREPARE " })({ function: { value: { id: 7 } } });\n"
    report_comparison(
        (Comparison){"warm script node, through the API", "ms", call_ms(engine, "script"),
                     "deno run", deno_ms(DENO_PREPARE "console.log(JSON.stringify(script));"), 50});

    bundle_install(engine,
                   &(BundleSketch){
                       .name = "call",
                       .hosts = ALLOWED_HOST,
                       .nodes = NODE_SCRIPT(
                           PREPARE) ",{`kind`:`http.response.fetch`,`config`:{`method`:`POST`,"
                                    "`url`:`http://" ALLOWED_HOST
                                    "/orders`,`body`:`{{ input.script }}`}}," NODE_SCRIPT(FINISH)});
    grant_origin(engine, "call", origin);
    g_autofree char *url = g_strdup_printf("http://127.0.0.1:%d/orders", origin->port);
    g_autofree char *source = g_strdup_printf(
        DENO_PREPARE
        "const reply = await fetch('%s', { method: 'POST', body: JSON.stringify(script) });\n"
        "const input = { response: { body: await reply.json() } };\n"
        "console.log(JSON.stringify((() => { " FINISH " })()));",
        url);
    double spent = origin_ms(url);
    report_comparison((Comparison){"script, HTTP, script, less the origin's time", "ms",
                                   call_ms(engine, "call") - spent, "deno run",
                                   deno_ms(source) - spent, 30});
}

static const BundleSketch neighbours[] = {
    {.name = "loop", .nodes = NODE_SCRIPT("for (;;);")},
    {.name = "awaits", .nodes = NODE_SCRIPT("for (;;) await 0;")},
    {.name = "bomb",
     .nodes = NODE_SCRIPT("const all = []; for (;;) all.push(new Array(1e6).fill(1));")},
    {.name = "glutton", .hosts = ALLOWED_HOST, .nodes = NODE_FETCH},
};

typedef struct {
    TestEngine *caller; // a connection of its own to the one engine
    const char *name;
    const int *stop;
    int breaches;
} Pest;

// Calls again 20 ms after each run ends, so its breaker opens and closes as it would in earnest.
static void *pester(void *data) {
    Pest *pest = data;
    for (; !g_atomic_int_get(pest->stop); g_usleep(20000))
        pest->breaches +=
            strstr(api_post(pest->caller, "/v1/run",
                            "{`kind`:`x.%s.job.run`,`config`:{`url`:`http://" ALLOWED_HOST
                            "/gigabyte`}}",
                            pest->name)
                       ->text,
                   "limit_exceeded") != NULL;
    return NULL;
}

// A call every 2 ms for eight seconds: long enough to span a breaker's whole cycle.
static void time_paced_calls(TestEngine *engine, Samples *times) {
    time_calls(engine, "script", 2000, times);
    time_calls(engine, "script", 2000, times);
}

static void compare_beside_neighbours(TestEngine *engine, const Server *origin) {
    Pest pests[G_N_ELEMENTS(neighbours)];
    GThread *threads[G_N_ELEMENTS(neighbours)];
    int stop = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(pests); i++) {
        bundle_install(engine, &neighbours[i]);
        pests[i] = (Pest){test_engine_caller(engine), neighbours[i].name, &stop};
    }
    grant_origin(engine, "glutton", origin);
    Samples alone = {0}, beside = {0};
    time_paced_calls(engine, &alone);
    for (size_t i = 0; i < G_N_ELEMENTS(pests); i++)
        threads[i] = g_thread_new("pest", pester, &pests[i]);
    time_paced_calls(engine, &beside);
    g_atomic_int_set(&stop, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(pests); i++) {
        g_thread_join(threads[i]);
        assert_true(pests[i].breaches > 0);
        test_engine_free(pests[i].caller);
    }
    report_comparison((Comparison){"p99 of a script beside two loops, a bomb and a 1 GB reply",
                                   "ms", samples_percentile(&beside, 99), "alone",
                                   samples_percentile(&alone, 99), 0.5});
    // About one call in a hundred meets a garbage collection, which can hide the neighbours.
    report_figure("the same: p95 alone", "ms", samples_percentile(&alone, 95), 0);
    report_figure("the same: p95 beside them", "ms", samples_percentile(&beside, 95), 0);
}

void bench_script(void) {
    Server origin = nginx_start();
    g_autoptr(TestEngine) engine = engine_for(&origin);
    bundle_install(engine, &(BundleSketch){.name = "script", .nodes = NODE_SCRIPT(PREPARE)});
    compare_with_deno(engine, &origin);
    compare_beside_neighbours(engine, &origin);
    server_stop(&origin);
}
