// The projects' state, and what it says: bundles, checks, patch, credentials.
#include "base/clock.h"
#include "engine/api/areas.h"
#include "engine/api/policy_replies.h"
#include "engine/policy/check.h"
#include "engine/state/state.h"

static void answer(Request *request, PolicyReply *make) {
    const Policy *policy = request_policy(request);
    if (!policy)
        return;
    g_autoptr(Error) error = NULL;
    json_t *body = make(request, policy, &error);
    if (body)
        reply_json(request, body);
    else
        reply_error(request, error);
}

static void get_bundles(Request *request) {
    const Policy *policy = request_policy(request);
    if (policy)
        reply_bundles(request, policy);
}

static void get_bundle(Request *request) {
    answer(request, bundle_reply);
}

static json_t *check_reply(const Request *request, const Policy *policy, Error **error) {
    const char *url = request_param(request, "url");
    const char *bundle = request_param(request, "bundle");
    const char *hosts = request_param(request, "hosts");
    if (!url || (bundle && hosts)) {
        error_set(error, ERROR_INPUT, "give a url, and at most one of bundle and hosts");
        return NULL;
    }
    return hosts ? check_with_hosts(policy, hosts, url, error)
                 : check_url(policy, bundle, url, error);
}

static void get_check(Request *request) {
    answer(request, check_reply);
}

static void get_patch(Request *request) {
    answer(request, patch_reply);
}

typedef json_t *Describe(const void *entry);

static json_t *describe_each(const GPtrArray *entries, Describe *describe) {
    json_t *array = json_array();
    for (guint i = 0; i < entries->len; i++)
        json_array_append_new(array, describe(entries->pdata[i]));
    return array;
}

static void answer_list(Request *request, Table table, Describe *describe) {
    const Policy *policy = request_policy(request);
    g_autoptr(GPtrArray) entries = policy ? policy_list(policy, table) : NULL;
    if (entries)
        reply_json(request, describe_each(entries, describe));
}

static json_t *describe_credential(const void *credential) {
    return credential_to_json(credential);
}

static void get_credentials(Request *request) {
    answer_list(request, TABLE_CREDENTIALS, describe_credential);
}

static json_t *describe_pipeline(const void *entry) {
    const Pipeline *pipeline = entry;
    return json_pack("{s:s, s:s, s:I}", "name", pipeline->id, "description", pipeline->description,
                     "nodes", (json_int_t)pipeline->node_count);
}

static void get_pipelines(Request *request) {
    answer_list(request, TABLE_PIPELINES, describe_pipeline);
}

static json_t *describe_schedule(const void *entry) {
    const Schedule *schedule = entry;
    return json_pack("{s:s, s:s, s:s}", "name", schedule->name, "kind", schedule->kind, "every",
                     duration_format(schedule->every_ms).text);
}

static void get_schedules(Request *request) {
    answer_list(request, TABLE_SCHEDULES, describe_schedule);
}

static json_t *project_facts(const Policy *policy) {
    bool attached = policy->regime == REGIME_ZEBFLOW;
    json_int_t bundles = g_hash_table_size(policy->tables[TABLE_BUNDLES]) +
                         g_hash_table_size(policy->tables[TABLE_TAMPERED]);
    return json_pack("{s:I, s:s, s:b, s:I}", "revision", (json_int_t)policy->revision, "engine",
                     attached ? "zebflow" : "cordon", "read_only", attached, "bundles", bundles);
}

static json_t *describe_project(const void *entry) {
    const Policy *policy = entry;
    json_t *object = json_pack("{s:o}", "name", json_of_text(policy->project));
    json_object_update_new(object, project_facts(policy));
    return object;
}

static void get_projects(Request *request) {
    g_autoptr(GPtrArray) policies = state_policies(request_engine(request)->state);
    reply_json(request, describe_each(policies, describe_project));
}

static void announce(const Policy *before, const Policy *after, void *data) {
    const Engine *engine = data;
    events_publish(engine->events, TOPIC_POLICY, (after ? after : before)->project);
}

static bool start(Engine *engine, Error **error) {
    engine->state = state_open(engine->loop, engine->store, engine->config, error);
    if (engine->state)
        state_observe(engine->state, announce, engine);
    return engine->state != NULL;
}

static void stop(Engine *engine) {
    g_clear_pointer(&engine->state, state_close);
}

static void summarize(Engine *engine, const char *project, json_t *summary) {
    const Policy *policy = state_policy(engine->state, project, NULL);
    if (!policy)
        return;
    json_object_update_new(summary, project_facts(policy));
    g_autoptr(GPtrArray) tampered = policy_list(policy, TABLE_TAMPERED);
    for (guint i = 0; i < tampered->len; i++)
        json_array_append_new(json_object_get(summary, "notices"),
                              json_sprintf("The stored bytes of %s no longer match their digest, "
                                           "so it will not run. Install it again.",
                                           ((const Installed *)tampered->pdata[i])->name));
}

static const Route routes[] = {
    {"GET", "/v1/projects", ROLE_VIEWER, get_projects},
    {"GET", "/v1/bundles", ROLE_VIEWER, get_bundles},
    {"GET", "/v1/bundle", ROLE_VIEWER, get_bundle},
    {"GET", "/v1/check", ROLE_VIEWER, get_check},
    {"GET", "/v1/patch", ROLE_VIEWER, get_patch},
    {"GET", "/v1/credentials", ROLE_VIEWER, get_credentials},
    {"GET", "/v1/pipelines", ROLE_VIEWER, get_pipelines},
    {"GET", "/v1/schedules", ROLE_VIEWER, get_schedules},
    {0},
};

const Area policy_area = {.routes = routes, .start = start, .stop = stop, .summarize = summarize};
