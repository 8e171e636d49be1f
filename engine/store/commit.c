#include "engine/store/commit.h"

#include "engine/store/parts.h"

enum { MAX_STEP_VALUES = 4 };

typedef struct {
    const char *sql;
    DbValue values[MAX_STEP_VALUES];
} Step;

struct Commit {
    GArray *steps;
    GArray *records;
    GStringChunk *texts;
    GPtrArray *blobs; // GBytes
    bool has_secrets;
    StoreDone *done;
    void *data;
};

Commit *commit_new(void) {
    Commit *commit = g_new0(Commit, 1);
    commit->steps = g_array_new(FALSE, FALSE, sizeof(Step));
    commit->records = g_array_new(FALSE, FALSE, sizeof(Record));
    commit->texts = g_string_chunk_new(1024);
    commit->blobs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    return commit;
}

void commit_free(Commit *commit) {
    if (!commit)
        return;
    g_array_unref(commit->steps);
    g_array_unref(commit->records);
    g_string_chunk_free(commit->texts);
    g_ptr_array_unref(commit->blobs);
    g_free(commit);
}

static DbValue keep_text(Commit *commit, const char *text) {
    return DB_TEXT(g_string_chunk_insert(commit->texts, text ? text : ""));
}

static void add_step(Commit *commit, Step step) {
    g_array_append_val(commit->steps, step);
}

static void add_row_step(Commit *commit, const char *sql, const char *table, const char *project,
                         const char *key, const char *value) {
    add_step(commit, (Step){sql,
                            {keep_text(commit, table), keep_text(commit, project),
                             keep_text(commit, key), keep_text(commit, value)}});
}

void commit_put(Commit *commit, const char *table, const char *project, const char *key,
                const char *value) {
    add_row_step(commit, "REPLACE INTO state VALUES(?, ?, ?, ?)", table, project, key, value);
}

void commit_delete(Commit *commit, const char *table, const char *project, const char *key) {
    add_row_step(commit, "DELETE FROM state WHERE name = ? AND project = ? AND key = ?", table,
                 project, key, NULL);
}

// Rebalancing a tree leaves copies of rows behind, which secure_delete misses. A page of spaces
// pushes the value out to overflow pages, which never move and are zeroed when freed.
void commit_put_secret(Commit *commit, const char *table, const char *project, const char *key,
                       const char *value) {
    add_row_step(commit,
                 "REPLACE INTO state SELECT ?, ?, ?, printf('%*s', page_size, '') || ?"
                 " FROM pragma_page_size",
                 table, project, key, value);
    commit->has_secrets = true;
}

void commit_delete_secret(Commit *commit, const char *table, const char *project, const char *key) {
    commit_delete(commit, table, project, key);
    commit->has_secrets = true;
}

void commit_put_blob(Commit *commit, const char *digest, GBytes *bytes) {
    gsize size = 0;
    const void *data = g_bytes_get_data(bytes, &size);
    g_ptr_array_add(commit->blobs, g_bytes_ref(bytes));
    add_step(commit, (Step){"REPLACE INTO blob VALUES(?, ?)",
                            {keep_text(commit, digest), DB_BLOB(data, size)}});
}

void commit_delete_blob(Commit *commit, const char *digest) {
    add_step(commit, (Step){"DELETE FROM blob WHERE digest = ?", {keep_text(commit, digest)}});
}

// An export is JSON, and only valid text comes back from it as it was hashed.
static const char *keep_valid(Commit *commit, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    return g_string_chunk_insert(commit->texts, valid);
}

void commit_record(Commit *commit, const Record *record) {
    Record copy = {.time = clock_wall_ms(),
                   .revision = record->revision,
                   .project = keep_valid(commit, record->project),
                   .actor = keep_valid(commit, record->actor),
                   .op = keep_valid(commit, record->op),
                   .summary = keep_valid(commit, record->summary),
                   .detail = keep_valid(commit, record->detail)};
    g_array_append_val(commit->records, copy);
}

static void write_commit(Ledger *ledger, void *data) {
    const Commit *commit = data;
    for (guint i = 0; i < commit->steps->len; i++) {
        const Step *step = &g_array_index(commit->steps, Step, i);
        db_run(ledger->db, step->sql, step->values);
    }
    for (guint i = 0; i < commit->records->len; i++)
        ledger_record(ledger, &g_array_index(commit->records, Record, i));
}

static void answer_commit(const Error *error, void *data) {
    const Commit *commit = data;
    if (commit->done)
        commit->done(error, commit->data);
}

void store_commit(Store *store, Commit *commit, CommitMode mode, StoreDone *done, void *data) {
    commit->done = done;
    commit->data = data;
    writer_add_task(store->writer, &(Task){.write = write_commit,
                                           .done = answer_commit,
                                           .free = (GDestroyNotify)commit_free,
                                           .data = commit,
                                           .retry = mode == COMMIT_OR_RETRY,
                                           .wipe = commit->has_secrets});
}

bool store_each_row(Store *store, const char *table, RowVisitor *visit, void *data, Error **error) {
    // Read first, so that a visitor may use the store, this function included.
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    enum { COLUMNS = 3 };
    Rows *rows = db_query(
        store->reads,
        "SELECT project, key, ltrim(value) FROM state WHERE name = ? ORDER BY project, key",
        DB_VALUES(DB_TEXT(table)));
    while (db_next(store->reads, rows))
        for (int column = 0; column < COLUMNS; column++)
            g_ptr_array_add(texts, g_strdup(rows_text(rows, column)));
    rows_end(rows);
    if (!db_check(store->reads, error))
        return false;
    for (guint i = 0; i < texts->len; i += COLUMNS)
        if (!visit(texts->pdata[i], texts->pdata[i + 1], texts->pdata[i + 2], data, error))
            return false;
    return true;
}

GBytes *store_blob(Store *store, const char *digest, Error **error) {
    g_autoptr(Rows) rows = db_query(store->reads, "SELECT bytes FROM blob WHERE digest = ?",
                                    DB_VALUES(DB_TEXT(digest)));
    if (db_next(store->reads, rows)) {
        Packed blob = rows_packed(rows, 0);
        return g_bytes_new(blob.bytes, blob.size);
    }
    if (db_check(store->reads, error))
        error_set(error, ERROR_NOT_FOUND, "the store has no package %s", digest);
    return NULL;
}

int64_t store_latest_time(Store *store) {
    return db_number(store->reads, "SELECT time FROM record ORDER BY seq DESC", NULL);
}

// Records of no project, such as a note of lost refusals, belong to every project's history.
#define HISTORY_OF(project) \
    "SELECT * FROM record WHERE project = " project " AND seq < ?2 AND " IS_HISTORY

bool store_history(Store *store, const char *project, int64_t before, int64_t limit,
                   RecordVisitor *visit, void *data, Error **error) {
    g_autoptr(Rows) rows = db_query(
        store->reads,
        HISTORY_OF("nullif(?1, '')") " UNION ALL " HISTORY_OF("''") " ORDER BY seq DESC LIMIT ?3",
        DB_VALUES(DB_TEXT(project), DB_INT(before > 0 ? before : INT64_MAX), DB_INT(limit)));
    while (db_next(store->reads, rows)) {
        SignedRecord read = journal_read(rows);
        visit(&read.record, data);
    }
    return db_check(store->reads, error);
}
