#include "engine/store/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"

#define APPLICATION_ID 0x636f7264 // "cord"
#define CLAIM_FILE "PRAGMA application_id = " G_STRINGIFY(APPLICATION_ID) ";"

static const char first_step[] = CLAIM_FILE
    "CREATE TABLE state(name TEXT, project TEXT, key TEXT, value TEXT,"
    "  PRIMARY KEY(name, project, key));"
    "CREATE TABLE blob(digest TEXT PRIMARY KEY, bytes BLOB);"
    "CREATE TABLE traffic(key BLOB PRIMARY KEY, last INTEGER, trend BLOB);"

    "CREATE TABLE record(seq INTEGER PRIMARY KEY, time INTEGER, revision INTEGER, project TEXT,"
    "  actor TEXT, op TEXT, summary TEXT, detail TEXT, hash BLOB, signature BLOB);"
    "CREATE INDEX history ON record(project) WHERE op NOT IN ('checkpoint', 'traffic');"

    "CREATE TABLE refusal(seq INTEGER PRIMARY KEY, cause INTEGER, time INTEGER, revision INTEGER,"
    "  run TEXT, hash BLOB, body BLOB);"
    // In place of an index on `refusal`, which would cut the rate of recording to a quarter.
    "CREATE TABLE block(first INTEGER PRIMARY KEY, bytes BLOB);"
    "CREATE TABLE cause(id INTEGER PRIMARY KEY, body BLOB);"
    // These two stand as of the latest checkpoint.
    "CREATE TABLE total(cause INTEGER PRIMARY KEY, first_seq INTEGER, last_seq INTEGER,"
    "  trend BLOB);"
    "CREATE TABLE source(project TEXT, bundle TEXT, head_seq INTEGER, head BLOB,"
    "  anchor_seq INTEGER, anchor BLOB, pruned INTEGER, PRIMARY KEY(project, bundle));"

    "CREATE TABLE kv(space TEXT, key TEXT, expires INTEGER, size INTEGER, value TEXT,"
    "  PRIMARY KEY(space, key));"
    "CREATE INDEX kv_expiry ON kv(expires) WHERE expires > 0;"
    "CREATE TABLE kv_usage(space TEXT PRIMARY KEY, size INTEGER);"
    "CREATE TRIGGER kv_added AFTER INSERT ON kv BEGIN"
    "  INSERT INTO kv_usage VALUES(new.space, new.size)"
    "  ON CONFLICT DO UPDATE SET size = size + new.size; END;"
    "CREATE TRIGGER kv_removed AFTER DELETE ON kv BEGIN"
    "  UPDATE kv_usage SET size = size - old.size WHERE space = old.space; END;";

const char *const schema_steps[] = {first_step, NULL};

static int64_t stored_version(Db *db) {
    return db_number(db, "PRAGMA user_version", NULL);
}

bool schema_is_readable(Db *db, const char *path, const char *const *steps, Error **error) {
    int64_t version = stored_version(db);
    int64_t application = db_number(db, "PRAGMA application_id", NULL);
    if (!db_check(db, error))
        return false;
    if (application != APPLICATION_ID || version < 1)
        return error_set(error, ERROR_INPUT, "%s is not a cordon store", path);
    unsigned known = g_strv_length((GStrv)steps);
    if (version > known)
        return error_set(error, ERROR_FAILED,
                         "%s was written by a newer cordon (format %" G_GINT64_FORMAT
                         "; this one reads up to %u): upgrade, or restore a backup",
                         path, version, known);
    return true;
}

bool schema_copy(Db *db, const char *path, Error **error) {
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_set_errno(error, ERROR_INPUT, "cannot create %s", path);
    g_auto(Descriptor) copy = fd;
    db_run(db, "VACUUM INTO ?", DB_VALUES(DB_TEXT(path)));
    if (db_check(db, error) &&
        (fsync(copy) == 0 || error_set_errno(error, ERROR_FAILED, "cannot write %s", path)))
        return true;
    unlink(path);
    return false;
}

static bool back_up(Db *db, const char *path, int64_t version, Error **error) {
    g_autofree char *copy = g_strdup_printf("%s.v%" G_GINT64_FORMAT, path, version);
    unlink(copy); // left by a migration that failed
    return schema_copy(db, copy, error) || error_prefix(error, "cannot back up before migrating");
}

static bool migrate(Db *db, const char *path, const char *const *steps, Error **error) {
    int64_t version = stored_version(db);
    if (!steps[version])
        return db_check(db, error);
    if (version > 0 && !back_up(db, path, version, error))
        return false;
    db_begin(db);
    while (steps[version])
        db_script(db, steps[version++]);
    g_autofree char *stamp = g_strdup_printf("PRAGMA user_version = %" G_GINT64_FORMAT, version);
    db_script(db, stamp);
    return db_commit(db, error);
}

// SQLite would make the file readable by all, and gives its journals the same mode.
static bool create_private(const char *path, Error **error) {
    g_auto(Descriptor) fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return fd >= 0 || errno == EEXIST ||
           error_set_errno(error, ERROR_FAILED, "cannot create %s", path);
}

Db *schema_open(const char *path, const char *const *steps, Error **error) {
    g_autoptr(Db) db = create_private(path, error) ? db_open(path, DB_WRITE, error) : NULL;
    if (!db)
        return NULL;
    bool empty =
        db_number(db, "SELECT count(*) FROM sqlite_schema", NULL) == 0 && stored_version(db) == 0;
    if (!empty && !schema_is_readable(db, path, steps, error))
        return NULL;
    db_script(db, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                  "PRAGMA journal_size_limit = 16777216; PRAGMA secure_delete = ON");
    return migrate(db, path, steps, error) ? g_steal_pointer(&db) : NULL;
}
