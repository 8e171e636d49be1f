// The nodes that steer a pipeline: triggers, `if`, `match` and function calls.
#include <string.h>

#include "engine/policy/dispatch.h"
#include "engine/run/code.h"
#include "engine/run/graph.h"
#include "engine/run/nodes.h"

void trigger_node_start(Task *task) {
    const char *key = task->node->answer_key;
    if (key)
        task_end(task, (Outcome){g_strdup("out"), json_pack("{sO}", key, task->input)});
    else
        task_pass(task, "out");
}

static bool is_one_template(const char *text) {
    const char *close = strstr(text, "}}");
    return g_str_has_prefix(text, "{{") && close && !close[2];
}

// Evaluates `conversion(VALUE)`. Where the author wrote {{ }}, what that gave is data, not code.
static void evaluate(Task *task, const char *key, const char *conversion, CodeEvaluated *done) {
    const json_t *written = json_object_get(task->node->config, key);
    g_autoptr(json_t) variables = code_variables(task);
    const char *source = "$value";
    if (json_text(written) && is_one_template(json_text(written))) {
        json_object_set(variables, source, json_object_get(task->config, key));
    } else if (written && !json_equal(written, json_object_get(task->config, key))) {
        task_fault(task, "CONFIG", "config.%s is JavaScript already; leave out the {{ }}", key);
        return;
    } else if (!(source = node_text(task, key, NULL))) {
        return;
    }
    g_autoptr(json_t) expressions = json_pack("[s++++]", conversion, "((", source, "\n", "))");
    code_evaluate(task, expressions, variables, done);
}

static void on_condition(Task *task, json_t *values) {
    task_pass(task, json_is_true(json_array_get(values, 0)) ? "true" : "false");
}

void if_node_start(Task *task) {
    evaluate(task, node_word(task, "expression", "when"), "Boolean", on_condition);
}

// "In Progress" gives "in-progress".
static char *pin_for_value(const char *value) {
    GString *pin = g_string_new(NULL);
    bool separated = false;
    for (const char *at = value; *at; at++) {
        if (g_ascii_isalnum(*at) || *at == '_') {
            if (separated && pin->len > 0)
                g_string_append_c(pin, '-');
            g_string_append_c(pin, g_ascii_tolower(*at));
            separated = false;
        } else if (g_ascii_isspace(*at) || strchr("-./:,;", *at)) {
            separated = true;
        }
    }
    return g_string_free(pin->len ? pin : g_string_append(pin, "case"), FALSE);
}

// NULL unless the case is for `subject`.
static char *pin_of_case(const json_t *entry, const char *subject) {
    g_autofree char *value =
        value_to_text(json_is_object(entry) ? json_object_get(entry, "value") : entry);
    if (g_strcmp0(value, subject) != 0)
        return NULL;
    const char *pin = json_member_text(entry, "pin");
    return pin && *pin ? g_strdup(pin) : pin_for_value(value);
}

static void on_subject(Task *task, json_t *values) {
    const json_t *cases = node_value(task, "cases"), *fallback = node_value(task, "default");
    g_autofree char *pin = NULL;
    for (size_t i = 0; i < json_array_size(cases) && !pin; i++)
        pin = pin_of_case(json_array_get(cases, i), json_text(json_array_get(values, 0)));
    const char *named =
        json_is_object(fallback) ? json_member_text(fallback, "pin") : json_text(fallback);
    task_pass(task, pin ? pin : named && *named ? named : "default");
}

void match_node_start(Task *task) {
    const json_t *cases = node_value(task, "cases");
    if (cases && !json_is_array(cases))
        task_fault(task, "CONFIG", "config.cases must be a list");
    else
        evaluate(task, node_word(task, "expression", "from"), "String", on_subject);
}

// NULL once it has failed the task.
static json_t *call_argument(Task *task) {
    json_t *given = node_value(task, node_word(task, "input", "argument"));
    if (node_is_0_10(task))
        return json_incref(given ? given : task->input);
    if (!json_is_string(given))
        return given ? json_incref(given) : json_object();
    g_autoptr(Error) error = NULL;
    json_t *parsed =
        json_parse(json_string_value(given), json_string_length(given), "config.argument", &error);
    if (!parsed)
        task_fault(task, "CONFIG", "%s", error->message);
    return parsed;
}

static void on_returned(Task *task, const Outcome *outcome) {
    if (outcome->error)
        task_fail(task, error_copy(outcome->error));
    else
        task_answer(task, graph_result(outcome, task->node->generation));
}

void call_node_start(Task *task) {
    const char *name = node_text(task, "function", NULL);
    g_autoptr(json_t) argument = name ? call_argument(task) : NULL;
    if (!argument || !limit_check(task, SANDBOX_DEPTH, task->scope->depth + 1))
        return;
    const Policy *policy = run_policy(task->run);
    const Pipeline *pipeline = policy_pipeline(policy, name);
    if (!pipeline) {
        task_fail_code(task, "FW_FUNCTION_NOT_FOUND", "project '%s' has no pipeline '%s'",
                       policy->project, name);
        return;
    }
    bool released = dispatch_granted(policy, task->scope->chain, RULE_FUNCTION, name);
    task_enter(task, scope_of_call(task->scope, policy->project, released));
    graph_start(task, pipeline, argument, on_returned);
}
