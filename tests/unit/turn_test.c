// Where the proxy takes requests and responses to end, however the bytes are split.
#include "engine/gate/turn.h"

#include <string.h>

#include "base/file.h"
#include "engine/gate/hello.h"
#include "tests/support/testing.h"

#define GET "GET http://a.test/ HTTP/1.1\r\n\r\n"

typedef size_t Reader(Turn *turn, const char *bytes, size_t size);

// Feeds `step` bytes at a time until `done`, and returns what is left.
static const char *feed(Turn *turn, Reader *read, const bool *done, const char *text, size_t step) {
    while (*text && !*done && !turn->malformed)
        text += read(turn, text, MIN(step, strlen(text)));
    assert_true(*done);
    return text;
}

static void assert_framed(const char *request, const char *response, bool keep_alive) {
    g_autofree char *sent = g_strconcat(request, "NEXT", NULL);
    g_autofree char *received = g_strconcat(response, "NEXT", NULL);
    for (size_t step = 1; step < strlen(sent) + strlen(received); step++) {
        Turn turn;
        turn_init(&turn);
        const char *body = feed(&turn, turn_read_head, &turn.head_read, sent, step);
        assert_string_equal(body, strstr(sent, "\r\n\r\n") + 4);
        assert_string_equal(feed(&turn, turn_read_body, &turn.request_read, body, step), "NEXT");
        assert_string_equal(feed(&turn, turn_read_response, &turn.response_read, received, step),
                            "NEXT");
        assert_int_equal(turn.keep_alive, keep_alive);
        turn_clear(&turn);
    }
}

static void chunked_bodies_end_after_their_trailers(void **state G_GNUC_UNUSED) {
    assert_framed(
        "PUT http://a.test/ HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n0\r\nA: b\r\n\r\n",
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n0\r\n\r\n", true);
}

static void some_responses_have_a_length_and_no_body(void **state G_GNUC_UNUSED) {
    assert_framed("HEAD http://a.test/ HTTP/1.1\r\n\r\n",
                  "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n", true);
    assert_framed(GET, "HTTP/1.1 304 Not Modified\r\nContent-Length: 9\r\n\r\n", true);
}

static void an_interim_response_does_not_end_the_turn(void **state G_GNUC_UNUSED) {
    assert_framed(
        GET, "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 204 Done\r\nConnection: close\r\n\r\n", false);
}

static void an_upgrade_ends_with_its_head(void **state G_GNUC_UNUSED) {
    assert_framed(
        "GET http://a.test/ HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n",
        "HTTP/1.1 101 Go\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n", true);
}

static void the_forwarded_head_names_only_the_judged_host(void **state G_GNUC_UNUSED) {
    Turn turn;
    turn_init(&turn);
    feed(
        &turn, turn_read_head, &turn.head_read,
        "GET http://b.test@A.test:81?q HTTP/1.1\r\nhOST: b.test\r\nEmpty:\r\nProxy-Authorization: x\r\nA: 1\r\n\r\n",
        1);
    g_autoptr(Target) target = turn_target(&turn, NULL);
    g_autoptr(GString) head = turn_forward_head(&turn, target);
    assert_string_equal(head->str,
                        "GET /?q HTTP/1.1\r\nHost: a.test:81\r\nEmpty: \r\nA: 1\r\n\r\n");
    turn_clear(&turn);
}

static void a_server_name_is_found_in_a_hello_sent_byte_by_byte(void **state G_GNUC_UNUSED) {
    g_autofree char *path = source_file("tests/fuzz/hello.seeds/named");
    g_autoptr(GBytes) sample = file_read(path, 1 << 16, NULL);
    size_t size;
    const char *bytes = g_bytes_get_data(sample, &size);
    Hello *hello = hello_new();
    for (size_t i = 0; i < size; i++)
        assert_int_equal(hello_read(hello, bytes + i, 1),
                         i + 1 < size ? HELLO_INCOMPLETE : HELLO_NAMED);
    assert_string_equal(hello_name(hello), "a.test");
    hello_free(hello);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chunked_bodies_end_after_their_trailers),
        cmocka_unit_test(some_responses_have_a_length_and_no_body),
        cmocka_unit_test(an_interim_response_does_not_end_the_turn),
        cmocka_unit_test(an_upgrade_ends_with_its_head),
        cmocka_unit_test(the_forwarded_head_names_only_the_judged_host),
        cmocka_unit_test(a_server_name_is_found_in_a_hello_sent_byte_by_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
