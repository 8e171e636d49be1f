// Every limit ends its run cleanly, and the engine serves on.
#include "tests/support/rig.h"

#define assert_breach(reply, limit)                                                              \
    assert_json(reply,                                                                           \
                "{`pin`:`error`,`refused`:true,`error`:{`code`:`limit_exceeded`,`limit`:`" limit \
                "`}}")

static const json_t *run_script(Rig *rig, const char *bundle, const char *source) {
    g_autofree char *node = g_strdup_printf(NODE_SCRIPT("%s"), source);
    rig_install(rig, &(BundleSketch){bundle, .nodes = node});
    return rig_run(rig, bundle, "");
}

static void a_runaway_loop_is_ended(void **state) {
    Rig *rig = *state;
    rig_patch(rig, "timeoutMs", "50");
    const json_t *reply = run_script(rig, "spin", "for (;;) {}");
    assert_breach(reply, "timeoutMs");
    assert_json(reply, "{`error`:{`cap`:50}}");
    assert_true(json_integer_value(json_at(reply, "error.observed")) >= 50);
    assert_json(rig_last_refusal(rig), "{`bundle`:`spin`,`code`:`limit_exceeded`}");
    assert_breach(run_script(rig, "spin", "for (;;) await 0"), "timeoutMs");
    assert_ran(run_script(rig, "spin", "return 1"));
}

static void an_allocation_bomb_is_ended(void **state) {
    Rig *rig = *state;
    rig_patch(rig, "memoryBytes", "33554432");
    rig_patch(rig, "timeoutMs", "30000");
    assert_breach(
        run_script(rig, "bomb", "const a = []; for (;;) a.push(new Uint8Array(1 << 20).fill(1))"),
        "limits.memoryBytes");
    assert_ran(run_script(rig, "bomb", "return 1"));
}

static void a_scripts_source_output_and_waiting_are_bounded(void **state) {
    Rig *rig = *state;
    rig_patch(rig, "maxSourceBytes", "1024");
    g_autofree char *padding = g_strnfill(2000, ';');
    assert_breach(run_script(rig, "big", padding), "maxSourceBytes");
    assert_breach(run_script(rig, "big", "return 'x'.repeat(300000)"), "maxOutputBytes");
    rig_patch(rig, "allowTimers", "on");
    rig_patch(rig, "timeoutMs", "100");
    rig_patch(rig, "hostKillTimeoutMs", "150");
    assert_breach(
        rig_node(rig, "n.script", "`source`:`await new Promise(f => setTimeout(f, 1e6))`", "{}"),
        "hostKillTimeoutMs");
}

static void a_gigabyte_reply_is_ended(void **state) {
    Rig *rig = *state;
    rig_install(rig, &(BundleSketch){"greedy", .hosts = "api.test", .nodes = NODE_FETCH});
    assert_breach(rig_run(rig, "greedy", "`url`:`http://api.test/bytes?count=1000000000`"),
                  "limits.bodyBytes");
    assert_ran(rig_run(rig, "greedy", "`url`:`http://api.test/`"));
}

static void the_wall_clock_ends_a_call_and_no_error_pin_catches_it(void **state) {
    Rig *rig = *state;
    rig_install(rig, &(BundleSketch){"slow", .hosts = "api.test", .nodes = NODE_FETCH});
    rig_patch(rig, "wallClockMs", "50");
    assert_breach(
        rig_graph(rig,
                  "{`id`:`a`,`kind`:`x.slow.job.run`,`config`:{`url`:`http://api.test/hang`}},"
                  "{`id`:`b`,`kind`:`logic.if`,`config`:{`when`:`1`}}",
                  "a:error>b", "{}"),
        "limits.wallClockMs");
    wait_until(origin_open_connections(rig->origin) == 0);
}

static void a_cycle_ends_at_the_pipelines_wall_clock(void **state) {
    Rig *rig = *state;
    rig_patch(rig, "pipelineWallClockMs", "100");
    assert_breach(
        rig_graph(rig, "{`id`:`a`,`kind`:`n.trigger.manual`},{`id`:`b`,`kind`:`n.trigger.manual`}",
                  "a>b b>a", "{}"),
        "limits.pipelineWallClockMs");
}

static void a_payload_cannot_be_multiplied_or_nested_without_end(void **state) {
    Rig *rig = *state;
    g_autoptr(GString) nodes = g_string_new(NODE_SCRIPT("return 1"));
    for (int i = 0; i < 60; i++)
        g_string_append(nodes, ",{`kind`:`kv.entry.get`,`config`:{`key`:`none`,"
                               "`default`:[`{{ input }}`,`{{ input }}`]}}");
    rig_install(rig, &(BundleSketch){"double", .nodes = nodes->str});
    assert_breach(rig_run(rig, "double", ""), "limits.memoryBytes");
    assert_breach(rig_graph(rig, "{`id`:`a`,`kind`:`n.kv.get`}", "a:error>a", "{}"), "nesting");
}

static void outbound_calls_have_a_budget(void **state) {
    Rig *rig = *state;
    rig_patch(rig, "outboundCalls", "2");
    rig_install(rig, &(BundleSketch){"chatty", .hosts = "api.test",
                                     .nodes = NODE_FETCH "," NODE_FETCH "," NODE_FETCH});
    assert_json(rig_run(rig, "chatty", "`url`:`http://api.test/`"),
                "{`error`:{`limit`:`limits.outboundCalls`,`cap`:2,`observed`:3}}");
    assert_int_equal(origin_request_count(rig->origin), 2);
}

static void recursion_ends_at_the_depth_limit(void **state) {
    Rig *rig = *state;
    rig_add_pipeline(rig, "again", "{`kind`:`function.result.call`,`config`:{`function`:`again`}}");
    assert_json(api_post(rig->engine, "/v1/run", "{`pipeline`:`again`}")->json,
                "{`error`:{`limit`:`limits.depth`,`cap`:16,`observed`:17}}");
}

static void a_bundle_at_its_concurrency_limit_is_refused_until_a_caller_leaves(void **state) {
    Rig *rig = *state;
    rig_patch(rig, "concurrency", "1");
    rig_install(rig, &(BundleSketch){"busy", .hosts = "api.test", .nodes = NODE_FETCH});
    rig_install(rig, &(BundleSketch){"idle", .hosts = "api.test", .nodes = NODE_FETCH});
    Process *first =
        cordon_start(rig->engine, "run x.busy.job.run --config '{`url`:`http://api.test/hang`}'");
    wait_until(origin_request_count(rig->origin) == 1);
    assert_breach(rig_run(rig, "busy", "`url`:`http://api.test/`"), "limits.concurrency");
    assert_ran(rig_run(rig, "idle", "`url`:`http://api.test/`"));
    process_free(first);
    wait_until(json_is_null(json_at(rig_run(rig, "busy", "`url`:`http://api.test/`"), "error")));
}

static void repeated_breaches_open_that_bundles_breaker_alone(void **state) {
    Rig *rig = *state;
    rig_patch(rig, "outboundCalls", "0");
    rig_install(rig, &(BundleSketch){"wild", .hosts = "api.test", .nodes = NODE_FETCH});
    rig_install(rig, &(BundleSketch){"tame", .nodes = ""});
    for (int i = 0; i < 20; i++)
        assert_refused(rig_run(rig, "wild", "`url`:`http://other.test/`"),
                       "FW_EGRESS_UNDECLARED_HOST");
    for (int i = 0; i < 8; i++)
        assert_breach(rig_run(rig, "wild", "`url`:`http://api.test/`"), "limits.outboundCalls");
    assert_breach(rig_run(rig, "wild", "`url`:`http://api.test/`"), "breaker");
    assert_true(json_is_string(
        json_at(api_get(rig->engine, "/v1/bundle?name=wild")->json, "breaker_until")));
    assert_ran(rig_run(rig, "tame", ""));
}

static void the_engine_stops_cleanly_with_runs_in_progress(void **state) {
    Rig *rig = *state;
    rig_install(rig, &(BundleSketch){"slow", .hosts = "api.test", .nodes = NODE_FETCH});
    api_change(rig->engine, "default",
               "{`op`:`schedule_add`,`kind`:`x.slow.job.run`,`every`:`1s`,"
               "`config`:{`url`:`http://api.test/hang`}}");
    g_autoptr(Process) run =
        cordon_start(rig->engine, "run x.slow.job.run --config '{`url`:`http://api.test/hang`}'");
    wait_until(origin_request_count(rig->origin) == 2);
    test_engine_stop(rig->engine);
    process_wait(run);
    assert_exit(run, 4);
}

static void a_caller_cannot_open_a_breaker_by_narrowing_its_own_run(void **state) {
    Rig *rig = *state;
    rig_install(rig, &(BundleSketch){"sound", .hosts = "api.test", .nodes = NODE_FETCH});
    for (int i = 0; i < 9; i++)
        assert_breach(api_post(rig->engine, "/v1/run",
                               "{`kind`:`x.sound.job.run`,`config`:{`url`:`http://api.test/`},"
                               "`patch`:{`limits`:{`outboundCalls`:0}}}")
                          ->json,
                      "limits.outboundCalls");
    assert_ran(rig_run(rig, "sound", "`url`:`http://api.test/`"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_runaway_loop_is_ended),
        RIG_TEST(an_allocation_bomb_is_ended),
        RIG_TEST(a_scripts_source_output_and_waiting_are_bounded),
        RIG_TEST(a_gigabyte_reply_is_ended),
        RIG_TEST(the_wall_clock_ends_a_call_and_no_error_pin_catches_it),
        RIG_TEST(a_cycle_ends_at_the_pipelines_wall_clock),
        RIG_TEST(a_payload_cannot_be_multiplied_or_nested_without_end),
        RIG_TEST(outbound_calls_have_a_budget),
        RIG_TEST(recursion_ends_at_the_depth_limit),
        RIG_TEST(a_bundle_at_its_concurrency_limit_is_refused_until_a_caller_leaves),
        RIG_TEST(repeated_breaches_open_that_bundles_breaker_alone),
        RIG_TEST(the_engine_stops_cleanly_with_runs_in_progress),
        RIG_TEST(a_caller_cannot_open_a_breaker_by_narrowing_its_own_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
