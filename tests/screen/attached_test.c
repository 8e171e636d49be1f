// The console on an attached Zebflow, where it only looks on.
#include <sqlite3.h>
#include <stdio.h>

#include "tests/support/scene.h"

static void log_a_refusal(const char *project) {
    g_autofree char *path = write_file(project, "data/logs/invocations.db", "");
    g_autoptr(json_t) trace = json_make(
        "[{`node_id`:`sync`,`node_kind`:`x.crm.job.run`,`status`:`ok`,`input`:{},`output`:{`job`:"
        "{`ok`:false,`error`:{`code`:`FW_EGRESS_UNDECLARED_HOST`,`message`:`http.response.fetch "
        "outbound host 'evil.test' is not declared by node bundle 'crm' (spec.hosts: "
        "api.crm.test)`}}}}]");
    g_autofree char *text = json_format(trace);
    char *sql = sqlite3_mprintf(
        "CREATE TABLE pipeline_invocations (id INTEGER PRIMARY KEY AUTOINCREMENT, file_rel_path, "
        "run_id, status, trigger, at, duration_ms, error, trace_json);"
        "INSERT INTO pipeline_invocations (run_id, at, trace_json) VALUES ('r', 1790000100, %Q)",
        text);
    sqlite3 *db;
    assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
    sqlite3_free(sql);
}

// acme/shop has a bundle and a refusal; acme/quiet has neither.
static int set_up(void **state) {
    const char *data = scratch_folder();
    g_autofree char *shop = g_build_filename(data, "users/acme/shop", NULL);
    g_autofree char *folder = g_build_filename(shop, "data/hub/nodes/acme.crm", NULL);
    g_free(write_file(shop, "data/hub/nodes/.keep", ""));
    g_free(write_file(data, "users/acme/quiet/repo/zebflow.yaml", ""));
    BundleSketch crm = {"crm", .hosts = "api.crm.test", .nodes = NODE_FETCH};
    assert_int_equal(rename(bundle_write(&crm), folder), 0);
    log_a_refusal(shop);
    *state = test_engine_new();
    test_engine_launch(*state, "--zebflow %s", data);
    return 0;
}

static Screen *open_project(const TestEngine *engine, const char *name) {
    Screen *screen = screen_start_console(engine, NULL);
    g_autofree char *keys = g_strconcat("P/", name, PRESS_ENTER, NULL);
    screen_type(screen, keys);
    scene_wait_for_selection(screen, name);
    screen_type(screen, PRESS_ENTER);
    screen_wait_for(screen, "read-only");
    return screen;
}

static void its_capabilities_are_only_disclosed_and_its_refusals_only_reported(void **state) {
    g_autoptr(Screen) screen = open_project(*state, "acme/shop");
    screen_wait_for_pattern(screen, "Network +disclosed");
    screen_wait_for(screen, "! reads on");
    screen_type(screen, "!");
    screen_wait_for_pattern(screen, "^│ .*stores every payload");
    screen_type(screen, "q2");
    screen_wait_for_pattern(screen, "^> .*evil\\.test .*reported");
    screen_wait_for(screen, "Reported, not verified");
    screen_type(screen, "3");
    screen_wait_for_pattern(screen, "OPEN +ceiling");
}

static void an_empty_feed_there_means_not_observed(void **state) {
    g_autoptr(Screen) screen = open_project(*state, "acme/quiet");
    screen_type(screen, "2");
    screen_wait_for(screen, "No refusal has been observed.");
    screen_wait_for(screen, "capture level");
}

static void a_change_is_refused_with_what_to_do_in_zebflow(void **state) {
    g_autoptr(Screen) screen = open_project(*state, "acme/shop");
    screen_command(screen, "remove crm");
    screen_wait_for(screen, "in Zebflow");
    assert_false(screen_shows(screen, "to apply"));
}

static void a_patch_is_drafted_previewed_and_exported(void **state) {
    g_autoptr(Screen) screen = open_project(*state, "acme/shop");
    screen_type(screen, "4");
    scene_wait_for_selection(screen, "allowNet");
    screen_type(screen, " ");
    screen_wait_for(screen, "1 staged");
    screen_type(screen, "c");
    screen_wait_for(screen, "This is only a preview");
    screen_type(screen, PRESS_ENTER);
    screen_wait_for(screen, "1 staged");
    g_autofree char *path = g_build_filename(scratch_folder(), "patch.json", NULL);
    screen_type(screen, "e");
    screen_type(screen, path);
    screen_type(screen, PRESS_ENTER);
    screen_wait_for(screen, "Wrote the patch");
    g_autoptr(json_t) patch = json_load_file(path, 0, NULL);
    assert_json(patch, "{`dangerZone`:{`allowNet`:true}}");
}

static void the_shell_does_not_call_its_capabilities_enforced(void **state) {
    const Process *printed = cordon(*state, "bundle crm --project acme/shop");
    assert_contains(printed->out, "disclosed");
    assert_contains(printed->out, "use not observed");
    assert_lacks(printed->out, "enforced");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(its_capabilities_are_only_disclosed_and_its_refusals_only_reported),
        cmocka_unit_test(an_empty_feed_there_means_not_observed),
        cmocka_unit_test(a_change_is_refused_with_what_to_do_in_zebflow),
        cmocka_unit_test(a_patch_is_drafted_previewed_and_exported),
        cmocka_unit_test(the_shell_does_not_call_its_capabilities_enforced),
    };
    return cmocka_run_group_tests(tests, set_up, test_engine_teardown);
}
