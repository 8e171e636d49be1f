// State on disk: commits, key-value spaces, counts of traffic, formats, and a full disk.
#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "engine/store/catalog.h"
#include "engine/store/kv.h"
#include "engine/store/schema.h"
#include "engine/store/tally.h"
#include "engine/store/traffic.h"
#include "tests/support/store.h"

static bool list_row(G_GNUC_UNUSED const char *project, const char *key,
                     G_GNUC_UNUSED const char *value, void *keys, G_GNUC_UNUSED Error **error) {
    g_string_append_printf(keys, "%s;", key);
    return true;
}

static void assert_rules(TestStore *test, const char *expected) {
    g_autoptr(GString) keys = g_string_new(NULL);
    assert_true(store_each_row(test->store, "rule", list_row, keys, NULL));
    assert_string_equal(keys->str, expected);
}

static void list_record(const Record *record, void *summaries) {
    g_string_append_printf(summaries, "%s;", record->summary);
}

static char *history(TestStore *test, const char *project, int64_t before, int64_t limit) {
    GString *summaries = g_string_new(NULL);
    assert_true(store_history(test->store, project, before, limit, list_record, summaries, NULL));
    return g_string_free(summaries, FALSE);
}

static void reopen(TestStore *test) {
    test_store_close(test);
    test_store_open(test);
}

static void rows_blobs_and_refusals_outlive_a_restart(void **state) {
    TestStore *test = *state;
    assert_true(test_store_change(test, "b", COMMIT_OR_DROP));
    assert_true(test_store_change(test, "a", COMMIT_OR_DROP));
    g_autoptr(GBytes) bytes = g_bytes_new("a\0b", 3);
    Commit *commit = commit_new();
    commit_put_blob(commit, "sha256:1", bytes);
    commit_delete(commit, "rule", "default", "b");
    store_commit(test->store, commit, COMMIT_OR_DROP, NULL, NULL);
    test_store_refuse(test, "crm", "a.test", 0);
    reopen(test);

    assert_rules(test, "a;");
    g_autoptr(GBytes) read = store_blob(test->store, "sha256:1", NULL);
    assert_true(g_bytes_equal(read, bytes));
    g_autoptr(Error) error = NULL;
    assert_null(store_blob(test->store, "sha256:2", &error));
    assert_int_equal(error->kind, ERROR_NOT_FOUND);
    Trend tally = store_tally(test->store, "default", "crm");
    assert_int_equal(trend_recent(&tally, REFUSAL_STEP_MS, clock_wall_ms()), 1);
}

static void history_pages_through_one_project_without_checkpoints(void **state) {
    TestStore *test = *state;
    test_store_change(test, "first", COMMIT_OR_DROP);
    test_store_change(test, "second", COMMIT_OR_DROP);
    reopen(test);
    test_store_change(test, "third", COMMIT_OR_DROP);
    g_autofree char *newest = history(test, "default", 0, 2);
    g_autofree char *older = history(test, "default", 3, 9);
    g_autofree char *other = history(test, "shop", 0, 9);
    assert_string_equal(newest, "third;second;");
    assert_string_equal(older, "first;");
    assert_string_equal(other, "");
}

static void the_files_are_private_and_serve_one_engine(void **state) {
    TestStore *test = *state;
    g_autoptr(GDir) folder = g_dir_open(test->folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(test->folder, name, NULL);
        struct stat status;
        assert_int_equal(stat(path, &status), 0);
        assert_int_equal(status.st_mode & 077, 0);
    }
    g_autoptr(Error) error = NULL;
    assert_null(store_open(test->loop, &(StoreOptions){test->folder}, &error));
    assert_contains(error->message, "in use by a running engine");
}

// A NULL value deletes the row.
static void store_secret(TestStore *test, const char *key, const char *value) {
    Commit *commit = commit_new();
    if (value)
        commit_put_secret(commit, "credential", "default", key, value);
    else
        commit_delete_secret(commit, "credential", "default", key);
    store_commit(test->store, commit, COMMIT_OR_DROP, NULL, NULL);
    test_store_settle(test);
}

static void a_removed_secret_leaves_the_log_once_no_reader_needs_it(void **state) {
    TestStore *test = *state;
    store_secret(test, "crm", "hunter2");
    g_autofree char *path = g_build_filename(test->folder, "cordon.db", NULL);
    Db *reader = db_open(path, DB_READ, NULL);
    db_begin(reader);
    assert_int_equal(db_number(reader, "SELECT count(*) FROM state", NULL), 1);
    store_secret(test, "crm", NULL);
    db_close(reader);
    wait_until(!folder_holds(test->folder, "hunter2"));
}

static void rows_that_moved_between_pages_leave_no_copy_of_a_secret(void **state) {
    enum { ROUNDS = 30, STEPS = 600, KEYS = 120, SECRET_KEYS = 40 };
    TestStore *test = *state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < ROUNDS; round++) {
        Commit *commit = commit_new();
        for (int step = 0; step < STEPS + SECRET_KEYS; step++) {
            int row = step < STEPS ? g_rand_int_range(random, 0, KEYS) : step - STEPS;
            g_autofree char *key = g_strdup_printf("%d", row);
            g_autofree char *value = g_strdup_printf("%s%*d", row < SECRET_KEYS ? "hunter2" : "",
                                                     g_rand_int_range(random, 20, 600), step);
            if (step >= STEPS || step % 3 == 0)
                commit_delete_secret(commit, "any", "default", key);
            else
                (row < SECRET_KEYS ? commit_put_secret : commit_put)(commit, "any", "default", key,
                                                                     value);
        }
        store_commit(test->store, commit, COMMIT_OR_DROP, NULL, NULL);
        test_store_settle(test);
        assert_false(folder_holds(test->folder, "hunter2"));
    }
}

static void newer_state_is_refused_and_left_alone(void **state) {
    TestStore *test = *state;
    test_store_change(test, "kept", COMMIT_OR_DROP);
    test_store_close(test);
    test_store_edit(test, "PRAGMA user_version = 99");
    g_autoptr(Error) error = NULL;
    assert_null(store_open(test->loop, &(StoreOptions){test->folder}, &error));
    assert_contains(error->message, "written by a newer cordon (format 99");
    test_store_edit(test, "PRAGMA user_version = 1");
    test_store_open(test);
    assert_rules(test, "kept;");
}

static void a_migration_backs_up_first_and_a_failed_one_changes_nothing(void **state) {
    TestStore *test = *state;
    test_store_change(test, "kept", COMMIT_OR_DROP);
    test_store_close(test);
    g_autofree char *path = g_build_filename(test->folder, "cordon.db", NULL);
    const char *failing[] = {schema_steps[0], "DELETE FROM state; nonsense", NULL};
    assert_null(schema_open(path, failing, NULL));
    const char *steps[] = {schema_steps[0], "DELETE FROM state", NULL};
    g_autoptr(Db) migrated = schema_open(path, steps, NULL);
    assert_int_equal(db_number(migrated, "PRAGMA user_version", NULL), 2);
    g_autofree char *copy_path = g_strconcat(path, ".v1", NULL);
    g_autoptr(Db) copy = db_open(copy_path, DB_READ, NULL);
    assert_int_equal(db_number(copy, "SELECT count(*) FROM state", NULL), 1);
}

static void limit_file_size(rlim_t bytes) {
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = MIN(bytes, limit.rlim_max);
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

static bool history_has(TestStore *test, const char *text) {
    g_autofree char *summaries = history(test, "default", 0, 9);
    return strstr(summaries, text);
}

static void a_full_disk_drops_a_widening_keeps_a_narrowing_and_counts_refusals(void **state) {
    TestStore *test = *state;
    test_store_refuse(test, "crm", "before.test", 0);
    test_store_settle(test);
    limit_file_size(32768); // the log is already longer
    test_store_refuse(test, "crm", "during.test", 0);
    test_store_refuse(test, "newcomer", "during.test", 0);
    bool widened = test_store_change(test, "widen", COMMIT_OR_DROP);
    bool narrowed = test_store_change(test, "narrow", COMMIT_OR_RETRY);
    g_auto(StoreStatus) during = store_status(test->store, "default");
    limit_file_size(RLIM_INFINITY);
    assert_false(widened || narrowed);
    assert_int_equal(during.unrecorded, 2);
    assert_int_equal(during.refusals, 1);
    assert_non_null(during.trouble);

    wait_until(history_has(test, "refusals that could not be recorded: 2"));
    assert_rules(test, "narrow;");
    test_store_refuse(test, "crm", "during.test", 0);
    assert_string_equal(test_store_problems(test, NULL), "[]");
    g_auto(StoreStatus) after = store_status(test->store, "default");
    assert_null(after.trouble);
    assert_int_equal(after.last_seq, 2);
}

static void list_host(const Refusal *refusal, G_GNUC_UNUSED const Trend *trend, void *hosts) {
    g_string_append_printf(hosts, "%s;", refusal->host ? refusal->host : "other");
}

static void unrecorded_refusals_take_no_room_from_later_hosts(void **state) {
    TestStore *test = *state;
    test_store_change(test, "before", COMMIT_OR_DROP);
    limit_file_size(32768);
    for (int i = 0; i < 2 * CATALOG_CAUSES_PER_SOURCE; i++) {
        g_autofree char *host = g_strdup_printf("h%d.test", i / 2);
        test_store_refuse(test, "crm", host, 0);
    }
    test_store_settle(test);
    limit_file_size(RLIM_INFINITY);
    test_store_refuse(test, "crm", "after.test", 0);
    test_store_settle(test);

    g_autoptr(GString) hosts = g_string_new(NULL);
    store_each_cause(test->store, "default", "crm", list_host, hosts);
    assert_string_equal(hosts->str, "after.test;");
    assert_string_equal(test_store_problems(test, NULL), "[]");
}

static size_t allocated_bytes(void) {
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static void the_queue_gives_its_memory_back_after_a_flood(void **state) {
    enum { FLOOD = 20000 };
    TestStore *test = *state;
    g_autofree char *message = g_strnfill(1000, 'x');
    g_autofree Refusal *flood = g_new(Refusal, FLOOD);
    for (size_t i = 0; i < FLOOD; i++)
        flood[i] = (Refusal){.project = (char *)"default", .message = message};
    size_t before = allocated_bytes();
    store_refuse_many(test->store, flood, FLOOD);
    test_store_settle(test);
    wait_until(allocated_bytes() < before + (8 << 20));
}

static void describe_result(const KvResult *result, void *text) {
    g_string_printf(text, "%s %s", result->existed ? "present" : "absent",
                    result->error   ? result->error->message
                    : result->value ? result->value
                                    : "-");
}

static bool kv_gives(TestStore *test, KvRequest request, const char *expected) {
    g_autoptr(GString) text = g_string_new(NULL);
    request.project = request.project ? request.project : "default";
    request.key = request.key ? request.key : "k";
    store_kv(test->store, &request, describe_result, text);
    test_store_settle(test);
    return strstr(text->str, expected);
}

static void each_bundle_has_a_key_space_of_its_own(void **state) {
    TestStore *test = *state;
    assert_true(kv_gives(test, (KvRequest){KV_PUT, .bundle = "a", .value = "41"}, "absent"));
    assert_true(kv_gives(test, (KvRequest){KV_GET, .bundle = "b"}, "absent -"));
    assert_true(kv_gives(test, (KvRequest){KV_GET}, "absent -"));
    assert_true(kv_gives(test, (KvRequest){KV_GET, "shop", "a"}, "absent -"));
    assert_true(kv_gives(test, (KvRequest){KV_PUT, .bundle = "b", .value = "7"}, "absent"));
    store_kv_discard(test->store, "default", "b");
    assert_true(kv_gives(test, (KvRequest){KV_GET, .bundle = "b"}, "absent -"));
    assert_true(kv_gives(test, (KvRequest){KV_DELETE, .bundle = "a"}, "present 41"));
    assert_true(kv_gives(test, (KvRequest){KV_GET, .bundle = "a"}, "absent -"));
}

static void a_space_discarded_on_a_full_disk_is_emptied_once_there_is_room(void **state) {
    TestStore *test = *state;
    assert_true(kv_gives(test, (KvRequest){KV_PUT, .bundle = "a", .value = "41"}, "absent"));
    limit_file_size(32768);
    store_kv_discard(test->store, "default", "a");
    test_store_settle(test);
    limit_file_size(RLIM_INFINITY);
    assert_true(kv_gives(test, (KvRequest){KV_GET, .bundle = "a"}, "absent -"));
}

static void entries_expire_and_a_space_has_a_limit(void **state) {
    TestStore *test = *state;
    g_autofree char *large = g_strnfill(KV_MAX_SPACE_BYTES, '1');
    assert_true(kv_gives(test, (KvRequest){KV_PUT, .value = "1"}, "absent"));
    assert_true(kv_gives(test, (KvRequest){KV_PUT, .value = large}, "kv_space_bytes"));
    assert_true(kv_gives(test, (KvRequest){KV_GET, .key = large}, "kv_key_bytes"));
    assert_true(kv_gives(test, (KvRequest){KV_PUT, .value = "2", .ttl_ms = 1}, "present 1"));
    wait_until(kv_gives(test, (KvRequest){KV_GET}, "absent"));
}

static void sum_traffic(const Traffic *traffic, const Trend *trend, void *by_host) {
    assert_int_equal(traffic->from_script, g_strcmp0(traffic->host, "api.test") == 0);
    json_object_set_new(by_host, traffic->host ? traffic->host : "other",
                        json_integer(trend_recent(trend, TRAFFIC_STEP_MS, clock_wall_ms())));
}

static void traffic_is_counted_across_a_restart_in_bounded_memory(void **state) {
    TestStore *test = *state;
    Traffic traffic = {"default", (const char *[]){"outer", "crm", NULL}, "api.test", 443,
                       .from_script = true};
    store_count_run(test->store, "default", "crm");
    store_count_traffic(test->store, &traffic);
    store_count_traffic(test->store, &traffic);
    for (int i = 0; i < 1008; i++) {
        g_autofree char *host = g_strdup_printf("h%d.test", i);
        store_count_traffic(test->store, &(Traffic){"default", traffic.chain, host, 443});
    }
    reopen(test);
    g_autoptr(json_t) by_host = json_object();
    store_each_traffic(test->store, "default", "crm", sum_traffic, by_host);
    assert_json(by_host, "{`api.test`:2,`h0.test`:1,`other`:10}");
    assert_int_equal(store_runs_last_day(test->store, "default", "crm"), 1);
    assert_int_equal(store_runs_last_day(test->store, "default", "outer"), 0);
}

static void a_trend_forgets_old_intervals_but_not_their_count(G_GNUC_UNUSED void **state) {
    Trend trend = {0}, merged = {0};
    trend_add(&trend, 10, 1000);
    trend_add(&trend, 10, 1005);
    trend_add(&merged, 10, 1000 + 10 * TREND_BUCKETS);
    trend_add(&trend, 10, 1010);
    trend_add(&trend, 10, 20);
    assert_int_equal(trend_bucket(&trend, 10, 1019, 1), 2);
    assert_int_equal(trend_recent(&trend, 10, 1010), 3);
    trend_merge(&merged, 10, &trend);
    assert_int_equal(trend_recent(&merged, 10, merged.last), 2);
    assert_int_equal(merged.count, 5);
    assert_int_equal(merged.first, 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORE_TEST(rows_blobs_and_refusals_outlive_a_restart),
        STORE_TEST(history_pages_through_one_project_without_checkpoints),
        STORE_TEST(the_files_are_private_and_serve_one_engine),
        STORE_TEST(a_removed_secret_leaves_the_log_once_no_reader_needs_it),
        STORE_TEST(rows_that_moved_between_pages_leave_no_copy_of_a_secret),
        STORE_TEST(newer_state_is_refused_and_left_alone),
        STORE_TEST(a_migration_backs_up_first_and_a_failed_one_changes_nothing),
        STORE_TEST(a_full_disk_drops_a_widening_keeps_a_narrowing_and_counts_refusals),
        STORE_TEST(unrecorded_refusals_take_no_room_from_later_hosts),
        STORE_TEST(the_queue_gives_its_memory_back_after_a_flood),
        STORE_TEST(each_bundle_has_a_key_space_of_its_own),
        STORE_TEST(a_space_discarded_on_a_full_disk_is_emptied_once_there_is_room),
        STORE_TEST(entries_expire_and_a_space_has_a_limit),
        STORE_TEST(traffic_is_counted_across_a_restart_in_bounded_memory),
        cmocka_unit_test(a_trend_forgets_old_intervals_but_not_their_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
