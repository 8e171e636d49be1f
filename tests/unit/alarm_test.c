// The alarm behind every expiry, under a wall clock that the test sets.
#include "engine/state/alarm.h"
#include "tests/support/testing.h"

static int64_t clock_shift_ms;

// Takes the place of GLib's.
gint64 g_get_real_time(void) {
    return g_get_monotonic_time() + (20000 * MS_PER_DAY + clock_shift_ms) * 1000;
}

static void note_ring(void *rang) {
    *(bool *)rang = true;
}

static void a_clock_set_back_puts_no_expiry_off(G_GNUC_UNUSED void **state) {
    Loop *loop = loop_new();
    bool rang = false;
    Alarm *alarm = alarm_new(loop, note_ring, &rang, NULL);
    int64_t due = alarm_now(alarm) + 50;
    alarm_set(alarm, due);
    clock_shift_ms -= MS_PER_DAY;
    alarm_set(alarm, due);
    wait_until((event_base_loop(loop_base(loop), EVLOOP_NONBLOCK), rang));
    assert_true(alarm_now(alarm) >= due);

    // With nothing left to expire, it believes the clock again.
    alarm_set(alarm, 0);
    assert_true(alarm_now(alarm) < due - MS_PER_HOUR);
    alarm_free(alarm);
    loop_free(loop);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_clock_set_back_puts_no_expiry_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
