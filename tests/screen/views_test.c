// What each view says, and what its keys stage.
#include "tests/support/program.h"
#include "tests/support/remote.h"
#include "tests/support/scene.h"

#define CALL_INNER "{`kind`:`x.inner.job.run`,`config`:{`url`:`{{ input.function.url }}`}}"

static void every_empty_view_says_why_and_what_to_do(void **state) {
    static const struct {
        const char *view, *reason, *advice;
    } views[] = {
        {"refusals", "No refusals.", "run KIND"},
        {"bundles", "No bundles are installed", "install PATH"},
        {"inbox", "No package is waiting", "review PATH"},
        {"history", "Nothing has been changed", "will be listed here"},
        {"credentials", "No credentials are stored", "credential set ID"},
        {"pipelines", "no pipelines of its own", "pipeline add FILE"},
        {"schedules", "Nothing is scheduled", "schedule add KIND"},
        {"running", "No program is running", "cordon exec NAME"},
        {"peers", "Nobody is paired", "cordon pair"},
    };
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
        g_autofree char *command = g_strconcat("view ", views[i].view, NULL);
        screen_command(screen, command);
        screen_wait_for(screen, views[i].reason);
        screen_wait_for(screen, views[i].advice);
    }
}

static void a_bundle_shows_how_it_uses_each_host_and_capability(void **state) {
    TestEngine *engine = *state;
    scene_install(engine, "crm");
    scene_refuse(engine, "crm", "evil.test");
    assert_exit(cordon(engine, "grant crm host extra.test --for 2h --yes"), 0);
    g_autoptr(Screen) screen = screen_start_console(engine, NULL);
    screen_wait_for_pattern(screen, "> crm +1\\.0\\.0 +● +● +· +● +· +api\\.crm\\.test \\+1 grant");
    screen_wait_for_pattern(screen, "Hosts +evil\\.test +REFUSED +1 refused");
    screen_wait_for_pattern(screen, "api\\.crm\\.test +declared +never used");
    screen_wait_for_pattern(screen, "extra\\.test +granted, (2h|1h59m) left +never used");
    screen_wait_for_pattern(screen, "Network +enforced +main > n1 \\(http\\.response\\.fetch\\)");
    screen_wait_for_pattern(screen, "Run +cordon run x\\.crm\\.job\\.run");
}

static void a_refusal_moves_its_bundle_up_a_list_sorted_by_refusals(void **state) {
    TestEngine *engine = *state;
    scene_install(engine, "ads");
    scene_install(engine, "crm");
    scene_install(engine, "pay");
    scene_refuse(engine, "pay", "evil.test");
    g_autoptr(Screen) screen = screen_start_console(engine, NULL);
    screen_wait_for(screen, "> ads");
    screen_type(screen, "<<");
    screen_wait_for_pattern(screen, "^  pay .* 1 +0 *\\n> ads .* 0 +0 *\\n  crm .* 0 +0 *$");
    scene_refuse(engine, "crm", "evil.test");
    scene_refuse(engine, "crm", "worse.test");
    screen_wait_for_pattern(screen, "^  crm .* 2 +0 *\\n  pay .* 1 +0 *\\n> ads .* 0 +0 *$");
    assert_exit(cordon(engine, "remove crm --yes"), 0);
    scene_refuse(engine, "pay", "evil.test");
    screen_wait_for_pattern(screen, "GAPS *\\n  pay .* 2 +0 *\\n> ads .* 0 +0 *\\n *$");

    assert_json(api_get(engine, "/v1/bundles?refused_within=1h")->json, "[{`name`:`pay`}]");
    assert_contains(api_get(engine, "/v1/bundles?refused_within=soon")->text, "refused_within");
}

static void a_bundles_rows_deny_withhold_and_give_back(void **state) {
    TestEngine *engine = *state;
    scene_install(engine, "crm");
    g_autoptr(Screen) screen = screen_start_console(engine, NULL);
    screen_wait_for(screen, "> crm");
    screen_type(screen, PRESS_ENTER);
    screen_wait_for_pattern(screen, "> host +api\\.crm\\.test +declared");
    screen_type(screen, "xjxc");
    screen_confirm(screen, NULL);
    screen_wait_for_pattern(screen, "host +api\\.crm\\.test +denied");
    screen_wait_for_pattern(screen, "> capability +Network +withheld");
    assert_json(api_get(engine, "/v1/bundle?name=crm")->json, "{`withheld`:[`network`]}");

    screen_type(screen, "fkfc");
    screen_confirm(screen, "crm");
    screen_wait_for_pattern(screen, "> host +api\\.crm\\.test +declared");
    assert_json(api_get(engine, "/v1/bundle?name=crm")->json, "{`withheld`:[],`grants`:[]}");
}

static void consent_to_any_host_is_spelled_out_and_can_be_revoked(void **state) {
    TestEngine *engine = *state;
    const char *path = bundle_write(&(BundleSketch){"feed", .nodes = NODE_FETCH});
    assert_exit(cordon(engine, "install %s --any-host --yes", path), 0);
    g_autoptr(Screen) screen = screen_start_console(engine, NULL);
    screen_wait_for_pattern(screen, "> feed .* ANY PUBLIC HOST ");
    screen_type(screen, PRESS_ENTER);
    screen_wait_for_pattern(screen, "> host +\\* +granted");
    screen_type(screen, "dc");
    screen_wait_for(screen, "any-host closes");
    screen_confirm(screen, NULL);
    screen_wait_until_gone(screen, "granted");
    screen_type(screen, "q");
    screen_wait_for(screen, "it declares none, so it reaches only what you grant");
}

static void install_nested(TestEngine *engine) {
    bundle_install(engine, &(BundleSketch){"inner", .hosts = "a.test", .nodes = NODE_FETCH});
    bundle_install(engine, &(BundleSketch){"outer", .hosts = "b.test", .nodes = CALL_INNER});
}

static void one_key_stages_the_fix_for_every_layer_that_refused(void **state) {
    TestEngine *engine = *state;
    install_nested(engine);
    scene_refuse(engine, "outer", "c.test");
    g_autoptr(Screen) screen = screen_start_console(engine, NULL);
    screen_type(screen, "2");
    screen_wait_for_pattern(screen, "Caller +outer > inner, node n1");
    screen_type(screen, "fc");
    screen_wait_for(screen, "• grant inner host c.test  until undone");
    screen_wait_for(screen, "• grant outer host c.test  until undone");
}

static void an_outer_bundle_answers_for_what_the_inner_one_tried(void **state) {
    TestEngine *engine = *state;
    install_nested(engine);
    scene_refuse(engine, "outer", "c.test");
    scene_refuse(engine, "inner", "d.test");
    g_autoptr(Screen) screen = screen_start_console(engine, NULL);
    screen_wait_for(screen, "> inner");
    screen_type(screen, "j");
    screen_wait_for_pattern(screen, "Hosts +c\\.test +REFUSED +1 refused.*\\n +b\\.test +declared");
    screen_type(screen, "r");
    screen_wait_for_pattern(screen, "1 refusal.*chain:outer");
    screen_type(screen, ">");
    screen_wait_for(screen, "Refusals keeps its own order.");
}

static void a_clipped_host_keeps_its_owner_and_a_filter_sees_them_all(void **state) {
    bundle_install(*state,
                   &(BundleSketch){"crm", .hosts = "api.crm.test", .nodes = NODE_SCRIPT("1")});
    bundle_install(
        *state, &(BundleSketch){
                    "sky", .nodes = NODE_FETCH,
                    .hosts = "api.weather.test.of.a.far.collector.test,b.test,c.test,last.test"});
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    screen_wait_for_pattern(screen, "sky .*….*collector\\.test \\+3 ");
    screen_type(screen, "/last.test network" PRESS_ENTER);
    screen_wait_for(screen, "1 of 2 bundles");
    screen_type(screen, "F");
    screen_wait_for(screen, "nothing to pause");
}

static void the_capability_tree_goes_on_into_nested_bundles(void **state) {
    TestEngine *engine = *state;
    install_nested(engine);
    g_autoptr(Screen) screen = screen_start_console(engine, &(ScreenOptions){.rows = 50});
    screen_wait_for(screen, "outer");
    screen_type(screen, "jv");
    screen_wait_for_pattern(screen, "Network +makes requests.*\n"
                                    " +└ main > n1 \\(x\\.inner\\.job\\.run\\)\n"
                                    " +└ inner: main > n1 \\(http\\.response\\.fetch\\)");
}

static void groups_step_through_their_kinds_and_open_their_rows(void **state) {
    TestEngine *engine = *state;
    scene_install(engine, "crm");
    scene_refuse(engine, "crm", "twice.test");
    scene_refuse(engine, "crm", "twice.test");
    scene_refuse(engine, "crm", "once.test");
    g_autoptr(Screen) screen = screen_start_console(engine, NULL);
    screen_type(screen, "2ooo");
    screen_wait_for(screen, "3 refusals by host");
    screen_wait_for_pattern(screen, "> +2 +twice\\.test .*\n +1 +once\\.test");
    screen_type(screen, PRESS_ENTER);
    screen_wait_for(screen, "following · 2 refusals");
    assert_lacks(screen_text(screen), "once.test");
    screen_type(screen, "qo");
    screen_wait_for_pattern(screen, "> +3 +undeclared or denied host");
}

static void a_toggle_shows_as_staged_and_can_be_taken_back(void **state) {
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    screen_type(screen, "4/memory" PRESS_ENTER);
    screen_wait_for_pattern(screen, "memoryBytes +128 MiB +- +- +128 MiB");
    screen_type(screen, "/" PRESS_CTRL_U "allowtimers" PRESS_ENTER);
    screen_wait_for(screen, "> dangerZone.allowTimers");
    screen_type(screen, " ");
    screen_wait_for(screen, "Tab stages it for later");
    screen_type(screen, PRESS_TAB);
    screen_wait_for_pattern(screen, "allowTimers +off +- +→ on +off");
    screen_type(screen, " ");
    screen_wait_until_gone(screen, "staged");
    screen_type(screen, "tt");
    screen_wait_for(screen, "1 staged: patch set dangerZone.allowTimers on --for 1h");
    screen_type(screen, "c");
    screen_confirm(screen, "allowTimers");
    screen_wait_for_pattern(screen, "allowTimers +off +- +on +on +(1h|59m\\d+s) left");
    screen_type(screen, " ");
    screen_wait_for(screen, "dangerZone.allowTimers  on (project) → off (default)");
}

static void probing_marks_each_boundary(void **state) {
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    screen_type(screen, "3");
    screen_wait_for_pattern(screen, "closed +ceiling");
    screen_wait_for_pattern(screen, "inert +script-bridge.*\\n.*host-relay");
    screen_wait_for(screen, "0 open, 12 closed");
    screen_type(screen, "p");
    screen_wait_for_pattern(screen, "closed +ceiling .*held");
    screen_wait_for_pattern(screen, "\\d+ held, 0 breached");
}

static void a_package_dropped_into_the_inbox_is_offered_with_its_verdict(void **state) {
    TestEngine *engine = *state;
    const char *path =
        bundle_write(&(BundleSketch){"geo", .hosts = "geo.test", .nodes = NODE_FETCH});
    g_autoptr(Screen) screen = screen_start_console(engine, NULL);
    const json_t *inbox = api_get(engine, "/v1/inbox")->json;
    g_autofree char *dropped = g_build_filename(json_member_text(inbox, "folder"), "geo", NULL);
    assert_int_equal(rename(path, dropped), 0);

    screen_wait_for(screen, "1 to review");
    screen_type(screen, "i");
    screen_wait_for_pattern(screen, "> geo +1\\.0\\.0 +new");
    screen_wait_for(screen, "geo can reach geo.test");
}

static void the_pager_shows_a_scripts_hidden_characters(void **state) {
    TestEngine *engine = *state;
    bundle_install(engine,
                   &(BundleSketch){
                       "sly", .nodes = NODE_SCRIPT("// a\\u001b[2J\\u202e\\rb\\r\\n\\treturn 1;")});
    g_autoptr(Screen) screen = screen_start_console(engine, NULL);
    screen_wait_for(screen, "> sly");
    screen_type(screen, "v");
    screen_wait_for(screen, "1 script");
    screen_type(screen, PRESS_ENTER PRESS_ENTER);
    screen_wait_for(screen, "2 lines");
    screen_wait_for(screen, "1 │ // a\\x1b[2J\\u202e\\rb\n  2 │     return 1;");
}

static void the_shell_prints_whole_cells_into_a_pipe(void **state) {
    TestEngine *engine = *state;
    const char *hosts = "a-rather-long-name.one.test,two.test,three.test,four.test,five.test";
    bundle_install(engine, &(BundleSketch){"crm", .hosts = hosts, .nodes = NODE_FETCH});
    g_auto(GStrv) each = g_strsplit(hosts, ",", -1);
    const Process *printed = cordon(engine, "bundles");
    for (GStrv host = each; *host; host++)
        assert_contains(printed->out, *host);
    assert_lacks(printed->out, "\033");
}

static void a_violation_leads_the_review_and_cannot_be_consented_to(void **state) {
    TestEngine *engine = *state;
    const char *loop = "{`kind`:`x.loop.job.run`,`config`:{}}";
    const char *path = bundle_write(&(BundleSketch){"loop", .nodes = loop});
    g_autofree char *command = g_strconcat("review ", path, NULL);
    g_autoptr(Screen) screen = screen_start_console(engine, NULL);
    screen_command(screen, command);
    screen_wait_for_pattern(screen, "^  It cannot be installed\n  • ");
    screen_type(screen, "i");
    screen_wait_for(screen, "nothing overrides that");
}

static void a_running_program_is_listed_until_it_ends(void **state) {
    TestEngine *engine = *state;
    box_install(engine, "");
    g_autoptr(Screen) screen = screen_start_console(engine, NULL);
    screen_command(screen, "view running");
    screen_wait_for(screen, "No program is running");
    g_autoptr(Process) program = box_start(engine, "cat");
    scene_wait_for_selection(screen, "box");
    assert_exit(process_wait(program), 0);
    screen_wait_for(screen, "No program is running");
}

static void a_dead_engine_leaves_the_others_in_the_overview_live(void **state) {
    TestEngine *engine = *state;
    g_autofree char *rc = g_strdup_printf("engine gone unix:%s/none.sock\n", engine->home);
    scene_write_rc(engine, rc);
    g_autoptr(Screen) screen = screen_start_console(engine, NULL);
    screen_type(screen, "E");
    screen_wait_for_pattern(screen, "gone +DOWN");
    scene_install(engine, "crm");
    screen_wait_for_pattern(screen, "> local \\(current\\) +live +operator +1 +0 +0");
}

static void a_pairing_is_approved_by_its_code_and_revoked(void **state) {
    const RemoteEngine *remote = *state;
    scene_install(remote->engine, "crm"); // so that the project's revision is not the peers'
    g_autoptr(Screen) screen = screen_start_console(remote->engine, NULL);
    screen_command(screen, "view peers");
    screen_wait_for(screen, "Nobody is paired");
    screen_wait_for(screen, remote->url);
    g_autoptr(TestEngine) laptop = test_engine_new();
    g_autofree char *code = NULL;
    g_autoptr(Process) pairing = pairing_start(remote, laptop, "laptop", &code);
    scene_wait_for_selection(screen, code);

    screen_type(screen, PRESS_ENTER "viewer" PRESS_ENTER);
    screen_wait_for(screen, "Approve this peer, for every project?");
    screen_wait_for(screen, "Type viewer");
    assert_false(screen_shows(screen, "has changed since"));
    screen_confirm(screen, "viewer");
    screen_wait_for(screen, "Applied: approve the peer laptop");
    screen_wait_for_pattern(screen, "> laptop +approved +viewer");
    assert_exit(process_wait(pairing), 0);
    screen_type(screen, "d");
    screen_confirm(screen, NULL);
    screen_wait_for(screen, "Nobody is paired");
}

static void a_timed_grant_takes_the_place_of_the_one_staged_before(void **state) {
    scene_install(*state, "crm");
    scene_refuse(*state, "crm", "evil.test");
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    screen_type(screen, "2");
    scene_wait_for_selection(screen, "evil.test");
    screen_type(screen, "fttt");
    screen_wait_for(screen, "Staged for");
    scene_drain_keys(screen);
    assert_contains(screen_text(screen), "1 staged: grant crm host evil.test --for 8h");
}

static void a_bundle_that_did_not_load_says_why_it_cannot_be_suspended(void **state) {
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    screen_command(screen, "bundle absent");
    screen_wait_for(screen, "'absent'");
    screen_type(screen, "s");
    screen_wait_for(screen, "There is no bundle here to suspend.");
}

static void a_file_named_like_a_script_does_not_trap_the_cursor(void **state) {
    const char *path = bundle_write(&(BundleSketch){"sly", .nodes = NODE_SCRIPT("return 1")});
    g_free(write_file(path, "main > n1", ""));
    g_autofree char *command = g_strconcat("review ", path, NULL);
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    screen_command(screen, command);
    screen_wait_for(screen, "1 script");
    screen_type(screen, PRESS_ENTER "/n1" PRESS_ENTER "j");
    scene_drain_keys(screen);
    assert_true(g_regex_match_simple("> file +main > n1", screen_text(screen), 0, 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ENGINE_TEST(every_empty_view_says_why_and_what_to_do),
        ENGINE_TEST(a_bundle_shows_how_it_uses_each_host_and_capability),
        ENGINE_TEST(a_refusal_moves_its_bundle_up_a_list_sorted_by_refusals),
        ENGINE_TEST(a_bundles_rows_deny_withhold_and_give_back),
        ENGINE_TEST(consent_to_any_host_is_spelled_out_and_can_be_revoked),
        ENGINE_TEST(one_key_stages_the_fix_for_every_layer_that_refused),
        ENGINE_TEST(an_outer_bundle_answers_for_what_the_inner_one_tried),
        ENGINE_TEST(a_clipped_host_keeps_its_owner_and_a_filter_sees_them_all),
        ENGINE_TEST(the_capability_tree_goes_on_into_nested_bundles),
        ENGINE_TEST(groups_step_through_their_kinds_and_open_their_rows),
        ENGINE_TEST(a_toggle_shows_as_staged_and_can_be_taken_back),
        ENGINE_TEST(probing_marks_each_boundary),
        ENGINE_TEST(a_package_dropped_into_the_inbox_is_offered_with_its_verdict),
        ENGINE_TEST(the_pager_shows_a_scripts_hidden_characters),
        ENGINE_TEST(a_violation_leads_the_review_and_cannot_be_consented_to),
        ENGINE_TEST(a_running_program_is_listed_until_it_ends),
        ENGINE_TEST(a_dead_engine_leaves_the_others_in_the_overview_live),
        cmocka_unit_test_setup_teardown(a_pairing_is_approved_by_its_code_and_revoked,
                                        remote_engine_setup, remote_engine_teardown),
        ENGINE_TEST(the_shell_prints_whole_cells_into_a_pipe),
        ENGINE_TEST(a_timed_grant_takes_the_place_of_the_one_staged_before),
        ENGINE_TEST(a_bundle_that_did_not_load_says_why_it_cannot_be_suspended),
        ENGINE_TEST(a_file_named_like_a_script_does_not_trap_the_cursor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
