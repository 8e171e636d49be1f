// What each sandbox key changes for a project's own scripts.
#include "tests/support/rig.h"

static const json_t *script(Rig *rig, const char *source) {
    g_autofree char *config = g_strdup_printf("`source`:`%s`", source);
    return rig_node(rig, "n.script", config, "{}");
}

static void allow_net_hosts_confines_allow_net(void **state) {
    Rig *rig = *state;
    rig_patch(rig, "allowNet", "on");
    rig_patch(rig, "allowNetHosts", "api.test");
    assert_json(script(rig,
                       "return (await fetch('http://api.test/echo', {method: 'put', body: 'b', "
                       "headers: {a: '1'}})).json()"),
                "{`payload`:{`method`:`PUT`,`body`:`b`,`headers`:{`a`:`1`}}}");
    assert_refused(script(rig, "await fetch('http://other.test/')"), "sandbox_denied");
    assert_refused(script(rig, "await fetch('http://api.test/redirect?to=http://other.test/')"),
                   "sandbox_denied");
}

static void a_scripts_fetch_goes_through_the_address_guard(void **state) {
    Rig *rig = *state;
    rig_patch(rig, "allowNet", "on");
    rig_patch(rig, "privateNet.allow", NULL);
    assert_refused(script(rig, "await fetch('http://api.test/')"), "FW_EGRESS_DENIED");
    assert_ran(script(rig, "await fetch('http://api.test/').catch(() => {})"));
    assert_json(api_get(rig->engine, "/v1/refusals?count=1")->json, "{`total`:2}");
    assert_int_equal(origin_connections(rig->origin), 0);
}

static void a_script_may_fetch_in_parallel_and_leave_requests_behind(void **state) {
    Rig *rig = *state;
    rig_patch(rig, "allowNet", "on");
    assert_json(script(rig,
                       "fetch('http://api.test/hang'); return Promise.all([200, 404].map("
                       "async c => (await fetch('http://api.test/status?code=' + c)).status))"),
                "{`payload`:[200,404]}");
    rig_patch(rig, "outboundCalls", "3");
    assert_refused(script(rig, "for (;;) await fetch('http://api.test/').catch(() => {})"),
                   "limit_exceeded");
}

static void capabilities_choose_the_helpers_on_n(void **state) {
    Rig *rig = *state;
    static const char source[] = "return [typeof n.time?.now, typeof n.math?.imul]";
    assert_json(script(rig, source), "{`payload`:[`function`,`function`]}");
    rig_patch(rig, "capabilities", "math.imul");
    assert_json(script(rig, source), "{`payload`:[`undefined`,`function`]}");
}

static void unbounded_limits_lift_the_range_of_a_limit(void **state) {
    Rig *rig = *state;
    rig_patch(rig, "allowUnboundedLimits", "on");
    rig_patch(rig, "maxOutputBytes", "3000000");
    assert_ran(script(rig, "return 'x'.repeat(2000000)"));
}

static void an_export_imports_though_a_limit_is_no_longer_lifted(void **state) {
    Rig *rig = *state;
    rig_patch(rig, "allowUnboundedLimits", "on");
    assert_exit(cordon(rig->engine, "patch set timeoutMs 100000 --for 1h --yes"), 0);
    rig_patch(rig, "allowUnboundedLimits", NULL);
    g_autofree char *file = g_build_filename(scratch_folder(), "patch.json", NULL);
    assert_exit(cordon(rig->engine, "patch export %s", file), 0);
    assert_exit(cordon(rig->engine, "project add shop --yes"), 0);
    assert_exit(cordon(rig->engine, "patch import %s --project shop --yes", file), 0);
    assert_json(api_get(rig->engine, "/v1/patch?project=shop")->json,
                "{`effective`:{`timeoutMs`:60000}}");

    assert_exit(cordon(rig->engine, "patch import %s --yes", file), 0);
    const json_t *keys = json_at(api_get(rig->engine, "/v1/patch")->json, "keys");
    assert_non_null(json_member_text(json_find(keys, "key", "timeoutMs"), "expires"));

    api_change(rig->engine, "default",
               "{`op`:`patch_import`,`document`:{`timeoutMs`:60000,"
               "`dangerZone`:{`allowUnboundedLimits`:true}}}");
    assert_json(api_get(rig->engine, "/v1/patch")->json, "{`effective`:{`timeoutMs`:60000}}");
}

static void allow_run_runs_a_program_with_only_what_the_keys_give_it(void **state) {
    Rig *rig = *state;
    const char *folder = scratch_folder();
    g_autofree char *note = write_file(folder, "note", "shown");
    g_autofree char *source = g_strdup_printf(
        "return n.run(['sh', '-c', 'cat - %s; echo $MARK; echo new > %s'], {stdin: 'in '})", note,
        note);
    g_ptr_array_add(rig->engine->environment, g_strdup("MARK=mark"));
    rig_restart(rig);
    rig_patch(rig, "allowRun", "on");
    assert_json(script(rig, source), "{`payload`:{`stdout`:`in \\n`,`status`:2}}");
    rig_patch(rig, "allowReadPaths", folder);
    rig_patch(rig, "allowEnvKeys", "MARK");
    assert_json(script(rig, source), "{`payload`:{`stdout`:`in shownmark\\n`,`status`:2}}");
    rig_patch(rig, "allowWritePaths", folder);
    assert_json(script(rig, source), "{`payload`:{`status`:0}}");

    rig_install(rig, &(BundleSketch){"shell", .nodes = NODE_SCRIPT("await n.run(['true'])")});
    assert_refused(rig_run(rig, "shell", ""), "sandbox_denied");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(allow_net_hosts_confines_allow_net),
        RIG_TEST(a_scripts_fetch_goes_through_the_address_guard),
        RIG_TEST(a_script_may_fetch_in_parallel_and_leave_requests_behind),
        RIG_TEST(capabilities_choose_the_helpers_on_n),
        RIG_TEST(unbounded_limits_lift_the_range_of_a_limit),
        RIG_TEST(an_export_imports_though_a_limit_is_no_longer_lifted),
        RIG_TEST(allow_run_runs_a_program_with_only_what_the_keys_give_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
