// A million refusals in the console, beside the same million as a log in lnav.
#include <string.h>

#include "tests/bench/fill.h"
#include "tests/bench/servers.h"

enum { ROWS = 1000000, ROUNDS = 3, ARRIVALS = 9 };

typedef struct {
    HostMix mix;
    Samples first_rows, filter, wide_filter, group, arrival, memory;
} Watching;

static const char lnav_format[] =
    "{\"refusal_log\": {\"json\": true, \"timestamp-field\": \"time\", \"body-field\": \"message\","
    " \"line-format\": [{\"field\": \"time\"}, \" \", {\"field\": \"bundle\"}, \" \","
    " {\"field\": \"host\"}, \" \", {\"field\": \"message\"}],"
    " \"value\": {\"host\": {\"kind\": \"string\", \"identifier\": true},"
    " \"bundle\": {\"kind\": \"string\", \"identifier\": true}, \"seq\": {\"kind\": \"integer\", \"hidden\": true},"
    " \"project\": {\"kind\": \"string\", \"hidden\": true}, \"node\": {\"kind\": \"string\", \"hidden\": true},"
    " \"run\": {\"kind\": \"string\", \"hidden\": true}, \"code\": {\"kind\": \"string\", \"hidden\": true}}}}";

// Arrivals come at uneven moments, so that they do not fall in step with a peer's polling.
static void pause_unevenly(int arrival) {
    g_usleep(150000 + arrival * 37000 % 200000);
}

// lnav drops keys while it is busy, so the prompt may need asking for again. Typing is not timed.
static void type_at_lnav_prompt(Screen *screen, const char *key, const char *sign,
                                const char *text) {
    for (int tries = 0; tries < 20 && !screen_shows(screen, sign); tries++) {
        screen_type(screen, key);
        g_usleep(G_USEC_PER_SEC / 2);
        screen_wait_for(screen, "");
    }
    screen_wait_for(screen, sign);
    screen_type(screen, PRESS_CTRL_U);
    screen_type(screen, text);
    g_autofree char *line = g_strconcat(key, text, NULL);
    screen_wait_for(screen, line);
}

static void watch_in_lnav(const char *log, Watching *times) {
    // A new home each time, or lnav would bring back the last session's filter.
    const char *home = scratch_folder();
    g_free(write_file(home, ".lnav/formats/cordon/format.json", lnav_format));
    g_autofree char *variable = g_strconcat("HOME=", home, NULL);
    g_autofree char *lnav = g_find_program_in_path("lnav");
    ScreenOptions options = {(const char *const[]){lnav, log, NULL},
                             (const char *const[]){variable, NULL}, 160, 45};
    g_autoptr(Screen) screen = NULL;
    TIME_SHOWING(&times->first_rows, screen = screen_start(&options), screen, "outbound host");
    for (int i = 0; times->mix == HOSTS_USUAL && i < ARRIVALS; i++) {
        pause_unevenly(i);
        g_autofree char *host = g_strdup_printf("new%zu.test", times->arrival.count);
        TIME_SHOWING(&times->arrival, fill_log_with(log, host), screen, host);
    }
    type_at_lnav_prompt(
        screen, ";", "Enter an SQL query",
        "SELECT host, count(*) AS refused FROM refusal_log GROUP BY host ORDER BY 2 DESC");
    TIME_SHOWING(&times->group, screen_type(screen, PRESS_ENTER), screen,
                 "^ *host +refused.*\\n.*\\.test *. +\\d+");
    screen_type(screen, "q");
    screen_wait_for(screen, "outbound host");
    type_at_lnav_prompt(screen, ":", "Enter an lnav command", "filter-in " NEEDLE);
    TIME_SHOWING(&times->filter, screen_type(screen, PRESS_ENTER), screen,
                 "9\\d\\d,?\\d\\d\\d Lines not shown");
    samples_add(&times->memory, memory_mib(screen_pid(screen), "VmHWM"));
}

#define FEED_ROWS "^>.*\\.test +undeclared"

// The key goes as soon as the console has drawn anything.
static Screen *open_feed(const TestEngine *engine) {
    Screen *screen = console_start(engine);
    shown_ms(screen, "Refusals");
    screen_type(screen, "2");
    return screen;
}

static void watch_in_cordon(TestEngine *engine, Watching *times) {
    // A new engine each time, so that no answer comes from a cache that the last round filled.
    test_engine_launch(engine, "%s", "");
    g_autoptr(Screen) screen = NULL;
    TIME_SHOWING(&times->first_rows, screen = open_feed(engine), screen, FEED_ROWS);
    for (int i = 0; times->mix == HOSTS_USUAL && i < ARRIVALS; i++) {
        pause_unevenly(i);
        g_autofree char *host = g_strdup_printf("new%zu.test", times->arrival.count);
        // This counts the run that is refused, too.
        TIME_SHOWING(&times->arrival, fill_by_running(engine, host), screen, host);
    }
    TIME_SHOWING(&times->filter, screen_type(screen, "/" NEEDLE PRESS_ENTER), screen,
                 "^>.* " NEEDLE "\\..*\\n. following · [\\d,]{3,6} refusals");
    TIME_SHOWING(&times->group, screen_command(screen, "refusals --group host"), screen,
                 "\\d +api\\.service[^$]*refusals by host");
    samples_add(&times->memory, memory_mib(screen_pid(screen), "VmHWM"));
    if (times->mix == HOSTS_FLOOD)
        TIME_SHOWING(&times->wide_filter, screen_command(screen, "refusals --filter flood.test"),
                     screen, "following · 500,000 refusals");
    g_clear_pointer(&screen, screen_free);
    test_engine_stop(engine);
}

static void compare(const char *work, Samples *own, Samples *peer, double target) {
    report_comparison(
        (Comparison){work, "ms", samples_median(own), "lnav", samples_median(peer), target});
}

static void watch_both(TestEngine *engine, HostMix mix) {
    g_autofree char *log = g_build_filename(scratch_folder(), "refusals.log", NULL);
    fill_log(log, ROWS, mix);
    fill_store(engine, ROWS, mix);
    test_engine_launch(engine, "%s", "");
    fill_bundles(engine, FILL_BUNDLES);
    test_engine_stop(engine);
    g_autofree Watching *own = g_new0(Watching, 1), *peer = g_new0(Watching, 1);
    own->mix = peer->mix = mix;
    for (int round = 0; round < ROUNDS; round++) {
        watch_in_lnav(log, peer);
        watch_in_cordon(engine, own);
    }
    if (mix == HOSTS_FLOOD) {
        compare("1M refusals, half for unique hosts: text filter, with its count", &own->filter,
                &peer->filter, 10);
        compare("1M refusals, half for unique hosts: group by host", &own->group, &peer->group, 20);
        report_figure("the same: a filter that must read every one of those hosts", "ms",
                      samples_median(&own->wide_filter), 0);
        return;
    }
    compare("1M refusals: first rows on screen", &own->first_rows, &peer->first_rows, 20);
    compare("1M refusals: text filter, with its count", &own->filter, &peer->filter, 10);
    compare("1M refusals: group by host", &own->group, &peer->group, 20);
    compare("refusal to screen", &own->arrival, &peer->arrival, 10);
    report_comparison((Comparison){"1M refusals: the console's peak memory", "MiB",
                                   samples_median(&own->memory), "lnav",
                                   samples_median(&peer->memory), 5});
}

static char *selected_row(const Screen *screen) {
    const char *row = strstr(screen_text(screen), "\n>");
    return g_strndup(row, strstr(row, "undeclared") - row);
}

// Moves the selection up, row by row, while refusals pour in beneath it.
static void press_keys_in_a_flood(TestEngine *engine) {
    Server origin = nginx_start();
    test_engine_launch(engine, "--allow-private-net");
    load_install(engine, &origin, 1);
    g_autoptr(Screen) screen = open_feed(engine);
    screen_wait_for_pattern(screen, FEED_ROWS);
    g_autoptr(Process) flood = flood_start(engine, 8000);
    screen_wait_for(screen, "flood.test");
    screen_type(screen, "kkkkk");
    screen_wait_for_pattern(screen, "^>.*\\n(  .*\\n){5}. paused");
    g_autofree char *selected = selected_row(screen);
    double p99 = keys_p99_ms(screen);
    assert_contains(screen_text(screen), selected); // it shows a time, so any later row differs
    double answered = json_number_value(json_at(process_wait(flood)->json, "1.answered"));
    report_figure("key to screen, p99, with 1M stored and 20,000 more a second", "ms", p99, 16.7);
    report_figure("how far that flood fell short of its rate", "%",
                  MAX(100 - 100 * answered / (8 * 20000), 0), 5);
    server_stop(&origin);
}

void bench_watch(void) {
    g_autoptr(TestEngine) usual = test_engine_new();
    watch_both(usual, HOSTS_USUAL);
    press_keys_in_a_flood(usual);
    g_autoptr(TestEngine) flooded = test_engine_new();
    watch_both(flooded, HOSTS_FLOOD);
}
