// What every node goes through before its own work.
#include "base/clock.h"
#include "engine/bundle/template.h"
#include "engine/policy/dispatch.h"
#include "engine/run/code.h"
#include "engine/run/graph.h"
#include "engine/run/nodes.h"

#define STANDARD_TIMEOUT_MS (30 * MS_PER_SECOND)

static void start_unsupported(Task *task) {
    task_fail_code(task, "FW_NODE_UNSUPPORTED", "cordon cannot run nodes of kind '%s'",
                   task->node->kind);
}

static void (*const operations[OPERATION_COUNT])(Task *task) = {
    [OPERATION_UNSUPPORTED] = start_unsupported,  [OPERATION_TRIGGER] = trigger_node_start,
    [OPERATION_HTTP] = http_node_start,           [OPERATION_SCRIPT] = script_node_start,
    [OPERATION_CALL] = call_node_start,           [OPERATION_IF] = if_node_start,
    [OPERATION_MATCH] = match_node_start,         [OPERATION_KV_GET] = kv_get_node_start,
    [OPERATION_KV_PUT] = kv_put_node_start,       [OPERATION_KV_DELETE] = kv_delete_node_start,
    [OPERATION_FILE_GET] = file_get_node_start,   [OPERATION_FILE_PUT] = file_put_node_start,
    [OPERATION_FILE_LIST] = file_list_node_start, [OPERATION_FILE_DELETE] = file_delete_node_start,
};

static void on_timeout(Task *task, int64_t ms, int64_t elapsed_ms G_GNUC_UNUSED) {
    task_fail_code(task, "FW_NODE_TIMEOUT", "node '%s' did not finish within %s", task->node->id,
                   duration_format(ms).text);
}

// 0.10 clamps a timeout that is out of range, and 0.11 refuses it.
static bool start_timeout(Task *task) {
    const char *key = node_word(task, "timeout_secs", "timeout");
    if (!task->node->native && !node_value(task, key))
        return true; // the bundle's wall clock bounds it
    int64_t ms = STANDARD_TIMEOUT_MS;
    if (!node_duration(task, key, MS_PER_SECOND, &ms))
        return false;
    if (node_is_0_10(task))
        ms = CLAMP(ms, 5 * MS_PER_SECOND, MS_PER_HOUR);
    if (ms < MS_PER_SECOND || ms > MS_PER_HOUR)
        return task_fault(task, "CONFIG", "config.%s must be from 1s to 1h", key);
    task_set_alarm(task, ms, on_timeout);
    return true;
}

static void dispatch(Task *task) {
    const NodeKind *native = task->node->native;
    Caller caller = task_caller(task);
    // Without the run's patch, which must not be able to lift the refusal of a bundle's scripts.
    const Policy *policy = run_project_policy(task->run);
    if (native && !task_admit(task, dispatch_check_node(policy, &caller, native, task->config)))
        return;
    if (start_timeout(task))
        (native ? operations[native->operation] : bundle_node_start)(task);
}

static void on_expanded(Task *task, json_t *values) {
    json_decref(task->config);
    task->config = template_expand(task->node->config, values);
    dispatch(task);
}

void node_start(Task *task) {
    const PipelineNode *node = task->node;
    task->error_is_a_pin =
        node_is_0_10(task) && (!node->native || node->native->operation == OPERATION_CALL);
    if (node->expressions->len == 0) {
        dispatch(task);
        return;
    }
    g_autoptr(json_t) expressions = json_of_strings(node->expressions);
    g_autoptr(json_t) variables = code_variables(task);
    json_object_set(variables, "$placeholder", task->scope->placeholders);
    code_evaluate(task, expressions, variables, on_expanded);
}

static void on_pipeline_done(Task *task, const Outcome *outcome) {
    task_end(task, outcome_copy(outcome));
}

void pipeline_node_start(Task *task, const Pipeline *pipeline) {
    graph_start(task, pipeline, task->input, on_pipeline_done);
}
