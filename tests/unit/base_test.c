// Safe text, durations and JSON.
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "tests/support/testing.h"

static void hidden_characters_become_visible_escapes(G_GNUC_UNUSED void **state) {
    static const char *const cases[][2] = {
        {"a\x1b[2Jb", "a\\x1b[2Jb"},
        {"one\r\ntwo", "one\\r\\ntwo"},
        {"\xc2\x9b", "\\u009b"},
        {"a\xe2\x80\x8f", "a\\u200f"},
        {"pay\xe2\x80\x8bpal", "pay\\u200bpal"},
        {"\xe3\x85\xa4", "\\u3164"},
        {"\xf3\xa0\x81\x81", "\\U000e0041"},
        {"bad\xff\xc3", "bad\\xff\\xc3"},
        {"bücher 例え", "bücher 例え"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *safe = text_safe(cases[i][0]);
        assert_string_equal(safe, cases[i][1]);
    }
    assert_int_equal(text_width("aü例"), 4);
}

static void a_typo_gets_the_nearest_name_and_nonsense_gets_none(G_GNUC_UNUSED void **state) {
    const char *const names[] = {"bundles", "refusals", "gaps", NULL};
    assert_string_equal(text_nearest("bundels", names), "bundles");
    assert_string_equal(text_nearest("REF", names), "refusals");
    assert_null(text_nearest("xyzzy", names));
}

static void durations_are_read_as_people_type_them(G_GNUC_UNUSED void **state) {
    static const char *const cases[][2] = {{"90s", "1m30s"},
                                           {" 10 Min ", "10m"},
                                           {"1.5h", "1h30m"},
                                           {"1d 2h", "1d2h"},
                                           {"1500ms", "1s500ms"}};
    int64_t ms;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_true(duration_parse(cases[i][0], &ms, NULL));
        assert_string_equal(duration_format(ms).text, cases[i][1]);
    }
    static const char *const wrong[] = {"", "10", "0s", "-1h", "1..2h", "1 fortnight", "9999999d"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        assert_false(duration_parse(wrong[i], &ms, NULL));
    assert_string_equal(duration_format_short(119 * MS_PER_MINUTE).text, "1h");
}

static void a_timestamp_reads_back_to_the_millisecond(G_GNUC_UNUSED void **state) {
    for (int64_t ms = 1798902201000, read = 0; ms < 1798902203000; ms += 7) {
        assert_true(timestamp_parse(timestamp_format(ms).text, &read, NULL));
        assert_int_equal(read, ms);
    }
    assert_string_equal(timestamp_format(1798902201068).text, "2027-01-02T15:03:21.068Z");
}

static void json_keeps_numbers_short_and_escapes_what_a_terminal_obeys(G_GNUC_UNUSED void **state) {
    const char text[] =
        "\xef\xbb\xbf{\"a\": [0.1, 3, \"\\u202e\\u009b\\u0000é\\\"\"], \"b\": {}}\r\n";
    g_autoptr(json_t) value = json_parse(text, strlen(text), "in", NULL);
    g_autofree char *written = json_format(value);
    assert_string_equal(written, "{\"a\":[0.1,3,\"\\u202e\\u009b\\u0000é\\\"\"],\"b\":{}}");
    assert_null(json_text(json_at(value, "a.2")));
}

static void bad_json_is_named_by_file_and_line(G_GNUC_UNUSED void **state) {
    g_autofree char *path = write_file(scratch_folder(), "x.json", "{\"a\":1,\n\"a\":2}");
    g_autoptr(Error) repeated = NULL;
    assert_null(json_parse_file(path, 100, &repeated));
    assert_contains(repeated->message, "x.json:2:");
    assert_contains(repeated->message, "duplicate");
    g_autoptr(Error) large = NULL;
    assert_null(file_read("/dev/zero", 1 << 20, &large));
    assert_string_equal(large->message, "/dev/zero: larger than the limit of 1 MiB");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hidden_characters_become_visible_escapes),
        cmocka_unit_test(a_typo_gets_the_nearest_name_and_nonsense_gets_none),
        cmocka_unit_test(durations_are_read_as_people_type_them),
        cmocka_unit_test(a_timestamp_reads_back_to_the_millisecond),
        cmocka_unit_test(json_keeps_numbers_short_and_escapes_what_a_terminal_obeys),
        cmocka_unit_test(bad_json_is_named_by_file_and_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
