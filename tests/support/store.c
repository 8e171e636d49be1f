#include "tests/support/store.h"

#include "engine/store/evidence.h"
#include "engine/store/ledger.h"

TestStore *test_store_new(const char *home) {
    TestStore *test = g_new0(TestStore, 1);
    test->loop = loop_new();
    test->folder = g_build_filename(home, "store", NULL);
    test_store_open(test);
    return test;
}

void test_store_free(TestStore *test) {
    test_store_close(test);
    loop_free(test->loop);
    g_free(test->folder);
    g_free(test);
}

int test_store_setup(void **state) {
    *state = test_store_new(scratch_folder());
    return 0;
}

int test_store_teardown(void **state) {
    test_store_free(*state);
    return 0;
}

void test_store_open(TestStore *test) {
    g_autoptr(Error) error = NULL;
    test->store =
        store_open(test->loop, &(StoreOptions){test->folder, test->keep_refusals}, &error);
    if (!test->store)
        fail_msg("%s", error->message);
}

void test_store_close(TestStore *test) {
    g_clear_pointer(&test->store, store_close);
}

void test_store_settle(TestStore *test) {
    store_wait(test->store);
    loop_drain(test->loop);
}

void test_store_refuse(TestStore *test, const char *bundle, const char *host, int64_t time) {
    g_autofree char *message = g_strdup_printf("outbound host '%s' is not declared", host);
    char *chain[] = {(char *)bundle, NULL};
    store_refuse(test->store, &(Refusal){.time = time,
                                         .revision = 3,
                                         .code = REFUSAL_UNDECLARED_HOST,
                                         .project = (char *)"default",
                                         .bundle = (char *)bundle,
                                         .chain = chain,
                                         .refused_by = chain,
                                         .node = (char *)"call",
                                         .run = (char *)"r1",
                                         .host = (char *)host,
                                         .port = 443,
                                         .message = message});
}

static void note_success(const Error *error, void *succeeded) {
    *(bool *)succeeded = !error;
}

bool test_store_change(TestStore *test, const char *summary, CommitMode mode) {
    Commit *commit = commit_new();
    commit_put(commit, "rule", "default", summary, "{}");
    commit_record(commit, &(Record){.revision = 3,
                                    .project = "default",
                                    .actor = "operator",
                                    .op = "grant",
                                    .summary = summary});
    bool succeeded = false;
    store_commit(test->store, commit, mode, note_success, &succeeded);
    test_store_settle(test);
    return succeeded;
}

void test_store_edit(const TestStore *test, const char *sql) {
    g_autofree char *path = g_build_filename(test->folder, STORE_DATABASE, NULL);
    g_autoptr(Db) db = db_open(path, DB_WRITE, NULL);
    g_autoptr(Error) error = NULL;
    db_script(db, sql);
    if (!db_check(db, &error))
        fail_msg("%s", error->message);
}

json_t *test_store_verify(TestStore *test, const json_t *head) {
    store_seal(test->store, NULL, NULL);
    test_store_settle(test);
    g_autoptr(Error) error = NULL;
    json_t *report = store_verify(test->store, head, NULL, &error);
    if (!report)
        fail_msg("%s", error->message);
    return report;
}

const char *test_store_problems(TestStore *test, const json_t *head) {
    static char *text;
    g_autoptr(json_t) report = test_store_verify(test, head);
    g_free(text);
    text = json_format(json_object_get(report, "problems"));
    return text;
}
