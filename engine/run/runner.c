// Starts runs, and stops those whose bundle loses its leave to run.
#include "base/clock.h"
#include "base/paths.h"
#include "engine/bundle/template.h"
#include "engine/policy/dispatch.h"
#include "engine/run/nodes.h"
#include "engine/state/state.h"

static void stop_if_barred(Run *run) {
    for (Task *task = run->root; task && !task->ended; task = task->child) {
        Caller caller = task_caller(task);
        if (!task_admit(task, dispatch_check_chain(run_policy(run), &caller)))
            return;
    }
}

static void on_policy(const Policy *before, const Policy *after, void *data) {
    const Runner *runner = data;
    if (!after)
        return;
    homes_sweep(runner->homes, before, after);
    for (GList *link = runner->runs.head; link; link = link->next) {
        Run *run = link->data;
        if (g_str_equal(run->project, after->project))
            stop_if_barred(run);
    }
}

Runner *runner_new(const RunnerSetup *setup, Error **error) {
    g_autofree char *key_path = paths_state("handle.key");
    GBytes *handle_key = vault_key_load(key_path, error);
    if (!handle_key)
        return NULL;
    g_autofree char *worker = paths_program("cordon-worker");
    Runner *runner = g_new(Runner, 1);
    *runner = (Runner){
        .setup = *setup,
        .workers = worker_pool_new(setup->loop, worker),
        .transfers = transfers_new(setup->loop),
        .breakers = breakers_new(),
        .homes = homes_new(setup->loop, setup->store),
        .handle_key = handle_key,
        .observers = g_array_new(FALSE, FALSE, sizeof(RunObserver)),
    };
    runner->scheduler = scheduler_new(setup->loop, setup->state, runner);
    state_observe(setup->state, on_policy, runner);
    return runner;
}

void runner_free(Runner *runner) {
    state_unobserve(runner->setup.state, on_policy, runner);
    scheduler_free(runner->scheduler);
    while (runner->runs.head)
        run_free(runner->runs.head->data);
    worker_pool_free(runner->workers);
    transfers_free(runner->transfers);
    breakers_free(runner->breakers);
    homes_free(runner->homes);
    g_bytes_unref(runner->handle_key);
    g_array_unref(runner->observers);
    g_free(runner);
}

void runner_observe(Runner *runner, RunDone *observer, void *data) {
    g_array_append_vals(runner->observers, &(RunObserver){observer, data}, 1);
}

int64_t runner_breaker_until(const Runner *runner, const char *project, const char *bundle) {
    int64_t left = breaker_open_for(runner->breakers, project, bundle, clock_steady_ms());
    return left > 0 ? clock_wall_ms() + left : 0;
}

static bool check_shape(const RunRequest *request, Error **error) {
    if (!!request->kind + !!request->pipeline + !!request->document != 1)
        return error_set(error, ERROR_INPUT, "give exactly one of kind, pipeline and document");
    if (!request->kind && (request->config || request->hook))
        return error_set(error, ERROR_INPUT, "%s: a pipeline takes none; it is for a node's kind",
                         request->hook ? "hook" : "config");
    if (request->config && !json_is_object(request->config))
        return error_set(error, ERROR_INPUT, "config: must be a JSON object");
    return true;
}

static bool read_patch(const Policy *policy, const json_t *document, Patch *patch, Error **error) {
    if (!document)
        return true;
    g_autoptr(Sandbox) narrowed = NULL;
    if (patch_from_json(document, patch, error))
        narrowed = sandbox_narrow(policy->sandbox, patch, error);
    return narrowed || error_prefix(error, "patch");
}

static bool read_hook(const Installed *bundle, const RunRequest *request, EntryPoint *entry,
                      Error **error) {
    if (!request->hook)
        return true;
    for (*entry = ENTRY_ACTIVATE; *entry < ENTRY_COUNT; (*entry)++)
        if (g_str_equal(request->hook, entry_point_name(*entry)))
            break;
    if (*entry == ENTRY_COUNT)
        return error_set(error, ERROR_INPUT, "hook: '%s' is neither on_activate nor on_deactivate",
                         request->hook);
    const Binding *binding =
        bundle ? &package_node(bundle->package, request->kind)->entries[*entry] : NULL;
    return (binding && (binding->function || binding->module)) ||
           error_set(error, ERROR_INPUT, "hook: %s has no %s", request->kind, request->hook);
}

static bool read_kind(Run *run, const RunRequest *request, EntryPoint *entry, Error **error) {
    const Policy *policy = run_project_policy(run);
    const NodeKind *native = kind_find(request->kind);
    const Installed *bundle = native ? NULL : policy_bundle_of_kind(policy, request->kind);
    // A tampered bundle's kind passes here, to be refused on the record.
    if (!native && !policy_require(policy, TABLE_KINDS, request->kind, error))
        return false;
    json_t *config = request->config ? json_incref(request->config) : json_object();
    run->bundle = bundle ? g_strdup(bundle->name) : NULL;
    run->node = (PipelineNode){
        .id = "run",
        .kind = g_strdup(request->kind),
        .native = native,
        .generation = kind_generation(request->kind),
        .answer_key = kind_answer_key(request->kind),
        .config = config,
        .expressions = template_expressions(config),
    };
    return read_hook(bundle, request, entry, error);
}

static Pipeline *read_pipeline(const Policy *policy, const RunRequest *request, Error **error) {
    if (request->document)
        return pipeline_from_json(request->document, error);
    const Pipeline *pipeline = policy_require(policy, TABLE_PIPELINES, request->pipeline, error);
    return pipeline ? pipeline_ref(pipeline) : NULL;
}

static bool begin(Run *run, const RunRequest *request, Error **error) {
    const Policy *policy = run_project_policy(run);
    EntryPoint entry = ENTRY_RUN;
    g_autoptr(Pipeline) pipeline = NULL;
    if (!read_patch(policy, request->patch, &run->patch, error))
        return false;
    if (request->kind ? !read_kind(run, request, &entry, error)
                      : !(pipeline = read_pipeline(policy, request, error)))
        return false;

    g_autoptr(json_t) input = request->input ? json_incref(request->input) : json_object();
    run->root = task_new(run, NULL, &run->node, input, run_finish, run);
    run->root->entry = entry;
    if (!run->bundle && !limit_enter(run->root, SANDBOX_PIPELINE_WALL_CLOCK_MS))
        return true;
    if (pipeline)
        pipeline_node_start(run->root, pipeline);
    else
        node_start(run->root);
    return true;
}

static Run *run_new(Runner *runner, const RunRequest *request) {
    Run *run = g_new0(Run, 1);
    run->runner = runner;
    run->link.data = run;
    run->id = g_strdup_printf("%08x%08x", g_random_int(), g_random_int());
    run->project = g_strdup(request->project);
    run->started = clock_wall_ms();
    run->payload = g_string_new(NULL);
    run->vault = vault_new(runner->handle_key);
    run->scope = scope_of_project(request->project);
    if (request->rehearsal) {
        run->rehearsal = *request->rehearsal;
        policy_ref(run->rehearsal.policy);
        run->folder = g_strdup(request->rehearsal->folder);
    } else {
        run->folder = home_project_folder(request->project);
    }
    g_queue_push_tail_link(&runner->runs, &run->link);
    return run;
}

Run *runner_start(Runner *runner, const RunRequest *request, RunDone *done, void *data,
                  Error **error) {
    const Policy *policy = state_policy(runner->setup.state, request->project, error);
    if (!policy || !check_shape(request, error))
        return NULL;
    if (policy->regime == REGIME_ZEBFLOW) {
        error_set(error, ERROR_REFUSED, "project '%s' belongs to Zebflow; run it there",
                  request->project);
        return NULL;
    }
    Run *run = run_new(runner, request);
    run->done = done;
    run->data = data;
    if (!begin(run, request, error))
        g_clear_pointer(&run, run_free);
    return run;
}
