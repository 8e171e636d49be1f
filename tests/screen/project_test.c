// What a project holds beside its bundles, and finding one's way among those views.
#include "tests/support/origin.h"
#include "tests/support/program.h"
#include "tests/support/scene.h"

static void a_stored_pipeline_is_listed_run_and_removed(void **state) {
    g_autoptr(json_t) pipeline = pipeline_make("sum", NODE_SCRIPT("return 6 * 7;"));
    g_autofree char *text = json_format(pipeline);
    g_autofree char *path = write_file(scratch_folder(), "sum.json", text);
    assert_exit(cordon(*state, "pipeline add %s --yes", path), 0);
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    screen_command(screen, "pipelines");
    screen_wait_for_pattern(screen, "^> sum +2$");
    screen_type(screen, PRESS_ENTER PRESS_ENTER);
    screen_wait_for(screen, "42");
    screen_type(screen, "qd");
    screen_confirm(screen, NULL);
    screen_wait_for(screen, "no pipelines of its own");
    screen_wait_until_gone(screen, "d remove");
}

static void a_node_kind_completes_and_its_schedule_is_listed(void **state) {
    bundle_install(*state, &(BundleSketch){"tick", .nodes = ""});
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    screen_command(screen, "schedules");
    assert_string_equal(cordon(*state, "complete -- schedule add x.t")->out, "x.tick.job.run\n");
    screen_type(screen, "ax.tick.job.run --every 1h" PRESS_ENTER);
    screen_confirm(screen, NULL);
    screen_wait_for_pattern(screen, "^> x\\.tick\\.job\\.run +1h$");
}

static void older_history_pages_in_as_it_is_reached(void **state) {
    scene_install(*state, "crm");
    g_autoptr(GString) grants = g_string_new(NULL);
    for (int i = 0; i < 1000; i++)
        g_string_append_printf(grants,
                               "%s{`op`:`grant`,`bundle`:`crm`,`kind`:`host`,`value`:`h%d.test`}",
                               i ? "," : "", i);
    api_change(*state, "default", "%s", grants->str);
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    screen_type(screen, "H");
    screen_wait_for(screen, "1,000 changes, and older ones");
    screen_type(screen, PRESS_END);
    screen_wait_for(screen, "install crm");
    assert_false(screen_shows(screen, "older ones"));

    g_autoptr(Screen) searching = screen_start_console(*state, NULL);
    screen_type(searching, "H");
    screen_wait_for(searching, "1,000 changes, and older ones");
    screen_type(searching, "/install" PRESS_ENTER);
    screen_wait_for(searching, "install crm");
}

static void the_history_shows_each_change_as_it_is_made_in_local_time(void **state) {
    scene_install(*state, "crm");
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    screen_type(screen, "H");
    scene_wait_for_selection(screen, "install crm");
    assert_exit(cordon(*state, "grant crm host a.test --for 1h --yes"), 0);
    screen_wait_for_pattern(screen, "grant crm host a\\.test +until [\\d: -]+$");
    screen_type(screen, "u");
    screen_wait_for(screen, "Undo the latest change in project default?");
    screen_confirm(screen, NULL);
    screen_wait_for(screen, "Applied as revision 3: revoke crm host a.test");
    screen_wait_for_pattern(screen, " 3 .*undo: revoke crm host a\\.test");
}

static void a_hub_packages_effects_stand_in_its_review_and_in_the_consent(void **state) {
    g_autofree char *path = source_file("tests/fuzz/package.seeds/hub.json");
    g_autofree char *command = g_strconcat("review ", path, NULL);
    g_autoptr(Screen) screen = screen_start_console(*state, &(ScreenOptions){.rows = 40});
    screen_command(screen, command);
    screen_wait_for(screen, "initial data into e from p");
    screen_type(screen, "i");
    screen_wait_for_pattern(screen, "^│ .*initial data into e from p");
    assert_lacks(screen_text(screen), "│ Composes");
}

static void
a_running_program_shows_its_connections_until_it_is_suspended(G_GNUC_UNUSED void **state) {
    g_autoptr(Origin) origin = origin_start();
    g_autoptr(TestEngine) engine = test_engine_new();
    test_engine_launch(engine, "--allow-private-net --resolve web.test=127.0.0.1:%d",
                       origin_port(origin));
    box_install(engine, ",`hosts`:[`web.test`]");
    assert_exit(cordon(engine, "grant box private 127.0.0.1:%d --yes", origin_port(origin)), 0);
    g_autoptr(Screen) screen = screen_start_console(engine, NULL);
    screen_command(screen, "running");
    screen_wait_for(screen, "No program is running");
    g_autoptr(Process) program = box_start(engine, "curl -sS http://web.test/hang");
    screen_wait_for_pattern(screen, "^> box .* 1 +web\\.test:80$");
    screen_wait_for_pattern(screen, "web\\.test:80 .* sent, .* received");
    screen_type(screen, "s");
    screen_confirm(screen, NULL);
    screen_wait_for(screen, "No program is running");
    assert_int_not_equal(process_wait(program)->status, 0);
}

static void roaming_by_name_leaves_one_step_back(void **state) {
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    screen_type(screen, "HIP");
    screen_command(screen, "credentials");
    screen_wait_for(screen, "Bundles > Credentials ");
    screen_type(screen, "p");
    screen_wait_for(screen, "p does nothing in Credentials.");
    screen_type(screen, "q");
    screen_wait_for(screen, "No bundles are installed");
    screen_command(screen, "use-project typo");
    screen_wait_for(screen, "P lists the projects");
}

static void the_help_leads_from_a_commands_name_to_its_usage(void **state) {
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    screen_type(screen, "?");
    screen_wait_for(screen, "Common jobs");
    screen_type(screen, PRESS_END);
    screen_wait_for_pattern(screen, "Sandbox +patch ");
    screen_wait_for_pattern(screen, "Getting started  +help version");
    screen_command(screen, "help patch");
    screen_wait_for(screen, "patch set KEY VALUE");
    screen_command(screen, "uninstall crm");
    screen_wait_for(screen, "did you mean 'remove'?");
}

static void the_help_option_of_a_change_shows_its_usage_at_once(void **state) {
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    screen_command(screen, "grant --help");
    screen_wait_for(screen, "usage: cordon grant BUNDLE");
}

static void a_new_project_is_asked_for_as_such_and_its_dry_run_is_not_staged(void **state) {
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    screen_command(screen, "stage project add shop --dry-run");
    screen_wait_for(screen, "a dry run cannot be staged");
    screen_command(screen, "project add shop");
    screen_wait_for(screen, "Add this project?");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ENGINE_TEST(a_stored_pipeline_is_listed_run_and_removed),
        ENGINE_TEST(a_node_kind_completes_and_its_schedule_is_listed),
        ENGINE_TEST(older_history_pages_in_as_it_is_reached),
        ENGINE_TEST(the_history_shows_each_change_as_it_is_made_in_local_time),
        ENGINE_TEST(a_hub_packages_effects_stand_in_its_review_and_in_the_consent),
        cmocka_unit_test(a_running_program_shows_its_connections_until_it_is_suspended),
        ENGINE_TEST(roaming_by_name_leaves_one_step_back),
        ENGINE_TEST(the_help_leads_from_a_commands_name_to_its_usage),
        ENGINE_TEST(the_help_option_of_a_change_shows_its_usage_at_once),
        ENGINE_TEST(a_new_project_is_asked_for_as_such_and_its_dry_run_is_not_staged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
