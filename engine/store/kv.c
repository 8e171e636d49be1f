#include "engine/store/kv.h"

#include <string.h>

#include "engine/store/parts.h"

// Charged for each entry, so that empty ones fill a space too.
enum { ENTRY_OVERHEAD_BYTES = 64 };

typedef struct {
    KvVerb verb;
    char *space;
    char *key;
    char *given;
    int64_t ttl_ms;
    KvDone *done;
    void *data;

    char *value; // NULL where the key is absent
    bool existed;
    Error *error;
} KvTask;

static char *space_of(const char *project, const char *bundle) {
    return g_strconcat(project, "\n", bundle, NULL);
}

static int64_t entry_size(const char *key, const char *value) {
    return value ? (int64_t)(strlen(key) + strlen(value)) + ENTRY_OVERHEAD_BYTES : 0;
}

static void read_entry(Db *db, KvTask *task, int64_t now) {
    g_autoptr(Rows) rows = db_query(
        db, "SELECT value FROM kv WHERE space = ? AND key = ? AND expires NOT BETWEEN 1 AND ?",
        DB_VALUES(DB_TEXT(task->space), DB_TEXT(task->key), DB_INT(now)));
    task->existed = db_next(db, rows);
    if (task->existed)
        task->value = g_strdup(rows_text(rows, 0));
}

static void delete_entry(Db *db, const KvTask *task) {
    db_run(db, "DELETE FROM kv WHERE space = ? AND key = ?",
           DB_VALUES(DB_TEXT(task->space), DB_TEXT(task->key)));
}

static void write_entry(Db *db, KvTask *task, const char *value, int64_t expires, int64_t now) {
    db_run(db, "DELETE FROM kv WHERE expires > 0 AND expires <= ?", DB_VALUES(DB_INT(now)));
    int64_t size = entry_size(task->key, value);
    int64_t used =
        db_number(db, "SELECT size FROM kv_usage WHERE space = ?", DB_VALUES(DB_TEXT(task->space)));
    int64_t needed = used - entry_size(task->key, task->value) + size;
    if (needed > KV_MAX_SPACE_BYTES) {
        error_set(&task->error, ERROR_LIMIT,
                  "limit kv_space_bytes exceeded: cap %d, observed %" G_GINT64_FORMAT,
                  KV_MAX_SPACE_BYTES, needed);
        return;
    }
    delete_entry(db, task);
    db_run(db, "INSERT INTO kv VALUES(?, ?, ?, ?, ?)",
           DB_VALUES(DB_TEXT(task->space), DB_TEXT(task->key), DB_INT(expires), DB_INT(size),
                     DB_TEXT(value)));
}

static void apply_request(Ledger *ledger, void *data) {
    KvTask *task = data;
    int64_t now = clock_wall_ms();
    int64_t expires = task->ttl_ms > 0 ? now + MIN(task->ttl_ms, INT64_MAX - now) : 0;
    read_entry(ledger->db, task, now);
    switch (task->verb) {
    case KV_GET:
        break;
    case KV_PUT:
        write_entry(ledger->db, task, task->given, expires, now);
        break;
    case KV_DELETE:
        delete_entry(ledger->db, task);
        break;
    }
}

static void answer_request(const Error *error, void *data) {
    const KvTask *task = data;
    task->done(&(KvResult){task->error ? task->error : error, task->existed, task->value},
               task->data);
}

static void free_task(void *data) {
    KvTask *task = data;
    g_clear_pointer(&task->error, error_free);
    g_free(task->value);
    g_free(task->given);
    g_free(task->key);
    g_free(task->space);
    g_free(task);
}

void store_kv(Store *store, const KvRequest *request, KvDone *done, void *data) {
    KvTask *task = g_new(KvTask, 1);
    *task = (KvTask){.verb = request->verb,
                     .space = space_of(request->project, request->bundle),
                     .key = g_strdup(request->key),
                     .given = g_strdup(request->value),
                     .ttl_ms = request->ttl_ms,
                     .done = done,
                     .data = data};
    if (strlen(task->key) > KV_MAX_KEY_BYTES)
        error_set(&task->error, ERROR_LIMIT, "limit kv_key_bytes exceeded: cap %d, observed %zu",
                  KV_MAX_KEY_BYTES, strlen(task->key));
    writer_add_task(store->writer, &(Task){.write = task->error ? NULL : apply_request,
                                           .done = answer_request,
                                           .free = free_task,
                                           .data = task});
}

static void discard_space(Ledger *ledger, void *space) {
    db_run(ledger->db, "DELETE FROM kv WHERE space = ?", DB_VALUES(DB_TEXT(space)));
}

void store_kv_discard(Store *store, const char *project, const char *bundle) {
    writer_add_task(store->writer, &(Task){.write = discard_space,
                                           .free = g_free,
                                           .data = space_of(project, bundle),
                                           .retry = true});
}
