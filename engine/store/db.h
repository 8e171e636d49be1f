// One SQLite connection, for one thread at a time. The first failure sticks, and makes later
// statements do nothing, so that a caller runs several and asks once, with db_check().
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#include "base/error.h"
#include "engine/store/packed.h"

typedef struct Db Db;

typedef enum { DB_READ, DB_WRITE } DbAccess;

// The file must exist.
Db *db_open(const char *path, DbAccess access, Error **error);
void db_close(Db *db);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Db, db_close)

// Hands over the failure, if there was one, and makes the connection usable again.
bool db_check(Db *db, Error **error);

typedef struct {
    int type;       // SQLITE_INTEGER, SQLITE_TEXT or SQLITE_BLOB
    int64_t number; // or a blob's size
    const void *data;
} DbValue;

#define DB_INT(value) ((DbValue){SQLITE_INTEGER, (value), NULL})
#define DB_TEXT(text) ((DbValue){SQLITE_TEXT, 0, (text)})
#define DB_BLOB(bytes, size) ((DbValue){SQLITE_BLOB, (int64_t)(size), (bytes)})

// A statement in progress; NULL after a failure. Its values must outlive it.
typedef sqlite3_stmt Rows;
void rows_end(Rows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rows, rows_end)

// `sql` must be a literal, since its address finds the prepared statement. `values` has one for
// each parameter.
Rows *db_query(Db *db, const char *sql, const DbValue *values);
void db_run(Db *db, const char *sql, const DbValue *values);
// The first column of the first row, or 0.
int64_t db_number(Db *db, const char *sql, const DbValue *values);
#define DB_VALUES(...) ((const DbValue[]){__VA_ARGS__})

// Several statements, without parameters.
void db_script(Db *db, const char *sql);

bool db_next(Db *db, Rows *rows);
int64_t rows_int(Rows *rows, int column);
// "" for NULL. These live until the next row.
const char *rows_text(Rows *rows, int column);
Packed rows_packed(Rows *rows, int column);
// Fills `out` with a blob of exactly that size, or else with zeros.
void rows_copy(Rows *rows, int column, void *out, size_t size);

// Folds the write-ahead log into the file and empties it. False where a reader or the disk prevents
// that, which is no failure of the connection.
bool db_empty_log(Db *db);

// A transaction; reads in it see one moment. Committing rolls back after a failure.
void db_begin(Db *db);
bool db_commit(Db *db, Error **error);
