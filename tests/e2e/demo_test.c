// `cordon demo` without a terminal, and what it leaves behind.
#include <signal.h>
#include <string.h>

#include "base/file.h"
#include "tests/support/engine.h"

static bool is_empty(const char *folder) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    return !g_dir_read_name(listing);
}

static Process *demo_start(TestEngine *user, const char *temporary) {
    g_ptr_array_add(user->environment, g_strconcat("TMPDIR=", temporary, NULL));
    return cordon_start(user, "demo");
}

static void it_prints_four_real_views_and_leaves_nothing(G_GNUC_UNUSED void **state) {
    g_autoptr(TestEngine) user = test_engine_new();
    const char *temporary = scratch_folder();
    g_autoptr(Process) demo = process_wait(demo_start(user, temporary));
    assert_exit(demo, 0);
    static const char *const rows[] = {
        "^legacy-feed .*ANY PUBLIC HOST",
        "crm-sync .*metrics.tracker.test +undeclared",
        "notify .*sms.relay.test +undeclared.*order-flow",
        "sales-report .*unchecked",
        "^OPEN +any-host",
        "^dangerZone.allowNet +off",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (!g_regex_match_simple(rows[i], demo->out, G_REGEX_MULTILINE, 0))
            fail_msg("no row matches %s in:\n%s", rows[i], demo->out);
    assert_true(is_empty(temporary));
    assert_true(is_empty(user->home));
}

// 0 until the demo's engine has started.
static pid_t engine_in(const char *temporary) {
    g_autoptr(GDir) listing = g_dir_open(temporary, 0, NULL);
    const char *home = g_dir_read_name(listing);
    g_autofree char *path = g_build_filename(temporary, home, "engine.pid", NULL);
    g_autofree char *text = home ? file_read_text(path, 100, NULL) : NULL;
    return text ? (pid_t)strtol(text, NULL, 10) : 0;
}

static bool is_running(pid_t pid) {
    g_autofree char *path = g_strdup_printf("/proc/%d/exe", pid);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static void killed_half_way_it_still_leaves_nothing(G_GNUC_UNUSED void **state) {
    g_autoptr(TestEngine) user = test_engine_new();
    const char *temporary = scratch_folder();
    g_autoptr(Process) demo = demo_start(user, temporary);
    pid_t engine;
    wait_until((engine = engine_in(temporary)) > 0);
    kill(demo->pid, SIGKILL);
    wait_until(!is_running(engine) && is_empty(temporary));
}

static void it_leaves_alone_the_engine_that_the_users_cordonrc_chooses(G_GNUC_UNUSED void **state) {
    g_autoptr(TestEngine) user = test_engine_start();
    g_autofree char *settings = g_strdup_printf("engine mine %s\nset engine mine\n", user->socket);
    g_autofree char *path = write_file(scratch_folder(), "cordonrc", settings);
    g_ptr_array_add(user->environment, g_strconcat("CORDONRC=", path, NULL));
    g_autoptr(Process) demo = process_wait(demo_start(user, scratch_folder()));
    assert_exit(demo, 0);
    assert_json(api_get(user, "/v1/summary")->json, "{`revision`:0}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_prints_four_real_views_and_leaves_nothing),
        cmocka_unit_test(killed_half_way_it_still_leaves_nothing),
        cmocka_unit_test(it_leaves_alone_the_engine_that_the_users_cordonrc_chooses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
