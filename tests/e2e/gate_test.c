// A program's only way out: the proxy, its tunnels, and what happens to traffic that avoids it.
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "base/socket.h"
#include "tests/support/origin.h"
#include "tests/support/program.h"

static Origin *plain, *secure;

// web.test and tls.test are declared and open. closed.test is declared, at an address that is not
// open; other.test is not declared.
static int set_up(void **state) {
    plain = origin_start();
    secure = origin_start_tls("tls.test,other.test");
    TestEngine *engine = *state = test_engine_new();
    test_engine_launch(
        engine,
        "--allow-private-net --resolve web.test=127.0.0.1:%d --resolve my_app.test=127.0.0.1:%d "
        "--resolve tls.test=127.0.0.1:%d --resolve other.test=127.0.0.1:%d "
        "--resolve closed.test=127.0.0.1:9",
        origin_port(plain), origin_port(plain), origin_port(secure), origin_port(plain));
    box_install(engine,
                ",`hosts`:[`web.test`,`my_app.test`,`tls.test`,`closed.test`],`read`:[`in`]");
    api_change(engine, "default",
               "{`op`:`grant`,`bundle`:`box`,`kind`:`private`,`value`:`127.0.0.1:%d`},"
               "{`op`:`grant`,`bundle`:`box`,`kind`:`private`,`value`:`127.0.0.1:%d`}",
               origin_port(plain), origin_port(secure));
    return 0;
}

static int tear_down(void **state) {
    test_engine_free(*state);
    origin_free(plain);
    origin_free(secure);
    return 0;
}

// Sends raw bytes to the proxy, and returns all that it answers before it closes.
static const char *talk(TestEngine *engine, const char *bytes) {
    return box_run(engine, "bash -c 'exec 3<>/dev/tcp/127.0.0.1/3128; printf `%s` >&3; cat <&3'",
                   bytes)
        ->out;
}

static void an_admitted_request_arrives_whole_under_its_real_host(void **state) {
    const Process *run = box_run(
        *state, "curl -sS -H 'Host: other.test' -H 'X-Kept: 1' -d body 'http://WEB.test./a?b=c'");
    assert_string_equal(run->out, "{\"ok\":true}");
    assert_json(origin_request(plain, -1), "{`method`:`POST`,`target`:`/a?b=c`,`body`:`body`,"
                                           "`headers`:{`host`:`web.test`,`x-kept`:`1`}}");
    assert_null(json_at(origin_request(plain, -1), "headers.proxy-connection"));
    assert_exit(box_run(*state, "curl -sSf http://my_app.test/"), 0);
    assert_int_equal(json_array_size(refusal_rows(*state)), 0);
}

static void large_bodies_pass_both_ways(void **state) {
    assert_string_equal(
        box_run(*state, "curl -sS 'http://web.test/bytes?count=20000000' | wc -c")->out,
        "20000000\n");
    assert_string_equal(
        box_run(*state, "curl -sSk 'https://tls.test/bytes?count=9000000' | wc -c")->out,
        "9000000\n");
    assert_exit(box_run(*state, "yes | head -c 3000000 | curl -sSf -T - http://web.test/up"), 0);
    assert_int_equal(json_string_length(json_at(origin_request(plain, -1), "body")), 3000000);
}

static void each_request_on_a_kept_connection_is_judged(void **state) {
    const char *reply =
        talk(*state, "GET http://web.test/1 HTTP/1.1\\r\\n\\r\\n"
                     "GET http://web.test/2 HTTP/1.1\\r\\n\\r\\n"
                     "GET http://other.test/3?token=abc HTTP/1.1\\r\\n\\r\\n"
                     "GET http://web.test/4 HTTP/1.1\\r\\nConnection: close\\r\\n\\r\\n");
    assert_contains(reply, "403 Forbidden");
    assert_contains(reply, "'other.test' is not declared");
    assert_int_equal(origin_request_count(plain), 3);
    assert_int_equal(origin_connections(plain), 2);
    assert_json(refusal_rows(*state),
                "[{`bundle`:`box`,`host`:`other.test`,`code`:`FW_EGRESS_UNDECLARED_HOST`}]");
    assert_lacks(api_get(*state, "/v1/refusals")->text, "abc");
}

static void a_refused_host_is_never_contacted_and_a_grant_admits_it(void **state) {
    assert_contains(box_run(*state, "curl -sS https://other.test/")->err, "403");
    assert_int_equal(origin_connections(plain), 0);
    assert_exit(cordon(*state, "grant box host other.test --yes"), 0);
    assert_exit(box_run(*state, "curl -sSf http://other.test/"), 0);
}

static void a_private_address_needs_its_own_rule(void **state) {
    assert_contains(box_run(*state, "curl -s http://closed.test/")->out, "127.0.0.1");
    assert_json(refusal_rows(*state), "[{`host`:`closed.test`,`code`:`FW_EGRESS_DENIED`}]");
    assert_exit(cordon(*state, "grant box private 127.0.0.1:9 --yes"), 0);
    assert_contains(box_run(*state, "curl -si http://closed.test/")->out, "502 Bad Gateway");
    assert_contains(talk(*state, "CONNECT closed.test:80 HTTP/1.1\\r\\n\\r\\n"),
                    "cannot reach closed.test: Connection refused");
}

static void a_tunnel_must_keep_to_its_server_name(void **state) {
    assert_exit(box_run(*state, "curl -sSfk https://tls.test/"), 0);
    assert_exit(
        box_run(*state, "! curl -sk --connect-to other.test:443:tls.test:443 https://other.test/"),
        0);
    assert_int_equal(origin_request_count(secure), 1);
    assert_json(refusal_rows(*state), "[{`host`:`tls.test`,`subject`:`other.test`}]");
}

static void a_tunnel_carries_other_protocols_even_when_sent_early(void **state) {
    assert_contains(
        talk(*state, "CONNECT web.test:80 HTTP/1.1\\r\\n\\r\\nGET /in HTTP/1.0\\r\\n\\r\\n"),
        "{\"ok\":true}");
}

static void denying_a_host_closes_its_open_tunnels(void **state) {
    g_autoptr(Process) process = box_start(*state, "curl -sk https://tls.test/hang; echo cut");
    wait_until(origin_request_count(secure) == 1);
    assert_json(api_get(*state, "/v1/running")->json,
                "[{`connections`:[{`host`:`tls.test`,`port`:443}]}]");
    api_change(*state, "default", "{`op`:`deny`,`bundle`:`box`,`kind`:`host`,`value`:`tls.test`}");
    assert_string_equal(process_wait(process)->out, "cut\n");
    assert_json(refusal_rows(*state), "[{`host`:`tls.test`}]");
}

static void a_reply_cut_by_a_denial_does_not_end_like_a_whole_one(void **state) {
    g_autoptr(Process) process =
        box_start(*state, "bash -c 'exec 3<>/dev/tcp/127.0.0.1/3128; "
                          "printf `GET http://web.test/hang HTTP/1.1\\r\\n\\r\\n` >&3; cat <&3'");
    wait_until(origin_request_count(plain) == 1);
    api_change(*state, "default", "{`op`:`deny`,`bundle`:`box`,`kind`:`host`,`value`:`web.test`}");
    assert_contains(process_wait(process)->err, "reset by peer");
}

static void a_program_that_has_finished_sending_still_gets_its_replies(void **state) {
    const Process *run = box_run(
        *state,
        "python3 -c 'from socket import *; s = create_connection((`127.0.0.1`, 3128)); "
        "s.sendall(b`PUT http://web.test/1 HTTP/1.1\\r\\nTransfer-Encoding: chunked\\r\\n\\r\\n"
        "2\\r\\nab\\r\\n0\\r\\n\\r\\nGET http://other.test/ HTTP/1.1\\r\\n\\r\\n`); "
        "s.shutdown(SHUT_WR); print(s.makefile().read())'");
    assert_contains(run->out, "{\"ok\":true}HTTP/1.1 403");
    assert_json(origin_request(plain, -1), "{`target`:`/1`,`body`:`ab`}");
}

static void a_direct_connection_fails_and_is_recorded(void **state) {
    assert_exit(box_run(*state, "curl -s --noproxy '*' http://127.0.0.1:%d/", origin_port(plain)),
                7);
    assert_exit(box_run(*state, "curl -s --noproxy '*' http://127.0.0.2:81/"), 7);
    assert_int_equal(origin_connections(plain), 0);
    assert_json(refusal_rows(*state), "[{`host`:`127.0.0.1`},{`host`:`127.0.0.2`,`port`:81}]");
    assert_contains(api_get(*state, "/v1/refusals")->text, "ignored the proxy");
}

static void a_direct_lookup_fails_and_is_recorded_once_by_name(void **state) {
    assert_exit(box_run(*state, "curl -s --noproxy '*' http://Web.test/"), 6);
    assert_json(refusal_rows(*state), "[{`bundle`:`box`,`host`:`web.test`}]");
}

static void bad_requests_get_an_answer_and_go_nowhere(void **state) {
    assert_contains(talk(*state, "hello there\\r\\n\\r\\n"), "400 Bad Request");
    assert_contains(
        talk(*state, "GET http://web.test/ HTTP/1.0\\r\\nHost : other.test\\r\\n\\r\\n"),
        "400 Bad Request");
    assert_contains(talk(*state, "GET / HTTP/1.0\\r\\nHost: web.test\\r\\n\\r\\n"),
                    "must include a host");
    assert_contains(talk(*state, "GET ftp://web.test/ HTTP/1.0\\r\\n\\r\\n"), "must use http");
    assert_contains(talk(*state, "CONNECT web.test HTTP/1.1\\r\\n\\r\\n"), "valid port");
    assert_int_equal(origin_connections(plain), 0);
}

static void a_reply_cut_by_its_origin_does_not_end_like_a_whole_one(void **state) {
    static const char start[] = "HTTP/1.0 200 OK\r\n\r\nthe first half";
    int port;
    g_auto(Descriptor) listener = socket_listen_loopback(&port, NULL);
    api_change(*state, "default",
               "{`op`:`grant`,`bundle`:`box`,`kind`:`host`,`value`:`127.0.0.1`},"
               "{`op`:`grant`,`bundle`:`box`,`kind`:`private`,`value`:`127.0.0.1:%d`}",
               port);
    for (int resets = 0; resets <= 1; resets++) {
        g_autoptr(Process) curl =
            box_start(*state, "curl -sN --noproxy '' http://127.0.0.1:%d/", port);
        int fd = accept(listener, NULL, NULL);
        char request[4096];
        assert_true(read(fd, request, sizeof request) > 0);
        assert_true(file_write_all(fd, start, strlen(start)));
        wait_until(strstr(process_read(curl), "the first half"));
        setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){resets}, sizeof(struct linger));
        close(fd);
        assert_exit(process_wait(curl), resets ? 56 : 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(an_admitted_request_arrives_whole_under_its_real_host,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(large_bodies_pass_both_ways, set_up, tear_down),
        cmocka_unit_test_setup_teardown(each_request_on_a_kept_connection_is_judged, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_refused_host_is_never_contacted_and_a_grant_admits_it,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_private_address_needs_its_own_rule, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_tunnel_must_keep_to_its_server_name, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_tunnel_carries_other_protocols_even_when_sent_early,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(denying_a_host_closes_its_open_tunnels, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_reply_cut_by_a_denial_does_not_end_like_a_whole_one,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_program_that_has_finished_sending_still_gets_its_replies,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_direct_connection_fails_and_is_recorded, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_direct_lookup_fails_and_is_recorded_once_by_name, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(bad_requests_get_an_answer_and_go_nowhere, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_reply_cut_by_its_origin_does_not_end_like_a_whole_one,
                                        set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
