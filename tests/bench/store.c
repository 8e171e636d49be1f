// Refusals durably recorded, beside SQLite inserting the same fields and doing nothing else.
#include <sqlite3.h>

#include "tests/bench/fill.h"

enum { ROWS = 1000000, BATCH = 1000 };

static double sqlite_ms(void) {
    static const char *const fields[] = {
        "default",
        "bundle-17",
        "n1",
        "00c0ffee000f4240",
        "api.service217.test",
        "FW_EGRESS_UNDECLARED_HOST",
        ("http.response.fetch outbound host 'api.service217.test' is not declared by node bundle "
         "'bundle-17' (spec.hosts: api.allowed.test)")};
    g_autofree char *path = g_build_filename(scratch_folder(), "plain.db", NULL);
    sqlite3 *db;
    sqlite3_stmt *insert;
    assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
    sqlite3_exec(db,
                 "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                 "CREATE TABLE refusal(project, bundle, node, run, host, code, message, time)",
                 NULL, NULL, NULL);
    sqlite3_prepare_v2(db, "INSERT INTO refusal VALUES(?, ?, ?, ?, ?, ?, ?, ?)", -1, &insert, NULL);
    double began = now_ms();
    for (int batch = 0; batch < ROWS / BATCH; batch++) {
        sqlite3_exec(db, "BEGIN", NULL, NULL, NULL);
        for (int row = 0; row < BATCH; row++) {
            for (int field = 0; field < (int)G_N_ELEMENTS(fields); field++)
                sqlite3_bind_text(insert, field + 1, fields[field], -1, SQLITE_STATIC);
            sqlite3_bind_int64(insert, G_N_ELEMENTS(fields) + 1, clock_wall_ms());
            assert_int_equal(sqlite3_step(insert), SQLITE_DONE);
            sqlite3_reset(insert);
        }
        assert_int_equal(sqlite3_exec(db, "COMMIT", NULL, NULL, NULL), SQLITE_OK);
    }
    double took = now_ms() - began;
    sqlite3_finalize(insert);
    sqlite3_close(db);
    return took;
}

void bench_store(void) {
    Samples own = {0}, peer = {0};
    for (int round = 0; round < 3; round++) {
        g_autoptr(TestEngine) engine = test_engine_new();
        samples_add(&own, ROWS * 1e3 / fill_store(engine, ROWS, HOSTS_USUAL));
        samples_add(&peer, ROWS * 1e3 / sqlite_ms());
    }
    report_comparison((Comparison){"refusals durably recorded", "/s", samples_median(&own),
                                   "SQLite alone", samples_median(&peer), 0.5, true});
}
