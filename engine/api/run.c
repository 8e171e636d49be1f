// Running nodes and pipelines.
#include "engine/api/areas.h"
#include "engine/run/runner.h"
#include "engine/store/store.h"

typedef struct {
    Request *request;
    Run *run;
    GString *reply;
} Waiting;

static json_t *error_json(const RunResult *result) {
    if (!result->error)
        return json_null();
    json_t *error = json_pack("{ssso}", "code", result->error->code, "message",
                              json_of_text(result->error->message));
    json_object_update(error, result->breach);
    return error;
}

// The payload is text already, so it is joined to the other members as text.
static GString *reply_of(const RunResult *result) {
    bool refused = result->outcome == RUN_REFUSED || result->outcome == RUN_LIMITED;
    g_autoptr(json_t) head = json_pack("{sssssbso}", "run", result->id, "pin", result->pin,
                                       "refused", refused, "error", error_json(result));
    GString *reply = g_string_new(NULL);
    json_append(reply, head);
    g_string_truncate(reply, reply->len - 1);
    g_string_append(reply, ",\"payload\":");
    g_string_append_len(reply, result->payload->str, (gssize)result->payload->len);
    return g_string_append(reply, "}\n");
}

static void answer(const Error *unrecorded G_GNUC_UNUSED, void *data) {
    g_autofree Waiting *waiting = data;
    reply_text(waiting->request, "application/json", waiting->reply);
}

static void on_run_done(const RunResult *result, void *data) {
    Waiting *waiting = data;
    waiting->run = NULL;
    waiting->reply = reply_of(result);
    // Whoever hears of a refusal must find it on the record.
    if (result->refusals > 0)
        store_sync(request_engine(waiting->request)->store, answer, waiting);
    else
        answer(NULL, waiting);
}

static void on_abandon(void *data) {
    Waiting *waiting = data;
    if (!waiting->run)
        return;
    run_cancel(waiting->run);
    reply_problem(waiting->request, ERROR_UNREACHABLE, "the run was cancelled");
    g_free(waiting);
}

static bool read_text(const json_t *body, const char *key, const char **text, Error **error) {
    *text = json_member_text(body, key);
    return *text || !json_member(body, key) ||
           error_set(error, ERROR_INPUT, "%s: must be text", key);
}

static bool read_request(Request *request, RunRequest *run, Error **error) {
    static const char *const keys[] = {"kind",   "pipeline", "document", "input",
                                       "config", "hook",     "patch",    NULL};
    const json_t *body = request_body(request, keys, error);
    *run = (RunRequest){
        .project = request_project(request),
        .document = json_member(body, "document"),
        .input = json_member(body, "input"),
        .config = json_member(body, "config"),
        .patch = json_member(body, "patch"),
    };
    if (!body || !read_text(body, "kind", &run->kind, error) ||
        !read_text(body, "pipeline", &run->pipeline, error) ||
        !read_text(body, "hook", &run->hook, error))
        return false;
    // Either would let a runner act as the project's own code, which no host list binds.
    if (request_role(request) == ROLE_RUNNER &&
        (run->document || (run->kind && kind_find(run->kind))))
        return error_set(error, ERROR_REFUSED,
                         "a runner may run only installed bundles and stored pipelines");
    return true;
}

static void post_run(Request *request) {
    g_autoptr(Error) error = NULL;
    g_autofree Waiting *waiting = g_new0(Waiting, 1);
    RunRequest run;
    waiting->request = request;
    if (read_request(request, &run, &error))
        waiting->run =
            runner_start(request_engine(request)->runner, &run, on_run_done, waiting, &error);
    if (waiting->run)
        request_on_abandon(request, on_abandon, g_steal_pointer(&waiting));
    else
        reply_error(request, error);
}

static void announce(const RunResult *result, void *data) {
    const Engine *engine = data;
    events_publish(engine->events, TOPIC_ACTIVITY, result->project);
}

static bool start(Engine *engine, Error **error) {
    RunnerSetup setup = {engine->loop, engine->config, engine->state, engine->store, engine->gate};
    engine->runner = runner_new(&setup, error);
    if (engine->runner)
        runner_observe(engine->runner, announce, engine);
    return engine->runner != NULL;
}

static void stop(Engine *engine) {
    g_clear_pointer(&engine->runner, runner_free);
}

static const Route routes[] = {
    {"POST", "/v1/run", ROLE_RUNNER, post_run},
    {0},
};

const Area run_area = {routes, start, stop};
