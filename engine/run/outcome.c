// The payload that a node leaves with, in each generation's shape.
#include <string.h>

#include "engine/run/task.h"

Outcome outcome_copy(const Outcome *outcome) {
    return (Outcome){g_strdup(outcome->pin), json_incref(outcome->payload),
                     json_incref(outcome->answer),
                     outcome->error ? error_copy(outcome->error) : NULL};
}

void outcome_clear(Outcome *outcome) {
    g_free(outcome->pin);
    json_decref(outcome->payload);
    json_decref(outcome->answer);
    error_free(outcome->error);
    *outcome = (Outcome){0};
}

json_t *task_payload_with(const Task *task, const char *key, json_t *value) {
    json_t *payload = json_is_object(task->input) ? json_copy(task->input) : json_object();
    json_object_set_new(payload, key, value);
    return payload;
}

void task_answer(Task *task, json_t *value) {
    const char *key = task->node->answer_key;
    json_t *payload = key ? task_payload_with(task, key, json_incref(value)) : json_incref(value);
    task_end(task, (Outcome){g_strdup("out"), payload, value});
}

void task_pass(Task *task, const char *pin) {
    task_end(task, (Outcome){g_strdup(pin), json_incref(task->input)});
}

static json_t *error_payload(const Task *task, const Error *error) {
    const PipelineNode *node = task->node;
    if (task->error_is_a_pin) {
        g_autofree char *text = g_strdup_printf("%s: %s", error->code, error->message);
        return json_pack("{so}", "error", json_of_text(text));
    }
    json_t *cause =
        json_pack("{ssso}", "code", error->code, "message", json_of_text(error->message));
    if (task->run->breach)
        json_object_update(cause, task->run->breach);
    if (node->answer_key)
        return task_payload_with(task, node->answer_key,
                                 json_pack("{sbso}", "ok", false, "error", cause));
    if (!node->kind || node->generation != GENERATION_0_10)
        return task_payload_with(task, "error", cause);
    json_object_set_new(cause, "node_id", json_string(node->id));
    json_object_set_new(cause, "node_kind", json_string(node->kind));
    return json_pack("{sOso}", "input", task->input, "error", cause);
}

bool task_fail(Task *task, Error *error) {
    task_end(task, (Outcome){g_strdup("error"), error_payload(task, error), NULL, error});
    return false;
}

G_GNUC_PRINTF(3, 0)
static bool fail_with(Task *task, const char *code, const char *format, va_list arguments) {
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    Error *error = NULL;
    error_set_code(&error, ERROR_FAILED, code, "%s", message);
    return task_fail(task, error);
}

bool task_fail_code(Task *task, const char *code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fail_with(task, code, format, arguments);
    va_end(arguments);
    return false;
}

static char *fault_code(const PipelineNode *node, const char *cause) {
    const char *kind = node->kind + (node->generation == GENERATION_0_10 ? strlen("n.") : 0);
    g_autofree char *name = g_strdelimit(g_ascii_strup(kind, -1), ".", '_');
    if (g_str_has_suffix(name, cause))
        return g_strconcat("FW_NODE_", name, NULL);
    return g_strconcat("FW_NODE_", name, "_", cause, NULL);
}

bool task_fault(Task *task, const char *cause, const char *format, ...) {
    g_autofree char *code = fault_code(task->node, cause);
    va_list arguments;
    va_start(arguments, format);
    fail_with(task, code, format, arguments);
    va_end(arguments);
    return false;
}

bool task_admit(Task *task, Refusal *refusal) {
    return !refusal || task_fail(task, run_record(task->run, refusal));
}
