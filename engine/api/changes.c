// Preview, replay and apply.
#include "engine/api/areas.h"
#include "engine/api/peers.h"
#include "engine/state/replay.h"
#include "engine/state/state.h"
#include "engine/store/traffic.h"

// A preview being worked out off the loop, since that reads packages and walks every bundle.
typedef struct {
    Request *request;
    Policy *policy;
    GPtrArray *changes;
    char *actor;
    int64_t now;
    bool replay;
    Preview *preview;
    json_t *reply;
    Error *error;
} Previewing;

static void previewing_free(Previewing *job) {
    policy_unref(job->policy);
    g_clear_pointer(&job->changes, g_ptr_array_unref);
    g_free(job->actor);
    preview_unref(job->preview);
    json_decref(job->reply);
    g_clear_pointer(&job->error, error_free);
    g_free(job);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Previewing, previewing_free)

static void work_out_preview(void *data) {
    Previewing *job = data;
    for (guint i = 0; i < job->changes->len; i++) {
        Change *change = job->changes->pdata[i];
        if (change->path && !(change->package = package_read(change->path, &job->error)))
            return;
    }
    job->preview = preview_new(job->policy, job->changes, job->actor, job->now, &job->error);
    if (job->preview)
        job->reply = preview_to_json(job->preview);
}

static void add_runs(Store *store, const char *project, const json_t *stops) {
    for (size_t i = 0; i < json_array_size(stops); i++) {
        json_t *stop = json_array_get(stops, i);
        int64_t runs = store_runs_last_day(store, project, json_member_text(stop, "bundle"));
        json_object_set_new(stop, "runs", json_integer(runs));
    }
}

static void answer_preview(void *data) {
    g_autoptr(Previewing) job = data;
    if (!job->preview) {
        reply_error(job->request, job->error);
        return;
    }
    Engine *engine = request_engine(job->request);
    add_runs(engine->store, job->policy->project, json_object_get(job->reply, "stops"));
    if (job->replay)
        json_object_set_new(job->reply, "replay", replay_preview(engine->store, job->preview));
    if (request_role(job->request) == ROLE_OPERATOR) {
        g_autofree char *token =
            tokens_issue(state_tokens(engine->state), job->preview, job->actor);
        json_object_set_new(job->reply, "token", json_string(token));
    }
    reply_json(job->request, g_steal_pointer(&job->reply));
}

static bool check_change(const Request *request, const Policy *policy, const Change *change,
                         Error **error) {
    bool only_looks = change->op == CHANGE_PATCH_SET || change->op == CHANGE_PATCH_UNSET ||
                      change->op == CHANGE_PATCH_IMPORT;
    if (!only_looks && !state_check_writable(policy, change->op, error))
        return false;
    if (change->path && request_role(request) != ROLE_OPERATOR)
        return error_set(error, ERROR_REFUSED, "only an operator can have the engine read a path");
    if (change->path && !g_path_is_absolute(change->path))
        return error_set(error, ERROR_INPUT, "path: '%s' is not absolute", change->path);
    return true;
}

// The policy that the changes start from.
static Policy *find_base(const Request *request, const GPtrArray *changes, Error **error) {
    const State *state = request_engine(request)->state;
    const Change *first = changes->len ? changes->pdata[0] : NULL;
    if (!first || first->op != CHANGE_PROJECT_ADD) {
        const Policy *policy = state_policy(state, request_project(request), error);
        return policy ? policy_ref(policy) : NULL;
    }
    if (!state_policy(state, first->name, NULL))
        return policy_new(first->name, REGIME_CORDON, state_platform(state));
    error_set(error, ERROR_INPUT, "there is a project '%s' already", first->name);
    return NULL;
}

static bool read_preview(Previewing *job, const json_t *body) {
    const json_t *replay = json_object_get(body, "replay");
    if (replay && !json_is_boolean(replay))
        return error_set(&job->error, ERROR_INPUT, "replay: expected true or false");
    job->replay = json_is_true(replay);
    job->changes = changes_from_json(json_object_get(body, "changes"), &job->error);
    job->policy = job->changes ? find_base(job->request, job->changes, &job->error) : NULL;
    if (!job->policy)
        return false;
    for (guint i = 0; i < job->changes->len; i++)
        if (!check_change(job->request, job->policy, job->changes->pdata[i], &job->error))
            return false;
    return true;
}

static void post_preview(Request *request) {
    Engine *engine = request_engine(request);
    g_autoptr(Previewing) job = g_new(Previewing, 1);
    *job = (Previewing){
        .request = request,
        .actor = g_strdup(request_actor(request)),
        .now = state_now(engine->state),
    };
    json_t *body = request_body(request, (const char *[]){"changes", "replay", NULL}, &job->error);
    if (body && peers_answer_preview(request, json_object_get(body, "changes")))
        return;
    if (body && read_preview(job, body))
        loop_offload(engine->loop, work_out_preview, answer_preview, g_steal_pointer(&job));
    else
        reply_error(request, job->error);
}

static const Preview *find_preview(const Request *request, const char *token, Error **error) {
    if (!token) {
        error_set(error, ERROR_INPUT, "token: expected the token of a preview");
        return NULL;
    }
    State *state = request_engine(request)->state;
    const Preview *preview = tokens_find(state_tokens(state), token, request_actor(request));
    if (preview)
        return preview;
    int64_t revision;
    const char *project = token_origin(token, &revision);
    if (!project || state_check_revision(state, project, revision, error))
        error_set_code(error, ERROR_CONFLICT, "stale_token",
                       "the engine holds no preview with this token, so nothing was applied; "
                       "preview again");
    return NULL;
}

static void get_replay(Request *request) {
    g_autoptr(Error) error = NULL;
    const Preview *preview = find_preview(request, request_param(request, "token"), &error);
    if (preview)
        reply_json(request, replay_preview(request_engine(request)->store, preview));
    else
        reply_error(request, error);
}

typedef struct {
    Request *request;
    Preview *preview;
    Error *error;
} Applying;

static void answer_apply(const Error *error, const Error *unrecorded, void *data) {
    Applying *job = data;
    const Preview *preview = job->preview;
    const Policy *policy = preview->effects->len ? preview->after : preview->before;
    if (error)
        reply_error(job->request, error);
    else
        reply_json(job->request, json_pack("{s:I, s:s*}", "revision", (json_int_t)policy->revision,
                                           "unrecorded", unrecorded ? unrecorded->message : NULL));
    preview_unref(job->preview);
    g_clear_pointer(&job->error, error_free);
    g_free(job);
}

// The reviewed bytes are what gets installed in any case; but an operator who is told "done" takes
// them to be the ones on disk.
static void check_packages_unmoved(void *data) {
    Applying *job = data;
    for (size_t i = 0; i < json_array_size(job->preview->reviews) && !job->error; i++) {
        const json_t *review = json_array_get(job->preview->reviews, i);
        const char *path = json_member_text(review, "path");
        g_autoptr(Package) package = package_read(path, NULL);
        if (!package || !g_str_equal(package->digest, json_member_text(review, "digest")))
            error_set_code(&job->error, ERROR_CONFLICT, "stale_token",
                           "%s has changed since it was reviewed, so nothing was applied; review "
                           "it again",
                           path);
    }
}

static void apply(void *data) {
    Applying *job = data;
    State *state = request_engine(job->request)->state;
    const Policy *before = job->preview->before;
    bool goes_ahead = !job->error &&
                      state_check_revision(state, before->project, before->revision, &job->error) &&
                      job->preview->effects->len > 0;
    if (!goes_ahead || !state_apply(state, job->preview, request_actor(job->request), answer_apply,
                                    job, &job->error))
        answer_apply(job->error, NULL, job);
}

static void post_apply(Request *request) {
    g_autoptr(Error) error = NULL;
    const json_t *body = request_body(request, (const char *[]){"token", NULL}, &error);
    const char *token = json_member_text(body, "token");
    if (token && peers_answer_apply(request, token))
        return;
    const Preview *preview = body ? find_preview(request, token, &error) : NULL;
    if (!preview) {
        reply_error(request, error);
        return;
    }
    Applying *job = g_new(Applying, 1);
    *job = (Applying){request, preview_ref(preview)};
    if (json_array_size(preview->reviews) > 0)
        loop_offload(request_engine(request)->loop, check_packages_unmoved, apply, job);
    else
        apply(job);
}

// Changes on their way to the disk are answered while the state is still there.
static void stop(Engine *engine) {
    store_wait(engine->store);
}

static const Route routes[] = {
    {"POST", "/v1/preview", ROLE_VIEWER, post_preview},
    {"GET", "/v1/replay", ROLE_VIEWER, get_replay},
    {"POST", "/v1/apply", ROLE_OPERATOR, post_apply},
    {0},
};

const Area changes_area = {.routes = routes, .stop = stop};
