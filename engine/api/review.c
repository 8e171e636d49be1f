// Reviews of packages, and the inbox.
#include "engine/api/areas.h"
#include "engine/api/review_inbox.h"
#include "engine/policy/vetting.h"
#include "engine/state/state.h"

// Packages are read and reviewed off the loop.
typedef struct {
    Request *request;
    Policy *policy;
    const Package *installed; // of `policy`; NULL when `path` is to be read
    char *path, *against;
    ReviewContext context;
    json_t *review;
    Error *error;
} Job;

static void job_work(void *data) {
    Job *job = data;
    g_autoptr(Package) package =
        job->installed ? package_ref(job->installed) : package_read(job->path, &job->error);
    g_autoptr(Package) previous =
        package && job->against ? package_read(job->against, &job->error) : NULL;
    if (job->error)
        return;
    job->context.path = job->path;
    job->context.previous = previous;
    job->review = vetting_review(job->policy, package, &job->context);
}

static void job_finish(void *data) {
    Job *job = data;
    if (job->error)
        reply_error(job->request, job->error);
    else
        reply_json(job->request, job->review);
    if (job->policy)
        policy_unref(job->policy);
    error_free(job->error);
    g_free(job->path);
    g_free(job->against);
    g_free(job);
}

static bool read_path(const json_t *body, const char *key, char **path, Error **error) {
    *path = g_strdup(json_member_text(body, key));
    return (*path && g_path_is_absolute(*path)) ||
           error_set(error, ERROR_INPUT, "%s: must be an absolute path on the engine's machine",
                     key);
}

static bool read_rules(const json_t *body, Regime *regime, Error **error) {
    const char *name = json_object_get(body, "rules") ? json_member_text(body, "rules") : "cordon";
    if (name && g_ascii_strcasecmp(name, "zebflow") == 0)
        *regime = REGIME_ZEBFLOW;
    else if (!name || g_ascii_strcasecmp(name, "cordon") != 0)
        return error_set(error, ERROR_INPUT, "rules: must be cordon or zebflow");
    return true;
}

static bool read_body(Job *job, Error **error) {
    static const char *const known[] = {"path", "platform", "rules", "against", NULL};
    const json_t *body = request_body(job->request, known, error);
    if (!body)
        return false;
    const json_t *platform = json_object_get(body, "platform");
    if (platform && !json_is_boolean(platform))
        return error_set(error, ERROR_INPUT, "platform: must be true or false");
    job->context.platform = json_is_true(platform);
    return read_path(body, "path", &job->path, error) &&
           read_rules(body, &job->context.regime, error) &&
           (!json_object_get(body, "against") || read_path(body, "against", &job->against, error));
}

static bool find_installed(Job *job, Error **error) {
    const char *name = request_param(job->request, "name");
    if (!name)
        return error_set(error, ERROR_INPUT, "name: is missing");
    const Installed *installed = policy_require(job->policy, TABLE_BUNDLES, name, error);
    if (!installed)
        return false;
    job->installed = installed->package;
    job->context.platform = installed->consent.platform;
    return installed->package ||
           error_set(error, ERROR_FAILED,
                     "the bytes of '%s' are damaged or missing; install it again", name);
}

static void job_start(Request *request, bool (*prepare)(Job *job, Error **error)) {
    Engine *engine = request_engine(request);
    Job *job = g_new0(Job, 1);
    job->request = request;
    const Policy *policy = state_policy(engine->state, request_project(request), &job->error);
    job->policy = policy ? policy_ref(policy) : NULL;
    if (policy && prepare(job, &job->error))
        loop_offload(engine->loop, job_work, job_finish, job);
    else
        job_finish(job);
}

static void post_review(Request *request) {
    job_start(request, read_body);
}

static void get_installed_review(Request *request) {
    job_start(request, find_installed);
}

static const Route routes[] = {
    {"POST", "/v1/review", ROLE_OPERATOR, post_review},
    {"GET", "/v1/bundle/review", ROLE_VIEWER, get_installed_review},
    {"GET", "/v1/inbox", ROLE_VIEWER, inbox_list},
    {0},
};

const Area review_area = {routes, inbox_start, inbox_stop, inbox_summarize};
