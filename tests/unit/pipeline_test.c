// Pipeline documents and their {{ }} expressions.
#include "engine/bundle/pipeline.h"
#include "engine/bundle/template.h"
#include "tests/support/bundle.h"

#define IF(when) "{`kind`:`logic.if`,`config`:{`when`:`" when "`}}"
#define EDGE(from, from_pin, to, to_pin) \
    "{`from_node`:`" from "`,`from_pin`:`" from_pin "`,`to_node`:`" to "`,`to_pin`:`" to_pin "`}"

static void assert_refused(const json_t *document, const char *code, const char *cause) {
    g_autoptr(Error) error = NULL;
    assert_null(pipeline_from_json(document, &error));
    assert_contains(error->message, cause);
    assert_string_equal(error->code, code);
}

static void each_fault_has_zebflows_code_and_names_its_field(G_GNUC_UNUSED void **state) {
    static const struct {
        const char *object, *patch, *code, *cause;
    } cases[] = {
        {"metadata", "{`version`:`1`}", "FW_PIPELINE_METADATA", "metadata"},
        {"metadata", "{`name`:`other`}", "FW_PIPELINE_ID", "metadata.name"},
        {"spec", "{`nodes`:[]}", "FW_EMPTY_GRAPH", "spec.nodes"},
        {"spec", "{`entry_nodes`:[`gone`]}", "FW_ENTRY_NODE", "no node 'gone'"},
        {"spec", "{`entry_nodes`:[`n1`,`n1`]}", "FW_ENTRY_NODE", "listed twice"},
        {"spec.nodes.1", "{`id`:`a b`}", "FW_PIPELINE_IDENTIFIER", "spec.nodes[1].id"},
        {"spec.nodes.1", "{`id`:`start`}", "FW_DUPLICATE_NODE", "spec.nodes[1]"},
        {"spec.nodes.1", "{`input_pins`:[`in`,`in`]}", "FW_DUPLICATE_PIN", "input_pins[1]"},
        {"spec.nodes.1", "{`config`:[]}", "FW_NODE_CONFIG", "spec.nodes[1].config"},
        {"spec.edges.0", "{`from_node`:`gone`}", "FW_EDGE_FROM_NODE", "edges[0].from_node"},
        {"spec.edges.0", "{`to_node`:`gone`}", "FW_EDGE_TO_NODE", "edges[0].to_node"},
        {"spec.edges.0", "{`from_pin`:`side`}", "FW_EDGE_FROM_PIN", "output_pins of node 'start'"},
        {"spec.edges.0", "{`to_pin`:`error`}", "FW_EDGE_TO_PIN", "input_pins of node 'n1'"},
        {"spec.edges.1", EDGE("start", "out", "n1", "in"), "FW_DUPLICATE_EDGE", "edges[1]"},
        {"spec.edges.1", EDGE("n2", "error", "n2", "in"), "FW_PIPELINE_CYCLE", "node 'n2'"},
        {"spec.nodes.1", IF("$nodes[input.x]"), "FW_NODES_SCOPE_DYNAMIC", "node 'n1'"},
        {"spec.nodes.1", IF("$nodes['n' + 1]"), "FW_NODES_SCOPE_DYNAMIC", "node 'n1'"},
        {"spec.nodes.1", IF("$nodes.n2.ok"), "FW_NODES_SCOPE_UPSTREAM", "$nodes.n2"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) document = pipeline_make("main", IF("true") "," IF("true"));
        json_object_update_new(json_at(document, cases[i].object), json_make("%s", cases[i].patch));
        assert_refused(document, cases[i].code, cases[i].cause);
    }
}

static json_t *long_chain(size_t count) {
    g_autoptr(GString) nodes = g_string_new(IF("$nodes.start"));
    for (size_t i = 2; i < count; i++)
        g_string_append(nodes, "," IF("$nodes.start"));
    return pipeline_make("long", nodes->str);
}

static void the_largest_graph_is_read_and_one_node_more_is_refused(G_GNUC_UNUSED void **state) {
    g_autoptr(json_t) document = long_chain(10000);
    Pipeline *pipeline = pipeline_from_json(document, NULL);
    assert_ptr_equal(pipeline->nodes[9999].reads->pdata[0], &pipeline->nodes[0]);
    pipeline_unref(pipeline);
    json_array_append_new(json_at(document, "spec.nodes"), json_object());
    assert_refused(document, "FW_PIPELINE_LIMIT", "10001 nodes");
}

static void a_node_reads_only_the_nodes_that_it_names(G_GNUC_UNUSED void **state) {
    g_autoptr(json_t) document = pipeline_make(
        "main", IF("my$nodes[x]") "," NODE_SCRIPT("return ctx.nodes[ 'n1' ] ?? ctx.nodes?.n1"));
    g_autoptr(Pipeline) pipeline = pipeline_from_json(document, NULL);
    assert_int_equal(pipeline->nodes[1].reads->len, 0);
    assert_int_equal(pipeline->nodes[2].reads->len, 1);
    assert_ptr_equal(pipeline->nodes[2].reads->pdata[0], &pipeline->nodes[1]);
}

static void the_generations_start_at_different_nodes(G_GNUC_UNUSED void **state) {
    g_autoptr(json_t) document = pipeline_make("main", IF("true"));
    json_array_clear(json_at(document, "spec.edges"));
    g_autoptr(json_t) renamed = json_deep_copy(document);
    json_object_set_new(json_at(renamed, "spec.nodes.0"), "kind",
                        json_string("n.trigger.function"));
    g_autoptr(Pipeline) recent = pipeline_from_json(document, NULL);
    g_autoptr(Pipeline) old = pipeline_from_json(renamed, NULL);
    assert_int_equal(recent->entries->len, 2);
    assert_int_equal(old->generation, GENERATION_0_10);
    assert_int_equal(old->entries->len, 1);
}

static void answer_keys_follow_the_kinds_name(G_GNUC_UNUSED void **state) {
    static const char *const cases[][2] = {
        {"http.response.fetch", "response"},
        {"x.crm.contact.create", "contact"},
        {"trigger.telegram", "telegram"},
        {"logic.reduce", "reduce"},
        {"logic.if", "none"},
        {"web.response.send", "none"},
        {"n.http.request", "none"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *key = kind_answer_key(cases[i][0]);
        assert_string_equal(key ? key : "none", cases[i][1]);
    }
}

static void a_socket_message_is_unchecked_only_with_a_connection(G_GNUC_UNUSED void **state) {
    g_autoptr(json_t) configs = json_make("[{}, {`connection`:``}, {`connection`:`feed`}]");
    const NodeKind *send = kind_find("ws.message.send");
    assert_false(kind_is_unchecked(send, json_array_get(configs, 0)));
    assert_false(kind_is_unchecked(send, json_array_get(configs, 1)));
    assert_true(kind_is_unchecked(send, json_array_get(configs, 2)));
}

static void expressions_are_found_and_replaced_in_one_order(G_GNUC_UNUSED void **state) {
    g_autoptr(json_t) config =
        json_make("{`whole`:`{{ a }}`,`mixed`:[`<{{b}}|{{c}}|{{ d }}>`],`source`:`{{ no }}`,"
                  "`literal`:`{{ }} {{ open`,`first`:`{{ {e:{}} }}`}");
    g_autoptr(GPtrArray) expressions = template_expressions(config);
    g_autoptr(json_t) found = json_of_strings(expressions);
    assert_json(found, "[`a`,`b`,`c`,`d`,`{e:{`]");
    g_autoptr(json_t) values = json_make("[{`n`:1},`{{ a }}`,null,[1,true],2]");
    g_autoptr(json_t) expanded = template_expand(config, values);
    assert_json(expanded, "{`whole`:{`n`:1},`mixed`:[`<{{ a }}||[1,true]>`],`source`:`{{ no }}`,"
                          "`literal`:`{{ }} {{ open`,`first`:`2 }}`}");
}

static void
a_network_node_added_later_is_refused_until_it_is_given_a_guard(G_GNUC_UNUSED void **state) {
    NodeKind added = {{NULL, "ftp.file.send"}, CAPABILITY_BIT(CAPABILITY_NETWORK)};
    assert_true(kind_is_unchecked(&added, NULL));
    added.guard = GUARD_CHECKED;
    assert_false(kind_is_unchecked(&added, NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_fault_has_zebflows_code_and_names_its_field),
        cmocka_unit_test(the_largest_graph_is_read_and_one_node_more_is_refused),
        cmocka_unit_test(a_node_reads_only_the_nodes_that_it_names),
        cmocka_unit_test(the_generations_start_at_different_nodes),
        cmocka_unit_test(answer_keys_follow_the_kinds_name),
        cmocka_unit_test(a_socket_message_is_unchecked_only_with_a_connection),
        cmocka_unit_test(expressions_are_found_and_replaced_in_one_order),
        cmocka_unit_test(a_network_node_added_later_is_refused_until_it_is_given_a_guard),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
