// The HTTP node, and the guard on its redirects and connections.
#include <ifaddrs.h>
#include <net/if.h>
#include <stdio.h>

#include "tests/support/rig.h"

static const json_t *fetch(Rig *rig, const char *config) {
    return rig_node(rig, "http.response.fetch", config, "{`kept`:1}");
}

static void each_generation_has_its_own_payload(void **state) {
    Rig *rig = *state;
    assert_json(fetch(rig, "`url`:`http://api.test/`"),
                "{`payload`:{`kept`:1,`response`:{`status`:200,`ok`:true,`body`:{`ok`:true},"
                "`request`:{`url`:`http://api.test/`,`method`:`GET`}}}}");
    const json_t *older = rig_node(rig, "n.http.request", "`url`:`http://api.test/`", "{`kept`:1}");
    assert_json(older, "{`payload`:{`request`:{`timeout_ms`:10000},`response`:{`status`:200}}}");
    assert_null(json_at(older, "payload.kept"));
}

static void an_error_status_is_not_a_failure(void **state) {
    Rig *rig = *state;
    assert_json(fetch(rig, "`url`:`http://api.test/status?code=503`"),
                "{`pin`:`out`,`payload`:{`response`:{`status`:503,`ok`:false}}}");
}

static void bodies_are_sent_as_their_format_says(void **state) {
    Rig *rig = *state;
    fetch(rig, "`url`:`http://api.test/`,`method`:` post `,`body`:{`a`:[1]}");
    assert_json(origin_request(rig->origin, -1), "{`method`:`POST`,`body`:`{\\`a\\`:[1]}`,"
                                                 "`headers`:{`content-type`:`application/json`}}");
    fetch(rig, "`url`:`http://api.test/`,`method`:`PUT`,`body`:`hi`,`format`:`text`");
    assert_json(origin_request(rig->origin, -1),
                "{`method`:`PUT`,`body`:`hi`,`headers`:{`content-type`:`text/plain`}}");
    fetch(rig, "`url`:`http://api.test/`,`method`:`POST`,`body`:{`a`:`b`},`format`:`form-data`");
    assert_contains(json_member_text(origin_request(rig->origin, -1), "body"),
                    "name=\"a\"\r\n\r\nb\r\n");
    fetch(rig, "`url`:`http://api.test/`,`body`:`dropped`");
    assert_json(origin_request(rig->origin, -1), "{`method`:`GET`,`body`:``}");
    rig_node(rig, "n.http.request", "`url`:`http://api.test/`,`method`:`POST`,`body_path`:`a.b`",
             "{`a`:{`b`:7}}");
    assert_json(origin_request(rig->origin, -1), "{`body`:`7`}");
}

static void a_post_without_a_body_says_that_it_is_empty(void **state) {
    Rig *rig = *state;
    fetch(rig, "`url`:`http://api.test/`,`method`:`POST`");
    assert_json(origin_request(rig->origin, -1),
                "{`method`:`POST`,`headers`:{`content-length`:`0`}}");
    assert_null(json_at(origin_request(rig->origin, -1), "headers.content-type"));
    fetch(rig, "`url`:`http://api.test/redirect?to=/`,`method`:`POST`");
    assert_null(json_at(origin_request(rig->origin, -1), "headers.content-length"));
}

static void a_large_reply_and_one_kept_as_bytes_arrive_whole(void **state) {
    Rig *rig = *state;
    const json_t *text = fetch(rig, "`url`:`http://api.test/bytes?count=300000`");
    assert_int_equal(json_string_length(json_at(text, "payload.response.body")), 300000);
    assert_json(fetch(rig, "`url`:`http://api.test/bytes?count=5000`,`parse`:`bytes`"),
                "{`payload`:{`response`:{`body`:{`kind`:`file`,`size`:5000}}}}");
}

static void bad_config_names_its_key_and_sends_nothing(void **state) {
    Rig *rig = *state;
    int before = origin_request_count(rig->origin);
    assert_contains(rig_message(fetch(rig, "")), "config.url is required");
    assert_ended_by(fetch(rig, "`url`:`http://api.test/`,`method`:`CONNECT`"),
                    "FW_NODE_HTTP_RESPONSE_FETCH_METHOD");
    assert_contains(
        rig_message(fetch(rig, "`url`:`http://api.test/`,`headers`:{`a`:`b\\r\\nc: d`}")),
        "line break");
    assert_contains(rig_message(fetch(rig, "`url`:`http://api.test/`,`timeout`:`2h`")), "1s to 1h");
    assert_refused(fetch(rig, "`url`:`ftp://api.test/`"), "FW_EGRESS_URL_INVALID");
    assert_int_equal(origin_request_count(rig->origin), before);
}

static void a_silent_origin_times_the_node_out(void **state) {
    Rig *rig = *state;
    assert_ended_by(
        rig_node(rig, "n.http.request", "`url`:`http://api.test/hang`,`timeout_ms`:100", "{}"),
        "FW_NODE_HTTP_REQUEST_TRANSPORT");
    assert_ended_by(fetch(rig, "`url`:`http://api.test/hang`,`timeout`:`1s`"), "FW_NODE_TIMEOUT");
}

static void every_redirect_is_checked(void **state) {
    Rig *rig = *state;
    rig_install(rig, &(BundleSketch){"crm", .hosts = "api.test", .nodes = NODE_FETCH});
    assert_ran(rig_run(rig, "crm", "`url`:`http://api.test/redirect?to=/landed`"));
    assert_json(origin_request(rig->origin, -1), "{`target`:`/landed`}");
    assert_refused(rig_run(rig, "crm", "`url`:`http://api.test/redirect?to=http://other.test/`"),
                   "FW_EGRESS_UNDECLARED_HOST");
    assert_json(rig_last_refusal(rig), "{`host`:`other.test`,`hop`:1}");
    assert_refused(rig_run(rig, "crm", "`url`:`http://api.test/redirect?to=ftp://api.test/`"),
                   "FW_EGRESS_URL_INVALID");
}

static void a_redirect_changes_the_request_as_a_browser_would(void **state) {
    Rig *rig = *state;
    fetch(rig, "`url`:`http://api.test/redirect?to=http://other.test/`,`method`:`POST`,`body`:`x`,"
               "`headers`:{`Authorization`:`mine`}");
    assert_json(origin_request(rig->origin, -1), "{`method`:`GET`,`body`:``}");
    assert_null(json_at(origin_request(rig->origin, -1), "headers.authorization"));
    fetch(rig, "`url`:`http://api.test/redirect?to=/again&status=307`,`method`:`POST`,`body`:`x`");
    assert_json(origin_request(rig->origin, -1), "{`method`:`POST`,`target`:`/again`,`body`:`x`}");
}

static void a_kept_connection_is_not_lent_to_a_bundle_without_the_address(void **state) {
    Rig *rig = *state;
    assert_ran(fetch(rig, "`url`:`http://api.test/`"));
    int connections = origin_connections(rig->origin);
    assert_ran(fetch(rig, "`url`:`http://api.test/`"));
    assert_int_equal(origin_connections(rig->origin), connections);

    bundle_install(rig->engine,
                   &(BundleSketch){"outsider", .hosts = "api.test", .nodes = NODE_FETCH});
    int requests = origin_request_count(rig->origin);
    for (int kept = 1; kept >= 0; kept--) {
        const json_t *reply = rig_run(rig, "outsider", "`url`:`http://api.test/`");
        assert_refused(reply, "FW_EGRESS_DENIED");
        assert_contains(rig_message(reply), "127.0.0.1");
    }
    assert_int_equal(origin_request_count(rig->origin), requests);
}

static void the_host_header_must_be_admitted_too(void **state) {
    Rig *rig = *state;
    rig_install(rig,
                &(BundleSketch){"front", .hosts = "api.test",
                                .nodes = "{`kind`:`http.response.fetch`,`config`:{`url`:"
                                         "`http://api.test/`,`headers`:{`Host`:`other.test`}}}"});
    assert_refused(rig_run(rig, "front", ""), "FW_EGRESS_UNDECLARED_HOST");
}

static void a_proxy_in_the_environment_is_not_used(void **state) {
    Rig *rig = *state;
    g_autoptr(Origin) proxy = origin_start();
    g_ptr_array_add(rig->engine->environment,
                    g_strdup_printf("http_proxy=http://127.0.0.1:%d", origin_port(proxy)));
    rig_restart(rig);
    assert_ran(fetch(rig, "`url`:`http://api.test/`"));
    assert_int_equal(origin_connections(proxy), 0);
}

static void a_host_header_holds_a_host_and_nothing_more(void **state) {
    Rig *rig = *state;
    int requests = origin_request_count(rig->origin);
    assert_contains(rig_message(fetch(
                        rig, "`url`:`http://api.test/`,`headers`:{`Host`:`api.test?.other.test`}")),
                    "must be HOST or HOST:PORT");
    assert_int_equal(origin_request_count(rig->origin), requests);
}

static void a_repeated_header_is_joined(void **state) {
    assert_json(fetch(*state, "`url`:`http://api.test/headers?count=3`"),
                "{`payload`:{`response`:{`headers`:{`a`:`b, b, b`}}}}");
    const json_t *reply = fetch(*state, "`url`:`http://api.test/headers?count=50000`");
    assert_int_equal(json_string_length(json_at(reply, "payload.response.headers.a")), 149998);
}

static bool has_only_loopback(void) {
    struct ifaddrs *interfaces;
    assert_return_code(getifaddrs(&interfaces), 0);
    bool only = true;
    for (const struct ifaddrs *each = interfaces; each; each = each->ifa_next)
        only &= !(each->ifa_flags & IFF_UP) || (each->ifa_flags & IFF_LOOPBACK);
    freeifaddrs(interfaces);
    return only;
}

static void a_name_that_does_not_resolve_is_a_failure_and_no_refusal(void **state) {
    if (!has_only_loopback()) {
        puts("notice: no name is looked up outside a loopback-only network namespace");
        skip();
    }
    const json_t *reply = fetch(*state, "`url`:`http://nothing.invalid/`");
    assert_json(reply, "{`refused`:false,`error`:{`code`:`FW_EGRESS_DNS`}}");
    assert_contains(rig_message(reply), "nothing.invalid");
}

static void a_request_has_a_limited_number_of_headers(void **state) {
    assert_ran(
        fetch(*state, "`url`:`http://api.test/`,`headers`:{`a`:`{{ Array(256).fill(1) }}`}"));
    assert_contains(
        rig_message(
            fetch(*state, "`url`:`http://api.test/`,`headers`:{`a`:`{{ Array(257).fill(1) }}`}")),
        "at most 256 headers");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_generation_has_its_own_payload),
        cmocka_unit_test(an_error_status_is_not_a_failure),
        cmocka_unit_test(bodies_are_sent_as_their_format_says),
        cmocka_unit_test(a_post_without_a_body_says_that_it_is_empty),
        cmocka_unit_test(a_large_reply_and_one_kept_as_bytes_arrive_whole),
        cmocka_unit_test(bad_config_names_its_key_and_sends_nothing),
        cmocka_unit_test(a_silent_origin_times_the_node_out),
        cmocka_unit_test(every_redirect_is_checked),
        cmocka_unit_test(a_redirect_changes_the_request_as_a_browser_would),
        cmocka_unit_test(a_kept_connection_is_not_lent_to_a_bundle_without_the_address),
        cmocka_unit_test(the_host_header_must_be_admitted_too),
        cmocka_unit_test(a_proxy_in_the_environment_is_not_used),
        cmocka_unit_test(a_host_header_holds_a_host_and_nothing_more),
        cmocka_unit_test(a_repeated_header_is_joined),
        cmocka_unit_test(a_name_that_does_not_resolve_is_a_failure_and_no_refusal),
        cmocka_unit_test(a_request_has_a_limited_number_of_headers),
    };
    return cmocka_run_group_tests(tests, rig_setup, rig_teardown);
}
