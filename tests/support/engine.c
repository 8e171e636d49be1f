#include "tests/support/engine.h"

#include <curl/curl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/socket.h"

enum { KEPT_REPLIES = 64 };

typedef struct TestEngineState {
    GPtrArray *commands; // Process
    CURL *curl;
    ApiReply replies[KEPT_REPLIES];
    size_t calls;
    bool borrowed; // the engine is another's to stop
} TestEngineState;

TestEngine *test_engine_new(void) {
    TestEngine *engine = g_new0(TestEngine, 1);
    engine->home = scratch_folder();
    engine->socket = g_build_filename(engine->home, "engine.sock", NULL);
    engine->environment = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    g_ptr_array_add(engine->environment, g_strconcat("CORDON_HOME=", engine->home, NULL));
    engine->state = g_new0(TestEngineState, 1);
    engine->state->commands = g_ptr_array_new_with_free_func((GDestroyNotify)process_free);
    engine->state->curl = curl_easy_init();
    return engine;
}

static Process *start_program(const TestEngine *engine, const char *name, const char *arguments) {
    g_autofree char *program = built_program(name);
    g_autofree char *quoted = g_shell_quote(program);
    g_autofree char *line = g_strjoin(" ", quoted, arguments, NULL);
    g_auto(GStrv) argv = NULL;
    assert_true(g_shell_parse_argv(line, NULL, &argv, NULL));
    return process_start((const char *const *)argv,
                         (const char *const *)engine->environment->pdata);
}

// 0 where nothing answers.
static pid_t answering_pid(const TestEngine *engine) {
    g_auto(Descriptor) fd = socket_connect(engine->socket, SOCK_STREAM, NULL);
    struct ucred peer;
    return fd >= 0 && socket_peer_is_owner(fd, &peer) ? peer.pid : 0;
}

static bool has_ended(const Process *process) {
    siginfo_t info = {0};
    return waitid(P_PID, process->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid;
}

void test_engine_launch(TestEngine *engine, const char *flags, ...) {
    g_autofree char *arguments = NULL;
    FORMAT_QUOTED(arguments, flags);
    engine->process = start_program(engine, "cordond", arguments);
    wait_until(answering_pid(engine) == engine->process->pid || has_ended(engine->process));
    if (has_ended(engine->process))
        fail_msg("cordond did not start: %s", process_wait(engine->process)->err);
}

TestEngine *test_engine_start(void) {
    TestEngine *engine = test_engine_new();
    test_engine_launch(engine, "%s", "");
    return engine;
}

TestEngine *test_engine_caller(const TestEngine *engine) {
    TestEngine *caller = test_engine_new();
    g_free(caller->socket);
    caller->socket = g_strdup(engine->socket);
    caller->state->borrowed = true;
    return caller;
}

void test_engine_stop(TestEngine *engine) {
    g_autoptr(Process) process = g_steal_pointer(&engine->process);
    if (process->pid > 0) {
        kill(process->pid, SIGTERM);
        process_wait(process);
    }
    assert_exit(process, 0);
}

void test_engine_kill(TestEngine *engine) {
    g_clear_pointer(&engine->process, process_free);
}

void test_engine_free(TestEngine *engine) {
    if (engine->process)
        test_engine_stop(engine);
    pid_t detached = engine->state->borrowed ? 0 : answering_pid(engine);
    if (detached > 0)
        kill(detached, SIGKILL);
    for (size_t i = 0; i < KEPT_REPLIES; i++) {
        g_free(engine->state->replies[i].text);
        json_decref(engine->state->replies[i].json);
    }
    curl_easy_cleanup(engine->state->curl);
    g_ptr_array_unref(engine->state->commands);
    g_ptr_array_unref(engine->environment);
    g_free(engine->state);
    g_free(engine->socket);
    g_free(engine);
}

int test_engine_setup(void **state) {
    *state = test_engine_start();
    return 0;
}

int test_engine_teardown(void **state) {
    test_engine_free(*state);
    return 0;
}

static const Process *run_cordon(TestEngine *engine, const char *input, const char *arguments) {
    Process *process = start_program(engine, "cordon", arguments);
    g_ptr_array_add(engine->state->commands, process);
    file_write_all(process->input, input, strlen(input));
    return process_wait(process);
}

const Process *cordon(TestEngine *engine, const char *arguments, ...) {
    g_autofree char *line = NULL;
    FORMAT_QUOTED(line, arguments);
    return run_cordon(engine, "", line);
}

const Process *cordon_fed(TestEngine *engine, const char *input, const char *arguments, ...) {
    g_autofree char *line = NULL;
    FORMAT_QUOTED(line, arguments);
    return run_cordon(engine, input, line);
}

Process *cordon_start(TestEngine *engine, const char *arguments, ...) {
    g_autofree char *line = NULL;
    FORMAT_QUOTED(line, arguments);
    return start_program(engine, "cordon", line);
}

static size_t collect(const char *data, size_t size, size_t count, void *text) {
    g_string_append_len(text, data, (gssize)(size * count));
    return size * count;
}

static const ApiReply *call(TestEngine *engine, const char *path, const char *body) {
    CURL *curl = engine->state->curl;
    g_autofree char *url = g_strconcat("http://engine", path, NULL);
    GString *text = g_string_new(NULL);
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, engine->socket);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)PATIENCE_MS);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, text);
    if (body)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
    ApiReply *reply = &engine->state->replies[engine->state->calls++ % KEPT_REPLIES];
    g_free(reply->text);
    json_decref(reply->json);
    reply->status = 0;
    if (curl_easy_perform(curl) == CURLE_OK)
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply->status);
    reply->json = json_parse(text->str, text->len, "", NULL);
    reply->text = g_string_free(text, FALSE);
    return reply;
}

const ApiReply *api_get(TestEngine *engine, const char *path, ...) {
    g_autofree char *whole = NULL;
    FORMAT_QUOTED(whole, path);
    return call(engine, whole, NULL);
}

const ApiReply *api_post(TestEngine *engine, const char *path, const char *body, ...) {
    g_autofree char *whole = NULL;
    FORMAT_QUOTED(whole, body);
    return call(engine, path, whole);
}

const ApiReply *api_change(TestEngine *engine, const char *project, const char *changes, ...) {
    g_autofree char *list = NULL;
    FORMAT_QUOTED(list, changes);
    g_autofree char *preview_path = g_strconcat("/v1/preview?project=", project, NULL);
    const ApiReply *preview = api_post(engine, preview_path, "{`changes`:[%s]}", list);
    if (preview->status != 200)
        fail_msg("the preview of %s failed: %s", list, preview->text);
    g_autofree char *apply_path = g_strconcat("/v1/apply?project=", project, NULL);
    const ApiReply *applied =
        api_post(engine, apply_path, "{`token`:`%s`}", json_member_text(preview->json, "token"));
    if (applied->status != 200)
        fail_msg("applying %s failed: %s", list, applied->text);
    return preview;
}
