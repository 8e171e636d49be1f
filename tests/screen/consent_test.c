// Nothing changes unless the operator has read the preview and answered it.
#include <signal.h>

#include "tests/support/scene.h"

#define WIDEN "patch set allowNet on"
#define WIDEN_QUESTION "Type allowNet to apply"

static Screen *console_with_crm(TestEngine *engine) {
    scene_install(engine, "crm");
    return screen_start_console(engine, NULL);
}

static void widening_takes_the_typed_word_and_is_read_back(void **state) {
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    screen_type(screen, "4/allowNet" PRESS_ENTER);
    scene_wait_for_selection(screen, "allowNet");
    screen_type(screen, " ");
    screen_wait_for(screen, WIDEN_QUESTION);
    screen_type(screen, "y" PRESS_ENTER);
    screen_wait_for(screen, "That is not the word");
    assert_false(scene_allows_net(*state));
    screen_confirm(screen, "allowNet");
    screen_wait_for_pattern(screen, "(?i)^> .*allowNet +off .* on +on");
    assert_true(scene_allows_net(*state));
}

static void cancelling_is_the_default_and_changes_nothing(void **state) {
    g_autoptr(Screen) screen = console_with_crm(*state);
    int64_t revision = scene_revision(*state);
    static const char *const ANSWERS[] = {PRESS_ENTER, PRESS_ESC, PRESS_CTRL_C, "n"};
    for (size_t i = 0; i < G_N_ELEMENTS(ANSWERS); i++) {
        screen_command(screen, "suspend crm --yes");
        screen_wait_for(screen, "Press y to apply");
        screen_type(screen, ANSWERS[i]);
        screen_wait_for(screen, "nothing changed");
    }
    assert_int_equal(scene_revision(*state), revision);
}

static void keys_typed_ahead_never_answer(void **state) {
    g_autoptr(Screen) screen = console_with_crm(*state);
    int64_t revision = scene_revision(*state);
    screen_type(screen, ":" WIDEN PRESS_ENTER "allowNet" PRESS_ENTER);
    screen_wait_for_pattern(screen, WIDEN_QUESTION ": +│");
    screen_type(screen, PRESS_CTRL_C ":suspend crm" PRESS_ENTER "yyyq");
    screen_wait_for(screen, "Press y to apply");
    assert_int_equal(scene_revision(*state), revision);
}

static void a_paste_never_answers_or_runs(void **state) {
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    screen_paste(screen, "q");
    screen_wait_for(screen, "Pasted text is ignored");
    screen_type(screen, ":");
    screen_paste(screen, WIDEN "\rallowNet\r");
    screen_wait_for(screen, ":" WIDEN " allowNet");
    screen_type(screen, PRESS_CTRL_U WIDEN PRESS_ENTER);
    screen_wait_for(screen, WIDEN_QUESTION);
    screen_paste(screen, "allowNet\r");
    screen_wait_for(screen, "A paste cannot answer");
    screen_wait_for(screen, WIDEN_QUESTION);
    screen_type(screen, "\033[200~\033[201~allowNet\r\033[201~"); // holds its own end marker
    screen_type(screen, PRESS_CTRL_C);
    screen_wait_for(screen, "nothing changed");
    assert_false(scene_allows_net(*state));
}

static void a_long_preview_must_be_read_to_its_end(void **state) {
    g_autoptr(Screen) screen = console_with_crm(*state);
    int64_t revision = scene_revision(*state);
    for (int i = 0; i < 25; i++) {
        g_autofree char *command = g_strdup_printf("stage grant crm host h%d.test", i);
        screen_command(screen, command);
    }
    screen_wait_for(screen, "25 staged");
    screen_type(screen, "c");
    screen_wait_for(screen, "Read to the end");
    screen_type(screen, "crm" PRESS_ENTER "y");
    screen_confirm(screen, "crm");
    wait_until(scene_revision(*state) == revision + 1);
    assert_non_null(json_at(api_get(*state, "/v1/bundle?name=crm")->json, "grants.24"));
}

static void a_long_host_is_wrapped_and_never_clipped(void **state) {
    g_autoptr(Screen) screen = console_with_crm(*state);
    screen_command(screen, "grant crm host api.crm.test.aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa."
                           "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb.evil.test");
    screen_wait_for(screen, " to apply");
    screen_wait_for_pattern(screen, "^│ .*api\\.crm\\.test\\.a");
    screen_wait_for_pattern(screen, "^│ .*b\\.evil\\.test");
}

static void the_second_operator_sees_the_conflict_and_loses_nothing(void **state) {
    g_autoptr(Screen) screen = console_with_crm(*state);
    screen_command(screen, WIDEN);
    screen_wait_for(screen, WIDEN_QUESTION);
    api_change(*state, "default", "{`op`:`suspend`,`bundle`:`crm`}");
    screen_wait_for(screen, "The policy has changed");
    screen_confirm(screen, "allowNet");
    screen_wait_for(screen, "1 staged");
    screen_wait_for_pattern(screen, "(?i)suspend.*\\s+crm");
    assert_false(scene_allows_net(*state));
    screen_type(screen, "c");
    screen_confirm(screen, "allowNet");
    wait_until(scene_allows_net(*state));
}

static void staged_changes_outlive_a_cancel_and_warn_before_quitting(void **state) {
    g_autoptr(Screen) screen = console_with_crm(*state);
    screen_command(screen, "stage suspend crm");
    screen_command(screen, "stage " WIDEN);
    screen_type(screen, "c");
    screen_wait_for(screen, " to apply");
    screen_type(screen, PRESS_ESC);
    screen_wait_for(screen, "2 staged");
    screen_type(screen, "U");
    screen_wait_for(screen, "1 staged: suspend crm");
    screen_command(screen, "use-project other");
    screen_wait_for(screen, "staged for this project");
    screen_type(screen, "q");
    screen_wait_for(screen, "Quit again");
    screen_type(screen, "q");
    assert_int_equal(screen_wait_for_exit(screen), 0);
}

static void a_preview_that_was_given_up_opens_no_dialog(void **state) {
    TestEngine *engine = *state;
    g_autoptr(Screen) screen = console_with_crm(engine);
    kill(engine->process->pid, SIGSTOP);
    screen_command(screen, "suspend crm");
    screen_wait_for(screen, "Esc gives up");
    screen_type(screen, PRESS_CTRL_C ":typing");
    screen_wait_for(screen, ":typing");
    kill(engine->process->pid, SIGCONT);
    screen_wait_for(screen, "nothing changed");
    assert_true(screen_shows(screen, ":typing"));
}

static void an_unknown_key_is_refused_by_name(void **state) {
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    screen_command(screen, "patch set alowNet on");
    screen_wait_for_pattern(screen, "alowNet'(.|\n)*allowNet");
}

static void a_secret_is_never_shown_or_remembered(void **state) {
    TestEngine *engine = *state;
    g_autoptr(Screen) screen = screen_start_console(engine, NULL);
    screen_command(screen, "credential set key --kind api --host api.crm.test --secret token");
    screen_wait_for(screen, "Value:");
    screen_paste(screen, "hunter2\n");
    screen_wait_for(screen, "(hidden)");
    assert_false(screen_shows(screen, "hunter2"));
    screen_type(screen, PRESS_ENTER);
    screen_wait_for(screen, " to apply");
    assert_false(screen_shows(screen, "hunter2"));
    screen_type(screen, PRESS_CTRL_C ":" PRESS_UP);
    screen_wait_for_pattern(screen, "^:credential set key .* --secret token$");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ENGINE_TEST(widening_takes_the_typed_word_and_is_read_back),
        ENGINE_TEST(cancelling_is_the_default_and_changes_nothing),
        ENGINE_TEST(keys_typed_ahead_never_answer),
        ENGINE_TEST(a_paste_never_answers_or_runs),
        ENGINE_TEST(a_long_preview_must_be_read_to_its_end),
        ENGINE_TEST(a_long_host_is_wrapped_and_never_clipped),
        ENGINE_TEST(the_second_operator_sees_the_conflict_and_loses_nothing),
        ENGINE_TEST(staged_changes_outlive_a_cancel_and_warn_before_quitting),
        ENGINE_TEST(a_preview_that_was_given_up_opens_no_dialog),
        ENGINE_TEST(an_unknown_key_is_refused_by_name),
        ENGINE_TEST(a_secret_is_never_shown_or_remembered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
