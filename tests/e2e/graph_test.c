// How payloads flow through a pipeline in each generation, and the nodes that steer and store.
#include "tests/support/rig.h"

#define OLD(id, source) "{`id`:`" id "`,`kind`:`n.script`,`config`:{`source`:`" source "`}}"
#define NEW(id, source) \
    "{`id`:`" id "`,`kind`:`javascript.script.run`,`config`:{`source`:`" source "`}}"
#define IF(id, when) "{`id`:`" id "`,`kind`:`logic.if`,`config`:{`when`:`" when "`}}"
#define GET(id, key) "{`id`:`" id "`,`kind`:`kv.entry.get`,`config`:{`key`:`" key "`}}"

static void in_0_10_a_node_replaces_the_payload_and_runs_for_each_arrival(void **state) {
    Rig *rig = *state;
    const json_t *reply = rig_graph(
        rig,
        OLD("a", "return {n: 1}") "," OLD(
            "b",
            "return {n: input.n + 1}") ","
                                       "{`id`:`c`,`kind`:`n.http.request`,`config`:{`url`:`http://api.test/{{ input.n }}`}}",
        "a>b a>c b>c", "{`old`:true}");
    assert_json(reply, "{`payload`:{`request`:{`url`:`http://api.test/2`}}}");
    assert_json(origin_request(rig->origin, -2), "{`target`:`/1`}");
    assert_null(json_at(reply, "payload.old"));
}

static void in_0_11_a_node_adds_a_key_and_a_join_merges_in_node_order(void **state) {
    Rig *rig = *state;
    assert_json(
        rig_graph(rig,
                  NEW("a", "return 'a'") "," GET("b", "none") "," NEW("c", "return 'c'") "," NEW(
                      "d", "return [input.script, input.entry.found, input.old]"),
                  "c>d b>d a>d", "{`old`:1}"),
        "{`payload`:{`old`:1,`script`:[`c`,false,1]}}");
}

static void a_branch_that_is_not_taken_is_skipped_to_its_end(void **state) {
    Rig *rig = *state;
    static const char nodes[] = IF("if", "input.n > 1") "," NEW("big", "return 'big'") "," NEW(
        "more",
        "return input.script + '!'") "," NEW("small",
                                             "return 'small'") "," NEW("end",
                                                                       "return input.script");
    static const char edges[] = "if:true>big big>more more>end if:false>small small>end";
    assert_json(rig_graph(rig, nodes, edges, "{`n`:2}"), "{`payload`:{`script`:`big!`}}");
    assert_json(rig_graph(rig, nodes, edges, "{`n`:0}"), "{`payload`:{`script`:`small`}}");
}

static void match_takes_the_first_case_or_the_default(void **state) {
    Rig *rig = *state;
    static const char config[] =
        "`from`:`input.v`,`cases`:[`In Progress`,{`value`:`7`,`pin`:`lucky`}]";
    assert_json(rig_node(rig, "logic.match", config, "{`v`:`In Progress`}"),
                "{`pin`:`in-progress`}");
    assert_json(rig_node(rig, "logic.match", config, "{`v`:7}"),
                "{`pin`:`lucky`,`payload`:{`v`:7}}");
    assert_json(rig_node(rig, "logic.match", config, "{}"), "{`pin`:`default`}");
}

static void a_payload_is_never_run_as_a_condition(void **state) {
    Rig *rig = *state;
    assert_json(rig_node(rig, "logic.if", "`when`:`{{ input.text }}`", "{`text`:`1 > 2`}"),
                "{`pin`:`true`}");
    assert_contains(rig_message(rig_node(rig, "logic.if", "`when`:`{{ input.n }} > 2`", "{`n`:1}")),
                    "leave out the {{ }}");
}

static void a_failure_takes_the_error_edge_or_ends_the_run(void **state) {
    Rig *rig = *state;
    assert_json(rig_graph(rig, OLD("a", "throw new Error('no')") "," OLD("b", "return input"),
                          "a:error>b", "{`x`:1}"),
                "{`pin`:`out`,`payload`:{`input`:{`x`:1},`error`:{`code`:`FW_NODE_SCRIPT_RUN`,"
                "`node_id`:`a`,`node_kind`:`n.script`}}}");
    assert_json(rig_graph(rig, NEW("a", "throw 1") "," NEW("b", "return input.script.ok"),
                          "a:error>b", "{}"),
                "{`pin`:`out`,`payload`:{`script`:false}}");
    assert_json(rig_graph(rig, NEW("a", "throw 1") "," NEW("b", "return 2"), "a>b", "{}"),
                "{`pin`:`error`,`refused`:false,`error`:{`code`:`FW_NODE_JAVASCRIPT_SCRIPT_RUN`}}");
}

static void expressions_see_the_payload_the_trigger_and_named_nodes(void **state) {
    Rig *rig = *state;
    assert_json(rig_graph(rig,
                          NEW("a", "return 20") "," NEW("b", "return 0") "," GET(
                              "c", "{{ $nodes.a.script + $trigger.n }}-{{ input.none }}{{ [1] }}"),
                          "a>b b>c", "{`n`:1}"),
                "{`payload`:{`entry`:{`key`:`21-[1]`}}}");
    assert_ended_by(rig_graph(rig, GET("a", "{{ input.none.deeper }}"), "", "{}"), "FW_EXPR_EVAL");
    assert_ended_by(rig_graph(rig, GET("a", "{{ 1 + }}"), "", "{}"), "FW_EXPR_PARSE");
}

static void a_function_call_returns_its_pipelines_answer(void **state) {
    Rig *rig = *state;
    rig_add_pipeline(rig, "twice", NODE_SCRIPT("return input.function.n * 2"));
    assert_json(rig_node(rig, "function.result.call", "`function`:`twice`,`argument`:`{\\`n\\`:4}`",
                         "{`kept`:1}"),
                "{`payload`:{`kept`:1,`result`:8}}");
    assert_json(
        rig_node(rig, "n.function.call", "`function`:`thrice`", "{}"),
        "{`pin`:`error`,`payload`:{`error`:`FW_FUNCTION_NOT_FOUND: project 'default' has no "
        "pipeline 'thrice'`}}");
}

static void values_are_kept_and_deleted_in_both_generations(void **state) {
    Rig *rig = *state;
    assert_json(rig_node(rig, "n.kv.set", "`key`:`k`,`value_path`:`a`", "{`a`:[1]}"),
                "{`payload`:{`a`:[1]}}");
    assert_json(rig_node(rig, "n.kv.get", "`key`:`k`,`out_key`:`got`", "{`b`:2}"),
                "{`payload`:{`b`:2,`got`:[1]}}");
    assert_json(rig_node(rig, "kv.entry.delete", "`key`:`k`", "{}"),
                "{`payload`:{`entry`:{`deleted`:true}}}");
    assert_json(rig_node(rig, "kv.entry.get", "`key`:`k`,`default`:5", "{}"),
                "{`payload`:{`entry`:{`value`:5,`found`:false}}}");
    assert_ran(rig_node(rig, "kv.entry.put", "`key`:`k`,`value`:1,`ttl`:`20ms`", "{}"));
    wait_until(json_is_false(
        json_at(rig_node(rig, "kv.entry.get", "`key`:`k`", "{}"), "payload.entry.found")));
}

static void one_bundles_values_never_reach_another(void **state) {
    Rig *rig = *state;
    static const char nodes[] = "{`kind`:`kv.entry.put`,`config`:{`key`:`shared`,`value`:1}}";
    rig_install(rig, &(BundleSketch){"first", .nodes = nodes});
    rig_install(rig, &(BundleSketch){"second", .nodes = nodes});
    assert_json(rig_run(rig, "first", ""), "{`payload`:{`job`:{`replaced`:false}}}");
    assert_json(rig_run(rig, "second", ""), "{`payload`:{`job`:{`replaced`:false}}}");
    assert_json(rig_run(rig, "first", ""), "{`payload`:{`job`:{`replaced`:true}}}");
    assert_json(rig_node(rig, "kv.entry.get", "`key`:`shared`", "{}"),
                "{`payload`:{`entry`:{`found`:false}}}");
}

static void a_function_sees_only_its_nodes_declared_config(void **state) {
    Rig *rig = *state;
    rig_install(rig, &(BundleSketch){"peek", .nodes = NODE_SCRIPT("return JSON.stringify(input)")});
    assert_json(rig_node(rig, "x.peek.job.run", "`key`:`{{ input.a }}`,`extra`:1", "{`a`:2}"),
                "{`payload`:{`a`:2,`job`:`{\\`function\\`:{\\`key\\`:2}}`}}");
}

static void a_request_that_cannot_start_says_why(void **state) {
    Rig *rig = *state;
    static const char *const cases[][2] = {
        {"{}", "exactly one of"},
        {"{`kind`:`x.none.job.run`}", "x.none.job.run"},
        {"{`pipeline`:`none`}", "none"},
        {"{`kind`:`n.script`,`config`:[]}", "config"},
        {"{`kind`:`n.script`,`hook`:`on_activate`}", "has no on_activate"},
        {"{`document`:{}}", "Pipeline"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const ApiReply *reply = api_post(rig->engine, "/v1/run", "%s", cases[i][0]);
        assert_in_range(reply->status, 400, 404);
        assert_contains(reply->text, cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(in_0_10_a_node_replaces_the_payload_and_runs_for_each_arrival),
        cmocka_unit_test(in_0_11_a_node_adds_a_key_and_a_join_merges_in_node_order),
        cmocka_unit_test(a_branch_that_is_not_taken_is_skipped_to_its_end),
        cmocka_unit_test(match_takes_the_first_case_or_the_default),
        cmocka_unit_test(a_payload_is_never_run_as_a_condition),
        cmocka_unit_test(a_failure_takes_the_error_edge_or_ends_the_run),
        cmocka_unit_test(expressions_see_the_payload_the_trigger_and_named_nodes),
        cmocka_unit_test(a_function_call_returns_its_pipelines_answer),
        cmocka_unit_test(values_are_kept_and_deleted_in_both_generations),
        cmocka_unit_test(one_bundles_values_never_reach_another),
        cmocka_unit_test(a_function_sees_only_its_nodes_declared_config),
        cmocka_unit_test(a_request_that_cannot_start_says_why),
    };
    return cmocka_run_group_tests(tests, rig_setup, rig_teardown);
}
