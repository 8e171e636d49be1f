// A Zebflow's invocation log, whose columns may hold any type, read on from any saved cursor.
// The input is the cursor's text, then the values of rows, each after a line feed.
#include <sqlite3.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/policy/refusal.h"
#include "engine/zebflow/invocations.h"

enum { COLUMNS = 4 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// A column's affinity turns text that reads as a number into one.
static void write_log(const char *path, char **values) {
    sqlite3 *db;
    sqlite3_stmt *insert;
    sqlite3_open(path, &db);
    sqlite3_exec(db,
                 "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;"
                 "CREATE TABLE pipeline_invocations(id INTEGER PRIMARY KEY AUTOINCREMENT,"
                 "  run_id NUMERIC, at NUMERIC, trace_json NUMERIC)",
                 NULL, NULL, NULL);
    sqlite3_prepare_v2(db, "INSERT INTO pipeline_invocations VALUES(?, ?, ?, ?)", -1, &insert,
                       NULL);
    for (int i = 0; values[i]; i++) {
        sqlite3_bind_text(insert, i % COLUMNS + 1, *values[i] ? values[i] : NULL, -1,
                          SQLITE_STATIC);
        if (i % COLUMNS == COLUMNS - 1) {
            sqlite3_step(insert);
            sqlite3_reset(insert);
        }
    }
    sqlite3_finalize(insert);
    sqlite3_exec(db, "COMMIT", NULL, NULL, NULL);
    sqlite3_close(db);
}

static void free_refusal(void *refusal) {
    refusal_free(refusal);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const Platform platform;
    g_autofree char *text = g_strndup((const char *)data, size), *path = NULL;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    if (!lines[0])
        return 0;
    close(g_file_open_tmp("cordon-fuzz-XXXXXX", &path, NULL));
    write_log(path, lines + 1);

    g_autoptr(Policy) policy = policy_new("acme/shop", REGIME_ZEBFLOW, &platform);
    g_autoptr(GPtrArray) refusals = g_ptr_array_new_with_free_func(free_refusal);
    LogBatch batch = {log_cursor_parse(lines[0]), refusals};
    do {
        batch.more = false;
        if (!invocations_read(path, policy, &batch, NULL))
            abort();
    } while (batch.more);

    // Nothing is read twice, also by way of the saved text.
    g_autofree char *saved = log_cursor_format(&batch.cursor);
    guint count = refusals->len;
    batch.cursor = log_cursor_parse(saved);
    if (!invocations_read(path, policy, &batch, NULL) || refusals->len != count)
        abort();
    unlink(path);
    return 0;
}
