// A real cordond in a scratch CORDON_HOME, with the real `cordon` command and plain API calls.
#pragma once

#include "tests/support/process.h"

typedef struct {
    const char *home;
    char *socket;
    GPtrArray *environment; // NAME=VALUE for the engine and for commands; CORDON_HOME at first
    Process *process;       // NULL while stopped
    struct TestEngineState *state;
} TestEngine;

// A home with no engine yet.
TestEngine *test_engine_new(void);
// Starts cordond with `flags`, split as a shell would, and waits until it answers.
void test_engine_launch(TestEngine *engine, const char *flags, ...) G_GNUC_PRINTF(2, 3);
// Both at once, without flags.
TestEngine *test_engine_start(void);
// Another connection to the same engine, for API calls from another thread.
TestEngine *test_engine_caller(const TestEngine *engine);
// SIGTERM. It must exit 0, which under the sanitizers means that it leaked nothing.
void test_engine_stop(TestEngine *engine);
void test_engine_kill(TestEngine *engine);
// Stops it, and also an engine that a command started in this home.
void test_engine_free(TestEngine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestEngine, test_engine_free)

// A cmocka fixture whose state is a started TestEngine.
int test_engine_setup(void **state);
int test_engine_teardown(void **state);
#define ENGINE_TEST(test) \
    cmocka_unit_test_setup_teardown(test, test_engine_setup, test_engine_teardown)

// Runs `cordon ARGUMENTS`, split as a shell would, after ` has become ". The engine owns the
// result, so `assert_exit(cordon(engine, "bundles"), 0)` leaks nothing.
const Process *cordon(TestEngine *engine, const char *arguments, ...) G_GNUC_PRINTF(2, 3);
// The same, with text on standard input.
const Process *cordon_fed(TestEngine *engine, const char *input, const char *arguments, ...)
    G_GNUC_PRINTF(3, 4);
// Starts it without waiting. The caller owns the result.
Process *cordon_start(TestEngine *engine, const char *arguments, ...) G_GNUC_PRINTF(2, 3);

// Valid until 64 more calls have been made.
typedef struct {
    long status; // 0 where no answer came
    char *text;
    json_t *json;
} ApiReply;

// Paths are whole: "/v1/bundles?project=shop". In a body, ` stands for ".
const ApiReply *api_get(TestEngine *engine, const char *path, ...) G_GNUC_PRINTF(2, 3);
const ApiReply *api_post(TestEngine *engine, const char *path, const char *body, ...)
    G_GNUC_PRINTF(3, 4);
// Previews and applies changes, given as the members of a JSON array, and returns the preview.
// Both calls must succeed.
const ApiReply *api_change(TestEngine *engine, const char *project, const char *changes, ...)
    G_GNUC_PRINTF(3, 4);
