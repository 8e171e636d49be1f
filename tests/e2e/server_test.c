// The engine as a process and as an HTTP server.
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/socket.h"
#include "tests/support/engine.h"

static char *exchange_on(int fd, const char *request) {
    assert_true(file_write_all(fd, request, strlen(request)));
    g_autoptr(GBytes) answer = file_read_descriptor(fd, "the answer", 1 << 20, NULL);
    return g_strdup(g_bytes_get_data(answer, NULL));
}

static char *exchange(const TestEngine *engine, const char *request) {
    g_auto(Descriptor) fd = socket_connect(engine->socket, SOCK_STREAM, NULL);
    return exchange_on(fd, request);
}

static Process *cordond(const TestEngine *engine, const char *flag, const char *another) {
    g_autofree char *program = built_program("cordond");
    return process_wait(
        process_start((const char *const[]){program, "--daemon", flag, another, NULL},
                      (const char *const *)engine->environment->pdata));
}

static void the_socket_is_for_its_owner_alone(void **state) {
    TestEngine *engine = *state;
    struct stat status;
    assert_int_equal(stat(engine->socket, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
    assert_json(api_get(engine, "/v1/version")->json, "{`role`:`operator`,`private_net`:false}");
}

static void bad_requests_get_problems_and_do_no_harm(void **state) {
    TestEngine *engine = *state;
    assert_json(api_get(engine, "/v1/nothing")->json, "{`status`:404,`code`:`not_found`}");
    assert_int_equal(api_get(engine, "/v1/summary?project=none")->status, 404);
    assert_int_equal(api_get(engine, "/v1/history?project=none")->status, 404);
    assert_int_equal(api_get(engine, "/v1/summary?project=%%ff")->status, 400);
    assert_int_equal(api_get(engine, "/v1/summary?project=a%%00b")->status, 400);
    g_autofree char *garbage = exchange(engine, "\x16\x03\x01 not http\r\n\r\n");
    assert_contains(garbage, "HTTP/1.1 400");
    g_autofree char *large =
        exchange(engine, "POST /v1/preview HTTP/1.1\r\nContent-Length: 999999999\r\n\r\n");
    assert_contains(large, "larger than the limit of 32 MiB");
    assert_int_equal(api_get(engine, "/v1/version")->status, 200);
}

static void a_client_still_sending_an_oversized_request_gets_its_answer(void **state) {
    g_autofree char *part = g_strnfill(4 << 20, 'x');
    g_autofree char *request =
        g_strconcat("POST /v1/preview HTTP/1.1\r\nContent-Length: 99999999\r\n\r\n", part, NULL);
    g_autofree char *answer = exchange(*state, request);
    assert_contains(answer, "HTTP/1.1 413");
}

static void requests_sent_together_are_answered_in_order(void **state) {
    g_autofree char *answers =
        exchange(*state, "GET /v1/first HTTP/1.1\r\nEmpty:\r\n\r\n"
                         "GET /v1/second HTTP/1.1\r\nConnection: close\r\n\r\n");
    assert_contains(strstr(answers, "/v1/first"), "/v1/second");
}

static void a_second_engine_leaves_the_first_alone(void **state) {
    g_autoptr(Process) plain = cordond(*state, NULL, NULL);
    assert_exit(plain, 0);
    g_autoptr(Process) flagged = cordond(*state, "--save", "--allow-private-net");
    assert_exit(flagged, 1);
    assert_contains(flagged->err, "already running");
    assert_json(api_get(*state, "/v1/version")->json, "{`private_net`:false}");
}

static void saved_flags_hold_for_every_later_start(G_GNUC_UNUSED void **state) {
    g_autoptr(TestEngine) engine = test_engine_new();
    g_autofree char *path =
        write_file(engine->home, "cordond.conf", "\xef\xbb\xbf# mine\r\n Keep-Refusals  5000 \r\n");
    test_engine_launch(engine, "--save --allow-private-net");
    api_get(engine, "/v1/version");
    test_engine_stop(engine);
    g_autofree char *saved = file_read_text(path, 1000, NULL);
    assert_string_equal(saved, "# mine\n# Keep-Refusals  5000\nallow-private-net = on\n");
    test_engine_launch(engine, "%s", "");
    assert_json(api_get(engine, "/v1/version")->json, "{`private_net`:true}");
}

static void a_bad_setting_is_named_by_line(G_GNUC_UNUSED void **state) {
    g_autoptr(TestEngine) engine = test_engine_new();
    g_free(write_file(engine->home, "cordond.conf", "\nalow-private-net = on\n"));
    g_autoptr(Process) start = cordond(engine, NULL, NULL);
    assert_exit(start, 2);
    assert_contains(start->err, "cordond.conf:2: unknown setting 'alow-private-net'; did you mean");
}

static bool is_asleep(pid_t pid) {
    g_autofree char *status = process_status(pid);
    return strstr(status, "(sleeping)") != NULL;
}

static void without_descriptors_a_caller_waits_and_the_engine_rests(void **state) {
    TestEngine *engine = *state;
    pid_t pid = engine->process->pid;
    api_get(engine, "/v1/version");
    struct rlimit usual;
    assert_return_code(prlimit(pid, RLIMIT_NOFILE, NULL, &usual), 0);
    assert_return_code(prlimit(pid, RLIMIT_NOFILE, &(struct rlimit){3, usual.rlim_max}, NULL), 0);
    g_auto(Descriptor) waiting = socket_connect(engine->socket, SOCK_STREAM, NULL);
    assert_int_equal(api_get(engine, "/v1/version")->status, 200);
    process_read(engine->process);
    bool complained = strstr(engine->process->err, "accept") != NULL;
    wait_until(complained || is_asleep(pid));
    assert_return_code(prlimit(pid, RLIMIT_NOFILE, &usual, NULL), 0);
    assert_false(complained);
    g_autofree char *answer = exchange_on(waiting, "GET /v1/version HTTP/1.0\r\n\r\n");
    assert_contains(answer, "HTTP/1.1 200");
}

static const ApiReply *run_with_items(TestEngine *engine, const char *item, int count) {
    g_autoptr(GString) items = g_string_new(item);
    while (--count > 0)
        g_string_append(g_string_append_c(items, ','), item);
    return api_post(engine, "/v1/run", "{`kind`:`n.trigger.manual`,`input`:[%s]}", items->str);
}

static void a_large_body_is_read_unless_it_would_swell_in_memory(void **state) {
    assert_int_equal(
        json_array_size(json_at(run_with_items(*state, "1234", 100000)->json, "payload")), 100000);
    assert_contains(run_with_items(*state, "bad", 100000)->text, "not valid JSON");
    assert_json(run_with_items(*state, "{}", 2000000)->json, "{`status`:413}");
}

static void a_setting_that_is_saved_again_is_not_called_unset(G_GNUC_UNUSED void **state) {
    g_autoptr(TestEngine) engine = test_engine_new();
    g_autofree char *path =
        write_file(engine->home, "cordond.conf", "Allow-Private-Net=yes\nkeep-refusals 5000\n");
    g_autoptr(Process) start = cordond(engine, "--save", "--allow-private-net");
    assert_string_equal(start->out, "No longer set: --keep-refusals 5000\n");
    g_autofree char *saved = file_read_text(path, 1000, NULL);
    assert_string_equal(saved, "# keep-refusals 5000\nallow-private-net = on\n");
}

static void a_relative_home_stays_where_it_is_when_the_engine_detaches(G_GNUC_UNUSED void **state) {
    // Read from the root, this name would still lead into a scratch folder.
    const char *relative = scratch_folder() + 1, *folder = scratch_folder();
    g_autofree char *program = built_program("cordon");
    g_autofree char *home = g_strconcat("CORDON_HOME=", relative, NULL);
    g_autoptr(Process) run = process_wait(
        process_start((const char *const[]){"env", "-C", folder, "sh", "-c",
                                            "$0 bundles && $0 engine stop", program, NULL},
                      (const char *const[]){home, NULL}));
    assert_exit(run, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_socket_is_for_its_owner_alone),
        cmocka_unit_test(bad_requests_get_problems_and_do_no_harm),
        cmocka_unit_test(a_client_still_sending_an_oversized_request_gets_its_answer),
        cmocka_unit_test(requests_sent_together_are_answered_in_order),
        cmocka_unit_test(a_second_engine_leaves_the_first_alone),
        cmocka_unit_test(saved_flags_hold_for_every_later_start),
        cmocka_unit_test(a_bad_setting_is_named_by_line),
        cmocka_unit_test(without_descriptors_a_caller_waits_and_the_engine_rests),
        cmocka_unit_test(a_large_body_is_read_unless_it_would_swell_in_memory),
        cmocka_unit_test(a_setting_that_is_saved_again_is_not_called_unset),
        cmocka_unit_test(a_relative_home_stays_where_it_is_when_the_engine_detaches),
    };
    return cmocka_run_group_tests(tests, test_engine_setup, test_engine_teardown);
}
