#include "engine/store/db.h"

#include <string.h>

enum {
    BUSY_TIMEOUT_MS = 2000,
    READERS_TIMEOUT_MS = 20, // outlasts a search's reads, and holds up recording no longer
};

struct Db {
    sqlite3 *handle;
    GHashTable *statements; // by the address of their text
    Error *error;
};

static void note_result(Db *db, int result) {
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE)
        return;
    error_set_code(&db->error, ERROR_FAILED, "store_failed", "%s: %s",
                   sqlite3_db_filename(db->handle, "main"), sqlite3_errmsg(db->handle));
}

static void finalize(void *statement) {
    sqlite3_finalize(statement);
}

Db *db_open(const char *path, DbAccess access, Error **error) {
    g_autoptr(Db) db = g_new0(Db, 1);
    db->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize);
    int flags = access == DB_WRITE ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY;
    if (sqlite3_open_v2(path, &db->handle, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK) {
        error_set(error, ERROR_FAILED, "%s: %s", path, sqlite3_errmsg(db->handle));
        return NULL;
    }
    sqlite3_busy_timeout(db->handle, BUSY_TIMEOUT_MS);
    // The log's index keeps its place on the disk, so that an engine can start when that is full.
    sqlite3_file_control(db->handle, "main", SQLITE_FCNTL_PERSIST_WAL, &(int){1});
    // Readers seldom meet a page twice, and malloc keeps a freed cache for each thread that had
    // one.
    if (access == DB_READ)
        db_script(db, "PRAGMA cache_size = -256"); // KiB
    return g_steal_pointer(&db);
}

void db_close(Db *db) {
    if (!db)
        return;
    g_hash_table_unref(db->statements);
    sqlite3_close(db->handle);
    g_clear_pointer(&db->error, error_free);
    g_free(db);
}

bool db_check(Db *db, Error **error) {
    g_autoptr(Error) failure = g_steal_pointer(&db->error);
    return !failure || error_set_code(error, failure->kind, failure->code, "%s", failure->message);
}

static Rows *prepare(Db *db, const char *sql) {
    Rows *rows = g_hash_table_lookup(db->statements, sql);
    if (!rows) {
        note_result(db, sqlite3_prepare_v2(db->handle, sql, -1, &rows, NULL));
        if (rows)
            g_hash_table_insert(db->statements, (void *)sql, rows);
    }
    return rows;
}

static int bind(Rows *rows, int index, const DbValue *value) {
    if (value->type == SQLITE_INTEGER)
        return sqlite3_bind_int64(rows, index, value->number);
    if (value->type == SQLITE_TEXT)
        return sqlite3_bind_text(rows, index, value->data, -1, SQLITE_STATIC);
    return sqlite3_bind_blob64(rows, index, value->data, value->number, SQLITE_STATIC);
}

Rows *db_query(Db *db, const char *sql, const DbValue *values) {
    Rows *rows = db->error ? NULL : prepare(db, sql);
    int count = rows && values ? sqlite3_bind_parameter_count(rows) : 0;
    for (int i = 0; i < count; i++)
        note_result(db, bind(rows, i + 1, &values[i]));
    return rows;
}

bool db_next(Db *db, Rows *rows) {
    if (db->error)
        return false;
    int result = sqlite3_step(rows);
    note_result(db, result);
    return result == SQLITE_ROW;
}

void rows_end(Rows *rows) {
    sqlite3_reset(rows);
}

void db_run(Db *db, const char *sql, const DbValue *values) {
    g_autoptr(Rows) rows = db_query(db, sql, values);
    db_next(db, rows);
}

int64_t db_number(Db *db, const char *sql, const DbValue *values) {
    g_autoptr(Rows) rows = db_query(db, sql, values);
    return db_next(db, rows) ? rows_int(rows, 0) : 0;
}

void db_script(Db *db, const char *sql) {
    if (!db->error)
        note_result(db, sqlite3_exec(db->handle, sql, NULL, NULL, NULL));
}

int64_t rows_int(Rows *rows, int column) {
    return sqlite3_column_int64(rows, column);
}

const char *rows_text(Rows *rows, int column) {
    const char *text = (const char *)sqlite3_column_text(rows, column);
    return text ? text : "";
}

Packed rows_packed(Rows *rows, int column) {
    const char *bytes = sqlite3_column_blob(rows, column);
    return (Packed){bytes, sqlite3_column_bytes(rows, column)};
}

void rows_copy(Rows *rows, int column, void *out, size_t size) {
    Packed blob = rows_packed(rows, column);
    if (blob.bytes && blob.size == size)
        memcpy(out, blob.bytes, size);
    else
        memset(out, 0, size);
}

bool db_empty_log(Db *db) {
    sqlite3_busy_timeout(db->handle, READERS_TIMEOUT_MS);
    int result =
        sqlite3_wal_checkpoint_v2(db->handle, "main", SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(db->handle, BUSY_TIMEOUT_MS);
    return result == SQLITE_OK;
}

void db_begin(Db *db) {
    db_run(db, "BEGIN", NULL);
}

bool db_commit(Db *db, Error **error) {
    db_run(db, "COMMIT", NULL);
    if (!sqlite3_get_autocommit(db->handle))
        sqlite3_exec(db->handle, "ROLLBACK", NULL, NULL, NULL);
    return db_check(db, error);
}
