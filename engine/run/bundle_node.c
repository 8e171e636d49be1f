// A node that a bundle provides: enters the bundle, then runs its function or its WASM.
#include "engine/policy/dispatch.h"
#include "engine/run/code.h"
#include "engine/run/credentials.h"
#include "engine/run/declared.h"
#include "engine/run/graph.h"
#include "engine/run/nodes.h"
#include "engine/store/traffic.h"

static const char *const wasm_codes[WORKER_STATUS_COUNT] = {
    [WORKER_BAD_OUTPUT] = "FW_NODE_WASM_JSON_OUTPUT",
    [WORKER_WASM_COMPILE] = "FW_NODE_WASM_COMPILE",
    [WORKER_WASM_INSTANTIATE] = "FW_NODE_WASM_INSTANTIATE",
    [WORKER_WASM_MEMORY] = "FW_NODE_WASM_MEMORY",
    [WORKER_WASM_ALLOC] = "FW_NODE_WASM_ALLOC",
    [WORKER_WASM_ALLOC_CALL] = "FW_NODE_WASM_ALLOC_CALL",
    [WORKER_WASM_RUN] = "FW_NODE_WASM_RUN",
    [WORKER_WASM_RUN_CALL] = "FW_NODE_WASM_RUN_CALL",
};

static bool is_handler(const Task *task) {
    return task->provided->trigger && task->entry == ENTRY_RUN;
}

// A trigger whose handler fails still passes on what it was given.
static void fail_call(Task *task, Error *error) {
    if (!is_handler(task)) {
        task_fail(task, error);
        return;
    }
    error_free(error);
    task_answer(task, json_incref(task->input));
}

static void on_function_done(Task *task, const Outcome *outcome) {
    if (outcome->error)
        fail_call(task, error_copy(outcome->error));
    else
        task_answer(task, graph_result(outcome, task->node->generation));
}

static void on_wasm_done(Task *task, const WorkerResult *result) {
    if (result->status == WORKER_OK) {
        task_answer(task, json_incref(result->value));
        return;
    }
    const char *code = wasm_codes[result->status];
    Error *error = NULL;
    error_set_code(&error, ERROR_FAILED, code ? code : "FW_NODE_WASM_RUNTIME", "%s",
                   result->message);
    fail_call(task, error);
}

static void start_wasm(Task *task, const Binding *binding, json_t *input) {
    json_t *context = code_context(task);
    json_object_set_new(context, "project", json_string(task->run->project));
    g_autoptr(json_t) message =
        json_pack("{sOsOso}", "config", task->config, "input", input, "context", context);
    WorkerRequest request = {
        .task = WORKER_WASM,
        .module = binding->module->bytes,
        .export = binding->export_name,
        .input = message,
    };
    code_start(task, request, SANDBOX_BODY_BYTES, (CodeHandler){NULL, on_wasm_done});
}

// What the engine knows is laid over the run's input, which can thus supply `platform`.
static json_t *hook_input(const Task *task) {
    json_t *input =
        json_pack("{sssssOssss?ssss}", "node_id", task->node->id, "node_kind", task->node->kind,
                  "config", task->config, "hook", entry_point_name(task->entry), "pipeline",
                  task->pipeline, "owner", "cordon", "project", task->run->project);
    g_autoptr(json_t) platform = json_pack("{s{ss}}", "platform", "public_url", "");
    json_object_update_missing(input, task->input);
    json_object_update_missing(input, platform);
    return input;
}

static json_t *input_for(const Task *task, const Binding *binding) {
    if (task->entry != ENTRY_RUN)
        return hook_input(task);
    json_t *body = is_handler(task) ? json_object_get(task->input, "body") : NULL;
    if (body || is_handler(task) || binding->module || node_is_0_10(task))
        return json_incref(body ? body : task->input);
    return declared_config(task, task->provided);
}

// 0.10 shows a node's config to its function as $placeholder.CONFIG_KEY.
static void add_config_placeholders(Task *task, json_t *config) {
    const char *key;
    json_t *value;
    json_object_foreach (config, key, value) {
        if (g_str_equal(key, "credential_id") || g_str_has_suffix(key, "_credential_id"))
            continue;
        g_autofree char *upper = g_ascii_strup(key, -1);
        g_autofree char *name = g_strconcat("CONFIG_", upper, NULL);
        json_object_set(task->scope->placeholders, name, value);
    }
}

static bool enter(Task *task, const Installed *bundle) {
    Run *run = task->run;
    task_hold(task, package_ref(bundle->package), (GDestroyNotify)package_unref);
    task->provided = package_node(bundle->package, task->node->kind);
    task_enter(task, scope_of_bundle(task->scope, run->project, bundle));
    Caller caller = task_caller(task);
    if (!task_admit(task, dispatch_check_chain(run_policy(run), &caller)) ||
        !limit_check(task, SANDBOX_DEPTH, task->scope->depth) ||
        !limit_enter(task, SANDBOX_WALL_CLOCK_MS))
        return false;
    if (!run_is_rehearsal(run))
        store_count_run(run->runner->setup.store, run->project, bundle->name);
    if (node_is_0_10(task)) {
        add_config_placeholders(task, task->config);
        add_config_placeholders(task, json_object_get(task->input, "__config"));
    }
    return declared_check_config(task, task->provided) && credentials_bind(task, task->provided) &&
           (!is_handler(task) || declared_check_secret_header(task, task->provided));
}

static void fail_missing(Task *task) {
    const char *kind = task->node->kind;
    Caller caller = task_caller(task);
    if (task_admit(task, dispatch_check_missing(run_policy(task->run), &caller, kind)))
        task_fail_code(task, "FW_NODE_PACKAGE_NOT_FOUND",
                       "no bundle in project '%s' provides node kind '%s'", task->run->project,
                       kind);
}

void bundle_node_start(Task *task) {
    const Installed *bundle = policy_bundle_of_kind(run_policy(task->run), task->node->kind);
    if (!bundle) {
        fail_missing(task);
        return;
    }
    if (!enter(task, bundle))
        return;
    const Binding *binding = &task->provided->entries[task->entry];
    g_autoptr(json_t) input = input_for(task, binding);
    if (binding->function)
        graph_start(task, binding->function->pipeline, input, on_function_done);
    else if (binding->module)
        start_wasm(task, binding, input);
    else
        task_answer(task, json_incref(task->input));
}
