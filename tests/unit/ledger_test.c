// The ledger as evidence: what verification finds, and what survives export and backup.
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/store/evidence.h"
#include "engine/store/ledger.h"
#include "engine/store/offline.h"
#include "engine/store/traffic.h"
#include "engine/store/walk.h"
#include "tests/support/store.h"

#define SECONDS(count) (INT64_C(1700000000000) + (count)*MS_PER_SECOND)

// Records: 1 checkpoint, 2 to 4 changes, 5 checkpoint. Refusals: 1 to 6, the even ones from feed.
static int setup_filled(void **state) {
    TestStore *test = *state = test_store_new(scratch_folder());
    for (int i = 1; i <= 6; i++)
        test_store_refuse(test, i % 2 ? "crm" : "feed", "evil.test", SECONDS(i));
    test_store_change(test, "grant one", COMMIT_OR_DROP);
    test_store_change(test, "grant two", COMMIT_OR_DROP);
    test_store_change(test, "grant \xff\x1b three", COMMIT_OR_DROP);
    store_seal(test->store, NULL, NULL);
    test_store_settle(test);
    return 0;
}

static void a_sound_ledger_verifies_and_says_what_that_does_not_prove(void **state) {
    g_autoptr(json_t) report = test_store_verify(*state, NULL);
    assert_json(report, "{`ok`:true,`records`:11,`problems`:[],"
                        "`head`:{`chains`:[{`seq`:5},{`name`:`refusals`,`seq`:6}]}}");
    g_autofree char *limits = json_format(json_object_get(report, "not_proved"));
    assert_contains(limits, "cut short");
    assert_contains(limits, "the key is the original one");
    assert_contains(limits, "can read the signing key");
}

static void every_edit_removal_and_reordering_is_named(G_GNUC_UNUSED void **state) {
    static const char *const cases[][2] = {
        {"UPDATE record SET summary = 'x' WHERE seq = 3", "record 3 (grant) does not match"},
        {"UPDATE record SET actor = 'x' WHERE seq = 3", "record 3 (grant) does not match"},
        {"UPDATE record SET time = 1 WHERE seq = 3", "record 3 (grant) does not match"},
        {"UPDATE record SET op = 'deny' WHERE seq = 3", "record 3 (deny) does not match"},
        {"UPDATE record SET revision = 9 WHERE seq = 3", "record 3 (grant) does not match"},
        {"UPDATE record SET project = 'x' WHERE seq = 3", "record 3 (grant) does not match"},
        {"UPDATE record SET detail = 'x' WHERE seq = 3", "record 3 (grant) does not match"},
        {"UPDATE record SET signature = zeroblob(64) WHERE seq = 3",
         "record 3 (grant) does not bear"},
        {"DELETE FROM record WHERE seq = 3", "record 3 is missing"},
        {"DELETE FROM record WHERE seq > 3", "records 4 to 5 are missing"},
        {"UPDATE record SET seq = -seq WHERE seq IN (2, 3);"
         "UPDATE record SET seq = 5 + seq WHERE seq < 0",
         "record 2 (grant) does not match"},
        {"UPDATE refusal SET time = time + 1 WHERE seq = 3", "refusal 3 (default, crm) does not"},
        {"UPDATE refusal SET run = 'x' WHERE seq = 3", "refusal 3 (default, crm) does not"},
        {"UPDATE refusal SET revision = 1 WHERE seq = 3", "refusal 3 (default, crm) does not"},
        {"UPDATE refusal SET cause = 1 WHERE seq = 3", "refusal 3 (default, feed) does not"},
        {"UPDATE refusal SET seq = -seq WHERE seq IN (1, 3);"
         "UPDATE refusal SET seq = 4 + seq WHERE seq < 0",
         "refusal 1 (default, crm) does not"},
        {"UPDATE cause SET body = CAST(substr(body, 1, length(body) - 2) || x'2100' AS BLOB)"
         " WHERE id = 1",
         "refusal 2 (default, feed) does not"},
        {"UPDATE cause SET body = x'00' WHERE id = 0", "refusal 1 has lost its body"},
        {"DELETE FROM refusal WHERE seq = 3", "refusal 3 is missing"},
        {"DELETE FROM refusal WHERE seq > 4", "refusals 5 to 6 are missing"},
        {"UPDATE source SET anchor_seq = 1, pruned = 1, anchor = (SELECT hash FROM refusal)"
         " WHERE bundle = 'crm'; DELETE FROM refusal WHERE seq = 1",
         "do not begin and end where record 5"},
        {"DELETE FROM total WHERE cause = 0", "the totals of default, crm"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        void *test = NULL;
        setup_filled(&test);
        test_store_edit(test, cases[i][0]);
        assert_contains(test_store_problems(test, NULL), cases[i][1]);
        test_store_free(test);
    }
}

// Opens the ledger as someone would who has the database, but a key of their own.
static Ledger *open_with_another_key(TestStore *test) {
    test_store_close(test);
    Ledger *ledger = ledger_open(test->folder, NULL);
    identity_free(ledger->signer);
    ledger->signer = identity_generate("other");
    return ledger;
}

static void a_valid_chain_is_not_a_trusted_signer(void **state) {
    Ledger *ledger = open_with_another_key(*state);
    ledger_begin(ledger);
    ledger_record(ledger, &(Record){.project = "default", .op = "grant"});
    assert_true(ledger_commit(ledger, NULL));
    ledger_close(ledger);
    test_store_open(*state);
    assert_contains(test_store_problems(*state, NULL), "record 7 (grant) does not bear");
}

static void refusals_added_to_a_stopped_store_are_not_signed_as_genuine(void **state) {
    TestStore *test = *state;
    Ledger *ledger = open_with_another_key(test);
    ledger->checkpoint.closed = false;
    g_autoptr(GString) bytes = g_string_new(NULL);
    g_autoptr(GHashTable) projects = g_hash_table_new(NULL, NULL);
    Batch batch = {bytes};
    batch_add(&batch, &(Refusal){.project = (char *)"default", .bundle = (char *)"framed"});
    assert_true(ledger_append(ledger, &batch, projects, NULL));
    ledger_close(ledger);
    test_store_open(test);
    assert_contains(test_store_problems(test, NULL), "added while the engine was stopped");
}

static void a_later_checkpoint_does_not_hide_an_edit_made_while_stopped(void **state) {
    TestStore *test = *state;
    test_store_close(test);
    test_store_edit(test,
                    "DELETE FROM refusal WHERE seq = 1; UPDATE source SET anchor_seq = 5,"
                    " anchor = head, pruned = 3 WHERE bundle = 'crm';"
                    "DELETE FROM refusal WHERE seq IN (3, 5); DELETE FROM total WHERE cause = 0");
    for (int restart = 0; restart < 2; restart++) {
        test_store_open(test);
        test_store_refuse(test, "feed", "evil.test", 0);
        assert_contains(test_store_problems(test, NULL), "did not end where the last checkpoint");
        test_store_close(test);
    }
}

static void the_key_outlives_a_restart(void **state) {
    TestStore *test = *state;
    g_autoptr(json_t) head = store_head(test->store, 0, NULL);
    test_store_close(test);
    test_store_open(test);
    test_store_change(test, "later", COMMIT_OR_DROP);
    assert_string_equal(test_store_problems(test, head), "[]");
}

static void a_saved_head_shows_truncation_even_after_new_records(void **state) {
    TestStore *test = *state;
    test_store_change(test, "to be hidden", COMMIT_OR_DROP);
    g_autoptr(json_t) report = test_store_verify(test, NULL);
    test_store_close(test);
    test_store_edit(test, "DELETE FROM record WHERE seq > 5");
    test_store_open(test);
    assert_string_equal(test_store_problems(test, NULL), "[]");
    assert_contains(test_store_problems(test, report), "record 6 of the saved head is gone");
    test_store_change(test, "in its place", COMMIT_OR_DROP);
    assert_contains(test_store_problems(test, report), "record 6 of the saved head is different");
    g_autoptr(json_t) head = store_head(test->store, 6, NULL);
    assert_string_not_equal(json_member_text(head, "hash_at"),
                            json_text(json_at(report, "head.chains.0.hash")));
    assert_true(json_equal(json_at(head, "hash_at"), json_at(head, "chains.0.hash")));
}

static void a_saved_head_shows_a_ledger_started_afresh_under_a_new_key(void **state) {
    g_autoptr(json_t) head = store_head(((TestStore *)*state)->store, 0, NULL);
    g_autoptr(TestStore) fresh = test_store_new(scratch_folder());
    assert_contains(test_store_problems(fresh, head), "the key was replaced");
    json_object_set(head, "key", json_at(head, "chains.0.hash"));
    g_autoptr(Error) error = NULL;
    assert_null(store_verify(fresh->store, head, NULL, &error));
    assert_contains(error->message, "head: its signature does not fit");
}

static void a_lost_key_is_reported_and_the_engine_goes_on(void **state) {
    TestStore *test = *state;
    test_store_close(test);
    g_autofree char *key = g_build_filename(test->folder, STORE_KEY, NULL);
    assert_int_equal(unlink(key), 0);
    test_store_open(test);
    assert_true(test_store_change(test, "later", COMMIT_OR_DROP));
    assert_contains(test_store_problems(test, NULL), "the key was replaced");
}

static GString *read_export(Export *lines) {
    GString *text = g_string_new(NULL);
    while (export_read(lines, text, NULL) == EXPORT_MORE)
        continue;
    return text;
}

static GString *export(TestStore *test, Period period) {
    test_store_settle(test);
    g_autoptr(Export) lines = export_open(test->store, period, NULL, NULL);
    return read_export(lines);
}

static json_t *verify_text(const char *text, const json_t *head) {
    g_autofree char *path = write_file(scratch_folder(), "export.jsonl", text);
    return export_verify(path, head, NULL);
}

static void assert_export_problem(const GString *text, const char *from, const char *to,
                                  const char *problem) {
    g_autoptr(GString) edited = g_string_new(text->str);
    assert_true(g_string_replace(edited, from, to, 1));
    g_autoptr(json_t) report = verify_text(edited->str, NULL);
    g_autofree char *problems = json_format(json_object_get(report, "problems"));
    assert_contains(problems, problem);
}

static void an_export_of_a_period_verifies_offline_however_it_was_saved(void **state) {
    TestStore *test = *state;
    test_store_refuse(test, "crm", "after-a-setback.test", SECONDS(3));
    g_autoptr(GString) text = export(test, (Period){SECONDS(3), SECONDS(5)});
    g_autoptr(json_t) head = store_head(test->store, 0, NULL);
    test_store_close(test);
    g_string_replace(text, "\n", "\r\n", 0);
    g_string_append(g_string_prepend(text, "\xef\xbb\xbf"), "\r\n");
    g_autoptr(json_t) report = verify_text(text->str, head);
    assert_json(report, "{`ok`:true,`records`:3}");
}

static void an_export_that_begins_among_the_records_verifies(void **state) {
    TestStore *test = *state;
    int64_t before = clock_wall_ms();
    wait_until(clock_wall_ms() > before);
    assert_true(test_store_change(test, "later", COMMIT_OR_DROP));
    g_autoptr(GString) text = export(test, (Period){before + 1, INT64_MAX});
    g_autoptr(json_t) report = verify_text(text->str, NULL);
    assert_json(report, "{`ok`:true,`records`:1}");
}

static void an_export_holds_odd_text_and_counts_of_credential_use(void **state) {
    TestStore *test = *state;
    g_autoptr(GString) host = g_string_new("\xc3\x1b\"\\");
    while (host->len < 3 * PACKED_MAX_TEXT)
        g_string_append(host, "\u20ac\xff");
    test_store_refuse(test, NULL, host->str, 0);
    store_count_traffic(test->store, &(Traffic){"default", (const char *[]){"crm", NULL}, "a.test",
                                                .credentials = (const char *[]){"token", NULL}});
    store_record_counts(test->store);
    g_autoptr(GString) text = export(test, PERIOD_ALL);
    assert_contains(text->str, "\\\"credentials\\\":{\\\"token\\\":1}");
    g_autoptr(json_t) report = verify_text(text->str, NULL);
    assert_json(report, "{`ok`:true,`records`:13}");
}

static void an_edited_or_shortened_export_fails(void **state) {
    g_autoptr(GString) text = export(*state, PERIOD_ALL);
    assert_export_problem(text, "grant two", "grant 2", "line 4: record 3 does not match");
    assert_export_problem(text, "\"evil.test", "\"nice.test", "line 7: refusal 1 does not match");
    assert_export_problem(text, "\"since\":null", "\"since\":0", "the signature at the end");
    assert_export_problem(text, strstr(text->str, "{\"type\":\"end\""), "", "cut short");
    g_autoptr(TestStore) other = test_store_new(scratch_folder());
    g_autoptr(json_t) head = store_head(other->store, 0, NULL);
    g_autoptr(json_t) report = verify_text(text->str, head);
    assert_contains(json_text(json_at(report, "problems.0")), "the key was replaced");
    assert_null(verify_text("{\"seq\":1}\n", NULL));
}

static void an_export_does_not_vouch_for_a_ledger_with_faults(void **state) {
    test_store_edit(*state, "DELETE FROM refusal WHERE seq = 6");
    g_autoptr(GString) text = export(*state, PERIOD_ALL);
    g_autoptr(json_t) report = verify_text(text->str, NULL);
    assert_contains(json_text(json_at(report, "problems.0")), "exported: refusal 6 is missing");
}

static void assert_log_is_free(const TestStore *test) {
    g_autofree char *path = g_build_filename(test->folder, STORE_DATABASE, NULL);
    g_autoptr(Db) db = db_open(path, DB_WRITE, NULL);
    wait_until(db_number(db, "PRAGMA wal_checkpoint(TRUNCATE)", NULL) == 0);
}

static void a_waiting_export_does_not_pin_the_log_and_loses_nothing_to_pruning(void **state) {
    TestStore *test = *state;
    test->keep_refusals = 10;
    test_store_close(test);
    test_store_open(test);
    g_autoptr(Export) lines = export_open(test->store, (Period){SECONDS(2), INT64_MAX}, NULL, NULL);
    for (int i = 0; i < 40; i++)
        test_store_refuse(test, i % 2 ? "crm" : "feed", "later.test", 0);
    assert_true(test_store_change(test, "later", COMMIT_OR_DROP));
    assert_log_is_free(test);

    g_autoptr(GString) text = read_export(lines);
    assert_lacks(text->str, "later");
    assert_contains(text->str, "\"type\":\"refusal\",\"seq\":2,");
    g_autoptr(json_t) report = verify_text(text->str, NULL);
    assert_json(report, "{`ok`:true,`records`:11}");
}

static bool read_one(Match *match, G_GNUC_UNUSED void *data) {
    assert_string_equal(match_refusal(match)->host, "evil.test");
    return false;
}

static void a_waiting_stream_of_refusals_does_not_pin_the_log(void **state) {
    TestStore *test = *state;
    g_autoptr(Filter) filter = filter_parse(NULL, 0, NULL);
    g_autoptr(Scan) scan = scan_open(test->store, &(ScanRequest){"default", filter}, NULL);
    scan_walk(scan, SPAN_ALL, OLDEST_FIRST, read_one, NULL);
    assert_true(test_store_change(test, "later", COMMIT_OR_DROP));
    assert_log_is_free(test);
}

static void a_live_backup_restores_elsewhere_with_its_key(void **state) {
    TestStore *test = *state;
    g_autoptr(json_t) head = store_head(test->store, 0, NULL);
    g_autofree char *path = g_build_filename(scratch_folder(), "it's a backup?.db", NULL);
    assert_true(store_backup(test->store, path, NULL) > 0);
    assert_int_equal(store_backup(test->store, path, NULL), -1);
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);

    g_autoptr(TestStore) other = test_store_new(scratch_folder());
    assert_false(store_restore(other->folder, path, NULL));
    test_store_close(other);
    assert_true(store_restore(other->folder, path, NULL));
    test_store_open(other);
    assert_string_equal(test_store_problems(other, head), "[]");
    assert_int_equal(store_tally(other->store, "default", "crm").count, 3);
}

static void restoring_what_is_no_backup_changes_nothing(void **state) {
    TestStore *test = *state;
    g_autoptr(json_t) head = store_head(test->store, 0, NULL);
    test_store_close(test);
    const char *texts[] = {"", "some notes, which are not a database"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autofree char *path = write_file(scratch_folder(), "notes.txt", texts[i]);
        g_autoptr(Error) error = NULL;
        assert_false(store_restore(test->folder, path, &error));
        assert_contains(error->message, "notes.txt");
    }
    test_store_open(test);
    assert_string_equal(test_store_problems(test, head), "[]");
}

#define LEDGER_TEST(test) cmocka_unit_test_setup_teardown(test, setup_filled, test_store_teardown)

int main(void) {
    const struct CMUnitTest tests[] = {
        LEDGER_TEST(a_sound_ledger_verifies_and_says_what_that_does_not_prove),
        cmocka_unit_test(every_edit_removal_and_reordering_is_named),
        LEDGER_TEST(a_valid_chain_is_not_a_trusted_signer),
        LEDGER_TEST(refusals_added_to_a_stopped_store_are_not_signed_as_genuine),
        LEDGER_TEST(a_later_checkpoint_does_not_hide_an_edit_made_while_stopped),
        LEDGER_TEST(the_key_outlives_a_restart),
        LEDGER_TEST(a_saved_head_shows_truncation_even_after_new_records),
        LEDGER_TEST(a_saved_head_shows_a_ledger_started_afresh_under_a_new_key),
        LEDGER_TEST(a_lost_key_is_reported_and_the_engine_goes_on),
        LEDGER_TEST(an_export_of_a_period_verifies_offline_however_it_was_saved),
        LEDGER_TEST(an_export_that_begins_among_the_records_verifies),
        LEDGER_TEST(an_export_holds_odd_text_and_counts_of_credential_use),
        LEDGER_TEST(an_edited_or_shortened_export_fails),
        LEDGER_TEST(an_export_does_not_vouch_for_a_ledger_with_faults),
        LEDGER_TEST(a_waiting_export_does_not_pin_the_log_and_loses_nothing_to_pruning),
        LEDGER_TEST(a_waiting_stream_of_refusals_does_not_pin_the_log),
        LEDGER_TEST(a_live_backup_restores_elsewhere_with_its_key),
        LEDGER_TEST(restoring_what_is_no_backup_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
