#include "engine/zebflow/invocations.h"

#include <errno.h>
#include <sqlite3.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "engine/zebflow/trace.h"

// A short read keeps Zebflow's checkpoints moving, and the store's queue from filling.
enum { BATCH_ROWS = 500, BATCH_REFUSALS = 2000, BUSY_MS = 2000, ROW_BYTES = 64 << 20 };
#define LATEST_SECOND INT64_C(253402300799) // of the year 9999

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

char *log_cursor_format(const LogCursor *cursor) {
    g_autoptr(json_t) json = json_pack("[IIIII]", (json_int_t)cursor->id, (json_int_t)cursor->run,
                                       (json_int_t)cursor->inode, (json_int_t)cursor->backlog,
                                       (json_int_t)cursor->missed);
    return json_format(json);
}

LogCursor log_cursor_parse(const char *text) {
    g_autoptr(json_t) json = text ? json_loads(text, 0, NULL) : NULL;
    json_int_t id, run, inode, backlog, missed;
    if (json_unpack(json, "[IIIII]", &id, &run, &inode, &backlog, &missed) != 0 || missed < 0 ||
        missed > id)
        return (LogCursor){0};
    return (LogCursor){id, run, inode, backlog, missed};
}

static const char *column_text(sqlite3_stmt *row, int column) {
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

static sqlite3_stmt *query(sqlite3 *db, const char *sql, int64_t id) {
    sqlite3_stmt *rows = NULL;
    if (sqlite3_prepare_v2(db, sql, -1, &rows, NULL) == SQLITE_OK)
        sqlite3_bind_int64(rows, 1, id);
    return rows;
}

static int64_t query_number(sqlite3 *db, const char *sql, int64_t otherwise) {
    g_autoptr(sqlite3_stmt) rows = query(db, sql, 0);
    return sqlite3_step(rows) == SQLITE_ROW ? sqlite3_column_int64(rows, 0) : otherwise;
}

// A log restored from a copy is the same log; one that was made again is not.
static bool is_same_log(sqlite3 *db, const LogCursor *cursor, int64_t inode) {
    g_autoptr(sqlite3_stmt) rows =
        query(db, "SELECT run_id FROM pipeline_invocations WHERE id = ?", cursor->id);
    if (sqlite3_step(rows) == SQLITE_ROW)
        return g_str_hash(column_text(rows, 0)) == cursor->run;
    return cursor->id > 0 && inode == cursor->inode &&
           query_number(db, "SELECT seq FROM sqlite_sequence WHERE name = 'pipeline_invocations'",
                        0) >= cursor->id;
}

static void read_row(sqlite3_stmt *row, const Policy *policy, LogBatch *batch) {
    LogCursor *cursor = &batch->cursor;
    int64_t id = sqlite3_column_int64(row, 0);
    int64_t second = sqlite3_column_int64(row, 2);
    const char *text = column_text(row, 3);
    g_autoptr(json_t) trace = json_parse(text, (size_t)sqlite3_column_bytes(row, 3), "trace", NULL);
    g_autofree char *run = g_utf8_make_valid(column_text(row, 1), -1);
    cursor->missed += MAX(id - 1 - MAX(cursor->id, cursor->backlog), 0) + (*text && !trace);
    cursor->id = id;
    cursor->run = g_str_hash(column_text(row, 1));
    trace_find_refusals(policy,
                        &(TracedRun){run, CLAMP(second, 0, LATEST_SECOND) * MS_PER_SECOND, trace},
                        batch->refusals);
}

static bool read_rows(sqlite3 *db, const Policy *policy, int64_t inode, LogBatch *batch) {
    sqlite3_busy_timeout(db, BUSY_MS);
    sqlite3_limit(db, SQLITE_LIMIT_LENGTH, ROW_BYTES);
    if (sqlite3_exec(db, "BEGIN; SELECT 1 FROM sqlite_schema", NULL, NULL, NULL) != SQLITE_OK)
        return false;
    // Zebflow makes the file a moment before its table.
    if (!query_number(db, "SELECT count(*) FROM sqlite_schema", 0))
        return true;
    if (!is_same_log(db, &batch->cursor, inode))
        batch->cursor =
            (LogCursor){.backlog = query_number(db, "SELECT max(id) FROM pipeline_invocations", 0)};
    batch->cursor.inode = inode;
    g_autoptr(sqlite3_stmt) rows = query(
        db, "SELECT id, run_id, at, trace_json FROM pipeline_invocations WHERE id > ? ORDER BY id",
        batch->cursor.id);
    int status = SQLITE_ERROR;
    for (int taken = 0; rows && (status = sqlite3_step(rows)) == SQLITE_ROW; taken++) {
        batch->more = taken == BATCH_ROWS || batch->refusals->len >= BATCH_REFUSALS;
        if (batch->more)
            return true;
        read_row(rows, policy, batch);
    }
    return status == SQLITE_DONE;
}

static bool has_changed(const char *path, const struct stat *before) {
    struct stat now;
    return stat(path, &now) != 0 || now.st_ino != before->st_ino ||
           now.st_size != before->st_size || now.st_mtim.tv_sec != before->st_mtim.tv_sec ||
           now.st_mtim.tv_nsec != before->st_mtim.tv_nsec;
}

// Even a read-only connection makes -wal and -shm files, and writes to the second. So a log that
// is in use is read with readonly_shm. One that is not lies whole in its file, which is read
// without locks; if Zebflow wrote meanwhile the reading is dropped, and its write brings another.
bool invocations_read(const char *path, const Policy *policy, LogBatch *batch, Error **error) {
    struct stat log, wal;
    if (stat(path, &log) != 0)
        return errno == ENOENT || error_set_errno(error, ERROR_FAILED, "%s", path);
    g_autofree char *wal_path = g_strconcat(path, "-wal", NULL);
    bool in_use = stat(wal_path, &wal) == 0 && wal.st_size > 0;
    g_autofree char *escaped = g_uri_escape_string(path, "/", false);
    g_autofree char *uri =
        g_strconcat("file://", escaped, in_use ? "?readonly_shm=1" : "?immutable=1", NULL);

    const LogCursor start = batch->cursor;
    g_autoptr(sqlite3) db = NULL;
    bool ok =
        sqlite3_open_v2(uri, &db, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, NULL) == SQLITE_OK &&
        read_rows(db, policy, (int64_t)log.st_ino, batch);
    bool torn = !in_use && has_changed(path, &log);
    if (!ok || torn) {
        g_ptr_array_set_size(batch->refusals, 0);
        *batch = (LogBatch){start, batch->refusals};
    }
    return ok || torn || error_set(error, ERROR_FAILED, "%s: %s", path, sqlite3_errmsg(db));
}
