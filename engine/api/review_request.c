#include "engine/api/review_request.h"

#include "engine/state/state.h"

typedef struct {
    Request *request;
    Policy *policy;
    ReviewWork *work;
    void *query;
    GString *body;
    Error *error;
} Job;

static void job_work(void *data) {
    Job *job = data;
    g_autoptr(json_t) answer = job->work(job->policy, job->query, &job->error);
    if (job->error)
        return;
    job->body = g_string_new(NULL);
    json_append(job->body, answer);
    g_string_append_c(job->body, '\n');
}

static void job_finish(void *data) {
    Job *job = data;
    if (job->error)
        reply_error(job->request, job->error);
    else
        reply_text(job->request, "application/json", job->body);
    if (job->policy)
        policy_unref(job->policy);
    error_free(job->error);
    g_free(job->query);
    g_free(job);
}

void review_answer(Request *request, size_t query_size, ReviewParse *parse, ReviewWork *work) {
    Engine *engine = request_engine(request);
    Job *job = g_new(Job, 1);
    *job = (Job){request, .work = work, .query = g_malloc0(query_size)};
    const Policy *policy = state_policy(engine->state, request_project(request), &job->error);
    job->policy = policy ? policy_ref(policy) : NULL;
    if (policy && parse(request, policy, job->query, &job->error))
        loop_offload(engine->loop, job_work, job_finish, job);
    else
        job_finish(job);
}

bool review_path(const json_t *body, const char *key, const char **path, Error **error) {
    *path = json_member_text(body, key);
    return (*path && g_path_is_absolute(*path)) ||
           error_set(error, ERROR_INPUT, "%s: must be an absolute path on the engine's machine",
                     key);
}

const Installed *review_installed(const Request *request, const Policy *policy, Error **error) {
    const char *name = request_param(request, "name");
    if (!name) {
        error_set(error, ERROR_INPUT, "name: is missing");
        return NULL;
    }
    const Installed *installed = policy_require(policy, TABLE_BUNDLES, name, error);
    if (!installed || installed->package)
        return installed;
    error_set(error, ERROR_FAILED, "the bytes of '%s' are damaged or missing; install it again",
              name);
    return NULL;
}
