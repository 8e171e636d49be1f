// The engine's config file, as editors save it.
#include "engine/config.h"
#include "tests/support/testing.h"

static void every_line_ending_gives_the_same_settings_and_line_numbers(G_GNUC_UNUSED void **state) {
    static const char *const endings[] = {"\n", "\r\n", "\r"};
    const char *home = scratch_folder();
    g_setenv("CORDON_HOME", home, true);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *text =
            g_strjoin(endings[i], "# staging", "allow-private-net = on", "", "lisen x", NULL);
        g_free(write_file(home, "cordond.conf", text));
        Config config;
        config_init(&config);
        g_autoptr(Error) error = NULL;
        assert_false(config_load(&config, &error));
        assert_true(config.allow_private_net);
        assert_contains(error->message, "cordond.conf:4: unknown setting 'lisen'");
        config_clear(&config);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_line_ending_gives_the_same_settings_and_line_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
