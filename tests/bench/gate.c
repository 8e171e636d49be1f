// The gate beside squid and tinyproxy: each proxy on core 0, the client and the origin on core 1.
#include <curl/curl.h>
#include <signal.h>
#include <string.h>

#include "tests/bench/servers.h"

enum { ROUNDS = 7, ROUND_MS = 1000, RELOAD_LOAD_MS = 4000 };

typedef struct {
    const Server *origin;
    const Server *peer; // or
    TestEngine *engine;
} Proxy;

typedef struct {
    const Proxy *proxy;
    Samples per_second, cpu_us;
    double answered;
} Entrant;

static Process *load_start(const Proxy *proxy, const char *mode, int ms) {
    const char *host = strcmp(mode, "refused") == 0 ? "api.refused.test" : ALLOWED_HOST;
    if (proxy->engine)
        return cordon_start(proxy->engine, "exec load %s %s %d %d", mode, host, proxy->origin->port,
                            ms);
    g_autofree char *port = g_strdup_printf("%d", proxy->origin->port);
    g_autofree char *duration = g_strdup_printf("%d", ms);
    g_autofree char *variable =
        g_strdup_printf("http_proxy=http://127.0.0.1:%d", proxy->peer->port);
    return process_start(
        (const char *const[]){"/proc/self/exe", "load", mode, host, port, duration, NULL},
        (const char *const[]){variable, NULL});
}

static double load_result(const Process *load, const char *member) {
    assert_exit(load, 0);
    return json_number_value(json_object_get(json_array_get(load->json, 1), member));
}

static void run_round(Entrant *entrant, const char *mode) {
    const Proxy *proxy = entrant->proxy;
    pid_t pid = (proxy->engine ? proxy->engine->process : proxy->peer->process)->pid;
    double cpu = cpu_ms(pid);
    g_autoptr(Process) load = process_wait(load_start(proxy, mode, ROUND_MS));
    double answered = load_result(load, "answered");
    assert_int_equal(load_result(load, "failed"), 0);
    samples_add(&entrant->per_second, answered * 1000 / load_result(load, "ms"));
    samples_add(&entrant->cpu_us, (cpu_ms(pid) - cpu) * 1000 / answered);
    entrant->answered += answered;
}

// They take turns, since the machine's speed drifts and closed connections pile up in the kernel.
static void race(Entrant *const *entrants, const char *mode) {
    for (int round = 0; round < ROUNDS; round++)
        for (Entrant *const *entrant = entrants; *entrant; entrant++)
            run_round(*entrant, mode);
}

static void assert_recorded(TestEngine *engine, double count) {
    wait_until(json_number_value(json_at(api_get(engine, "/v1/summary")->json, "refusals")) >=
               count);
    assert_json(api_get(engine, "/v1/summary")->json, "{`unrecorded`:0}");
}

static void compare_rates(const Proxy *gate, const Proxy *squid, const char *mode, int hosts) {
    Entrant own = {gate}, peer = {squid};
    race((Entrant *const[]){&peer, &own, NULL}, mode);
    if (strcmp(mode, "refused") == 0)
        assert_recorded(gate->engine, own.answered);
    g_autofree char *work = g_strdup_printf("gate, %d hosts: %s requests", hosts, mode);
    report_comparison((Comparison){work, "/s", samples_median(&own.per_second), "squid",
                                   samples_median(&peer.per_second), 2, true});
}

static void compare_tunnels(const Proxy *gate, const Proxy *squid, int hosts) {
    Server tinyproxy = tinyproxy_start(gate->origin, hosts);
    Entrant own = {gate}, big = {squid}, tiny = {&(Proxy){gate->origin, &tinyproxy}};
    race((Entrant *const[]){&tiny, &big, &own, NULL}, "tunnel");
    server_stop(&tinyproxy);
    double tiny_us = samples_median(&tiny.cpu_us), squid_us = samples_median(&big.cpu_us);
    g_autofree char *work = g_strdup_printf("gate, %d hosts: CPU per new tunnel", hosts);
    report_comparison((Comparison){work, "us", samples_median(&own.cpu_us),
                                   tiny_us < squid_us ? "tinyproxy" : "squid",
                                   MIN(tiny_us, squid_us), 1.5});
}

static size_t discard(G_GNUC_UNUSED const char *text, size_t size, size_t count,
                      G_GNUC_UNUSED void *data) {
    return size * count;
}

// From the signal until the host is served.
static double squid_admit(const Proxy *squid, int spare) {
    g_autofree char *path = g_build_filename(squid->peer->folder, "allowed", NULL);
    FILE *list = fopen(path, "a");
    fprintf(list, "new%d.test\n", spare);
    fclose(list);
    g_autofree char *url = g_strdup_printf("http://new%d.test:%d/", spare, squid->origin->port);
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PROXY, "127.0.0.1");
    curl_easy_setopt(curl, CURLOPT_NOPROXY, "");
    curl_easy_setopt(curl, CURLOPT_PROXYPORT, (long)squid->peer->port);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, discard);
    double began = now_ms();
    kill(squid->peer->process->pid, SIGHUP);
    for (; curl_easy_perform(curl) != CURLE_OK; g_usleep(1000))
        assert_true(now_ms() - began < PATIENCE_MS);
    curl_easy_cleanup(curl);
    return now_ms() - began;
}

// From the request until its answer, which comes once the change is on disk and in force.
static double gate_admit(const Proxy *gate, int spare) {
    const ApiReply *preview = api_post(
        gate->engine, "/v1/preview",
        "{`changes`:[{`op`:`grant`,`bundle`:`load`,`kind`:`host`,`value`:`new%d.test`}]}", spare);
    double began = now_ms();
    api_post(gate->engine, "/v1/apply", "{`token`:`%s`}", json_member_text(preview->json, "token"));
    double took = now_ms() - began;
    assert_json(api_get(gate->engine, "/v1/check?bundle=load&url=http://new%d.test/", spare)->json,
                "{`verdict`:`allow`}");
    return took;
}

static double reload_ms(const Proxy *proxy, double (*admit)(const Proxy *, int), double *failed) {
    g_autoptr(Process) load = load_start(proxy, "allowed", RELOAD_LOAD_MS);
    wait_until(*process_read(load));
    Samples times = {0};
    for (int spare = 0; spare < SPARE_HOSTS; spare++) {
        g_usleep(300000);
        samples_add(&times, admit(proxy, spare));
    }
    *failed = load_result(process_wait(load), "failed");
    return samples_median(&times);
}

static void compare_reloads(const Proxy *gate, const Proxy *squid) {
    double failed;
    double peer = reload_ms(squid, squid_admit, &failed);
    report_comparison((Comparison){"apply to policy in force, under load, 10000 hosts", "ms",
                                   reload_ms(gate, gate_admit, &failed), "squid reload", peer, 10});
    report_figure("requests that failed meanwhile", "requests", failed, 1);
}

void bench_gate(void) {
    Server origin = nginx_start();
    for (int hosts = 10; hosts <= 10000; hosts *= 1000) {
        Server peer = squid_start(&origin, hosts);
        use_core(0);
        g_autoptr(TestEngine) engine = engine_for(&origin);
        use_core(-1);
        load_install(engine, &origin, hosts);
        const Proxy gate = {&origin, .engine = engine}, squid = {&origin, &peer};
        compare_rates(&gate, &squid, "allowed", hosts);
        compare_rates(&gate, &squid, "refused", hosts);
        compare_tunnels(&gate, &squid, hosts);
        if (hosts > 10)
            compare_reloads(&gate, &squid);
        server_stop(&peer);
    }
    server_stop(&origin);
}
