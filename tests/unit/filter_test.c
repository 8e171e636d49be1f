// The filter language of refusals.
#include <string.h>

#include "engine/store/filter.h"
#include "tests/support/testing.h"

#define NOW INT64_C(1800000000000) // 2027-01-15T08:00:00Z

static bool admits(const char *text, const char *host) {
    char *chain[] = {(char *)"outer", (char *)"crm-sync", NULL};
    char *refused_by[] = {(char *)"outer", NULL};
    Refusal refusal = {.time = NOW - 10 * MS_PER_MINUTE,
                       .code = REFUSAL_UNDECLARED_HOST,
                       .bundle = chain[1],
                       .chain = chain,
                       .refused_by = refused_by,
                       .node = (char *)"call",
                       .run = (char *)"r7",
                       .host = (char *)host,
                       .port = 8443,
                       .message = (char *)"Über 'quota': see http://a.test, \"now\""};
    g_autoptr(Error) error = NULL;
    g_autoptr(Filter) filter = filter_parse(text, NOW, &error);
    if (!filter)
        fail_msg("%s: %s", text, error->message);
    return period_holds(filter_period(filter), refusal.time) &&
           filter_admits(filter, FILTER_SOURCE, &refusal) &&
           filter_admits(filter, FILTER_BODY, &refusal) &&
           filter_admits(filter, FILTER_ROW, &refusal);
}

static void assert_each(bool expected, const char *const *texts) {
    for (; *texts; texts++)
        if (admits(*texts, "xn--bcher-kva.evil.test") != expected)
            fail_msg("'%s' should %s", *texts, expected ? "match" : "not match");
}

#define EACH(...) ((const char *const[]){__VA_ARGS__, NULL})

static void every_term_must_hold_and_any_of_its_values_may(G_GNUC_UNUSED void **state) {
    assert_each(true, EACH("", " \t", "bundle:crm-sync host:*.test code:undeclared since:1h !ok",
                           "bundle:feed,crm*", "chain:outer by:outer node:ca?l run:r7 port:8443",
                           "kind:- reported:no overflow:no", "code:FW_EGRESS_*", "until:5m",
                           "since:2027-01-15T07:50:00Z", "!since:5m"));
    assert_each(false, EACH("bundle:crm", "bundle:outer", "host:evil.test", "code:private",
                            "host:-", "by:crm-sync", "!bundle:feed,crm-sync", "since:5m", "run:r",
                            "until:2027-01-15T07:50:00Z", "bundle:crm-sync bundle:feed",
                            "bundle:\"crm*\"", "port:443"));
}

static void text_is_found_in_any_field_and_is_never_a_pattern(G_GNUC_UNUSED void **state) {
    assert_each(true,
                EACH("EVIL", "über", "ÜBER", "'quota':", "outer", "undeclared", "http://a.test,",
                     "\"'quota': see\"", "\"\\\"now\\\"\"", "!localhost:8080"));
    assert_each(false, EACH("%", "e*l", "' OR 1=1 --", "\"see quota\"", "!evil", "ö"));
}

static void terms_may_be_typed_as_people_type(G_GNUC_UNUSED void **state) {
    assert_each(true, EACH("Bundle:CRM-Sync", "bundle: crm-sync", "bundle:feed, crm-sync",
                           "host:Bücher.evil.test.", "host:*.EVIL.test.", "code:Undeclared\r\n",
                           "since:\"2 hours\"", "! feed"));
    assert_true(admits("host:[0:0::1]", "[::1]"));
    assert_true(admits("host:[::*", "[::1]"));
}

static void a_mistake_is_named(G_GNUC_UNUSED void **state) {
    g_autofree char *long_text = g_strnfill(FILTER_MAX_BYTES + 1, 'a');
    g_autoptr(GString) many = g_string_new(NULL);
    for (int i = 0; i <= FILTER_MAX_VALUES; i++)
        g_string_append(many, "a ");
    const char *cases[][2] = {
        {"bundel:crm", "filter: 'bundel' is not a field; did you mean 'bundle'?"},
        {"whatever:x", "use bundle, host"},
        {"code:undeclard", "did you mean 'undeclared'?"},
        {"since:yesterday", "since: 'yesterday' is neither a duration"},
        {"since:1h,2h", "since takes one time"},
        {"host:", "host: a value is missing"},
        {"host:a.test:443", "host: "},
        {"port:https", "not a port"},
        {"\"open", "not closed"},
        {"\xff", "not UTF-8"},
        {long_text, "longer than 4096"},
        {many->str, "more than 64"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Error) error = NULL;
        assert_null(filter_parse(cases[i][0], NOW, &error));
        assert_int_equal(error->kind, ERROR_INPUT);
        assert_contains(error->message, cases[i][1]);
    }
}

static void a_written_term_selects_its_value_whatever_that_holds(G_GNUC_UNUSED void **state) {
    const char *hosts[] = {"a.test", "[::1]", "*", "-", "a b,\"c\\", "x:1/y", "0x7f.1", NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(hosts); i++) {
        g_autoptr(GString) term = g_string_new(NULL);
        filter_append_term(term, "host", hosts[i]);
        for (size_t j = 0; j < G_N_ELEMENTS(hosts); j++)
            assert_int_equal(admits(term->str, hosts[j]), i == j);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_term_must_hold_and_any_of_its_values_may),
        cmocka_unit_test(text_is_found_in_any_field_and_is_never_a_pattern),
        cmocka_unit_test(terms_may_be_typed_as_people_type),
        cmocka_unit_test(a_mistake_is_named),
        cmocka_unit_test(a_written_term_selects_its_value_whatever_that_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
