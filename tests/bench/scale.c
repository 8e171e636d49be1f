// Every command and view at the usual size and at ten times that, to show what outgrows its job.
#include "tests/bench/fill.h"
#include "tests/bench/servers.h"

typedef struct {
    int bundles, nodes, consoles;
    long refusals;
} Size;

static const Size sizes[] = {{500, 25, 5, 1000000}, {5000, 256, 50, 10000000}};

// WIDE stands for a bundle with many nodes, and FILE for a scratch file.
static const char *const commands[] = {
    "engine status",
    "bundles",
    "bundle bundle-7",
    "gaps",
    "gaps --probe",
    "patch show",
    "history",
    "check --bundle bundle-7 https://api.allowed.test/",
    "review WIDE",
    "install WIDE --dry-run",
    "remove bundle-7 --dry-run",
    "withhold bundle-7 network --dry-run",
    "grant bundle-7 host api.service8.test --dry-run",
    "patch set allowNet on --dry-run",
    "patch set allowTimers on --yes",
    "run x.script.job.run",
    "refusals --last 50",
    "refusals --group host",
    "refusals --filter 'bundle:bundle-7 host:telemetry.*'",
    "refusals --filter run:none",
    "refusals --filter telemetry --group bundle",
    "export FILE --force --filter telemetry",
    "export FILE --force --filter telemetry --format csv",
    "ledger head",
};

// Timed once, since they read everything.
static const char *const long_commands[] = {
    "ledger verify",
    "ledger export FILE --force --since 5m",
    "ledger backup FILE.db",
};

static const struct {
    const char *work, *keys, *sign;
} screens[] = {{"console: first full screen", "", "(?s)Network +enforced.*\\d bundles"},
               {"console: Refusals", "2", "^>.* undeclared.*\\n. following · \\d"},
               {"console: groups", "o", "refusals by bundle"},
               {"console: Gaps", "3", "closed +ceiling"},
               {"console: Sandbox", "4", "allowNet +off"}};

enum { ROWS = G_N_ELEMENTS(commands) + G_N_ELEMENTS(long_commands) + G_N_ELEMENTS(screens) + 5 };

typedef struct {
    const char *work[ROWS];
    double ms[ROWS];
    size_t count;
} Timings;

static void note(Timings *timings, const char *work, double ms) {
    timings->work[timings->count] = work;
    timings->ms[timings->count++] = ms;
}

static const char *wide_bundle(int nodes) {
    const char *folder = bundle_write(&(BundleSketch){.name = "wide", .nodes = NODE_FETCH});
    g_autofree char *path = g_build_filename(folder, "definition.json", NULL);
    g_autoptr(json_t) manifest = json_parse_file(path, 1 << 20, NULL);
    for (int i = 1; i < nodes; i++) {
        json_t *node = json_deep_copy(json_at(manifest, "spec.nodes.0"));
        json_object_set_new(node, "kind", json_sprintf("x.wide.job%d.run", i));
        json_array_append_new(json_at(manifest, "spec.nodes"), node);
    }
    assert_int_equal(json_dump_file(manifest, path, 0), 0);
    return folder;
}

static GStrv words_of(const char *command, const char *wide, const char *file) {
    g_autofree char *program = built_program("cordon");
    g_autoptr(GString) line = g_string_new(command);
    g_string_replace(line, "WIDE", wide, 0);
    g_string_replace(line, "FILE", file, 0);
    g_autofree char *whole = g_strdup_printf("'%s' %s", program, line->str);
    GStrv words = NULL;
    assert_true(g_shell_parse_argv(whole, NULL, &words, NULL));
    return words;
}

static void time_commands(const TestEngine *engine, const Size *size, Timings *timings) {
    const char *const *environment = (const char *const *)engine->environment->pdata;
    const char *wide = wide_bundle(size->nodes);
    g_autofree char *file = g_build_filename(scratch_folder(), "file", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_auto(GStrv) words = words_of(commands[i], wide, file);
        note(timings, commands[i], command_ms((const char *const *)words, environment, 3));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(long_commands); i++) {
        g_auto(GStrv) words = words_of(long_commands[i], wide, file);
        note(timings, long_commands[i], command_once_ms((const char *const *)words, environment));
    }
}

static void time_screens(const TestEngine *engine, Timings *timings) {
    g_autofree Samples *times = g_new0(Samples, G_N_ELEMENTS(screens));
    for (int round = 0; round < 5; round++) {
        double began = now_ms();
        g_autoptr(Screen) screen = console_start(engine);
        for (size_t i = 0; i < G_N_ELEMENTS(screens); i++) {
            screen_type(screen, screens[i].keys);
            samples_add(&times[i], shown_ms(screen, screens[i].sign) - began);
            began = now_ms();
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(screens); i++)
        note(timings, screens[i].work, samples_median(&times[i]));
}

static void time_many_consoles(TestEngine *engine, const Size *size, Timings *timings) {
    g_autoptr(GPtrArray) consoles = g_ptr_array_new_with_free_func((GDestroyNotify)screen_free);
    for (int i = 0; i < size->consoles; i++) {
        g_ptr_array_add(consoles, console_start(engine));
        screen_wait_for(consoles->pdata[i], "bundle-0");
        screen_type(consoles->pdata[i], "2");
        screen_wait_for(consoles->pdata[i], "following");
    }
    // Screens are read one at a time, so each refusal is timed on one and then checked on all.
    Samples times = {0};
    for (guint round = 0; round < 5; round++) {
        g_usleep(G_USEC_PER_SEC);
        Screen *timed = consoles->pdata[round * consoles->len / 5];
        g_autofree char *host = g_strdup_printf("seen%u.test", round);
        TIME_SHOWING(&times, fill_by_running(engine, host), timed, host);
        for (guint i = 0; i < consoles->len; i++)
            screen_wait_for(consoles->pdata[i], host);
    }
    note(timings, "a refusal reaches one of the open consoles", samples_median(&times));
}

static void time_a_change(TestEngine *engine, Timings *timings) {
    Samples times = {0};
    for (int i = 0; i < 9; i++)
        TIME(&times,
             api_change(engine, "default",
                        "{`op`:`grant`,`bundle`:`bundle-3`,`kind`:`host`,`value`:`h%d.test`}", i));
    note(timings, "API: preview and apply a grant", samples_median(&times));
}

static void time_keys_in_a_flood(TestEngine *engine, Timings *timings) {
    Server origin = nginx_start();
    load_install(engine, &origin, 1);
    g_autoptr(Screen) screen = console_start(engine);
    screen_wait_for(screen, "> bundle-0");
    screen_type(screen, "j");
    screen_wait_for(screen, "> bundle-1");
    g_autoptr(Process) flood = flood_start(engine, 6000);
    note(timings, "console: a key in Bundles during a flood, p99", keys_p99_ms(screen));
    assert_exit(process_wait(flood), 0);
    server_stop(&origin);
}

static void time_at(const Size *size, Timings *timings) {
    g_autoptr(TestEngine) engine = test_engine_new();
    fill_store(engine, size->refusals, HOSTS_USUAL);
    test_engine_launch(engine, "--keep-refusals %ld", 2 * size->refusals);
    double began = now_ms();
    fill_bundles(engine, size->bundles);
    note(timings, "API: install every bundle", now_ms() - began);
    bundle_install(engine, &(BundleSketch){.name = "script", .nodes = NODE_SCRIPT("return 1;")});
    test_engine_stop(engine);
    began = now_ms();
    test_engine_launch(engine, "--allow-private-net --keep-refusals %ld", 2 * size->refusals);
    note(timings, "the engine starts", now_ms() - began);
    time_screens(engine, timings);
    time_commands(engine, size, timings);
    time_a_change(engine, timings);
    time_many_consoles(engine, size, timings);
    time_keys_in_a_flood(engine, timings);
}

static void measure_a_quiet_console(void) {
    g_autoptr(TestEngine) engine = test_engine_start();
    fill_bundles(engine, 500);
    Samples times = {0};
    for (int round = 0; round < 9; round++) {
        double began = now_ms();
        g_autoptr(Screen) screen = console_start(engine);
        samples_add(&times, shown_ms(screen, screens[0].sign) - began);
    }
    report_figure("500 bundles: first full screen", "ms", samples_median(&times), 100);
    g_autoptr(Screen) screen = console_start(engine);
    screen_wait_for_pattern(screen, screens[0].sign);
    g_usleep(G_USEC_PER_SEC);
    double cpu = cpu_ms(screen_pid(screen)), began = now_ms();
    g_usleep(10 * G_USEC_PER_SEC);
    report_figure("500 bundles: an idle console", "% of a core",
                  (cpu_ms(screen_pid(screen)) - cpu) * 100 / (now_ms() - began), 0.1);
}

void bench_scale(void) {
    measure_a_quiet_console();
    Timings usual = {0}, large = {0};
    time_at(&sizes[0], &usual);
    time_at(&sizes[1], &large);
    puts("\n| Work | Usual size, ms | Ten times that, ms | Growth |\n|---|---|---|---|");
    for (size_t i = 0; i < usual.count; i++)
        printf("| `%s` | %.1f | %.1f | %.1fx |\n", usual.work[i], usual.ms[i], large.ms[i],
               large.ms[i] / usual.ms[i]);
}
