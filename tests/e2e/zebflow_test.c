// An attached Zebflow, as a directory of its layout.
#include <sqlite3.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "tests/support/bundle.h"

#define SHOP "project=acme/shop"
#define UNDECLARED(host)                                                                 \
    "http.response.fetch outbound host '" host "' is not declared by node bundle 'crm' " \
    "(spec.hosts: api.crm.test)"
#define CONTACT(host)                                                                        \
    "{`job`:{`ok`:false,`error`:{`code`:`FW_EGRESS_UNDECLARED_HOST`,`message`:`" UNDECLARED( \
        host) "`}}}"
#define CRM_NODE(input, output)                                                  \
    "{`node_id`:`sync`,`node_kind`:`x.crm.job.run`,`status`:`ok`,`input`:" input \
    ",`output`:" output "}"
#define LATER_NODE(input, output) \
    "{`node_id`:`later`,`node_kind`:`logic.if`,`input`:" input ",`output`:" output "}"

typedef struct {
    TestEngine *engine;
    const char *data;
    char *shop, *log;
    sqlite3 *db; // Zebflow's own connection, while it has one
    int runs;
} Instance;

static void place_bundle(const Instance *instance, const char *id, const BundleSketch *sketch) {
    g_autofree char *folder = g_build_filename(instance->shop, "data/hub/nodes", id, NULL);
    assert_int_equal(rename(bundle_write(sketch), folder), 0);
}

static void open_log(Instance *instance) {
    assert_int_equal(sqlite3_open(instance->log, &instance->db), SQLITE_OK);
    sqlite3_busy_timeout(instance->db, PATIENCE_MS);
    assert_int_equal(
        sqlite3_exec(instance->db,
                     "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
                     "CREATE TABLE IF NOT EXISTS pipeline_invocations (id INTEGER PRIMARY KEY "
                     "AUTOINCREMENT, file_rel_path, run_id, status, trigger, at, duration_ms, "
                     "error, trace_json)",
                     NULL, NULL, NULL),
        SQLITE_OK);
}

static void close_log(Instance *instance) {
    sqlite3_close(g_steal_pointer(&instance->db));
}

static void log_run(Instance *instance, const char *entries) {
    g_autofree char *trace = g_strdelimit(g_strdup(entries), "`", '"');
    char *sql = sqlite3_mprintf("INSERT INTO pipeline_invocations (run_id, at, trace_json) "
                                "VALUES ('run%d', 1790000100, '[%q]')",
                                ++instance->runs, trace);
    assert_int_equal(sqlite3_exec(instance->db, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_free(sql);
}

static void attach(const Instance *instance) {
    test_engine_launch(instance->engine, "--zebflow %s", instance->data);
}

static void write_lock(const Instance *instance, const char *digest) {
    g_autoptr(json_t) lock = json_make(
        "{`kind`:`DependencyLock`,`spec`:{`nodes`:{`bundles`:{`acme.crm`:{"
        "`version`:`1.0.0`,`entry`:`nodes/acme.crm/definition.json`,`integrity`:`%s`}}}}}",
        digest);
    g_autofree char *text = json_format(lock);
    g_free(write_file(instance->shop, "repo/zeb.lock", text));
}

static int setup(void **state) {
    Instance *instance = *state = g_new0(Instance, 1);
    instance->engine = test_engine_new();
    instance->data = scratch_folder();
    instance->shop = g_build_filename(instance->data, "users/acme/shop", NULL);
    instance->log = g_build_filename(instance->shop, "data/logs/invocations.db", NULL);
    g_free(write_file(instance->shop, "data/hub/nodes/.keep", ""));
    g_free(write_file(instance->shop, "data/logs/.keep", ""));
    place_bundle(instance, "acme.crm",
                 &(BundleSketch){"crm", .hosts = "api.crm.test", .nodes = NODE_FETCH});
    attach(instance);
    return 0;
}

static int teardown(void **state) {
    Instance *instance = *state;
    close_log(instance);
    test_engine_free(instance->engine);
    g_free(instance->shop);
    g_free(instance->log);
    g_free(instance);
    return 0;
}

static bool shows(const Instance *instance, const char *route, const char *part) {
    return strstr(api_get(instance->engine, "%s?" SHOP, route)->text, part) != NULL;
}

static const json_t *refusals(const Instance *instance, json_int_t count) {
    const json_t *page = NULL;
    wait_until((page = api_get(instance->engine, "/v1/refusals?count=1&" SHOP)->json,
                json_integer_value(json_at(page, "total")) >= count));
    assert_int_equal(json_integer_value(json_at(page, "total")), count);
    return json_at(page, "rows");
}

static void bundles_and_their_drift_are_kept_current(void **state) {
    Instance *instance = *state;
    const json_t *bundles = cordon(instance->engine, "bundles --project acme/shop --json")->json;
    assert_json(bundles, "[{`name`:`crm`,`hosts`:[`api.crm.test`],`state`:`drifted`,"
                         "`capabilities`:[`network`,`filesystem`,`credential`]}]");
    write_lock(instance, json_text(json_at(bundles, "0.digest")));
    wait_until(shows(instance, "/v1/bundles", "\"active\""));
    g_free(write_file(instance->shop, "data/hub/nodes/acme.crm/functions/added", ""));
    wait_until(shows(instance, "/v1/summary", "files of crm have drifted"));
    g_free(write_file(instance->shop, "data/hub/nodes/acme.crm/definition.json", "{"));
    wait_until(shows(instance, "/v1/summary", "acme.crm cannot be read"));
}

static void projects_come_and_go_with_their_folders(void **state) {
    Instance *instance = *state;
    g_free(write_file(instance->data, "users/team/blog/repo/zebflow.yaml", ""));
    assert_true(folder_remove(instance->shop));
    wait_until(shows(instance, "/v1/projects", "team/blog") &&
               !shows(instance, "/v1/projects", "acme/shop"));
    assert_json(json_find(api_get(instance->engine, "/v1/projects")->json, "name", "team/blog"),
                "{`engine`:`zebflow`,`read_only`:true}");
}

static void an_empty_list_claims_no_more_than_is_read(void **state) {
    Instance *instance = *state;
    g_free(write_file(instance->data, "users/team/blog/repo/zebflow.yaml", ""));
    wait_until(shows(instance, "/v1/projects", "team/blog"));
    static const char *const lists[][2] = {{"bundles", "compiled into Zebflow"},
                                           {"credential list", "does not read"},
                                           {"schedule list", "does not read"},
                                           {"pipeline list", "does not read"}};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        assert_contains(cordon(instance->engine, "%s --project team/blog", lists[i][0])->out,
                        lists[i][1]);
    assert_contains(cordon(instance->engine, "bundles")->out, "install PATH");
}

static void an_empty_host_list_means_any_host_and_changes_are_refused(void **state) {
    Instance *instance = *state;
    place_bundle(instance, "feed", &(BundleSketch){"feed", .nodes = NODE_FETCH});
    wait_until(shows(instance, "/v1/bundles", "\"any_host\":true"));
    const json_t *gaps = api_get(instance->engine, "/v1/gaps?" SHOP)->json;
    assert_json(json_find(gaps, "id", "any-host"), "{`state`:`open`,`bundles`:[`feed`]}");
    assert_json(json_find(gaps, "id", "ceiling"), "{`state`:`open`}");
    assert_json(json_find(gaps, "id", "private-net"), "{`state`:`inert`}");
    const Process *change = cordon(instance->engine, "remove feed --project acme/shop --yes");
    assert_exit(change, 3);
    assert_contains(change->err, "uninstall the bundle in Zebflow");
    assert_contains(
        cordon(instance->engine, "grant crm host b.test --project acme/shop --yes")->err,
        "spec.hosts");
    assert_contains(
        cordon(instance->engine, "patch set allowNet on --project acme/shop --yes")->err,
        "patch export");
    assert_exit(cordon(instance->engine, "patch set allowNet on --project acme/shop --dry-run"), 0);
}

static void a_capture_level_that_hides_refusals_is_pointed_out(void **state) {
    Instance *instance = *state;
    assert_true(shows(instance, "/v1/summary", "capture level is on-error"));
    g_free(write_file(instance->shop, "repo/zebflow.yaml",
                      "spec:\r\n  logging:\r\n    trace_capture: {level: \"full\"}\r\n"));
    wait_until(!shows(instance, "/v1/summary", "capture level"));
}

static void each_recorded_form_is_one_refusal(void **state) {
    Instance *instance = *state;
    open_log(instance);
    log_run(instance,
            CRM_NODE("{}", CONTACT("a.test")) "," LATER_NODE(CONTACT("a.test"), CONTACT("a.test")));
    log_run(
        instance,
        "{`node_id`:`old`,`node_kind`:`n.x.db.load`,`output`:{`error`:"
        "`FW_EGRESS_UNCHECKED_NODE: node 'n.pg.query' cannot run inside node bundle 'db': no`}}");
    log_run(instance,
            "{`node_kind`:`http.response.fetch`,`error_code`:`FW_EGRESS_DNS`,`error`:`x`}");
    log_run(instance, "{`node_id`:`own`,`node_kind`:`http.response.fetch`,`status`:`refused`,"
                      "`error_code`:`FW_EGRESS_DENIED`,`error`:`http.response.fetch outbound URL "
                      "resolves to blocked network address ::1`}");
    log_run(instance, CRM_NODE("null", "null") "," LATER_NODE(CONTACT("b.test"), "null"));
    assert_json(
        refusals(instance, 4),
        "[{`code`:`FW_EGRESS_UNDECLARED_HOST`,`bundle`:`crm`,`refused_by`:[`crm`],"
        "`host`:`a.test`,`node`:`sync`,`run`:`run1`,`reported`:true,"
        "`time`:`2026-09-21T14:15:00.000Z`},"
        "{`code`:`FW_EGRESS_UNCHECKED_NODE`,`bundle`:`db`,`kind`:`n.pg.query`,`reported`:true},"
        "{`code`:`FW_EGRESS_DENIED`,`bundle`:null,`host`:`[::1]`,`reported`:false},"
        "{`host`:`b.test`,`node`:`sync`,`reported`:true}]");
    assert_int_equal(api_get(instance->engine, "/v1/refusals?explain=1&" SHOP)->status, 200);
}

static void a_restart_neither_misses_nor_doubles_and_writes_nothing_there(void **state) {
    Instance *instance = *state;
    open_log(instance);
    log_run(instance, CRM_NODE("{}", CONTACT("a.test")));
    refusals(instance, 1);
    test_engine_stop(instance->engine);
    for (int i = 0; i < 1200; i++)
        log_run(instance, CRM_NODE("{}", CONTACT("b.test")));
    sqlite3_exec(instance->db, "DELETE FROM pipeline_invocations WHERE id < 4", NULL, NULL, NULL);
    close_log(instance);
    attach(instance);
    refusals(instance, 1199);
    assert_true(shows(instance, "/v1/summary", "unreadable: 2."));
    g_autofree char *wal = g_strconcat(instance->log, "-wal", NULL);
    assert_false(g_file_test(wal, G_FILE_TEST_EXISTS));
    assert_exit(cordon(instance->engine, "ledger verify"), 0);
}

static void a_log_that_is_made_again_is_read_from_its_start(void **state) {
    Instance *instance = *state;
    for (int round = 1; round <= 2; round++) {
        unlink(instance->log);
        open_log(instance);
        log_run(instance, CRM_NODE("{}", CONTACT("a.test")));
        close_log(instance);
        refusals(instance, round);
    }
    g_free(write_file(instance->shop, "data/logs/invocations.db", "this is no database at all"));
    wait_until(shows(instance, "/v1/summary", "log cannot be read"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(bundles_and_their_drift_are_kept_current, setup, teardown),
        cmocka_unit_test_setup_teardown(projects_come_and_go_with_their_folders, setup, teardown),
        cmocka_unit_test_setup_teardown(an_empty_list_claims_no_more_than_is_read, setup, teardown),
        cmocka_unit_test_setup_teardown(an_empty_host_list_means_any_host_and_changes_are_refused,
                                        setup, teardown),
        cmocka_unit_test_setup_teardown(a_capture_level_that_hides_refusals_is_pointed_out, setup,
                                        teardown),
        cmocka_unit_test_setup_teardown(each_recorded_form_is_one_refusal, setup, teardown),
        cmocka_unit_test_setup_teardown(
            a_restart_neither_misses_nor_doubles_and_writes_nothing_there, setup, teardown),
        cmocka_unit_test_setup_teardown(a_log_that_is_made_again_is_read_from_its_start, setup,
                                        teardown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
