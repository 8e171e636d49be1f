// The shell's questions, on a terminal.
#include <sys/wait.h>

#include "tests/support/scene.h"

static Screen *start(const TestEngine *engine, const char *arguments) {
    g_autofree char *program = built_program("cordon");
    g_autofree char *quoted = g_shell_quote(program);
    g_autofree char *line = g_strconcat(quoted, " ", arguments, NULL);
    g_auto(GStrv) argv = NULL;
    assert_true(g_shell_parse_argv(line, NULL, &argv, NULL));
    g_autofree char *home = g_strconcat("CORDON_HOME=", engine->home, NULL);
    return screen_start(&(ScreenOptions){(const char *const *)argv, (const char *[]){home, NULL}});
}

static int answer(const TestEngine *engine, const char *arguments, const char *question,
                  const char *keys) {
    g_autoptr(Screen) screen = start(engine, arguments);
    screen_wait_for(screen, question);
    screen_type(screen, keys);
    return WEXITSTATUS(screen_wait_for_exit(screen));
}

static void widening_needs_its_word_and_narrowing_a_yes(void **state) {
    const char *widen = "patch set allowNet on", *narrow = "patch unset allowNet";
    assert_int_equal(answer(*state, widen, "Type allowNet", "y\r"), 1);
    assert_false(scene_allows_net(*state));
    assert_int_equal(answer(*state, widen, "Type allowNet", "allowNet\r"), 0);
    assert_int_equal(answer(*state, narrow, "[y/N]", "\r"), 1);
    assert_true(scene_allows_net(*state));
    assert_int_equal(answer(*state, narrow, "[y/N]", "y\r"), 0);
    assert_false(scene_allows_net(*state));
}

static void neither_typing_ahead_nor_pasting_answers(void **state) {
    TestEngine *engine = *state;
    kill(engine->process->pid, SIGSTOP); // so that the typing surely comes before the question
    g_autoptr(Screen) screen = start(engine, "patch set allowNet on");
    screen_type(screen, "allowNet\r");
    screen_wait_for_pattern(screen, "allowNet$");
    kill(engine->process->pid, SIGCONT);
    screen_wait_for(screen, "Type allowNet");
    screen_paste(screen, "allowNet\r");
    assert_int_equal(WEXITSTATUS(screen_wait_for_exit(screen)), 1);
    assert_false(scene_allows_net(engine));
}

static void a_change_made_during_the_question_makes_it_stale(void **state) {
    g_autoptr(Screen) screen = start(*state, "patch set allowNet on");
    screen_wait_for(screen, "Type allowNet");
    assert_exit(cordon(*state, "patch set timeoutMs 250 --yes"), 0);
    screen_type(screen, "allowNet\r");
    assert_int_equal(WEXITSTATUS(screen_wait_for_exit(screen)), 1);
    assert_false(scene_allows_net(*state));
}

#define SET_CREDENTIAL "credential set crm --kind api --host a.test --secret token --yes"

static void a_secret_is_not_echoed(void **state) {
    g_autoptr(Screen) screen = start(*state, SET_CREDENTIAL);
    screen_wait_for(screen, "Value of token");
    screen_type(screen, "hunter2-secret\r");
    screen_wait_for(screen, "Applied");
    assert_false(screen_shows(screen, "hunter2"));
    assert_int_equal(screen_wait_for_exit(screen), 0);
}

static void an_interrupted_question_restores_the_terminal(void **state) {
    g_autoptr(Screen) screen = start(*state, SET_CREDENTIAL);
    screen_wait_for(screen, "Value of token");
    screen_type(screen, PRESS_CTRL_C);
    assert_int_equal(WTERMSIG(screen_wait_for_exit(screen)), SIGINT);
    assert_true(screen_is_restored(screen));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(widening_needs_its_word_and_narrowing_a_yes),
        cmocka_unit_test(neither_typing_ahead_nor_pasting_answers),
        cmocka_unit_test(a_change_made_during_the_question_makes_it_stale),
        cmocka_unit_test(a_secret_is_not_echoed),
        cmocka_unit_test(an_interrupted_question_restores_the_terminal),
    };
    return cmocka_run_group_tests(tests, test_engine_setup, test_engine_teardown);
}
