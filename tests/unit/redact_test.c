#include "engine/policy/redact.h"

#include <string.h>

#include "tests/support/testing.h"

static Redactor *redactor_of(const char *first, const char *second) {
    Redactor *redactor = redactor_new();
    redactor_add(redactor, first);
    redactor_add(redactor, second);
    return redactor;
}

// Whole, and split in two at every place.
static void check(const Redactor *redactor, const char *text, const char *expected) {
    g_autofree char *whole = redact_text(redactor, text);
    assert_string_equal(whole, expected);
    for (size_t cut = 0; cut <= strlen(text); cut++) {
        g_autoptr(GString) held = g_string_new(NULL);
        g_autoptr(GString) out = g_string_new(NULL);
        redact_chunk(redactor, held, out, text, cut);
        redact_chunk(redactor, held, out, text + cut, strlen(text) - cut);
        redact_append(redactor, out, held->str, held->len);
        assert_string_equal(out->str, expected);
    }
}

static void a_secret_is_found_in_every_spelling(void **state G_GNUC_UNUSED) {
    g_autoptr(Redactor) redactor = redactor_of("a/b \"é😀", "");
    static const char *const spellings[] = {
        "<a/b \"é😀>",
        "<a%2Fb%20%22%C3%A9%F0%9F%98%80>",
        "<%61%2fb+%22%c3%a9😀>",
        "<a\\/b \\\"\\u00e9\\uD83D\\ude00>",
        "<a\\/b%20%22%C3%A9%F0%9F%98%80>",
        "<a/b \\\\\\\"é😀>",
        "<a%2Fb+%5C%22é😀>",
        "<a%252Fb%2520%2522é😀>",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        check(redactor, spellings[i], "<" REDACTED ">");
}

static void a_secret_may_itself_hold_escapes(void **state G_GNUC_UNUSED) {
    g_autoptr(Redactor) redactor = redactor_of("p%41\\n+q", "");
    check(redactor, "p%41\\n+q p%2541%5Cn%2Bq p%41\\\\n+q", REDACTED " " REDACTED " " REDACTED);
}

static void other_text_is_left_alone(void **state G_GNUC_UNUSED) {
    g_autoptr(Redactor) redactor = redactor_of("secret", "");
    check(redactor, "100% sec\\u12 secre %7 \\", "100% sec\\u12 secre %7 \\");
}

static void no_part_of_overlapping_secrets_is_left(void **state G_GNUC_UNUSED) {
    g_autoptr(Redactor) nested = redactor_of("abc", "abcdef");
    check(nested, "abcdef abcde", REDACTED " " REDACTED "de");
    g_autoptr(Redactor) chained = redactor_of("abcd", "cdef");
    check(chained, "-abcdef-", "-" REDACTED "-");
}

static void a_stream_holds_back_only_what_could_start_a_secret(void **state G_GNUC_UNUSED) {
    g_autoptr(Redactor) redactor = redactor_of("secret", "");
    g_autoptr(GString) held = g_string_new(NULL);
    g_autoptr(GString) out = g_string_new(NULL);
    redact_chunk(redactor, held, out, "a line\nsec", 10);
    assert_string_equal(out->str, "a line\n");
    assert_string_equal(held->str, "sec");
}

static void json_keeps_its_structure(void **state G_GNUC_UNUSED) {
    g_autoptr(Redactor) redactor = redactor_of("true", "4711");
    g_autoptr(json_t) value = json_make("{`a`:[true,4711,12,`it is true`],`4711`:null}");
    g_autoptr(json_t) safe = redact_json(redactor, value);
    assert_json(safe, "{`a`:[true,`[redacted]`,12,`it is [redacted]`],`[redacted]`:null}");
    assert_json(value, "{`4711`:null}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_secret_is_found_in_every_spelling),
        cmocka_unit_test(a_secret_may_itself_hold_escapes),
        cmocka_unit_test(other_text_is_left_alone),
        cmocka_unit_test(no_part_of_overlapping_secrets_is_left),
        cmocka_unit_test(a_stream_holds_back_only_what_could_start_a_secret),
        cmocka_unit_test(json_keeps_its_structure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
