#include "engine/zebflow/mirror.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "engine/policy/refusal.h"
#include "engine/store/commit.h"
#include "engine/zebflow/snapshot.h"

// A commit to the log becomes visible after its last write, and a folder can change before its
// watch begins. Neither raises an event, so each burst of changes is followed by a second look.
enum { SECOND_LOOK_MS = 1000 };

// The data of a watched folder.
typedef struct {
    Mirror *mirror;
    bool due;
} Part;

// Reference-counted, so that it outlives a reading or a commit in progress.
struct Mirror {
    const MirrorHost *host;
    char *root, *log_folder;
    Part files, log;
    struct event *second_look;
    bool busy, closed;

    Sources sources;
    Snapshot snapshot;
    LogCursor cursor;
    Error *log_error, *watch_error;
};

// One pass over the project, off the loop. While it runs, the mirror does not change.
typedef struct {
    Mirror *mirror;
    bool with_files;
    Sources sources;
    Snapshot snapshot; // empty if the files are as they were
    LogBatch batch;
    Error *log_error;
} Reading;

static void mirror_clear(void *data) {
    Mirror *mirror = data;
    g_free(mirror->root);
    g_free(mirror->log_folder);
    sources_clear(&mirror->sources);
    snapshot_clear(&mirror->snapshot);
    error_free(mirror->log_error);
    error_free(mirror->watch_error);
}

static void read_project(void *data) {
    Reading *reading = data;
    const Mirror *mirror = reading->mirror;
    if (reading->with_files)
        reading->sources = sources_find(mirror->root);
    if (reading->with_files && g_strcmp0(reading->sources.stamp, mirror->sources.stamp) != 0)
        reading->snapshot = snapshot_read(mirror->root, mirror->snapshot.policy);
    const Snapshot *latest = reading->snapshot.policy ? &reading->snapshot : &mirror->snapshot;
    g_autofree char *log = g_build_filename(mirror->log_folder, "invocations.db", NULL);
    invocations_read(log, latest->policy, &reading->batch, &reading->log_error);
}

static void watch_folder(Mirror *mirror, const char *folder, Part *part) {
    if (!watch_add(mirror->host->watch, folder, part) && errno != ENOENT)
        error_set_errno(&mirror->watch_error, ERROR_FAILED, "%s", folder);
}

static void take_files(Mirror *mirror, Reading *reading) {
    sources_clear(&mirror->sources);
    mirror->sources = reading->sources;
    reading->sources = (Sources){0};
    g_clear_pointer(&mirror->watch_error, error_free);
    watch_folder(mirror, mirror->log_folder, &mirror->log);
    for (guint i = 0; i < mirror->sources.folders->len; i++)
        watch_folder(mirror, mirror->sources.folders->pdata[i], &mirror->files);
    if (!reading->snapshot.policy)
        return;
    snapshot_clear(&mirror->snapshot);
    mirror->snapshot = reading->snapshot;
    reading->snapshot = (Snapshot){0};
    state_attach(mirror->host->state, mirror->snapshot.policy);
    loop_timer_start(mirror->second_look, SECOND_LOOK_MS);
}

static void start_reading(Mirror *mirror);

// The next batch waits for the store, so that a long backlog cannot overrun its queue.
static void finish_pass(const Error *error, void *data) {
    (void)error; // the store reports what it could not write
    Mirror *mirror = data;
    mirror->busy = false;
    if (!mirror->closed)
        start_reading(mirror);
    g_rc_box_release_full(mirror, mirror_clear);
}

// Returns the commit that saves the cursor, or NULL if that did not move.
static Commit *take_log(Mirror *mirror, Reading *reading) {
    const MirrorHost *host = mirror->host;
    const LogBatch *batch = &reading->batch;
    const char *project = mirror->snapshot.policy->project;
    if (!mirror->log_error != !reading->log_error || batch->cursor.missed != mirror->cursor.missed)
        host->notices_changed(project, host->data);
    error_free(mirror->log_error);
    mirror->log_error = g_steal_pointer(&reading->log_error);
    mirror->log.due |= batch->more;
    for (guint i = 0; i < batch->refusals->len; i++)
        store_refuse(host->store, batch->refusals->pdata[i]);
    if (memcmp(&mirror->cursor, &batch->cursor, sizeof batch->cursor) == 0)
        return NULL;
    mirror->cursor = batch->cursor;
    g_autofree char *text = log_cursor_format(&mirror->cursor);
    Commit *commit = commit_new();
    commit_put(commit, MIRROR_CURSORS, project, "invocations", text);
    return commit;
}

static void finish_reading(void *data) {
    Reading *reading = data;
    Mirror *mirror = reading->mirror;
    if (!mirror->closed && reading->with_files)
        take_files(mirror, reading);
    Commit *commit = mirror->closed ? NULL : take_log(mirror, reading);
    sources_clear(&reading->sources);
    snapshot_clear(&reading->snapshot);
    g_ptr_array_unref(reading->batch.refusals);
    error_free(reading->log_error);
    g_free(reading);
    if (commit)
        store_commit(mirror->host->store, commit, COMMIT_OR_DROP, finish_pass, mirror);
    else
        finish_pass(NULL, mirror);
}

static void free_refusal(void *refusal) {
    refusal_free(refusal);
}

static void start_reading(Mirror *mirror) {
    if (mirror->busy || !(mirror->files.due || mirror->log.due))
        return;
    Reading *reading = g_new(Reading, 1);
    *reading = (Reading){
        .mirror = g_rc_box_acquire(mirror),
        .with_files = mirror->files.due,
        .batch = {mirror->cursor, g_ptr_array_new_with_free_func(free_refusal)},
    };
    mirror->busy = true;
    mirror->files.due = mirror->log.due = false;
    loop_offload(mirror->host->loop, read_project, finish_reading, reading);
}

void mirror_notice_change(void *data) {
    Part *part = data;
    part->due = true;
    start_reading(part->mirror);
    loop_timer_start(part->mirror->second_look, SECOND_LOOK_MS);
}

static void on_second_look(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short what, void *data) {
    Mirror *mirror = data;
    mirror->files.due = true;
    start_reading(mirror);
}

Mirror *mirror_open(const MirrorHost *host, const char *project, const char *root,
                    LogCursor cursor) {
    // This engine's platform patch and private network are nothing to Zebflow.
    static const Platform none;
    Mirror *mirror = g_rc_box_new(Mirror);
    *mirror = (Mirror){
        .host = host,
        .root = g_strdup(root),
        .log_folder = g_build_filename(root, "data", "logs", NULL),
        .files = {mirror},
        .log = {mirror},
        .second_look = evtimer_new(loop_base(host->loop), on_second_look, mirror),
        .snapshot.policy = policy_new(project, REGIME_ZEBFLOW, &none),
        .cursor = cursor,
    };
    state_attach(host->state, mirror->snapshot.policy);
    mirror_notice_change(&mirror->files);
    return mirror;
}

void mirror_close(Mirror *mirror) {
    mirror->closed = true;
    watch_forget(mirror->host->watch, &mirror->files);
    watch_forget(mirror->host->watch, &mirror->log);
    event_free(mirror->second_look);
    state_detach(mirror->host->state, mirror->snapshot.policy->project);
    g_rc_box_release_full(mirror, mirror_clear);
}

G_GNUC_PRINTF(2, 3)
static void add_notice(json_t *notices, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_array_append_new(notices, json_of_text(text));
}

void mirror_add_notices(const Mirror *mirror, json_t *notices) {
    if (mirror->watch_error)
        add_notice(notices, "This project may be out of date, since a folder cannot be watched: %s",
                   mirror->watch_error->message);
    if (mirror->log_error)
        add_notice(notices, "Zebflow's log cannot be read, so refusals are missing: %s",
                   mirror->log_error->message);
    for (guint i = 0; mirror->snapshot.notices && i < mirror->snapshot.notices->len; i++)
        json_array_append_new(notices, json_of_text(mirror->snapshot.notices->pdata[i]));
    if (mirror->cursor.missed)
        add_notice(
            notices,
            "Runs that Zebflow trimmed before cordon read them, or that were unreadable: %s. "
            "Raise max_invocations to keep them longer.",
            text_count(mirror->cursor.missed).text);
}
