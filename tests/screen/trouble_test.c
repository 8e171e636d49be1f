// When something is wrong with the engine or a bundle, the screen says so and says what is known.
#include <signal.h>
#include <string.h>
#include <sys/resource.h>

#include "base/version.h"
#include "tests/support/scene.h"

static void a_write_without_an_answer_is_of_unknown_outcome_and_not_repeated(void **state) {
    TestEngine *engine = *state;
    scene_install(engine, "crm");
    g_autoptr(Screen) screen = screen_start_console(engine, NULL);
    scene_wait_for_selection(screen, "crm");
    screen_type(screen, "sc");
    screen_wait_for(screen, "Press y to apply");
    kill(engine->process->pid, SIGSTOP);
    screen_type(screen, "y");
    screen_wait_for(screen, "Applying");
    test_engine_kill(engine);
    screen_wait_for(screen, "outcome unknown");
    screen_wait_for(screen, "OFFLINE");
    assert_false(screen_shows(screen, "staged"));

    test_engine_launch(engine, "%s", "");
    screen_wait_for(screen, "  live");
    screen_type(screen, "H");
    scene_wait_for_selection(screen, "install crm");
    assert_int_equal(scene_revision(engine), 1);
}

static void limit_file_size(const TestEngine *engine, rlim_t bytes) {
    struct rlimit limit;
    assert_int_equal(prlimit(engine->process->pid, RLIMIT_FSIZE, NULL, &limit), 0);
    limit.rlim_cur = MIN(bytes, limit.rlim_max);
    assert_int_equal(prlimit(engine->process->pid, RLIMIT_FSIZE, &limit, NULL), 0);
}

static void lost_refusals_are_one_count_and_not_mistaken_for_none(void **state) {
    TestEngine *engine = *state;
    scene_install(engine, "crm");
    g_autoptr(Screen) screen = screen_start_console(engine, NULL);
    screen_type(screen, "2");
    screen_wait_for(screen, "No refusals.");
    limit_file_size(engine, 32768); // the log is already longer
    for (int i = 0; i < 3; i++)
        scene_refuse(engine, "crm", "evil.test");
    screen_wait_for(screen, "could not be recorded: 3");
    assert_true(screen_shows(screen, "There were refusals, but the engine could not record them."));
    assert_false(screen_shows(screen, "No refusals."));
    limit_file_size(engine, RLIM_INFINITY);
    scene_refuse(engine, "crm", "later.test");
    scene_wait_for_selection(screen, "later.test");
}

// The console as a later release would build it: the same bytes, but for its version.
static char *newer_console(void) {
    g_autofree char *built = built_program("cordon"), *bytes = NULL;
    gsize size, length = strlen(cordon_version) + 1;
    assert_true(g_file_get_contents(built, &bytes, &size, NULL));
    for (char *at = bytes; (at = memmem(at, size - (gsize)(at - bytes), cordon_version, length));)
        *at = '9';
    char *path = g_build_filename(scratch_folder(), "cordon", NULL);
    assert_true(
        g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0700, NULL));
    return path;
}

static void an_older_engine_is_noticed_and_a_restart_offered(void **state) {
    const TestEngine *engine = *state;
    g_autofree char *program = newer_console();
    g_autoptr(Screen) screen =
        screen_start(&(ScreenOptions){.argv = (const char *const[]){program, NULL},
                                      .env = (const char *const *)engine->environment->pdata});
    screen_wait_for(screen, "older than this console (9.");
    assert_true(screen_shows(screen, ":engine restart"));
}

static void an_open_breaker_counts_down(void **state) {
    TestEngine *engine = *state;
    scene_install(engine, "wild");
    assert_exit(cordon(engine, "patch set outboundCalls 0 --yes"), 0);
    g_autoptr(Screen) screen = screen_start_console(engine, NULL);
    scene_wait_for_selection(screen, "wild");
    for (int i = 0; i < 9; i++)
        api_post(engine, "/v1/run",
                 "{`kind`:`x.wild.job.run`,`config`:{`url`:`http://api.wild.test/`}}");
    screen_wait_for_pattern(screen, "^> wild .*breaker \\w+ left");
    screen_wait_for_pattern(screen, "Its breaker is open .*: \\w+ left");
    screen_type(screen, "2");
    screen_wait_for(screen, "limit exceeded");
}

static void only_the_command_that_is_awaited_takes_the_screen(void **state) {
    const TestEngine *engine = *state;
    g_autoptr(Screen) screen = screen_start_console(engine, NULL);
    kill(engine->process->pid, SIGSTOP);
    screen_command(screen, "check https://a.test/");
    screen_command(screen, "ledger verify");
    screen_wait_for(screen, "Verifying the ledger");
    kill(engine->process->pid, SIGCONT);
    screen_wait_for(screen, "Esc closes");
    assert_true(screen_shows(screen, "The ledger holds."));
}

static void switching_project_says_that_it_gave_a_command_up(void **state) {
    const TestEngine *engine = *state;
    g_autoptr(Screen) screen = screen_start_console(engine, NULL);
    kill(engine->process->pid, SIGSTOP);
    screen_command(screen, "ledger verify");
    screen_command(screen, "use-project other");
    screen_wait_for(screen, "local/other");
    kill(engine->process->pid, SIGCONT);
    assert_true(screen_shows(screen, "Switching gave up on this: Verifying the ledger"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ENGINE_TEST(a_write_without_an_answer_is_of_unknown_outcome_and_not_repeated),
        ENGINE_TEST(lost_refusals_are_one_count_and_not_mistaken_for_none),
        ENGINE_TEST(an_older_engine_is_noticed_and_a_restart_offered),
        ENGINE_TEST(an_open_breaker_counts_down),
        ENGINE_TEST(only_the_command_that_is_awaited_takes_the_screen),
        ENGINE_TEST(switching_project_says_that_it_gave_a_command_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
