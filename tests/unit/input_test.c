// Decoding the terminal's bytes, and naming keys.
#include <string.h>

#include "tests/support/testing.h"
#include "tui/input.h"

static void describe(GString *out, const InputEvent *event) {
    static const char *const MOUSE[] = {
        [INPUT_CLICK] = "click", [INPUT_WHEEL_UP] = "up", [INPUT_WHEEL_DOWN] = "down"};
    g_autofree char *name = event->kind == INPUT_KEY ? key_name(event->key) : NULL;
    if (name)
        g_string_append_printf(out, "<%s>", name);
    else if (event->kind == INPUT_PASTE)
        g_string_append_printf(out, "<paste %s>", event->text ? event->text : "dropped");
    else
        g_string_append_printf(out, "<%s %d,%d>", MOUSE[event->kind], event->x, event->y);
}

// The events in `bytes` when they are read `step` at a time and silence follows.
static char *decode(const char *bytes, size_t step) {
    g_autoptr(InputDecoder) decoder = input_new();
    GString *out = g_string_new(NULL);
    InputEvent event;
    for (size_t at = 0, length = strlen(bytes); at < length; at += step) {
        input_feed(decoder, bytes + at, MIN(step, length - at));
        while (input_next(decoder, &event))
            describe(out, &event);
    }
    if (input_patience(decoder) >= 0 && input_give_up(decoder, &event))
        describe(out, &event);
    assert_int_equal(input_patience(decoder), -1);
    return g_string_free(out, FALSE);
}

static void input_decodes_the_same_however_reads_split_it(void **state G_GNUC_UNUSED) {
    static const char *const CASES[][2] = {
        {"j\r\n\177\b\004", "<j><Enter><Enter><Backspace><Backspace><Ctrl-D>"},
        {"\033[A\033OB\033[1~\033[F\033[6~\033[Z", "<Up><Down><Home><End><PgDn><Shift-Tab>"},
        {"\033OP\033[24~\033[1;5D\033b", "<F1><F12><Alt-Left><Alt-b>"},
        {"\033[[A\033[[Ej", "<F1><F5><j>"},
        {"é日", "<é><日>"},
        {"\xffj\xe6k", "<j><k>"},
        {"\033", "<Esc>"},
        {"\033\033[A", "<Esc><Up>"},
        {"\033[?1;2cj\033[99~k", "<j><k>"},
        {"\033[<0;5;3M\033[<0;5;3m\033[<64;1;1M\033[<65;1;1M", "<click 4,2><up 0,0><down 0,0>"},
        {"\033[M yy", "<click 88,88>"},
        {"\033[200~y\r\033[A\033[201~j", "<paste y\r\033[A><j>"},
        {"\033[200~never ends", "<paste never ends>"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        for (size_t step = 1; step <= strlen(CASES[i][0]); step++) {
            g_autofree char *events = decode(CASES[i][0], step);
            assert_string_equal(events, CASES[i][1]);
        }
    }
}

static void an_oversized_paste_is_dropped_whole_and_never_becomes_keys(void **state G_GNUC_UNUSED) {
    g_autofree char *text = g_strnfill(INPUT_MAX_PASTE + 1, 'y');
    g_autofree char *bytes = g_strconcat("\033[200~", text, "\033[201~j", NULL);
    g_autofree char *events = decode(bytes, 4096);
    assert_string_equal(events, "<paste dropped><j>");
}

static void key_names_read_back_in_any_letter_case(void **state G_GNUC_UNUSED) {
    static const char *const CASES[][2] = {
        {"G", "G"},           {"f", "f"},         {"-", "-"},     {"RETURN", "Enter"},
        {"ctrl+d", "Ctrl-D"}, {"space", "Space"}, {"f10", "F10"}, {"pagedown", "PgDn"},
        {"alt-X", "Alt-X"},   {"ß", "ß"},
    };
    Key key;
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        assert_true(key_parse(CASES[i][0], &key));
        g_autofree char *name = key_name(key);
        assert_string_equal(name, CASES[i][1]);
    }
    static const char *const BAD[] = {"", "jj", "F13", "Ctrl-", "Ctrl-1", "Alt-", "\xff", "\033"};
    for (size_t i = 0; i < G_N_ELEMENTS(BAD); i++)
        assert_false(key_parse(BAD[i], &key));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(input_decodes_the_same_however_reads_split_it),
        cmocka_unit_test(an_oversized_paste_is_dropped_whole_and_never_becomes_keys),
        cmocka_unit_test(key_names_read_back_in_any_letter_case),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
