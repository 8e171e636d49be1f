// The screen under live events: they inform, and never move or interrupt the operator.
#include <signal.h>

#include "tests/support/scene.h"

static Screen *open_feed(TestEngine *engine) {
    scene_install(engine, "crm");
    Screen *screen = screen_start_console(engine, NULL);
    screen_type(screen, "2");
    screen_wait_for(screen, "No refusals.");
    return screen;
}

static void refuse_hosts(TestEngine *engine, int first, int last) {
    for (int i = first; i <= last; i++) {
        g_autofree char *host = g_strdup_printf("h%d.test", i);
        scene_refuse(engine, "crm", host);
    }
}

static void a_refusal_appears_unasked_says_why_and_leads_to_its_bundle(void **state) {
    g_autoptr(Screen) screen = open_feed(*state);
    scene_refuse(*state, "crm", "evil.test");
    scene_wait_for_selection(screen, "evil.test");
    screen_wait_for(screen, "'evil.test' is not declared by node bundle");
    screen_type(screen, "b");
    screen_wait_for(screen, "Refusals > crm");
    screen_wait_for(screen, "api.crm.test");
    screen_type(screen, PRESS_ESC);
    screen_wait_for(screen, "following");
}

static void the_chart_comes_without_moving_the_rows(void **state) {
    g_autoptr(Screen) screen = open_feed(*state);
    scene_refuse(*state, "crm", "evil.test");
    int row = scene_wait_for_selection(screen, "evil.test");
    screen_wait_for(screen, "peak 1");
    assert_int_equal(scene_wait_for_selection(screen, "evil.test"), row);
}

static void events_open_no_dialog_and_take_no_keys(void **state) {
    g_autoptr(Screen) screen = open_feed(*state);
    screen_type(screen, ":half a");
    scene_refuse(*state, "crm", "evil.test");
    scene_install(*state, "other");
    scene_wait_for_selection(screen, "evil.test");
    screen_type(screen, " line");
    screen_wait_for_pattern(screen, "^:half a line$");
    assert_false(screen_shows(screen, "Esc c"));
}

static void the_selection_follows_its_row_when_the_list_changes(void **state) {
    scene_install(*state, "crm");
    scene_install(*state, "shop");
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    screen_type(screen, "j");
    scene_wait_for_selection(screen, "shop");
    scene_install(*state, "aaa");
    screen_wait_for(screen, "aaa");
    screen_type(screen, "s");
    screen_wait_for(screen, "1 staged: suspend shop");
}

static void a_paused_feed_holds_still_and_counts_past_a_full_window(void **state) {
    g_autoptr(Screen) screen = open_feed(*state);
    refuse_hosts(*state, 1, 420);
    scene_wait_for_selection(screen, "h420.test");
    screen_type(screen, "kkk");
    int row = scene_wait_for_selection(screen, "h417.test");
    refuse_hosts(*state, 421, 850);
    screen_wait_for(screen, "paused, 430 new");
    assert_int_equal(scene_wait_for_selection(screen, "h417.test"), row);
    screen_type(screen, PRESS_HOME);
    scene_wait_for_selection(screen, " h1.test");
    screen_type(screen, PRESS_END);
    scene_wait_for_selection(screen, "h850.test");
    screen_wait_for(screen, "following");
}

static void a_lost_engine_shows_old_data_with_its_age_and_takes_no_change(void **state) {
    g_autoptr(Screen) screen = open_feed(*state);
    refuse_hosts(*state, 1, 2);
    scene_wait_for_selection(screen, "h2.test");
    test_engine_kill(*state);
    screen_wait_for(screen, "OFFLINE");
    screen_wait_for_pattern(screen, "Engine lost [1-9]s ago");
    screen_command(screen, "suspend crm");
    screen_wait_for(screen, "Changes are disabled until");
    scene_wait_for_selection(screen, "h2.test");

    kill(screen_pid(screen), SIGSTOP); // so that these arrive while it is not connected
    test_engine_launch(*state, "%s", "");
    refuse_hosts(*state, 3, 4);
    kill(screen_pid(screen), SIGCONT);
    screen_wait_for_pattern(screen, "BY\n.*h1.test.*\n.*h2.test.*\n.*h3.test.*\n>.*h4.test.*\n\n");
    screen_wait_for(screen, "  live");
}

static void a_stalled_engine_blocks_neither_start_nor_keys(void **state) {
    TestEngine *engine = *state;
    g_autofree char *program = built_program("cordon");
    kill(engine->process->pid, SIGSTOP);
    g_autoptr(Screen) screen =
        screen_start(&(ScreenOptions){.argv = (const char *const[]){program, NULL},
                                      .env = (const char *const *)engine->environment->pdata});
    screen_wait_for(screen, "connecting");
    screen_type(screen, "4?");
    screen_wait_for(screen, "Common jobs");
    kill(engine->process->pid, SIGCONT);
    screen_type(screen, "q");
    screen_wait_for(screen, "allowNet");
}

static void a_result_waits_if_the_operator_has_moved_on(void **state) {
    TestEngine *engine = *state;
    g_autoptr(Screen) screen = screen_start_console(engine, NULL);
    kill(engine->process->pid, SIGSTOP);
    screen_command(screen, "ledger verify");
    screen_type(screen, "3");
    screen_wait_for(screen, "[3 Gaps]");
    kill(engine->process->pid, SIGCONT);
    screen_wait_for(screen, "O shows the result");
    assert_false(screen_shows(screen, "Esc closes"));
    screen_type(screen, "O");
    screen_wait_for(screen, "Esc closes");
}

static void the_filter_applies_as_it_is_typed_and_esc_takes_it_back(void **state) {
    g_autoptr(Screen) screen = open_feed(*state);
    refuse_hosts(*state, 1, 3);
    screen_type(screen, "/host:h2.test");
    screen_wait_for_pattern(screen, "BY\n> .*h2.test.*\n\n");
    screen_type(screen, PRESS_ESC);
    scene_wait_for_selection(screen, "h3.test");
    screen_type(screen, "/hots:x" PRESS_ENTER);
    screen_wait_for(screen, "did you mean 'host'");
    screen_type(screen, PRESS_ESC);
    scene_wait_for_selection(screen, "h3.test");
}

static void a_group_can_be_granted_for_a_time_and_exported(void **state) {
    TestEngine *engine = *state;
    g_autoptr(Screen) screen = open_feed(engine);
    for (int i = 0; i < 3; i++)
        scene_refuse(engine, "crm", "evil.test");
    screen_type(screen, "o");
    screen_wait_for_pattern(screen, "^> +3 +crm");
    screen_type(screen, "tc");
    screen_confirm(screen, "crm");
    screen_wait_for(screen, "Applied");
    assert_true(
        json_is_string(json_at(api_get(engine, "/v1/bundle?name=crm")->json, "grants.0.expires")));

    g_autofree char *path = g_build_filename(scratch_folder(), "rows.jsonl", NULL);
    g_autofree char *command = g_strconcat("export ", path, NULL);
    screen_command(screen, command);
    screen_wait_for(screen, "3 refusals");
    wait_until(g_file_test(path, G_FILE_TEST_EXISTS));
}

static void others_text_shows_its_hidden_characters(void **state) {
    TestEngine *engine = *state;
    scene_install(engine, "crm");
    api_change(engine, "default",
               "{`op`:`credential_set`,`name`:`key`,`kind`:`api`,`hosts`:[`api.crm.test`],"
               "`fields`:{`note`:`a\\u001b[2Jb\\u202ec\\u200bd\\u009be 日本語 end`}}");
    g_autoptr(Screen) screen = screen_start_console(engine, NULL);
    screen_command(screen, "credentials");
    screen_wait_for_pattern(screen, "a\\\\x1b\\[2Jb\\\\u202ec\\\\u200bd\\\\(x|u00)9be 日本語 end");
    assert_true(screen_shows(screen, "local/default"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ENGINE_TEST(a_refusal_appears_unasked_says_why_and_leads_to_its_bundle),
        ENGINE_TEST(the_chart_comes_without_moving_the_rows),
        ENGINE_TEST(events_open_no_dialog_and_take_no_keys),
        ENGINE_TEST(the_selection_follows_its_row_when_the_list_changes),
        ENGINE_TEST(a_paused_feed_holds_still_and_counts_past_a_full_window),
        ENGINE_TEST(a_lost_engine_shows_old_data_with_its_age_and_takes_no_change),
        ENGINE_TEST(a_stalled_engine_blocks_neither_start_nor_keys),
        ENGINE_TEST(a_result_waits_if_the_operator_has_moved_on),
        ENGINE_TEST(the_filter_applies_as_it_is_typed_and_esc_takes_it_back),
        ENGINE_TEST(a_group_can_be_granted_for_a_time_and_exported),
        ENGINE_TEST(others_text_shows_its_hidden_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
