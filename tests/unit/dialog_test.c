// What a dialog hands over as its answer.
#include "tests/support/testing.h"
#include "tui/dialog.h"

static void keep_answer(void *kept, const char *answer) {
    *(char **)kept = g_strdup(answer);
}

static void a_pasted_key_keeps_its_line_feeds(void **state G_GNUC_UNUSED) {
    g_autofree char *answer = NULL;
    Dialog *dialog =
        dialog_new(&(DialogOptions){DIALOG_SECRET, .closed = keep_answer, .data = &answer});
    dialog_input(&dialog, &(InputEvent){INPUT_PASTE, .text = "BEGIN\rkey\r\nEND\r"}, MOTION_NONE);
    dialog_input(&dialog, &(InputEvent){INPUT_KEY, KEYCODE_ENTER}, MOTION_NONE);
    assert_string_equal(answer, "BEGIN\nkey\nEND");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_pasted_key_keeps_its_line_feeds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
