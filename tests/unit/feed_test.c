// The refusal feed's window on a real engine's history.
#include <stdlib.h>

#include "tests/support/bundle.h"
#include "views/view.h"

enum { STORED = 650, SCREEN_ROWS = 12, MOST_ROWS_HELD = 400 };

typedef struct {
    TestEngine *engine;
    ClientLoop *loop;
    Client *client;
    View *view;
    int refused;
} Rig;

#define pump_until(rig, condition) wait_until((client_loop_dispatch((rig)->loop), (condition)))

static void refuse(Rig *rig, const char *host, int times) {
    for (int i = 0; i < times; i++)
        assert_json(api_post(rig->engine, "/v1/run",
                             "{`kind`:`x.crm.job.run`,`config`:{`url`:`http://%s/`}}", host)
                        ->json,
                    "{`refused`:true}");
    rig->refused += times;
    wait_until(json_integer_value(json_at(api_get(rig->engine, "/v1/summary")->json, "refusals")) ==
               rig->refused);
}

static int start_engine(void **state) {
    Rig *rig = *state = g_new0(Rig, 1);
    rig->engine = test_engine_start();
    bundle_install(rig->engine,
                   &(BundleSketch){"crm", .hosts = "api.crm.test", .nodes = NODE_FETCH});
    refuse(rig, "first.test", 1);
    refuse(rig, "noisy.test", STORED - 1);
    rig->loop = client_loop_new(NULL);
    rig->client = client_new(rig->loop, "local", rig->engine->socket, NULL);
    return 0;
}

static int stop_engine(void **state) {
    Rig *rig = *state;
    client_free(rig->client);
    client_loop_free(rig->loop);
    test_engine_free(rig->engine);
    g_free(rig);
    return 0;
}

static int open_feed(void **state) {
    Rig *rig = *state;
    rig->view = view_open(view_class_named("refusals"), &(ViewHost){rig->client}, NULL, NULL);
    pump_until(rig, !view_is_loading(rig->view));
    return 0;
}

static int close_feed(void **state) {
    g_clear_pointer(&((Rig *)*state)->view, view_close);
    return 0;
}

static long seq_at(Rig *rig, int index) {
    g_autofree char *id = view_row_id(rig->view, index);
    return strtol(id, NULL, 10);
}

static long last_seq(Rig *rig) {
    return view_count(rig->view) ? seq_at(rig, view_count(rig->view) - 1) : 0;
}

static bool status_says(Rig *rig, const char *words) {
    g_autoptr(Line) status = view_status(rig->view);
    g_autofree char *text = line_text(status);
    return strstr(text, words) != NULL;
}

static void assert_small_and_unbroken(Rig *rig) {
    assert_in_range(view_count(rig->view), 1, MOST_ROWS_HELD);
    for (int i = 1; i < view_count(rig->view); i++)
        assert_int_equal(seq_at(rig, i), seq_at(rig, i - 1) + 1);
}

// Keeps the screen at one edge of the window until the row there is `goal`.
static void scroll_to(Rig *rig, long goal, bool upward) {
    for (long edge; (edge = upward ? seq_at(rig, 0) : last_seq(rig)) != goal;) {
        int top = upward ? 0 : view_count(rig->view) - SCREEN_ROWS;
        g_autofree char *on_screen = view_row_id(rig->view, top);
        pump_until(rig, (upward ? seq_at(rig, 0) : last_seq(rig)) != edge ||
                            (view_show_rows(rig->view, top, SCREEN_ROWS), false));
        assert_small_and_unbroken(rig);
        assert_int_not_equal(view_find(rig->view, on_screen), -1);
    }
}

static void scrolling_reaches_every_row_through_a_small_window(void **state) {
    Rig *rig = *state;
    assert_int_equal(last_seq(rig), rig->refused);
    assert_true(status_says(rig, "650 refusals"));
    view_follow(rig->view, false);
    scroll_to(rig, 1, true);
    assert_true(last_seq(rig) < rig->refused);
    scroll_to(rig, rig->refused, false);
}

static void a_pause_counts_new_rows_and_keeps_them_out(void **state) {
    Rig *rig = *state;
    long paused_at = rig->refused;
    view_follow(rig->view, false);
    refuse(rig, "noisy.test", 7);
    view_notify(rig->view, TOPIC_REFUSALS);
    pump_until(rig, status_says(rig, "paused, 7 new"));
    view_rewind(rig->view);
    pump_until(rig, seq_at(rig, 0) == 1);
    scroll_to(rig, paused_at, false);

    view_follow(rig->view, true);
    pump_until(rig, last_seq(rig) == rig->refused);
    assert_false(status_says(rig, "new"));
    assert_small_and_unbroken(rig);
}

static void following_neither_misses_nor_doubles_a_row(void **state) {
    Rig *rig = *state;
    static const int bursts[] = {1, 3, 130, 2};
    for (size_t i = 0; i < G_N_ELEMENTS(bursts); i++) {
        refuse(rig, "noisy.test", bursts[i]);
        view_notify(rig->view, TOPIC_REFUSALS);
        view_notify(rig->view, TOPIC_REFUSALS);
        pump_until(rig, last_seq(rig) == rig->refused);
        assert_small_and_unbroken(rig);
    }
}

static void the_filter_searches_the_whole_history(void **state) {
    Rig *rig = *state;
    view_set_filter(rig->view, " host:first.test ");
    pump_until(rig, !view_is_loading(rig->view));
    assert_int_equal(view_count(rig->view), 1);
    assert_int_equal(seq_at(rig, 0), 1);

    view_set_filter(rig->view, "since:never");
    pump_until(rig, !view_is_loading(rig->view));
    assert_int_equal(view_count(rig->view), 0);
    assert_contains(view_error(rig->view)->message, "never");
}

static OutcomeKind fix_first_row(Rig *rig) {
    g_auto(Outcome) outcome = view_run(rig->view, view_verb_named(view_class(rig->view), "fix"), 0);
    return outcome.kind;
}

static void a_paused_rows_fix_follows_the_policy(void **state) {
    Rig *rig = *state;
    view_follow(rig->view, false);
    long first = seq_at(rig, 0);
    assert_int_equal(fix_first_row(rig), OUTCOME_STAGE);
    api_change(rig->engine, "default",
               "{`op`:`grant`,`bundle`:`crm`,`kind`:`host`,`value`:`noisy.test`}");
    view_notify(rig->view, TOPIC_POLICY);
    pump_until(rig, fix_first_row(rig) == OUTCOME_NOTICE);
    assert_int_equal(seq_at(rig, 0), first);
}

#define feed_test(name) cmocka_unit_test_setup_teardown(name, open_feed, close_feed)

int main(void) {
    const struct CMUnitTest tests[] = {
        feed_test(scrolling_reaches_every_row_through_a_small_window),
        feed_test(a_pause_counts_new_rows_and_keeps_them_out),
        feed_test(following_neither_misses_nor_doubles_a_row),
        feed_test(the_filter_searches_the_whole_history),
        feed_test(a_paused_rows_fix_follows_the_policy),
    };
    return cmocka_run_group_tests(tests, start_engine, stop_engine);
}
