// What goes by the wall clock, under one that the test sets.
#include "engine/state/alarm.h"
#include "engine/state/state.h"
#include "engine/store/traffic.h"
#include "tests/support/store.h"

static _Atomic int64_t clock_shift_ms;

// Takes the place of GLib's.
gint64 g_get_real_time(void) {
    return g_get_monotonic_time() + (20000 * MS_PER_DAY + clock_shift_ms) * 1000;
}

static void note_ring(void *rang) {
    *(bool *)rang = true;
}

static void a_clock_set_back_puts_no_expiry_off(void **state) {
    TestStore *test = *state;
    bool rang = false;
    Alarm *alarm = alarm_new(test->loop, test->store, note_ring, &rang, NULL);
    int64_t due = alarm_now(alarm) + 50;
    alarm_set(alarm, due);
    clock_shift_ms -= MS_PER_DAY;
    alarm_set(alarm, due);
    wait_until((event_base_loop(loop_base(test->loop), EVLOOP_NONBLOCK), rang));
    assert_true(alarm_now(alarm) >= due);

    // With nothing left to expire, it believes the clock again.
    alarm_set(alarm, 0);
    assert_true(alarm_now(alarm) < due - MS_PER_HOUR);
    alarm_free(alarm);
}

static State *open_state(TestStore *test) {
    g_auto(Config) config;
    config_init(&config);
    State *state = state_open(test->loop, test->store, &config, NULL);
    assert_non_null(state);
    return state;
}

static void close_state(TestStore *test, State *state) {
    state_close(state);
    test_store_close(test);
    test_store_open(test);
}

static void expect_applied(const Error *error, const Error *unrecorded, G_GNUC_UNUSED void *data) {
    assert_false(error || unrecorded);
}

// Returns when that ends.
static int64_t allow_net_for(TestStore *test, State *state, const char *duration) {
    g_autoptr(json_t) array =
        json_make("[{`op`:`patch_set`,`key`:`allowNet`,`value`:`on`,`for`:`%s`}]", duration);
    g_autoptr(GPtrArray) changes = changes_from_json(array, NULL);
    g_autoptr(Preview) preview =
        preview_new(state_policy(state, "default", NULL), changes, "test", state_now(state), NULL);
    assert_true(state_apply(state, preview, "test", expect_applied, NULL, NULL));
    test_store_settle(test);
    return policy_next_expiry(preview->after);
}

static bool allows_net(const State *state) {
    return sandbox_flag(state_policy(state, "default", NULL)->sandbox, SANDBOX_ALLOW_NET);
}

static void a_grant_runs_out_while_the_engine_is_stopped_and_the_clock_is_set_back(void **state) {
    TestStore *test = *state;
    State *engine = open_state(test);
    int64_t end = allow_net_for(test, engine, "300ms");
    close_state(test, engine);
    wait_until(clock_wall_ms() > end + 10);
    clock_shift_ms -= MS_PER_DAY;
    engine = open_state(test);
    assert_false(allows_net(engine));
    assert_true(state_now(engine) < end - MS_PER_HOUR);
    state_close(engine);
}

static bool note_row(G_GNUC_UNUSED const char *project, G_GNUC_UNUSED const char *key,
                     const char *value, void *text, G_GNUC_UNUSED Error **error) {
    g_string_append(text, value);
    return true;
}

// So that a crash does not start the count from the same place again.
static void assert_clock_is_of_this_boot(TestStore *test) {
    test_store_settle(test);
    g_autoptr(GString) row = g_string_new(NULL);
    assert_true(store_each_row(test->store, "clock", note_row, row, NULL));
    assert_contains(row->str, "boot_id");
    assert_lacks(row->str, "other");
}

static void after_a_reboot_the_count_resumes_where_it_was(void **state) {
    static const char *const reboots[] = {
        "UPDATE state SET value = json_set(value, '$.boot_id', 'other') WHERE name = 'clock'",
        "DELETE FROM state WHERE name = 'clock'", // only the ledger's times are left
    };
    TestStore *test = *state;
    State *engine = open_state(test);
    int64_t end = allow_net_for(test, engine, "1h");
    for (size_t i = 0; i < G_N_ELEMENTS(reboots); i++) {
        clock_shift_ms += 20 * MS_PER_MINUTE;
        assert_true(test_store_change(test, "later", COMMIT_OR_DROP));
        int64_t stopped = state_now(engine);
        close_state(test, engine);
        test_store_edit(test, reboots[i]);
        clock_shift_ms -= MS_PER_DAY;
        engine = open_state(test);
        assert_in_range(state_now(engine), stopped - MS_PER_MINUTE, end);
        assert_true(allows_net(engine));
        assert_clock_is_of_this_boot(test);
        clock_shift_ms += MS_PER_DAY;
    }
    state_close(engine);
}

static void a_clock_that_was_once_ahead_shortens_no_later_grant(void **state) {
    TestStore *test = *state;
    State *engine = open_state(test);
    allow_net_for(test, engine, "1h");
    close_state(test, engine);
    clock_shift_ms += 100 * MS_PER_DAY;
    close_state(test, open_state(test));
    clock_shift_ms -= 100 * MS_PER_DAY;

    engine = open_state(test);
    assert_true(allow_net_for(test, engine, "1h") <= clock_wall_ms() + MS_PER_HOUR + MS_PER_SECOND);
    close_state(test, engine);
    engine = open_state(test);
    assert_true(allows_net(engine));
    state_close(engine);
}

static void list_host(const Traffic *traffic, G_GNUC_UNUSED const Trend *trend, void *hosts) {
    g_string_append(hosts, traffic->host);
}

static void assert_traffic(TestStore *test, const char *expected) {
    g_autoptr(GString) hosts = g_string_new(NULL);
    store_each_traffic(test->store, "default", NULL, list_host, hosts);
    assert_string_equal(hosts->str, expected);
}

static void traffic_is_forgotten_a_month_after_its_last_request(void **state) {
    TestStore *test = *state;
    const char *const hosts[] = {"old.test", "new.test"};
    for (size_t i = 0; i < G_N_ELEMENTS(hosts); i++) {
        store_count_traffic(test->store, &(Traffic){"default", NULL, hosts[i], 443});
        store_record_counts(test->store);
        assert_traffic(test, hosts[i]);
        test_store_settle(test);
        clock_shift_ms += 31 * MS_PER_DAY;
    }
    test_store_close(test);
    test_store_open(test);
    assert_traffic(test, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_clock_set_back_puts_no_expiry_off),
        STORE_TEST(a_grant_runs_out_while_the_engine_is_stopped_and_the_clock_is_set_back),
        STORE_TEST(after_a_reboot_the_count_resumes_where_it_was),
        STORE_TEST(a_clock_that_was_once_ahead_shortens_no_later_grant),
        STORE_TEST(traffic_is_forgotten_a_month_after_its_last_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
