// Half an hour of mixed work, to show that memory and descriptors stay flat.
#include "tests/bench/servers.h"

enum { PERIODS = 6 };

typedef struct {
    double engine_mib, console_mib;
    int engine_descriptors, console_descriptors;
} Footprint;

static void work_once(TestEngine *engine, Screen *screen, int round) {
    for (int i = 0; i < 50; i++) {
        assert_json(api_post(engine, "/v1/run",
                             "{`kind`:`x.crm.job.run`,`config`:{`url`:`http://" ALLOWED_HOST "/`}}")
                        ->json,
                    "{`pin`:`out`}");
        assert_json(api_post(engine, "/v1/run",
                             "{`kind`:`x.crm.job.run`,`config`:{`url`:`http://u%d-%d.test/`}}",
                             round, i)
                        ->json,
                    "{`refused`:true}");
    }
    // It expires well before the next, which an expiry between preview and apply would void.
    api_change(engine, "default",
               "{`op`:`grant`,`bundle`:`crm`,`kind`:`host`,`value`:`g%d.test`,`for`:`200ms`}",
               round);
    g_autoptr(Process) burst = process_wait(cordon_start(
        engine, "exec load %s 80 50", round % 2 ? "refused flood.test" : "tunnel " ALLOWED_HOST));
    assert_exit(burst, 0);
    static const char *const views[][2] = {
        {"1", "[1 Bundles]"}, {"2", "[2 Refusals]"}, {"3", "[3 Gaps]"}, {"4", "[4 Sandbox]"}};
    screen_type(screen, views[round % 4][0]);
    screen_wait_for(screen, views[round % 4][1]);
}

// Anonymous memory: the mapped pages of the store come and go with the kernel's cache.
static Footprint footprint_of(pid_t engine, pid_t console) {
    return (Footprint){memory_mib(engine, "RssAnon"), memory_mib(console, "RssAnon"),
                       descriptor_count(engine), descriptor_count(console)};
}

void bench_soak(void) {
    const char *setting = g_getenv("SOAK_MINUTES");
    double period_ms = (setting ? strtod(setting, NULL) : 30) * MS_PER_MINUTE / PERIODS;
    Server origin = nginx_start();
    g_autoptr(TestEngine) engine = test_engine_new();
    // A small store, so that pruning runs too.
    test_engine_launch(engine,
                       "--allow-private-net --resolve " ALLOWED_HOST
                       "=127.0.0.1:%d --keep-refusals 100000",
                       origin.port);
    bundle_install(engine, &(BundleSketch){"crm", .hosts = ALLOWED_HOST,
                                           .nodes = NODE_SCRIPT("return 1;") "," NODE_FETCH});
    grant_origin(engine, "crm", &origin);
    load_install(engine, &origin, 10);
    g_autoptr(Screen) screen = console_start(engine);
    screen_wait_for(screen, "crm");
    Footprint after[PERIODS];
    for (int period = 0, round = 0; period < PERIODS; period++) {
        for (double end = now_ms() + period_ms; now_ms() < end; g_usleep(G_USEC_PER_SEC))
            work_once(engine, screen, round++);
        after[period] = footprint_of(engine->process->pid, screen_pid(screen));
        fprintf(stderr, "after %d rounds: engine %.1f MiB, %d descriptors; console %.1f MiB, %d\n",
                round, after[period].engine_mib, after[period].engine_descriptors,
                after[period].console_mib, after[period].console_descriptors);
    }
    // The first third fills caches and the store.
    const Footprint *warm = &after[1], *last = &after[PERIODS - 1];
    report_figure("soak: the engine's memory at the end, against a third of the way", "%",
                  100 * last->engine_mib / warm->engine_mib, 115);
    report_figure("soak: the console's memory, likewise", "%",
                  100 * last->console_mib / warm->console_mib, 115);
    report_figure("soak: descriptors gained", "descriptors",
                  last->engine_descriptors + last->console_descriptors - warm->engine_descriptors -
                      warm->console_descriptors,
                  8);
    server_stop(&origin);
}
