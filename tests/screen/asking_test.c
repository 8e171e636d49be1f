// The shell's questions, on a terminal.
#include <sys/wait.h>

#include "tests/support/remote.h"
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

static void a_secret_that_the_terminal_would_cut_short_is_refused(void **state) {
    g_autofree char *long_line = g_strnfill(5000, 'k');
    long_line[4999] = '\r';
    const char *const pastes[] = {"BEGIN KEY\rkey\rEND KEY\r", "first\rsecond", long_line};
    for (size_t i = 0; i < G_N_ELEMENTS(pastes); i++)
        assert_int_equal(answer(*state, SET_CREDENTIAL, "Value of token", pastes[i]), 2);
}

static void a_yes_typed_while_waiting_does_not_vouch_for_a_pairing(void **state) {
    const RemoteEngine *remote = *state;
    g_autoptr(TestEngine) laptop = test_engine_new();
    g_autofree char *command = g_strconcat("pair ", remote->url, NULL);
    g_autoptr(Screen) screen = start(laptop, command);
    screen_wait_for(screen, "approves it there");
    screen_type(screen, "yes\r");
    screen_wait_for_pattern(screen, "^yes$");
    const char *code = json_text(json_at(api_get(remote->engine, "/v1/peers")->json, "0.code"));
    assert_exit(cordon(remote->engine, "peer approve %s viewer --yes", code), 0);
    screen_wait_for(screen, "[y/N]");
    screen_type(screen, "n\r");
    assert_int_equal(WEXITSTATUS(screen_wait_for_exit(screen)), 1);
}

static void a_secret_stays_hidden_after_a_visit_to_the_shell(void **state) {
    const TestEngine *engine = *state;
    g_autofree char *program = built_program("cordon");
    g_autofree char *cordon = g_strconcat("CORDON=", program, NULL);
    g_autofree char *home = g_strconcat("CORDON_HOME=", engine->home, NULL);
    g_autoptr(Screen) screen =
        screen_start(&(ScreenOptions){(const char *[]){"/bin/bash", "--norc", "-i", NULL},
                                      (const char *[]){cordon, home, "HISTFILE=", NULL}});
    screen_type(screen, "\"$CORDON\" " SET_CREDENTIAL "\r");
    screen_wait_for(screen, "Value of token");
    screen_type(screen, PRESS_CTRL_Z);
    screen_wait_for(screen, "Stopped");
    screen_type(screen, "fg; exit\r");
    screen_wait_for_pattern(screen, "(?s)fg; exit.*Value of token");
    screen_type(screen, "hunter2-again\r");
    screen_wait_for(screen, "Applied");
    assert_false(screen_shows(screen, "hunter2"));
    assert_int_equal(screen_wait_for_exit(screen), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(widening_needs_its_word_and_narrowing_a_yes),
        cmocka_unit_test(neither_typing_ahead_nor_pasting_answers),
        cmocka_unit_test(a_change_made_during_the_question_makes_it_stale),
        cmocka_unit_test(a_secret_is_not_echoed),
        cmocka_unit_test(an_interrupted_question_restores_the_terminal),
        cmocka_unit_test(a_secret_that_the_terminal_would_cut_short_is_refused),
        cmocka_unit_test_setup_teardown(a_yes_typed_while_waiting_does_not_vouch_for_a_pairing,
                                        remote_engine_setup, remote_engine_teardown),
        cmocka_unit_test(a_secret_stays_hidden_after_a_visit_to_the_shell),
    };
    return cmocka_run_group_tests(tests, test_engine_setup, test_engine_teardown);
}
