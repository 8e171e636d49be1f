// Hosts, addresses and URLs, as strings for the offline decision: nothing here connects.
#include <string.h>

#include "base/file.h"
#include "engine/net/host.h"
#include "engine/net/target.h"
#include "engine/policy/check.h"
#include "tests/support/testing.h"

static const Platform platform;

// `hosts` is NULL for the project's own pipelines.
static json_t *check(const char *hosts, const char *url) {
    g_autoptr(Policy) policy = policy_new("shop", REGIME_CORDON, &platform);
    json_t *answer =
        hosts ? check_with_hosts(policy, hosts, url, NULL) : check_url(policy, NULL, url, NULL);
    assert_non_null(answer);
    return answer;
}

static void expect_verdict(const char *hosts, const char *url, const char *verdict) {
    g_autoptr(json_t) answer = check(hosts, url);
    if (!g_str_equal(json_member_text(answer, "verdict"), verdict))
        fail_msg("%s under [%s]: expected %s, got %s", url, hosts ? hosts : "no list", verdict,
                 json_format(answer));
}

static void every_published_egress_case_holds(void **state) {
    (void)state;
    g_autofree char *path = public_data("egress-cases.tsv");
    g_autofree char *text = file_read_text(path, 1 << 20, NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    int rows = 0;
    for (GStrv line = lines; *line; line++) {
        g_auto(GStrv) row = g_strsplit(*line, "\t", -1);
        if (**line == '#' || g_strv_length(row) < 3)
            continue;
        expect_verdict(g_str_equal(row[0], "-") ? NULL : row[0], row[1], row[2]);
        rows++;
    }
    assert_true(rows > 80);
}

static bool names_its_host(const json_t *sample, const Target *target) {
    const char *hostname = json_member_text(sample, "hostname");
    g_autofree char *expected = hostname ? host_fold(hostname, NULL) : NULL;
    bool is_ordinary = expected && !target->is_literal;
    return g_strcmp0(expected, target->host) == 0 &&
           (!is_ordinary || g_str_has_prefix(hostname, target->host));
}

static void no_whatwg_url_is_read_as_another_host(void **state) {
    (void)state;
    g_autofree char *path = public_data("wpt/urltestdata.json");
    g_autofree char *text = file_read_text(path, 1 << 20, NULL);
    // jansson refuses lone surrogates, which reach the engine as U+FFFD.
    g_autoptr(GRegex) surrogate = g_regex_new("\\\\u[dD][89a-fA-F]..", 0, 0, NULL);
    g_autofree char *mended = g_regex_replace_literal(surrogate, text, -1, 0, "\\uFFFD", 0, NULL);
    g_autoptr(json_t) samples = json_parse(mended, strlen(mended), path, NULL);
    int read = 0;
    for (size_t i = 0; i < json_array_size(samples); i++) {
        const json_t *sample = json_array_get(samples, i);
        const char *url = json_member_text(sample, "input");
        g_autoptr(Target) target = url ? target_from_url(url, NULL) : NULL;
        if (target && !names_its_host(sample, target))
            fail_msg("read as %s: %s", target->host, json_format(sample));
        read += target != NULL;
    }
    assert_true(read > 100);
}

static void two_spellings_of_one_host_meet(void **state) {
    (void)state;
    expect_verdict("api.example.com", "https://API.example.com/", "allow");
    expect_verdict("bücher.test", "https://xn--bcher-kva.test/", "allow");
    expect_verdict(" BÜCHER.test. ", "https://bücher.test/", "allow");
    expect_verdict("my_app.example.com", "https://my_app.example.com/", "allow");
    expect_verdict("11.0.0.1", "http://[::ffff:b00:1]/", "allow");
    expect_verdict("faß.test", "https://fass.test/", "undeclared");
    expect_verdict(NULL, "http://１２７。0。0。1/", "private");
    expect_verdict(NULL, "http://%31%32%37.1/", "private");
    expect_verdict(NULL, "http://0x7f.1./", "private");
}

static void an_ipv6_host_is_kept_apart_from_its_port(void **state) {
    (void)state;
    g_autoptr(Target) target = target_from_url("http://[FD00:0::5]:8080/", NULL);
    assert_string_equal(target->host, "[fd00::5]");
    assert_int_equal(target->port, 8080);
    expect_verdict(NULL, "http://[fd00::5]:8080/", "private");
    expect_verdict(NULL, "https://fdocs.example.com/", "allow");
}

static void the_url_that_is_fetched_holds_the_host_that_was_judged(void **state) {
    (void)state;
    g_autoptr(Target) target = target_from_url(" HTTPS://Bücher.TEST.:8443/a b?q=é&r=%20 ", NULL);
    assert_string_equal(target->url, "https://xn--bcher-kva.test:8443/a%20b?q=%C3%A9&r=%20");
    expect_verdict("a.test,b.test", "http://a.test\\@b.test/", "invalid");
    expect_verdict(NULL, "http://[fe80::1%25eth0]/", "invalid");
    expect_verdict(NULL, "http://1.2.3.4.5/", "invalid");
    expect_verdict(NULL, "http://a..test/", "invalid");
}

static void an_entry_that_is_more_than_a_host_is_rejected_with_the_reason(void **state) {
    (void)state;
    static const char *const entries[][2] = {
        {"https://files.example.com/", "write 'files.example.com'"},
        {"https://*.example.com", "'https://*.example.com': an entry is a host"},
        {"example.com:8443", "ports are not restricted"},
        {"[fd00::5]:80", "ports are not restricted"},
        {"example.com/widgets", "only hosts are matched"},
        {"api.*.com", "one leading '*.'"},
        {"*", "one leading '*.'"},
        {"*.10.0.0.1", "not addresses"},
        {"two words.test", "only letters"},
        {"", "empty"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(entries); i++) {
        g_autoptr(Error) error = NULL;
        assert_null(host_pattern_fold(entries[i][0], &error));
        assert_contains(error->message, entries[i][1]);
    }
    expect_verdict("example.com", "https://example.com:9000/", "allow");
}

static void a_wildcard_covers_any_depth_and_says_why_not_its_apex(void **state) {
    (void)state;
    expect_verdict("*.example.com", "https://a.eu.example.com/", "allow");
    expect_verdict("api.example.com,*.example.com", "https://cdn.example.com/", "allow");
    expect_verdict("*.example.com,api.example.com", "https://cdn.example.com/", "allow");
    g_autoptr(json_t) answer = check("*.example.com", "https://example.com/");
    assert_json(answer, "{`verdict`:`undeclared`}");
    assert_contains(json_member_text(answer, "reason"), "apex, which needs its own entry");
}

static void a_refusal_names_the_host_and_nothing_after_it(void **state) {
    (void)state;
    g_autoptr(json_t) answer = check("a.test", "https://ops:abc@example.org/abc?token=abc");
    assert_json(answer, "{`verdict`:`undeclared`,`host`:`example.org`}");
    assert_lacks(json_member_text(answer, "reason"), "abc");
}

static void an_allowed_name_is_said_to_be_unresolved(void **state) {
    (void)state;
    g_autoptr(json_t) answer = check("a.test", "https://a.test/");
    assert_contains(json_member_text(answer, "reason"), "not resolved");
}

static void a_private_rule_that_cannot_work_is_refused_with_the_reason(void **state) {
    (void)state;
    static const char *const rules[][2] = {
        {"192.168.1.70", "has no port"},     {"fd00::5", "has no port"},
        {"10.0.0.1:0", "1 to 65535"},        {"10.0.0.0/8", "is a range"},
        {"db.internal:5432", "is a name"},   {"http://10.0.0.1:80", "is a URL"},
        {"169.254.10.20:80", "link-local"},  {"[64:ff9b::169.254.1.1]:80", "link-local"},
        {"[fe80::1]:80", "link-local"},      {"0.0.0.0:80", "unspecified"},
        {"11.0.0.1:80", "a public address"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        g_autoptr(Error) error = NULL;
        assert_null(address_rule_fold(rules[i][0], &error));
        assert_contains(error->message, rules[i][1]);
    }
    g_autofree char *folded = address_rule_fold(" [::FFFF:127.0.0.1]:8080 ", NULL);
    assert_string_equal(folded, "127.0.0.1:8080");
}

static void an_attached_zebflow_is_judged_by_its_own_shorter_list(void **state) {
    (void)state;
    g_autoptr(Policy) policy = policy_new("acme/shop", REGIME_ZEBFLOW, &platform);
    g_autoptr(json_t) missed = check_url(policy, NULL, "http://198.18.0.1/", NULL);
    assert_json(missed, "{`verdict`:`allow`}");
    g_autoptr(json_t) blocked = check_url(policy, NULL, "http://[fd00::5]/", NULL);
    assert_json(blocked, "{`verdict`:`private`}");
    assert_lacks(json_member_text(blocked, "reason"), "--allow-private-net");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_published_egress_case_holds),
        cmocka_unit_test(no_whatwg_url_is_read_as_another_host),
        cmocka_unit_test(two_spellings_of_one_host_meet),
        cmocka_unit_test(an_ipv6_host_is_kept_apart_from_its_port),
        cmocka_unit_test(the_url_that_is_fetched_holds_the_host_that_was_judged),
        cmocka_unit_test(an_entry_that_is_more_than_a_host_is_rejected_with_the_reason),
        cmocka_unit_test(a_wildcard_covers_any_depth_and_says_why_not_its_apex),
        cmocka_unit_test(a_refusal_names_the_host_and_nothing_after_it),
        cmocka_unit_test(an_allowed_name_is_said_to_be_unresolved),
        cmocka_unit_test(a_private_rule_that_cannot_work_is_refused_with_the_reason),
        cmocka_unit_test(an_attached_zebflow_is_judged_by_its_own_shorter_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
