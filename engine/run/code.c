#include "engine/run/code.h"

#include <string.h>

#include "engine/run/nodes.h"

typedef struct {
    Task *task;
    SandboxKey output_limit;
    CodeHandler handler;
    CodeEvaluated *evaluated; // in place of the handler, for expressions
} Code;

static void on_ask(WorkerCall *call G_GNUC_UNUSED, const WorkerAsk *ask, void *data) {
    const Code *code = data;
    if (!code->task->ended)
        code->handler.ask(code->task, ask);
}

static void finish_expressions(const Code *code, const WorkerResult *result) {
    if (result->status == WORKER_OK) {
        code->evaluated(code->task, result->value);
        return;
    }
    const char *name = result->status == WORKER_SYNTAX    ? "FW_EXPR_PARSE"
                       : result->status == WORKER_CRASHED ? "FW_EXPR_ENGINE"
                                                          : "FW_EXPR_EVAL";
    task_fail_code(code->task, name, "node '%s': %s", code->task->node->id, result->message);
}

// SANDBOX_KEY_COUNT for a status that is no breach.
static SandboxKey limit_of(const Code *code, WorkerStatus status) {
    switch (status) {
    case WORKER_CPU_LIMIT:
        return SANDBOX_TIMEOUT_MS;
    case WORKER_WALL_LIMIT:
        return SANDBOX_HOST_KILL_TIMEOUT_MS;
    case WORKER_MEMORY_LIMIT:
        return SANDBOX_MEMORY_BYTES;
    case WORKER_OUTPUT_LIMIT:
        return code->output_limit;
    default:
        return SANDBOX_KEY_COUNT;
    }
}

static void on_done(const WorkerResult *result, void *data) {
    const Code *code = data;
    SandboxKey limit = limit_of(code, result->status);
    code->task->call = NULL;
    if (code->task->ended)
        return;
    if (limit != SANDBOX_KEY_COUNT)
        limit_breach(code->task, limit, result->cap, result->observed);
    else if (code->evaluated)
        finish_expressions(code, result);
    else
        code->handler.done(code->task, result);
}

static void start(Code code, WorkerRequest request) {
    Task *task = code.task;
    const Sandbox *sandbox = task_sandbox(task);
    request.owner = task->scope->owner;
    request.limits = (WorkerLimits){
        .cpu_ms = sandbox_number(sandbox, SANDBOX_TIMEOUT_MS),
        .wall_ms = sandbox_number(sandbox, SANDBOX_HOST_KILL_TIMEOUT_MS),
        .output_bytes = (size_t)sandbox_number(sandbox, code.output_limit),
        .memory_bytes = (size_t)sandbox_number(sandbox, SANDBOX_MEMORY_BYTES),
    };
    Code *held = g_memdup2(&code, sizeof code);
    task_hold(task, held, g_free);
    WorkerHandler handler = {code.handler.ask ? on_ask : NULL, on_done, held};
    task->call = worker_call_start(task->run->runner->workers, &request, handler);
}

void code_start(Task *task, WorkerRequest request, SandboxKey output_limit, CodeHandler handler) {
    start((Code){task, output_limit, handler}, request);
}

static json_t *trigger_of(const Task *task) {
    return task->trigger ? task->trigger : task->input;
}

static json_t *nodes_of(const Task *task) {
    return task->nodes ? json_incref(task->nodes) : json_object();
}

json_t *code_variables(const Task *task) {
    return json_pack("{sOsOsOsosnsnsn}", "input", task->input, "$input", task->input, "$trigger",
                     trigger_of(task), "$nodes", nodes_of(task), "$item", "$index", "$count");
}

json_t *code_context(const Task *task) {
    return json_pack("{ss?sssOsosO}", "pipeline", task->pipeline, "request_id", task->run->id,
                     "trigger", trigger_of(task), "nodes", nodes_of(task), "placeholder",
                     task->scope->placeholders);
}

// The value of an expression such as `input.a.b` that only names members which exist; else NULL.
static json_t *look_up(const char *expression, json_t *variables) {
    json_t *value = variables;
    for (const char *name = expression;; name++) {
        size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_$");
        if (length == 0 || g_ascii_isdigit(*name))
            return NULL;
        value = json_object_getn(value, name, length);
        name += length;
        if (*name != '.')
            return *name ? NULL : value;
    }
}

static json_t *look_up_all(const json_t *expressions, json_t *variables) {
    g_autoptr(json_t) values = json_array();
    for (size_t i = 0; i < json_array_size(expressions); i++) {
        json_t *value = look_up(json_string_value(json_array_get(expressions, i)), variables);
        if (!value)
            return NULL;
        json_array_append(values, value);
    }
    return g_steal_pointer(&values);
}

// A payload can be large, and three of the variables hold one.
static json_t *variables_named_in(const json_t *expressions, json_t *variables) {
    json_t *named = json_object(), *value;
    const char *name;
    json_object_foreach (variables, name, value)
        for (size_t i = 0; i < json_array_size(expressions); i++)
            if (strstr(json_string_value(json_array_get(expressions, i)), name))
                json_object_set(named, name, value);
    return named;
}

void code_evaluate(Task *task, const json_t *expressions, json_t *variables, CodeEvaluated *done) {
    // Most expressions only name a member, which needs no trip to a worker.
    g_autoptr(json_t) values = look_up_all(expressions, variables);
    if (values) {
        if (limit_check_value(task, values))
            done(task, values);
        return;
    }
    g_autoptr(json_t) named = variables_named_in(expressions, variables);
    start((Code){task, SANDBOX_BODY_BYTES, .evaluated = done},
          (WorkerRequest){.task = WORKER_EXPRESSIONS, .expressions = expressions, .input = named});
}
