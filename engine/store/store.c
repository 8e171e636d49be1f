#include "engine/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

#include "base/file.h"
#include "base/paths.h"
#include "engine/store/parts.h"

enum { DEFAULT_KEEP_REFUSALS = 10000000 };

typedef struct {
    StoreObserver *call;
    void *data;
} Observer;

char *store_default_folder(void) {
    return paths_state("store");
}

int store_lock_folder(const char *folder, Error **error) {
    if (!folder_make_private(folder, error))
        return -1;
    g_autofree char *path = g_build_filename(folder, "lock", NULL);
    g_auto(Descriptor) fd = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
        return g_steal_fd(&fd);
    if (errno == EWOULDBLOCK)
        error_set(error, ERROR_CONFLICT, "%s is in use by a running engine", folder);
    else
        error_set_errno(error, ERROR_FAILED, "cannot lock %s", folder);
    return -1;
}

static void tell_observers(const char *project, void *data) {
    const Store *store = data;
    for (guint i = 0; i < store->observers->len; i++) {
        Observer observer = g_array_index(store->observers, Observer, i);
        observer.call(project, observer.data);
    }
}

Store *store_open(Loop *loop, const StoreOptions *options, Error **error) {
    g_autoptr(Store) store = g_new0(Store, 1);
    store->loop = loop;
    store->folder = g_strdup(options->folder);
    store->database = g_build_filename(options->folder, STORE_DATABASE, NULL);
    store->observers = g_array_new(FALSE, FALSE, sizeof(Observer));
    store->folder_lock = store_lock_folder(options->folder, error);
    Ledger *ledger = store->folder_lock >= 0 ? ledger_open(options->folder, error) : NULL;
    if (!ledger)
        return NULL;
    store->catalog = ledger->catalog;
    store->signer = ledger->signer;
    int64_t keep = options->keep_refusals > 0 ? options->keep_refusals : DEFAULT_KEEP_REFUSALS;
    store->writer = writer_start(loop, ledger, keep, tell_observers, store);
    store->reads = db_open(store->database, DB_READ, error);
    if (!store->reads)
        return NULL;
    store->meter = meter_load(store);
    return db_check(store->reads, error) ? g_steal_pointer(&store) : NULL;
}

void store_close(Store *store) {
    if (!store)
        return;
    g_clear_pointer(&store->meter, meter_free);
    // The writer's connection closes last, since only it can fold the log into the database.
    g_clear_pointer(&store->reads, db_close);
    g_clear_pointer(&store->writer, writer_stop);
    if (store->folder_lock >= 0)
        descriptor_close(store->folder_lock);
    g_array_unref(store->observers);
    g_free(store->database);
    g_free(store->folder);
    g_free(store);
}

void store_observe(Store *store, StoreObserver *observer, void *data) {
    g_array_append_vals(store->observers, &(Observer){observer, data}, 1);
}

void store_unobserve(Store *store, StoreObserver *observer, void *data) {
    for (guint i = store->observers->len; i-- > 0;) {
        const Observer *held = &g_array_index(store->observers, Observer, i);
        if (held->call == observer && held->data == data)
            g_array_remove_index(store->observers, i);
    }
}

void store_tap(Store *store, StoreTap *tap, void *data) {
    store->tap = tap;
    store->tap_data = data;
}

void store_refuse(Store *store, const Refusal *refusal) {
    g_return_if_fail(refusal->project && *refusal->project);
    writer_add_refusals(store->writer, refusal, 1, WHEN_FULL_DROP);
    if (store->tap)
        store->tap(refusal, store->tap_data);
}

void store_refuse_many(Store *store, const Refusal *refusals, size_t count) {
    writer_add_refusals(store->writer, refusals, count, WHEN_FULL_WAIT);
}

void store_sync(Store *store, StoreDone *done, void *data) {
    writer_add_task(store->writer, &(Task){.done = done, .data = data});
}

void store_wait(Store *store) {
    writer_wait(store->writer);
}

void store_seal(Store *store, StoreDone *done, void *data) {
    writer_add_task(store->writer, &(Task){.done = done, .data = data, .seal = true});
}

void store_record_counts(Store *store) {
    meter_flush(store->meter);
}

StoreStatus store_status(Store *store, const char *project) {
    StoreStatus status = {0};
    writer_report(store->writer, &status);
    g_mutex_lock(&store->catalog->lock);
    g_autoptr(GPtrArray) sources = catalog_sources(store->catalog, project);
    for (guint i = 0; i < sources->len; i++) {
        const Source *source = sources->pdata[i];
        status.refusals += source->trend.count;
        status.pruned += source->pruned;
    }
    status.last_seq = store->catalog->last_seq;
    g_mutex_unlock(&store->catalog->lock);
    return status;
}

void store_status_clear(StoreStatus *status) {
    g_clear_pointer(&status->trouble, g_free);
}
