#include "engine/api/review_inbox.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/paths.h"
#include "engine/loop/watch.h"
#include "engine/policy/vetting.h"
#include "engine/state/state.h"

typedef struct Inbox {
    Engine *engine;
    Watch *watch;
    GHashTable *trays; // project -> Tray
} Inbox;

// One project's folder, and what it held when last read.
typedef struct {
    Inbox *inbox;
    char *project, *folder;
    json_t *packages;
    bool reading, stale;
    GPtrArray *asking; // the Requests that wait for the next reading
} Tray;

typedef struct {
    Tray *tray;
    Policy *policy;
    GPtrArray *asking;
    json_t *packages;
} Reading;

static json_t *describe_entry(const Policy *policy, const char *path) {
    struct stat status = {0};
    int64_t modified = stat(path, &status) == 0 ? status.st_mtime * MS_PER_SECOND : 0;
    g_autoptr(Error) error = NULL;
    g_autoptr(Package) package = package_read(path, &error);
    g_autoptr(json_t) review =
        package ? vetting_review(policy, package, &(ReviewContext){.platform = true}) : NULL;
    const json_t *violation = json_array_get(json_object_get(review, "violations"), 0);
    g_autofree char *file_name = g_path_get_basename(path);
    return json_pack("{so so ss? ss? sb sb so so}", "path", json_of_text(path), "name",
                     json_of_text(package ? package->name : file_name), "version",
                     package ? package->version : NULL, "digest", package ? package->digest : NULL,
                     "upgrade", json_is_object(json_object_get(review, "upgrade")), "installable",
                     package && !violation, "problem",
                     json_of_text(error ? error->message : json_text(violation)), "modified",
                     json_of_time(modified));
}

static void read_folder(void *data) {
    Reading *reading = data;
    g_auto(GStrv) paths = tree_list_folder(reading->tray->folder);
    reading->packages = json_array();
    for (char **path = paths; *path; path++)
        if (strrchr(*path, '/')[1] != '.')
            json_array_append_new(reading->packages, describe_entry(reading->policy, *path));
}

// A package stops waiting once those very bytes are installed.
static json_t *waiting_packages(const Tray *tray) {
    const Policy *policy = state_policy(tray->inbox->engine->state, tray->project, NULL);
    json_t *waiting = json_array();
    size_t i;
    json_t *entry;
    json_array_foreach (tray->packages, i, entry) {
        const Installed *installed = policy_bundle(policy, json_member_text(entry, "name"));
        if (!installed || g_strcmp0(installed->digest, json_member_text(entry, "digest")) != 0)
            json_array_append(waiting, entry);
    }
    return waiting;
}

static void tray_read(Tray *tray);

static void finish_reading(void *data) {
    Reading *reading = data;
    Tray *tray = reading->tray;
    if (!json_equal(tray->packages, reading->packages))
        events_publish(tray->inbox->engine->events, TOPIC_POLICY, tray->project);
    json_decref(tray->packages);
    tray->packages = reading->packages;
    for (guint i = 0; i < reading->asking->len; i++)
        reply_json(reading->asking->pdata[i],
                   json_pack("{so so}", "folder", json_of_text(tray->folder), "packages",
                             waiting_packages(tray)));
    g_ptr_array_unref(reading->asking);
    policy_unref(reading->policy);
    g_free(reading);
    tray->reading = false;
    if (tray->stale)
        tray_read(tray);
}

// One reading runs at a time, and one more follows for all that happened during it.
static void tray_read(Tray *tray) {
    tray->stale = tray->reading;
    if (tray->reading)
        return;
    tray->reading = true;
    // Made again if somebody removed it. Without a watch, the folder is still read when asked for.
    if (folder_make_private(tray->folder, NULL))
        watch_add(tray->inbox->watch, tray->folder, tray);
    Engine *engine = tray->inbox->engine;
    Reading *reading = g_new(Reading, 1);
    *reading =
        (Reading){tray, policy_ref(state_policy(engine->state, tray->project, NULL)), tray->asking};
    tray->asking = g_ptr_array_new();
    loop_offload(engine->loop, read_folder, finish_reading, reading);
}

static void on_folder_change(void *data) {
    tray_read(data);
}

static void tray_free(void *data) {
    Tray *tray = data;
    g_free(tray->project);
    g_free(tray->folder);
    json_decref(tray->packages);
    g_ptr_array_unref(tray->asking);
    g_free(tray);
}

static void on_policy(const Policy *before, const Policy *after, void *data) {
    Inbox *inbox = data;
    if (before || after->regime != REGIME_CORDON)
        return;
    g_autofree char *name = g_build_filename("projects", after->project, "inbox", NULL);
    Tray *tray = g_new(Tray, 1);
    *tray = (Tray){inbox, g_strdup(after->project), paths_state(name), json_array(),
                   .asking = g_ptr_array_new()};
    g_hash_table_insert(inbox->trays, tray->project, tray);
    tray_read(tray);
}

bool inbox_start(Engine *engine, Error **error) {
    (void)error;
    Inbox *inbox = engine->inbox = g_new(Inbox, 1);
    *inbox = (Inbox){engine, watch_new(engine->loop, on_folder_change),
                     g_hash_table_new_full(g_str_hash, g_str_equal, NULL, tray_free)};
    g_autoptr(GPtrArray) policies = state_policies(engine->state);
    for (guint i = 0; i < policies->len; i++)
        on_policy(NULL, policies->pdata[i], inbox);
    state_observe(engine->state, on_policy, inbox);
    return true;
}

void inbox_stop(Engine *engine) {
    Inbox *inbox = g_steal_pointer(&engine->inbox);
    state_unobserve(engine->state, on_policy, inbox);
    watch_free(inbox->watch);
    g_hash_table_unref(inbox->trays);
    g_free(inbox);
}

void inbox_summarize(Engine *engine, const char *project, json_t *summary) {
    const Tray *tray = g_hash_table_lookup(engine->inbox->trays, project);
    g_autoptr(json_t) waiting = tray ? waiting_packages(tray) : NULL;
    json_object_set_new(summary, "inbox", json_integer((json_int_t)json_array_size(waiting)));
}

void inbox_list(Request *request) {
    Engine *engine = request_engine(request);
    g_autoptr(Error) error = NULL;
    Tray *tray = g_hash_table_lookup(engine->inbox->trays, request_project(request));
    if (!state_policy(engine->state, request_project(request), &error)) {
        reply_error(request, error);
    } else if (!tray) {
        reply_json(request, json_pack("{sn s[]}", "folder", "packages"));
    } else {
        g_ptr_array_add(tray->asking, request);
        tray_read(tray);
    }
}
