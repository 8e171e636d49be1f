// The store itself, and its ledger: history, verification, export and backup.
#include "engine/api/areas.h"

#include "engine/api/ledger_evidence.h"
#include "engine/state/state.h"
#include "engine/store/commit.h"

enum { MAX_HISTORY = 10000 };

static void add_record(const Record *record, void *list) {
    json_array_append_new(
        list,
        json_pack("{sI so so sI so so so}", "seq", (json_int_t)record->seq, "time",
                  json_of_time(record->time), "project", json_of_text(record->project), "revision",
                  (json_int_t)record->revision, "actor", json_of_text(record->actor), "op",
                  json_of_text(record->op), "summary", json_of_text(record->summary)));
}

static void get_history(Request *request) {
    if (!request_policy(request))
        return;
    const Engine *engine = request_engine(request);
    const char *project = request_project(request);
    g_autoptr(Error) error = NULL;
    g_autoptr(json_t) list = json_array();
    int64_t limit = 200, before = 0;
    if (request_integer(request, "limit", 1, MAX_HISTORY, &limit, &error) &&
        request_integer(request, "before", 1, INT64_MAX, &before, &error) &&
        store_history(engine->store, project, before, limit, add_record, list, &error))
        reply_json(request, g_steal_pointer(&list));
    else
        reply_error(request, error);
}

static void publish_refusals(const char *project, void *data) {
    const Engine *engine = data;
    if (project) {
        events_publish(engine->events, TOPIC_REFUSALS, project);
    } else if (engine->state) {
        g_autoptr(GPtrArray) policies = state_policies(engine->state);
        for (guint i = 0; i < policies->len; i++)
            events_publish(engine->events, TOPIC_REFUSALS,
                           ((const Policy *)policies->pdata[i])->project);
    }
}

static bool start(Engine *engine, Error **error) {
    g_autofree char *folder = store_default_folder();
    engine->store =
        store_open(engine->loop, &(StoreOptions){folder, engine->config->keep_refusals}, error);
    if (engine->store)
        store_observe(engine->store, publish_refusals, engine);
    return engine->store;
}

static void stop(Engine *engine) {
    g_clear_pointer(&engine->store, store_close);
}

static void summarize(Engine *engine, const char *project, json_t *summary) {
    g_auto(StoreStatus) status = store_status(engine->store, project);
    json_object_set_new(summary, "refusals", json_integer(status.refusals));
    json_object_set_new(summary, "last_seq", json_integer(status.last_seq));
    json_object_set_new(summary, "unrecorded", json_integer(status.unrecorded));
    if (!status.trouble)
        return;
    g_autofree char *notice = g_strdup_printf(
        "The ledger cannot be written, so widening is refused and a restart would forget any "
        "narrowing: %s",
        status.trouble);
    json_array_append_new(json_object_get(summary, "notices"), json_of_text(notice));
}

static const Route routes[] = {
    {"GET", "/v1/history", ROLE_VIEWER, get_history},
    {"GET", "/v1/ledger/head", ROLE_VIEWER, ledger_get_head},
    {"POST", "/v1/ledger/verify", ROLE_VIEWER, ledger_post_verify},
    {"GET", "/v1/ledger/export", ROLE_VIEWER, ledger_get_export},
    {"POST", "/v1/ledger/backup", 0, ledger_post_backup},
    {0},
};

const Area ledger_area = {routes, start, stop, summarize};
