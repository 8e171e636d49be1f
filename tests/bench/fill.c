#include "tests/bench/fill.h"

#include "engine/store/store.h"

enum { BATCH = 50000, STEP_MS = 3 };

static Refusal *refusal_numbered(long number, long count, HostMix mix) {
    guint32 random = (guint32)number * 2654435761U >> 8;
    bool flood = mix == HOSTS_FLOOD && number % 2 == 0;
    unsigned host = random % 500;
    g_autofree char *bundle = g_strdup_printf("bundle-%u", flood ? 0 : random / 500 % FILL_BUNDLES);
    Refusal *refusal = g_new(Refusal, 1);
    *refusal = (Refusal){
        .time = clock_wall_ms() - MAX(count - number, 0) * STEP_MS,
        .revision = 1,
        .code = REFUSAL_UNDECLARED_HOST,
        .project = g_strdup("default"),
        .bundle = g_strdup(bundle),
        .chain = g_strsplit(bundle, ",", 1),
        .refused_by = g_strsplit(bundle, ",", 1),
        .kind = g_strdup("http.response.fetch"),
        .node = g_strdup("n1"),
        .run = g_strdup_printf("%08x%08lx", random, number),
        .host = flood
                    ? g_strdup_printf("u%ld.flood.test", number)
                    : g_strdup_printf("%s.service%u.test", host % 100 == 7 ? NEEDLE : "api", host),
        .port = 443,
    };
    refusal->message = g_strdup_printf(
        "%s outbound host '%s' is not declared by node bundle '%s' (spec.hosts: api.allowed.test)",
        refusal->kind, refusal->host, bundle);
    return refusal;
}

double fill_store(const TestEngine *engine, long count, HostMix mix) {
    g_setenv("CORDON_HOME", engine->home, TRUE);
    g_autofree char *folder = store_default_folder();
    Loop *loop = loop_new();
    Store *store = store_open(loop, &(StoreOptions){folder, 2 * count}, NULL);
    assert_non_null(store);
    g_autofree Refusal *batch = g_new(Refusal, BATCH);
    double spent = 0;
    for (long first = 0; first < count; first += BATCH) {
        g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func((GDestroyNotify)refusal_free);
        for (long i = 0; i < MIN(BATCH, count - first); i++) {
            g_ptr_array_add(owned, refusal_numbered(first + i, count, mix));
            batch[i] = *(Refusal *)owned->pdata[i];
        }
        double began = now_ms();
        store_refuse_many(store, batch, owned->len);
        store_wait(store);
        spent += now_ms() - began;
        loop_drain(loop);
    }
    store_close(store);
    loop_free(loop);
    return spent;
}

static void print_line(FILE *log, const Refusal *refusal, long number) {
    fprintf(
        log,
        "{\"time\":\"%s\",\"seq\":%ld,\"project\":\"default\",\"bundle\":\"%s\",\"node\":\"n1\","
        "\"run\":\"%s\",\"host\":\"%s\",\"code\":\"%s\",\"message\":\"%s\"}\n",
        timestamp_format(refusal->time).text, number, refusal->bundle, refusal->run, refusal->host,
        refusal_code_name(refusal->code), refusal->message);
}

void fill_log(const char *path, long count, HostMix mix) {
    FILE *log = fopen(path, "w");
    for (long number = 0; number < count; number++) {
        g_autoptr(Refusal) refusal = refusal_numbered(number, count, mix);
        print_line(log, refusal, number);
    }
    fclose(log);
}

void fill_log_with(const char *path, const char *host) {
    g_autoptr(Refusal) refusal = refusal_numbered(0, 0, HOSTS_USUAL);
    g_free(refusal->host);
    refusal->host = g_strdup(host);
    FILE *log = fopen(path, "a");
    print_line(log, refusal, 0);
    fclose(log);
}

void fill_bundles(TestEngine *engine, int count) {
    g_autoptr(GString) changes = g_string_new(NULL);
    for (int i = 0; i < count; i++) {
        g_autofree char *name = g_strdup_printf("bundle-%d", i);
        const char *folder = bundle_write(
            &(BundleSketch){.name = name, .hosts = "api.allowed.test", .nodes = NODE_FETCH});
        g_string_append_printf(changes, ",{`op`:`install`,`path`:`%s`}", folder);
        if (i % 50 == 49 || i == count - 1) {
            api_change(engine, "default", "%s", changes->str + 1);
            g_string_truncate(changes, 0);
        }
    }
}

void fill_by_running(TestEngine *engine, const char *host) {
    api_post(engine, "/v1/run", "{`kind`:`x.bundle_1.job.run`,`config`:{`url`:`http://%s/`}}",
             host);
}
