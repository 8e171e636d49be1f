// A real store in a scratch folder, without an engine.
#pragma once

#include "engine/store/commit.h"
#include "tests/support/testing.h"

typedef struct {
    Loop *loop;
    char *folder;
    int64_t keep_refusals;
    Store *store; // NULL while closed
} TestStore;

// Opens the store that an engine with this CORDON_HOME would.
TestStore *test_store_new(const char *home);
void test_store_free(TestStore *test);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestStore, test_store_free)

// A cmocka fixture whose state is an open TestStore.
int test_store_setup(void **state);
int test_store_teardown(void **state);
#define STORE_TEST(test) \
    cmocka_unit_test_setup_teardown(test, test_store_setup, test_store_teardown)

void test_store_open(TestStore *test);
void test_store_close(TestStore *test);
// Waits for the writer, and makes the callbacks that are due.
void test_store_settle(TestStore *test);

// Records that `bundle` of the project `default` was refused `host`. A time of 0 is now.
void test_store_refuse(TestStore *test, const char *bundle, const char *host, int64_t time);
// Commits a row of the table `rule` with a record of it, and says whether that succeeded.
bool test_store_change(TestStore *test, const char *summary, CommitMode mode);

// Edits the database directly, as someone with a shell could.
void test_store_edit(const TestStore *test, const char *sql);
// Signs a checkpoint and verifies. `head` may be NULL.
json_t *test_store_verify(TestStore *test, const json_t *head);
// Its problems, as JSON text: "[]" for a sound ledger. It lives until the next call.
const char *test_store_problems(TestStore *test, const json_t *head);
