// The client against a real engine, and against a socket that misbehaves on purpose.
#include <unistd.h>

#include "base/file.h"
#include "base/socket.h"
#include "client/shapes.h"
#include "client/streams.h"
#include "tests/support/engine.h"

#define STREAM_HEAD "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n"

// Answers each connection with the next of `answers`, then hangs up.
typedef struct {
    ClientLoop *loop;
    Client *client;
    Descriptor listener, connection;
    Wait *wait;
    const char *const *answers;
    GString *requests;

    bool ended;
    Error *error;
    const void *reply;
    GString *records;
} Scene;

static void on_connection(void *data);

static void on_request(void *data) {
    Scene *scene = data;
    char request[4096];
    ssize_t size = read(scene->connection, request, sizeof request);
    g_string_append_len(scene->requests, request, MAX(size, 0));
    const char *answer = *scene->answers++;
    assert_true(file_write_all(scene->connection, answer, strlen(answer)));
    close(g_steal_fd(&scene->connection));
    scene->wait = *scene->answers ? client_loop_when_readable(scene->loop, scene->listener,
                                                              on_connection, scene)
                                  : NULL;
}

static void on_connection(void *data) {
    Scene *scene = data;
    scene->connection = accept(scene->listener, NULL, NULL);
    scene->wait = client_loop_when_readable(scene->loop, scene->connection, on_request, scene);
}

static void play(Scene *scene, const char *const *answers) {
    scene->answers = answers;
    scene->wait = client_loop_when_readable(scene->loop, scene->listener, on_connection, scene);
}

static int scene_setup(void **state) {
    g_autofree char *path = g_build_filename(scratch_folder(), "mock.sock", NULL);
    Scene *scene = *state = g_new0(Scene, 1);
    scene->loop = client_loop_new(NULL);
    scene->client = client_new(scene->loop, "mock", path, NULL);
    scene->listener = socket_listen_private(path, SOCK_STREAM, NULL);
    scene->requests = g_string_new(NULL);
    scene->records = g_string_new(NULL);
    return 0;
}

static int scene_teardown(void **state) {
    Scene *scene = *state;
    g_clear_pointer(&scene->wait, wait_cancel);
    client_free(scene->client);
    client_loop_free(scene->loop);
    close(scene->listener);
    g_clear_pointer(&scene->error, error_free);
    model_unref(scene->reply);
    g_string_free(scene->requests, true);
    g_string_free(scene->records, true);
    g_free(scene);
    return 0;
}

static void on_ended(void *data, const Error *error) {
    Scene *scene = data;
    scene->error = error ? error_copy(error) : NULL;
    scene->ended = true;
}

static void on_reply(void *data, const void *reply, const Error *error) {
    ((Scene *)data)->reply = model_ref(reply);
    on_ended(data, error);
}

static void on_record(void *data, const char *json) {
    g_string_append(((Scene *)data)->records, json);
}

static void a_problem_keeps_its_kind_code_and_words(void **state) {
    Scene *scene = *state;
    play(scene, (const char *[]){"HTTP/1.1 409 Conflict\r\nConnection: close\r\n\r\n"
                                 "{\"code\":\"stale_token\",\"detail\":\"it moved\"}",
                                 NULL});
    client_apply(scene->client, &(Preview){.token = "t"}, on_reply, scene);
    client_loop_run(scene->loop, &scene->ended);
    assert_int_equal(scene->error->kind, ERROR_CONFLICT);
    assert_string_equal(scene->error->code, "stale_token");
    assert_string_equal(scene->error->message, "it moved");
}

static void an_apply_without_an_answer_has_an_unknown_outcome(void **state) {
    Scene *scene = *state;
    play(scene, (const char *[]){"", "", NULL});
    client_apply(scene->client, &(Preview){.token = "t"}, on_reply, scene);
    client_loop_run(scene->loop, &scene->ended);
    assert_string_equal(scene->error->code, "outcome_unknown");
    assert_non_null(*scene->answers); // it was not sent again
}

static void a_reply_of_the_wrong_shape_names_the_member(void **state) {
    Scene *scene = *state;
    play(scene, (const char *[]){STREAM_HEAD "[{\"grants\":[{\"expires\":7}]}]", NULL});
    client_bundles(scene->client, on_reply, scene);
    client_loop_run(scene->loop, &scene->ended);
    assert_contains(scene->error->message, "grants: expires: expected a time");
}

static void parameters_cannot_add_parameters(void **state) {
    Scene *scene = *state;
    play(scene, (const char *[]){STREAM_HEAD "{}", NULL});
    client_set_project(scene->client, "owner/shop");
    client_check(scene->client, &(CheckQuery){"http://a.test/?x&hosts=b+c"}, on_reply, scene);
    client_loop_run(scene->loop, &scene->ended);
    assert_contains(scene->requests->str, "GET /v1/check?project=owner%2Fshop&url=http%3A%2F%2Fa."
                                          "test%2F%3Fx%26hosts%3Db%2Bc HTTP");
}

static void a_broken_stream_resumes_after_its_last_whole_row(void **state) {
    Scene *scene = *state;
    play(scene,
         (const char *[]){
             STREAM_HEAD "id: 7\nevent: refusal\ndata: [7]\n\nid: 8\nevent: refusal\ndata: [8]\n",
             STREAM_HEAD "id: 8\nevent: refusal\ndata: [\"\xe2\x80\xae\"]\n\nevent: end\n\n",
             NULL});
    client_stream_refusals(scene->client, NULL, 0, true,
                           &(RecordReader){on_record, on_ended, .data = scene});
    client_loop_run(scene->loop, &scene->ended);
    assert_null(scene->error);
    assert_string_equal(scene->records->str, "[7][\"\\u202e\"]");
    assert_contains(scene->requests->str, "Last-Event-ID: 7\r\n");
}

static void a_listing_that_is_cut_short_is_an_error(void **state) {
    Scene *scene = *state;
    play(scene, (const char *[]){STREAM_HEAD "id: 7\nevent: refusal\ndata: [7]\n\n", NULL});
    client_stream_refusals(scene->client, NULL, 0, false,
                           &(RecordReader){on_record, on_ended, .data = scene});
    client_loop_run(scene->loop, &scene->ended);
    assert_int_equal(scene->error->kind, ERROR_UNREACHABLE);
}

static void an_export_without_its_signed_end_is_an_error(void **state) {
    Scene *scene = *state;
    play(scene, (const char *[]){STREAM_HEAD "{\"type\":\"header\"}\n", NULL});
    client_export_ledger(scene->client, 0, 0,
                         &(RecordReader){.record = on_record, .ended = on_ended, .data = scene});
    client_loop_run(scene->loop, &scene->ended);
    assert_contains(scene->error->message, "before its signed end");
}

static void on_cancelled_reply(void *data G_GNUC_UNUSED, const void *reply G_GNUC_UNUSED,
                               const Error *error G_GNUC_UNUSED) {
    fail_msg("a cancelled call answered");
}

static void a_silent_engine_delays_no_other_in_the_loop(void **state) {
    Scene *scene = *state;
    g_autoptr(TestEngine) engine = test_engine_start();
    g_autoptr(Client) live = client_new(scene->loop, "live", engine->socket, NULL);
    client_version(scene->client, on_cancelled_reply, NULL);
    client_version(live, on_cancelled_reply, engine);
    client_version(live, on_reply, scene);
    client_cancel(live, engine);
    client_loop_run(scene->loop, &scene->ended);
    const Version *version = scene->reply;
    assert_int_equal(version->pid, engine->process->pid);
    assert_int_equal(version->role, ROLE_OPERATOR);
}

static void on_notice(void *changed, Topic topic, bool ours G_GNUC_UNUSED) {
    *(bool *)changed = topic == TOPIC_LINK;
}

static void await_link(Client *client, bool *changed, LinkState wanted) {
    while (client_link(client)->state != wanted) {
        *changed = false;
        client_loop_run(client_loop(client), changed);
    }
}

static void the_link_is_lost_and_found_with_the_engine(void **state) {
    Scene *scene = *state;
    g_autoptr(TestEngine) engine = test_engine_start();
    g_autoptr(Client) client = client_new(scene->loop, "local", engine->socket, NULL);
    bool changed = false;
    client_watch(client, on_notice, &changed);
    await_link(client, &changed, LINK_LIVE);
    test_engine_kill(engine);
    await_link(client, &changed, LINK_LOST);
    assert_int_equal(client_link(client)->problem->kind, ERROR_UNREACHABLE);
    test_engine_launch(engine, "%s", "");
    await_link(client, &changed, LINK_LIVE);
    assert_null(client_link(client)->problem);
}

static void a_nul_cannot_hide_the_rest_of_a_script(void **state G_GNUC_UNUSED) {
    const Review *review =
        model_decode(&review_shape, "{\"scripts\":[{\"source\":\"a\\u0000b\"}],\"later\":1}", NULL);
    assert_string_equal(review->scripts.items[0].source, "a\\x00b");
    assert_string_equal(review->name, "");
    assert_null(review->hosts.items[0]);
    model_unref(review);
}

static void a_later_change_of_a_key_replaces_the_earlier(void **state G_GNUC_UNUSED) {
    g_autoptr(Changes) changes = changes_new();
    Change grant = {CHANGE_GRANT, "crm", "host", "*.a.test", .duration = "1h"};
    changes_add(changes, &(Change){CHANGE_PATCH_SET, .key = "allowNet", .value = "on"});
    changes_add(changes, &grant);
    changes_add(changes, &grant);
    changes_add(changes, &(Change){CHANGE_PATCH_UNSET, .key = "allowNet"});
    assert_int_equal(changes_count(changes), 2);
    g_autofree char *first = change_command(changes_get(changes, 0));
    g_autofree char *second = change_command(changes_get(changes, 1));
    assert_string_equal(first, "grant crm host '*.a.test' --for 1h");
    assert_string_equal(second, "patch unset allowNet");
}

static void only_https_and_sockets_are_addresses(void **state) {
    Scene *scene = *state;
    g_autoptr(Error) error = NULL;
    assert_null(client_new(scene->loop, "plain", "http://engine.test:7443", &error));
    assert_contains(error->message, "https://HOST:PORT");
}

#define SCENE(test) cmocka_unit_test_setup_teardown(test, scene_setup, scene_teardown)

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE(a_problem_keeps_its_kind_code_and_words),
        SCENE(an_apply_without_an_answer_has_an_unknown_outcome),
        SCENE(a_reply_of_the_wrong_shape_names_the_member),
        SCENE(parameters_cannot_add_parameters),
        SCENE(a_broken_stream_resumes_after_its_last_whole_row),
        SCENE(an_export_without_its_signed_end_is_an_error),
        SCENE(a_listing_that_is_cut_short_is_an_error),
        SCENE(a_silent_engine_delays_no_other_in_the_loop),
        SCENE(the_link_is_lost_and_found_with_the_engine),
        SCENE(only_https_and_sockets_are_addresses),
        cmocka_unit_test(a_nul_cannot_hide_the_rest_of_a_script),
        cmocka_unit_test(a_later_change_of_a_key_replaces_the_earlier),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
