// The line editor, without a terminal.
#include <locale.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "tests/support/testing.h"
#include "tui/prompt.h"

static PromptState type(const char *text) {
    PromptState state = PROMPT_EDITING;
    for (; *text; text = g_utf8_next_char(text))
        state = prompt_press(g_utf8_get_char(text));
    return state;
}

static void offer(void *data G_GNUC_UNUSED, const char *before, const char *word,
                  GPtrArray *candidates) {
    g_ptr_array_add(candidates, g_strdup(*before ? "my folder/" : "grant"));
    g_ptr_array_add(candidates, g_strdup(strchr(word, '/') ? "my folder/file" : "gaps"));
}

static void open_prompt(const char *history) {
    prompt_open(&(PromptOptions){.label = ":", .history_path = history, .complete = offer});
}

static void enter_line(const char *history, const char *keys) {
    open_prompt(history);
    assert_int_equal(type(keys), PROMPT_ACCEPTED);
    prompt_remember();
    prompt_close();
}

static void editing_moves_by_characters_and_words(void **state G_GNUC_UNUSED) {
    open_prompt(NULL);
    type("one 日本");
    prompt_press(KEYCODE_LEFT);
    type("\177x");
    assert_string_equal(prompt_text(), "one x本");
    prompt_press(KEYCODE_HOME);
    prompt_press(KEYCODE_DELETE);
    prompt_press(KEYCODE_ALT | 'f');
    type("!");
    assert_string_equal(prompt_text(), "ne! x本");
    assert_int_equal(prompt_cursor(), 3);
    prompt_close();
}

static void tab_completes_a_word_or_lists_the_choices(void **state G_GNUC_UNUSED) {
    open_prompt(NULL);
    type("g\t");
    assert_string_equal(prompt_matches()[0], "gaps");
    assert_string_equal(prompt_matches()[1], "grant");
    type("r\tm\t");
    assert_string_equal(prompt_text(), "grant my\\ folder/");
    type("f\t");
    assert_string_equal(prompt_text(), "grant my\\ folder/file ");
    assert_null(prompt_matches());
    prompt_close();
}

static void a_paste_neither_completes_nor_accepts(void **state G_GNUC_UNUSED) {
    open_prompt(NULL);
    prompt_paste("gr\tone\r");
    assert_int_equal(type("x"), PROMPT_EDITING);
    assert_string_equal(prompt_text(), "gr one x");
    prompt_close();
}

static void history_is_private_searchable_and_without_repeats(void **state G_GNUC_UNUSED) {
    g_autofree char *history = g_build_filename(scratch_folder(), "state", "history", NULL);
    enter_line(history, "first\r");
    enter_line(history, "second\r");
    enter_line(history, "\022fir\r");
    g_autofree char *saved = file_read_text(history, 1024, NULL);
    assert_string_equal(saved, "second\nfirst\n");
    struct stat status;
    assert_int_equal(stat(history, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);

    open_prompt(history);
    prompt_press(KEYCODE_UP);
    type("!");
    prompt_press(KEYCODE_UP);
    assert_string_equal(prompt_text(), "second");
    prompt_close();
}

static void esc_cancels_from_the_middle_of_any_command(void **state G_GNUC_UNUSED) {
    static const char *const UNFINISHED[] = {"text", "\022te", "\030", "\026", "ab\035"};
    for (size_t i = 0; i < G_N_ELEMENTS(UNFINISHED); i++) {
        open_prompt(NULL);
        type(UNFINISHED[i]);
        assert_int_equal(prompt_press(KEYCODE_ESC), PROMPT_CANCELLED);
        prompt_close();
        open_prompt(NULL);
        assert_string_equal(prompt_label(), ":");
        assert_int_equal(type("next\r"), PROMPT_ACCEPTED);
        assert_string_equal(prompt_text(), "next");
        prompt_close();
    }
}

int main(void) {
    setlocale(LC_CTYPE, "C.UTF-8");
    g_setenv("LC_ALL", "C.UTF-8", TRUE);
    g_setenv("INPUTRC", "/dev/null", TRUE);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(editing_moves_by_characters_and_words),
        cmocka_unit_test(tab_completes_a_word_or_lists_the_choices),
        cmocka_unit_test(a_paste_neither_completes_nor_accepts),
        cmocka_unit_test(history_is_private_searchable_and_without_repeats),
        cmocka_unit_test(esc_cancels_from_the_middle_of_any_command),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
