#include "client/calls.h"

#include "base/clock.h"
#include "client/client_private.h"
#include "client/shapes.h"
#include "client/transfer.h"

#define TIMEOUT_MS (30 * MS_PER_SECOND)

typedef struct {
    const Shape *shape;
    bool is_list;
    bool is_slow;    // the engine bounds it, so we set no deadline
    bool has_effect; // so it must not be sent twice
} Route;

typedef struct {
    Client *client;
    Route route;
    Transfer *transfer;
    OnReply done;
    void *data;
} Call;

static void call_drop(void *data) {
    Call *call = data;
    g_clear_pointer(&call->transfer, transfer_cancel);
    g_free(call);
}

static void *decode_reply(Route route, const GString *body, Error **error) {
    g_autoptr(Error) cause = NULL;
    void *reply =
        (route.is_list ? model_decode_list : model_decode)(route.shape, body->str, &cause);
    if (!reply)
        error_set(error, ERROR_FAILED, "cannot read the engine's reply: %s", cause->message);
    return reply;
}

static void on_ended(void *data, const GString *body, const Error *error) {
    Call *running = data;
    running->transfer = NULL;
    Call call = *running;
    client_drop_task(call.client, running);

    g_autoptr(Error) unreadable = NULL;
    void *reply = error ? NULL : decode_reply(call.route, body, &unreadable);
    call.done(call.data, reply, error ? error : unreadable);
    model_unref(reply);
}

// Takes over `target` and `body`.
static void start(Client *client, GString *target, json_t *body, Route route, OnReply done,
                  void *data) {
    Call *call = g_memdup2(&(Call){client, route, NULL, done, data}, sizeof(Call));
    Request request = {
        .target = target->str,
        .body = body,
        .timeout_ms = route.is_slow ? 0 : TIMEOUT_MS,
        .has_effect = route.has_effect,
        .ended = on_ended,
        .data = call,
    };
    call->transfer = transfer_start(client, &request);
    client_add_task(client, data, call, call_drop);
    g_string_free(target, true);
    json_decref(body);
}

static void get(Client *client, GString *target, const Shape *shape, OnReply done, void *data) {
    start(client, target, NULL, (Route){shape}, done, data);
}

static void post(Client *client, const char *path, json_t *body, Route route, OnReply done,
                 void *data) {
    start(client, target_new(client, path), body, route, done, data);
}

static GString *target_with(const Client *client, const char *path, const char *name,
                            const char *value) {
    GString *target = target_new(client, path);
    target_add(target, name, value);
    return target;
}

// Defines a Fetch from its path and the members of its Route.
#define DEFINE_FETCH(function, path, ...)                                                \
    void function(Client *client, OnReply done, void *data) {                            \
        start(client, target_new(client, path), NULL, (Route){__VA_ARGS__}, done, data); \
    }

DEFINE_FETCH(client_version, "/version", &version_shape)
DEFINE_FETCH(client_summary, "/summary", &summary_shape)
DEFINE_FETCH(client_inbox, "/inbox", &inbox_shape)
DEFINE_FETCH(client_patch, "/patch", &patch_shape)
DEFINE_FETCH(client_projects, "/projects", &project_shape, .is_list = true)
DEFINE_FETCH(client_bundles, "/bundles", &bundle_shape, .is_list = true)
DEFINE_FETCH(client_gaps, "/gaps", &gap_shape, .is_list = true)
DEFINE_FETCH(client_credentials, "/credentials", &credential_shape, .is_list = true)
DEFINE_FETCH(client_pipelines, "/pipelines", &pipeline_shape, .is_list = true)
DEFINE_FETCH(client_schedules, "/schedules", &schedule_shape, .is_list = true)
DEFINE_FETCH(client_running, "/running", &running_shape, .is_list = true)
DEFINE_FETCH(client_doctor, "/doctor", &finding_shape, .is_list = true)
DEFINE_FETCH(client_peers, "/peers", &peer_shape, .is_list = true)
DEFINE_FETCH(client_ledger_head, "/ledger/head", &ledger_head_shape)

void client_ledger_head_at(Client *client, int64_t seq, OnReply done, void *data) {
    GString *target = target_new(client, "/ledger/head");
    target_add_number(target, "at", seq);
    get(client, target, &ledger_head_shape, done, data);
}

void client_bundles_refused(Client *client, const char *within, OnReply done, void *data) {
    start(client, target_with(client, "/bundles", "refused_within", within), NULL,
          (Route){&bundle_shape, .is_list = true}, done, data);
}

void client_probe_gaps(Client *client, OnReply done, void *data) {
    Route route = {&gap_shape, .is_list = true, .is_slow = true};
    post(client, "/gaps/probe", json_object(), route, done, data);
}

void client_shutdown(Client *client, OnReply done, void *data) {
    post(client, "/shutdown", json_object(), (Route){&applied_shape, .has_effect = true}, done,
         data);
}

void client_bundle(Client *client, const char *name, OnReply done, void *data) {
    get(client, target_with(client, "/bundle", "name", name), &bundle_shape, done, data);
}

void client_bundle_review(Client *client, const char *name, OnReply done, void *data) {
    get(client, target_with(client, "/bundle/review", "name", name), &review_shape, done, data);
}

void client_review(Client *client, const ReviewQuery *query, OnReply done, void *data) {
    json_t *body = model_encode(&review_query_shape, query);
    if (query->rules == ENGINE_CORDON)
        json_object_del(body, "rules"); // so that an attached project judges by its own
    post(client, "/review", body, (Route){&review_shape}, done, data);
}

void client_review_content(Client *client, const ContentQuery *query, OnReply done, void *data) {
    post(client, "/review/content", model_encode(&content_query_shape, query),
         (Route){&content_shape}, done, data);
}

void client_bundle_content(Client *client, const char *name, const ContentQuery *query,
                           OnReply done, void *data) {
    GString *target = target_with(client, "/bundle/content", "name", name);
    target_add(target, "digest", query->digest);
    target_add(target, "file", query->file);
    target_add(target, "script", query->script);
    get(client, target, &content_shape, done, data);
}

void client_review_diff(Client *client, const ContentQuery *query, OnReply done, void *data) {
    Route route = {&content_shape, .is_list = true, .is_slow = true};
    post(client, "/review/diff", model_encode(&content_query_shape, query), route, done, data);
}

void client_check(Client *client, const CheckQuery *query, OnReply done, void *data) {
    GString *target = target_with(client, "/check", "url", query->url);
    target_add(target, "bundle", query->bundle);
    target_add(target, "hosts", query->hosts);
    get(client, target, &check_shape, done, data);
}

void client_preview(Client *client, const Changes *changes, bool replay, OnReply done, void *data) {
    json_t *list = json_array();
    for (size_t i = 0; i < changes_count(changes); i++)
        json_array_append_new(list, model_parse(changes_get(changes, i)));
    json_t *body = json_pack("{s:o, s:b}", "changes", list, "replay", replay);
    post(client, "/preview", body, (Route){&preview_shape}, done, data);
}

void client_replay(Client *client, const Preview *preview, OnReply done, void *data) {
    get(client, target_with(client, "/replay", "token", preview->token), &replay_shape, done, data);
}

void client_apply(Client *client, const Preview *preview, OnReply done, void *data) {
    json_t *body = json_pack("{s:o}", "token", json_of_text(preview->token));
    post(client, "/apply", body, (Route){&applied_shape, .has_effect = true}, done, data);
}

void client_history(Client *client, int64_t limit, int64_t before, OnReply done, void *data) {
    GString *target = target_new(client, "/history");
    target_add_number(target, "limit", limit);
    target_add_number(target, "before", before);
    start(client, target, NULL, (Route){&history_entry_shape, .is_list = true}, done, data);
}

void client_run(Client *client, const RunRequest *request, OnReply done, void *data) {
    Route route = {&run_result_shape, .is_slow = true, .has_effect = true};
    post(client, "/run", model_encode(&run_request_shape, request), route, done, data);
}

void client_refusals(Client *client, const RefusalQuery *query, OnReply done, void *data) {
    GString *target = target_with(client, "/refusals", "filter", query->filter);
    target_add_number(target, "limit", query->limit);
    target_add_number(target, "before", query->before);
    target_add_number(target, "after", query->after);
    if (query->forward && !query->after)
        target_add(target, "after", "0");
    target_add_number(target, "count", query->count);
    target_add_number(target, "explain", query->explain);
    get(client, target, &refusal_page_shape, done, data);
}

void client_refusal_groups(Client *client, const GroupQuery *query, OnReply done, void *data) {
    GString *target = target_with(client, "/refusals/groups", "filter", query->filter);
    target_add(target, "by", group_by_names[query->by]);
    target_add_number(target, "limit", query->limit);
    target_add_number(target, "explain", query->explain);
    get(client, target, &refusal_groups_shape, done, data);
}

void client_histogram(Client *client, const char *filter, int buckets, OnReply done, void *data) {
    GString *target = target_with(client, "/refusals/histogram", "filter", filter);
    target_add_number(target, "buckets", buckets);
    get(client, target, &histogram_shape, done, data);
}

void client_ledger_verify(Client *client, const char *head, OnReply done, void *data) {
    json_t *saved = head ? json_parse(head, strlen(head), "head", NULL) : NULL;
    post(client, "/ledger/verify", json_pack("{s:o*}", "head", saved),
         (Route){&verification_shape, .is_slow = true}, done, data);
}

void client_ledger_backup(Client *client, const char *path, OnReply done, void *data) {
    post(client, "/ledger/backup", json_pack("{s:o}", "path", json_of_text(path)),
         (Route){&backup_shape, .is_slow = true, .has_effect = true}, done, data);
}
