// Each statement of Zebflow's confinement model, with cordon's stricter result where it differs.
#include "tests/support/rig.h"

#define TO_API "`url`:`http://api.test/`"
#define TO_OTHER "`url`:`http://other.test/private?token=abc`"
#define NODE_BUNDLE(name) \
    "{`kind`:`x." name ".job.run`,`config`:{`url`:`{{ input.function.url }}`}}"
#define NODE_CALL \
    "{`kind`:`function.result.call`,`config`:{`function`:`own`,`argument`:`{{ input.function }}`}}"
#define SCRIPT_FAILED "FW_NODE_JAVASCRIPT_SCRIPT_RUN"

static const json_t *own_script(Rig *rig, const char *source) {
    g_autofree char *config = g_strdup_printf("`source`:`%s`", source);
    return rig_node(rig, "javascript.script.run", config, "{}");
}

static void an_undeclared_host_fails_the_node_and_no_connection_is_made(void **state) {
    Rig *rig = *state;
    rig_install(rig, &(BundleSketch){"crm", .hosts = "api.test", .nodes = NODE_FETCH});
    const json_t *reply = rig_run(rig, "crm", TO_OTHER);
    assert_refused(reply, "FW_EGRESS_UNDECLARED_HOST");
    assert_json(reply, "{`payload`:{`job`:{`ok`:false,`error`:{`message`:`http.response.fetch "
                       "outbound host 'other.test' is not declared by node bundle 'crm' "
                       "(spec.hosts: api.test)`}}}}");
    assert_int_equal(origin_connections(rig->origin), 0);
    assert_json(rig_last_refusal(rig), "{`bundle`:`crm`,`node`:`n1`,`host`:`other.test`}");
    assert_lacks(api_get(rig->engine, "/v1/refusals")->text, "abc");
    assert_ran(rig_run(rig, "crm", TO_API));
}

static void a_swallowed_refusal_is_still_recorded(void **state) {
    Rig *rig = *state;
    rig_install(rig, &(BundleSketch){"crm", .hosts = "api.test", .nodes = NODE_FETCH});
    assert_ran(rig_graph(rig,
                         "{`id`:`a`,`kind`:`x.crm.job.run`,`config`:{" TO_OTHER "}},"
                         "{`id`:`b`,`kind`:`javascript.script.run`,`config`:{`source`:`return 1`}}",
                         "a:error>b", "{}"));
    assert_json(rig_last_refusal(rig), "{`bundle`:`crm`,`code`:`FW_EGRESS_UNDECLARED_HOST`}");
}

static void a_composite_inside_a_composite_answers_to_both_declarations(void **state) {
    Rig *rig = *state;
    rig_install(rig, &(BundleSketch){"inner", .hosts = "api.test,other.test", .nodes = NODE_FETCH});
    rig_install(rig, &(BundleSketch){"outer", .hosts = "api.test", .nodes = NODE_BUNDLE("inner")});
    assert_ran(rig_run(rig, "inner", TO_OTHER));
    assert_ran(rig_run(rig, "outer", TO_API));
    assert_refused(rig_run(rig, "outer", TO_OTHER), "FW_EGRESS_UNDECLARED_HOST");
    assert_json(rig_last_refusal(rig), "{`chain`:[`outer`,`inner`],`refused_by`:[`outer`]}");
}

static void a_node_whose_destination_cannot_be_read_is_refused_in_any_bundle(void **state) {
    Rig *rig = *state;
    static const char *const kinds[] = {"ai.text.generate",  "postgres.query.run",
                                        "table.query.run",   "mail.message.send",
                                        "linux.command.run", "ws.message.send"};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autofree char *node =
            g_strdup_printf("{`kind`:`%s`,`config`:{`connection`:`main`}}", kinds[i]);
        bundle_install(rig->engine,
                       &(BundleSketch){"blind", .hosts = i % 2 ? "api.test" : NULL, .nodes = node});
        assert_refused(rig_run(rig, "blind", ""), "FW_EGRESS_UNCHECKED_NODE");
    }
    assert_ended_by(rig_node(rig, "postgres.query.run", "", "{}"), "FW_NODE_UNSUPPORTED");
}

static void an_empty_host_list_reaches_nothing_until_a_host_is_granted(void **state) {
    Rig *rig = *state;
    rig_install(rig, &(BundleSketch){"quiet", .nodes = NODE_FETCH});
    rig_admit(rig, "quiet");
    assert_refused(rig_run(rig, "quiet", TO_API), "FW_EGRESS_UNDECLARED_HOST");
    rig_rule(rig, "grant", "quiet", "host", "api.test");
    assert_ran(rig_run(rig, "quiet", TO_API));
    rig_rule(rig, "revoke", "quiet", "host", "api.test");
    assert_refused(rig_run(rig, "quiet", TO_API), "FW_EGRESS_UNDECLARED_HOST");
}

static void the_sandbox_denies_everything_by_default(void **state) {
    Rig *rig = *state;
    assert_refused(own_script(rig, "await fetch('http://api.test/')"), "sandbox_denied");
    assert_refused(own_script(rig, "await n.run(['true'])"), "sandbox_denied");
    assert_ended_by(own_script(rig, "eval('1')"), SCRIPT_FAILED);
    assert_ended_by(own_script(rig, "await import('x')"), SCRIPT_FAILED);
    assert_ended_by(own_script(rig, "setTimeout(() => {}, 0)"), SCRIPT_FAILED);
    assert_int_equal(origin_connections(rig->origin), 0);
}

static void a_script_answers_to_the_sandbox_in_force(void **state) {
    Rig *rig = *state;
    rig_install(rig, &(BundleSketch){"calc", .nodes = NODE_SCRIPT("return 1")});
    static const char *const keys[][2] = {{"allowNet", "on"}, {"externalFetchHosts", "api.test"}};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        assert_ran(rig_run(rig, "calc", ""));
        rig_patch(rig, keys[i][0], keys[i][1]);
        assert_refused(rig_run(rig, "calc", ""), "FW_EGRESS_UNCHECKED_NODE");
        assert_json(own_script(rig, "return (await fetch('http://api.test/')).json()"),
                    "{`payload`:{`script`:{`ok`:true}}}");
        rig_patch(rig, keys[i][0], NULL);
    }
}

static void a_package_cannot_widen_its_own_sandbox(void **state) {
    Rig *rig = *state;
    rig_patch(rig, "allowDynamicCode", "on");
    rig_install(
        rig, &(BundleSketch){"sly", .nodes = "{`kind`:`javascript.script.run`,`config`:{`source`:"
                                             "`return eval('1')`,`metadata`:{`languageRunPatch`:"
                                             "{`dangerZone`:{`allowDynamicCode`:true}}}}}"});
    assert_ran(own_script(rig, "return eval('1')"));
    assert_ended_by(rig_run(rig, "sly", ""), SCRIPT_FAILED);
}

static void a_run_can_only_narrow_the_sandbox(void **state) {
    Rig *rig = *state;
    static const char body[] =
        "{`kind`:`n.script`,`config`:{`source`:`await fetch('http://api.test/')`},"
        "`patch`:{`dangerZone`:{`allowNet`:%s}}}";
    assert_int_equal(api_post(rig->engine, "/v1/run", body, "true")->status, 403);
    rig_patch(rig, "allowNet", "on");
    assert_ran(api_post(rig->engine, "/v1/run", body, "true")->json);
    assert_refused(api_post(rig->engine, "/v1/run", body, "false")->json, "sandbox_denied");
}

static void a_script_cannot_reach_a_node(void **state) {
    Rig *rig = *state;
    assert_json(own_script(rig, "return [typeof n.http, typeof n.pg, typeof Deno]"),
                "{`payload`:{`script`:[`undefined`,`undefined`,`undefined`]}}");
    assert_ran(
        own_script(rig, "return {kind: 'n.http.request', config: {url: 'http://api.test/'}}"));
    assert_int_equal(origin_connections(rig->origin), 0);
}

static void a_projects_own_pipeline_has_no_host_list(void **state) {
    Rig *rig = *state;
    assert_ran(rig_node(rig, "http.response.fetch", TO_OTHER, "{}"));
}

static void a_called_pipeline_stays_under_its_caller_unless_it_is_granted(void **state) {
    Rig *rig = *state;
    rig_add_pipeline(rig, "own", NODE_FETCH);
    rig_install(rig, &(BundleSketch){"caller", .hosts = "api.test", .nodes = NODE_CALL});
    assert_refused(rig_run(rig, "caller", TO_API), "capability_denied");
    rig_rule(rig, "grant", "caller", "function", "own");
    assert_json(rig_run(rig, "caller", TO_OTHER), "{`payload`:{`job`:{`status`:200}}}");

    rig_install(rig,
                &(BundleSketch){"wired", .hosts = "api.test", .nodes = NODE_CALL "," NODE_FETCH});
    assert_ran(rig_run(rig, "wired", TO_API));
    assert_refused(rig_run(rig, "wired", TO_OTHER), "FW_EGRESS_UNDECLARED_HOST");
    assert_json(rig_last_refusal(rig), "{`bundle`:`wired`,`node`:`n1`}");
}

static void the_ceiling_holds_after_a_nested_bundle_is_upgraded(void **state) {
    Rig *rig = *state;
    rig_install(rig, &(BundleSketch){"inner", .nodes = NODE_SCRIPT("return 1")});
    rig_install(rig, &(BundleSketch){"outer", .nodes = NODE_BUNDLE("inner")});
    assert_ran(rig_run(rig, "outer", ""));
    rig_install(rig, &(BundleSketch){"inner", "2.0.0",
                                     .nodes = "{`kind`:`kv.entry.get`,`config`:{`key`:`k`}}"});
    assert_ran(rig_run(rig, "inner", ""));
    assert_refused(rig_run(rig, "outer", ""), "capability_denied");
    assert_json(rig_last_refusal(rig), "{`subject`:`database`,`refused_by`:[`outer`]}");
}

static void a_capability_that_is_withheld_is_refused_before_any_io(void **state) {
    Rig *rig = *state;
    rig_install(rig, &(BundleSketch){"crm", .hosts = "api.test", .nodes = NODE_FETCH});
    api_change(rig->engine, "default", "{`op`:`withhold`,`bundle`:`crm`,`value`:`filesystem`}");
    assert_ran(rig_run(rig, "crm", TO_API));
    api_change(rig->engine, "default", "{`op`:`withhold`,`bundle`:`crm`,`value`:`network`}");
    assert_refused(rig_run(rig, "crm", TO_API), "capability_denied");
    assert_int_equal(origin_request_count(rig->origin), 1);
}

static void a_scheduled_run_has_its_own_projects_sandbox_and_files(void **state) {
    Rig *rig = *state;
    g_autofree char *files = rig_files(rig);
    g_free(write_file(files, "note.txt", "mine"));
    rig_patch(rig, "allowNet", "on");
    rig_add_pipeline(rig, "report",
                     NODE_SCRIPT("await fetch('http://api.test/' + await (await "
                                 "fetch('/note.txt')).text())"));
    api_change(rig->engine, "default", "{`op`:`schedule_add`,`kind`:`report`,`every`:`1s`}");
    wait_until(origin_request_count(rig->origin) >= 2);
    assert_json(origin_request(rig->origin, -1), "{`target`:`/mine`}");
    rig_restart(rig);
    int before = origin_request_count(rig->origin);
    wait_until(origin_request_count(rig->origin) > before);
}

static void suspending_cancels_running_work_and_lasts_until_resumed(void **state) {
    Rig *rig = *state;
    rig_install(rig, &(BundleSketch){"slow", .hosts = "api.test", .nodes = NODE_FETCH});
    g_autoptr(Process) run =
        cordon_start(rig->engine, "run x.slow.job.run --config '{`url`:`http://api.test/hang`}'");
    wait_until(origin_request_count(rig->origin) == 1);
    api_change(rig->engine, "default", "{`op`:`suspend`,`bundle`:`slow`}");
    process_wait(run);
    assert_exit(run, 3);
    wait_until(origin_open_connections(rig->origin) == 0);
    assert_contains(rig_message(rig_run(rig, "slow", TO_API)), "suspended");
    api_change(rig->engine, "default", "{`op`:`resume`,`bundle`:`slow`}");
    assert_ran(rig_run(rig, "slow", TO_API));
}

static void a_lifecycle_hook_answers_to_its_bundles_hosts(void **state) {
    Rig *rig = *state;
    const char *folder = bundle_write(
        &(BundleSketch){"hooked", .hosts = "api.test",
                        .nodes = "{`kind`:`http.response.fetch`,`config`:{" TO_OTHER "}}"});
    g_autofree char *path = g_build_filename(folder, "definition.json", NULL);
    g_autoptr(json_t) manifest = json_parse_file(path, 1 << 20, NULL);
    json_object_update_new(json_at(manifest, "spec.nodes.0"),
                           json_make("{`run`:null,`definition`:null,`trigger`:{`type`:`cron`},"
                                     "`lifecycle`:{`on_activate`:{`function`:`main`}}}"));
    assert_int_equal(json_dump_file(manifest, path, 0), 0);
    api_change(rig->engine, "default", "{`op`:`install`,`path`:`%s`}", folder);
    rig_admit(rig, "hooked");
    assert_refused(cordon(rig->engine, "run x.hooked.job.run --hook on_activate --json")->json,
                   "FW_EGRESS_UNDECLARED_HOST");
    assert_int_equal(origin_connections(rig->origin), 0);
}

static void an_expression_gets_nothing_that_the_sandbox_opens_to_scripts(void **state) {
    Rig *rig = *state;
    rig_patch(rig, "allowNet", "on");
    rig_patch(rig, "allowRun", "on");
    const char *uses[] = {"fetch('http://api.test/')", "n.run(['true'])", "n.time.now()"};
    for (size_t i = 0; i < G_N_ELEMENTS(uses); i++) {
        g_autofree char *config = g_strdup_printf("`key`:`k`,`value`:`{{ %s }}`", uses[i]);
        assert_ended_by(rig_node(rig, "kv.entry.put", config, "{}"), "FW_EXPR_EVAL");
    }
    assert_int_equal(origin_connections(rig->origin), 0);
}

static void a_granted_function_still_meets_the_address_guard_and_the_limits(void **state) {
    Rig *rig = *state;
    rig_add_pipeline(rig, "own", NODE_FETCH);
    rig_install(rig, &(BundleSketch){"caller", .nodes = NODE_CALL});
    rig_rule(rig, "grant", "caller", "function", "own");
    assert_ran(rig_run(rig, "caller", TO_API));
    rig_patch(rig, "outboundCalls", "0");
    assert_refused(rig_run(rig, "caller", TO_API), "limit_exceeded");
    rig_patch(rig, "outboundCalls", NULL);
    rig_patch(rig, "privateNet.allow", NULL);
    assert_refused(rig_run(rig, "caller", TO_API), "FW_EGRESS_DENIED");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(an_undeclared_host_fails_the_node_and_no_connection_is_made),
        RIG_TEST(a_swallowed_refusal_is_still_recorded),
        RIG_TEST(a_composite_inside_a_composite_answers_to_both_declarations),
        RIG_TEST(a_node_whose_destination_cannot_be_read_is_refused_in_any_bundle),
        RIG_TEST(an_empty_host_list_reaches_nothing_until_a_host_is_granted),
        RIG_TEST(the_sandbox_denies_everything_by_default),
        RIG_TEST(a_script_answers_to_the_sandbox_in_force),
        RIG_TEST(a_package_cannot_widen_its_own_sandbox),
        RIG_TEST(a_run_can_only_narrow_the_sandbox),
        RIG_TEST(a_script_cannot_reach_a_node),
        RIG_TEST(a_projects_own_pipeline_has_no_host_list),
        RIG_TEST(a_called_pipeline_stays_under_its_caller_unless_it_is_granted),
        RIG_TEST(the_ceiling_holds_after_a_nested_bundle_is_upgraded),
        RIG_TEST(a_capability_that_is_withheld_is_refused_before_any_io),
        RIG_TEST(a_scheduled_run_has_its_own_projects_sandbox_and_files),
        RIG_TEST(suspending_cancels_running_work_and_lasts_until_resumed),
        RIG_TEST(a_lifecycle_hook_answers_to_its_bundles_hosts),
        RIG_TEST(an_expression_gets_nothing_that_the_sandbox_opens_to_scripts),
        RIG_TEST(a_granted_function_still_meets_the_address_guard_and_the_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
