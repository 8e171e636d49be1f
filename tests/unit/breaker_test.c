#include "engine/run/breaker.h"

#include "tests/support/testing.h"

static void only_breaches_close_together_open_a_breaker(void **state G_GNUC_UNUSED) {
    Breakers *breakers = breakers_new();
    Breaker *breaker = breaker_of(breakers, "shop", "crm");
    int64_t now = 0;
    for (int i = 0; i < 3 * BREAKER_BREACHES; i++)
        breaker_count_breach(breaker, now += BREAKER_WINDOW_MS / 4);
    assert_int_equal(breaker_open_for(breakers, "shop", "crm", now), 0);

    now += 2 * BREAKER_WINDOW_MS;
    for (int i = 0; i < BREAKER_BREACHES; i++)
        breaker_count_breach(breaker, now);
    assert_int_equal(breaker_open_for(breakers, "shop", "crm", now + 1), BREAKER_OPEN_MS - 1);
    assert_int_equal(breaker_open_for(breakers, "shop", "other", now), 0);
    assert_int_equal(breaker_open_for(breakers, "lab", "crm", now), 0);

    now += BREAKER_OPEN_MS;
    breaker_count_breach(breaker, now);
    assert_int_equal(breaker_open_for(breakers, "shop", "crm", now), 0);
    breakers_free(breakers);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_breaches_close_together_open_a_breaker),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
