// A backup is one file: a copy of the database, with the signing key in a table of its own.
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "engine/store/evidence.h"
#include "engine/store/offline.h"
#include "engine/store/parts.h"
#include "engine/store/schema.h"

enum { MAX_KEY_FILE_BYTES = 64 << 10 };

static bool add_key(const char *backup, const char *folder, Error **error) {
    g_autofree char *path = g_build_filename(folder, STORE_KEY, NULL);
    g_autofree char *key = file_read_text(path, MAX_KEY_FILE_BYTES, error);
    g_autoptr(Db) db = key ? db_open(backup, DB_WRITE, error) : NULL;
    if (!db)
        return false;
    db_run(db, "CREATE TABLE signing_key AS SELECT ? AS pem", DB_VALUES(DB_TEXT(key)));
    return db_check(db, error);
}

int64_t store_backup(Store *store, const char *path, Error **error) {
    g_autoptr(Db) db = db_open(store->database, DB_READ, error);
    if (!db || !schema_copy(db, path, error))
        return -1;
    struct stat status;
    if (add_key(path, store->folder, error) &&
        (stat(path, &status) == 0 || error_set_errno(error, ERROR_FAILED, "%s", path)))
        return status.st_size;
    unlink(path);
    return -1;
}

static bool check_pages(Db *db, const char *backup, Error **error) {
    g_autoptr(Rows) rows = db_query(db, "PRAGMA quick_check(1)", NULL);
    if (db_next(db, rows) && strcmp(rows_text(rows, 0), "ok") != 0)
        return error_set(error, ERROR_INPUT, "%s is damaged: %s", backup, rows_text(rows, 0));
    return db_check(db, error);
}

// The copy made before a migration has no key, and goes with the one in place.
static char *read_key(Db *db, const char *folder, Error **error) {
    if (!db_number(db, "SELECT count(*) FROM sqlite_schema WHERE name = 'signing_key'", NULL)) {
        g_autofree char *path = g_build_filename(folder, STORE_KEY, NULL);
        return file_read_text(path, MAX_KEY_FILE_BYTES, error);
    }
    g_autoptr(Rows) rows = db_query(db, "SELECT pem FROM signing_key", NULL);
    return g_strdup(db_next(db, rows) ? rows_text(rows, 0) : "");
}

static bool unpack(const char *backup, const char *folder, const char *staging, Error **error) {
    g_autoptr(Db) db = db_open(backup, DB_READ, error);
    if (!db || !schema_is_readable(db, backup, schema_steps, error) ||
        !check_pages(db, backup, error))
        return false;
    g_autofree char *key = read_key(db, folder, error);
    g_autofree char *key_path = g_build_filename(staging, STORE_KEY, NULL);
    g_autofree char *database = g_build_filename(staging, STORE_DATABASE, NULL);
    return key && file_write_private(key_path, key, strlen(key), error) &&
           schema_copy(db, database, error);
}

static bool record_restore(const char *staging, const char *backup, Error **error) {
    g_autoptr(Ledger) ledger = ledger_open(staging, error);
    if (!ledger)
        return false;
    g_autofree char *name = g_filename_display_name(backup);
    g_autofree char *summary = g_strdup_printf("restored from the backup %s", name);
    ledger_begin(ledger);
    db_run(ledger->db, "DROP TABLE IF EXISTS signing_key", NULL);
    ledger_record(ledger,
                  &(Record){.actor = g_get_user_name(), .op = OP_RESTORE, .summary = summary});
    return ledger_commit_sealed(ledger, SEAL_CLOSED, error);
}

// In one step, so that a crash leaves one store or the other in place.
static bool exchange(const char *staging, const char *folder, Error **error) {
    return renameat2(AT_FDCWD, staging, AT_FDCWD, folder, RENAME_EXCHANGE) == 0 ||
           error_set_errno(error, ERROR_FAILED, "cannot replace %s", folder);
}

bool store_restore(const char *folder, const char *backup, Error **error) {
    g_auto(Descriptor) lock = store_lock_folder(folder, error);
    if (lock < 0)
        return false;
    g_autofree char *staging = g_strconcat(folder, ".replaced-XXXXXX", NULL);
    if (!g_mkdtemp(staging))
        return error_set_errno(error, ERROR_FAILED, "cannot create %s", staging);
    if (unpack(backup, folder, staging, error) && record_restore(staging, backup, error) &&
        exchange(staging, folder, error))
        return true;
    folder_remove(staging);
    return false;
}
