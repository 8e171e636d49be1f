// cordonrc, read-only mode, and moving between projects and engines.
#include <sys/wait.h>

#include "tests/support/scene.h"

#define WITH_ARGUMENTS(...) (&(ScreenOptions){.argv = (const char *const[]){__VA_ARGS__, NULL}})

static void keys_can_be_unbound_and_rebound_and_the_help_follows(void **state) {
    scene_install(*state, "crm");
    scene_write_rc(
        *state,
        "unbind all s\nunbind all r\nbind bundles F2 refusals\nbind all X :suspend crm --yes\n");
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    screen_wait_for(screen, "F2 refusals");
    screen_type(screen, "s?");
    screen_wait_for_pattern(screen, "F2 +Show what it was refused");
    screen_wait_for_pattern(screen, ":suspend +Stage");
    screen_type(screen, "qX");
    screen_wait_for(screen, "Press y to apply");
    assert_false(screen_shows(screen, "staged"));
}

static void no_single_key_changes_anything(void **state) {
    scene_install(*state, "crm");
    scene_refuse(*state, "crm", "evil.test");
    int64_t revision = scene_revision(*state);
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    for (const char *tab = "1234H"; *tab; tab++) {
        for (const char *key = "\r abdefiorstuvx"; *key; key++) {
            screen_type(screen, (const char[]){*tab, '\0'});
            scene_drain_keys(screen);
            screen_wait_for_pattern(screen, "^> ");
            screen_type(screen, (const char[]){*key, '\033', '\033', '\033', '\0'});
        }
    }
    scene_drain_keys(screen);
    assert_int_equal(scene_revision(*state), revision);
}

static void a_faulty_cordonrc_is_reported_by_line_before_the_screen_is_taken(void **state) {
    const TestEngine *engine = *state;
    scene_write_rc(engine, "set mouse off\nbind all w refersh\n");
    g_autofree char *program = built_program("cordon");
    g_autoptr(Screen) screen =
        screen_start(&(ScreenOptions){.argv = (const char *const[]){program, NULL},
                                      .env = (const char *const *)engine->environment->pdata,
                                      .columns = 200});
    assert_int_equal(WEXITSTATUS(screen_wait_for_exit(screen)), 2);
    assert_contains(screen_text(screen), "cordonrc:2: no key can run 'refersh'");
}

static void read_only_mode_has_no_holes(void **state) {
    scene_install(*state, "crm");
    int64_t revision = scene_revision(*state);
    g_autoptr(Screen) screen = screen_start_console(*state, WITH_ARGUMENTS("--read-only"));
    assert_int_equal(screen_wait_for(screen, "read-only"), 0);
    static const char *const ATTEMPTS[] = {"s",
                                           "d",
                                           ":suspend crm\r",
                                           ":stage suspend crm\r",
                                           ":run x.crm.job.run\r",
                                           ":engine stop\r"};
    for (size_t i = 0; i < G_N_ELEMENTS(ATTEMPTS); i++) {
        screen_type(screen, ATTEMPTS[i]);
        screen_wait_for_pattern(screen, "\n.*read-only");
        scene_drain_keys(screen);
    }
    assert_int_equal(scene_revision(*state), revision);
}

static void each_named_engine_has_its_own_state_and_read_only_setting(void **state) {
    g_autoptr(TestEngine) other = test_engine_start();
    scene_install(*state, "here");
    scene_install(other, "yonder");
    g_autofree char *rc = g_strdup_printf("engine prod %s read-only\nengine dead %s.none\n",
                                          other->socket, other->socket);
    scene_write_rc(*state, rc);
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    screen_command(screen, "use-engine dead");
    screen_wait_for(screen, "dead/default  OFFLINE");
    screen_wait_for(screen, "Not connected, so there is nothing to show");
    screen_type(screen, ":use-engine p" PRESS_TAB PRESS_ENTER);
    screen_wait_for(screen, "prod/default  live  read-only");
    scene_wait_for_selection(screen, "yonder");
    screen_type(screen, "E");
    scene_wait_for_selection(screen, "local");
    screen_type(screen, PRESS_ENTER);
    scene_wait_for_selection(screen, "here");
    screen_wait_for(screen, "local/default  live  rev");
}

static void the_project_switcher_changes_every_view(void **state) {
    scene_install(*state, "crm");
    api_change(*state, "default", "{`op`:`project_add`,`name`:`shop`}");
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    screen_type(screen, "P");
    scene_wait_for_selection(screen, "default");
    screen_type(screen, "j" PRESS_ENTER);
    screen_wait_for(screen, "local/shop");
    screen_wait_until_gone(screen, "crm");
    screen_command(screen, "use-project default");
    scene_wait_for_selection(screen, "crm");
}

static void the_sandbox_shows_each_layer_beside_the_effective_value(void **state) {
    TestEngine *engine = *state;
    g_autofree char *patch = write_file(scratch_folder(), "platform.json", "{\"timeoutMs\": 777}");
    test_engine_stop(engine);
    test_engine_launch(engine, "--platform-patch %s", patch);
    api_change(engine, "default", "{`op`:`patch_set`,`key`:`timeoutMs`,`value`:`555`}");
    g_autoptr(Screen) screen = screen_start_console(engine, NULL);
    screen_type(screen, "4/timeoutMs" PRESS_ENTER);
    screen_wait_for_pattern(screen, "DEFAULT +PLATFORM +PROJECT +EFFECTIVE");
    screen_wait_for_pattern(screen, "timeoutMs +[0-9,]+ +777 +555 +555");
}

static void the_prompt_completes_names_and_keeps_its_history(void **state) {
    scene_install(*state, "crm");
    g_autoptr(Screen) first = screen_start_console(*state, NULL);
    screen_type(first, ":patch " PRESS_TAB);
    screen_wait_for_pattern(first, "undo +unset");
    screen_type(first, PRESS_CTRL_U "help gra" PRESS_TAB PRESS_ENTER);
    screen_wait_for(first, "Esc closes");
    screen_command(first, "sandbx");
    screen_wait_for(first, "did you mean 'sandbox'?");
    screen_type(first, ":sand" PRESS_TAB PRESS_ENTER);
    screen_wait_for(first, "[4 Sandbox]");
    screen_command(first, "credential set crm --secret token=hunter2");
    screen_wait_for(first, "--secret takes a field's name alone");

    g_autoptr(Screen) second = screen_start_console(*state, NULL);
    screen_type(second, ":" PRESS_UP);
    screen_wait_for_pattern(second, "^:sandbox");
    screen_type(second, PRESS_CTRL_R "gran");
    screen_wait_for(second, "help grant");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ENGINE_TEST(keys_can_be_unbound_and_rebound_and_the_help_follows),
        ENGINE_TEST(no_single_key_changes_anything),
        ENGINE_TEST(a_faulty_cordonrc_is_reported_by_line_before_the_screen_is_taken),
        ENGINE_TEST(read_only_mode_has_no_holes),
        ENGINE_TEST(each_named_engine_has_its_own_state_and_read_only_setting),
        ENGINE_TEST(the_project_switcher_changes_every_view),
        ENGINE_TEST(the_sandbox_shows_each_layer_beside_the_effective_value),
        ENGINE_TEST(the_prompt_completes_names_and_keeps_its_history),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
