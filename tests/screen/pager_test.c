// Reading a package's files, and what an upgrade changes in them.
#include "tests/support/scene.h"

static void put(const char *folder, const char *name, const char *text) {
    g_free(write_file(folder, name, text));
}

static Screen *list_scripts(TestEngine *engine, const char *folder) {
    Screen *screen = screen_start_console(engine, NULL);
    g_autofree char *command = g_strconcat("review ", folder, NULL);
    screen_command(screen, command);
    screen_wait_for(screen, "installable");
    screen_type(screen, PRESS_ENTER);
    screen_wait_for(screen, "WHAT");
    return screen;
}

static void open_row(Screen *screen, const char *name) {
    g_autofree char *keys = g_strconcat("/", name, PRESS_ENTER, NULL);
    screen_type(screen, keys);
    scene_wait_for_selection(screen, name);
    screen_type(screen, PRESS_ENTER);
    screen_wait_until_gone(screen, "WHAT");
}

// Installs a bundle with this file, and lists an upgrade that has the other text in it.
static Screen *list_change(TestEngine *engine, const char *before, const char *after) {
    const char *older = bundle_write(&(BundleSketch){"crm"});
    const char *newer = bundle_write(&(BundleSketch){"crm"});
    put(older, "notes", before);
    if (after)
        put(newer, "notes", after);
    api_change(engine, "default", "{`op`:`install`,`path`:`%s`}", older);
    return list_scripts(engine, newer);
}

static void a_changed_script_opens_as_a_diff_and_then_whole(void **state) {
    bundle_install(*state,
                   &(BundleSketch){"crm", .nodes = NODE_SCRIPT("one\\n2\\n3\\n4\\n5\\nold\\n")});
    const char *folder =
        bundle_write(&(BundleSketch){"crm", .nodes = NODE_SCRIPT("one\\n2\\n3\\n4\\n5\\nnew\\n")});
    put(folder, "README", "hello");
    g_autoptr(Screen) screen = list_scripts(*state, folder);
    screen_wait_for_pattern(screen, "script +main > n1 .* ~ changed$");
    screen_wait_for_pattern(screen, "file +README .* \\+ added$");
    screen_wait_for_pattern(screen, "file +definition.json .*B$");
    screen_type(screen, PRESS_ENTER);
    screen_wait_for(screen, "+1 -1");
    int row = screen_wait_for_pattern(screen, "^ *- 6   │ old\n *\\+   6 │ new$");
    int column = screen_column_of(screen, row, "old");
    assert_true(screen_cell(screen, column, row).coloured);
    assert_int_not_equal(screen_cell(screen, column, row).colour,
                         screen_cell(screen, column, row + 1).colour);
    assert_false(screen_shows(screen, "│ one"));
    screen_type(screen, PRESS_ENTER);
    screen_wait_for(screen, "1 │ one");
    assert_false(screen_shows(screen, "│ old"));
    screen_type(screen, PRESS_ESC);
    screen_wait_for(screen, "│ old");
}

static void an_installed_bundles_files_open_and_show_in_the_details(void **state) {
    const char *folder = bundle_write(&(BundleSketch){"crm"});
    put(folder, "a&b=c+d", "see https://drop.test/\n");
    put(folder, "icon.png", "\x89PNG");
    api_change(*state, "default", "{`op`:`install`,`path`:`%s`}", folder);
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    scene_wait_for_selection(screen, "crm");
    screen_type(screen, "v");
    screen_wait_for(screen, "0 scripts");
    screen_type(screen, PRESS_ENTER);
    screen_wait_for(screen, "1 │ see https://drop.test/");
    assert_false(screen_shows(screen, "CHANGE"));
    screen_type(screen, "jjj");
    screen_wait_for(screen, "Binary, or not UTF-8: 4 B");
    open_row(screen, "a&b=c+d");
    screen_wait_for(screen, "1 │ see https://drop.test/");
}

static void content_cannot_pass_for_a_mark_or_a_header(void **state) {
    g_autofree char *after =
        g_strdup_printf("same\r\n@@ -1 +1 @@\n\033[2J\r- x\nw%90s\n", "- wrapped");
    g_autoptr(Screen) screen = list_change(*state, "same\n", after);
    open_row(screen, "notes");
    screen_wait_for_pattern(
        screen, "^ *- 1   │ same\n *\\+   1 │ same\\\\r\n *\\+   2 │ @@ -1 \\+1 @@\n"
                " *\\+   3 │ \\\\x1b\\[2J\\\\r- x\n *\\+   4 │ w\n *\\+     │ - wrapped$");
}

static void a_removed_file_shows_what_goes(void **state) {
    g_autoptr(Screen) screen = list_change(*state, "farewell\n", NULL);
    screen_wait_for_pattern(screen, "file +notes +- removed$");
    open_row(screen, "notes");
    screen_wait_for(screen, "- 1   │ farewell");
    screen_type(screen, PRESS_ENTER);
    screen_wait_for(screen, "there is no new text");
}

static void a_file_edited_after_the_review_is_not_shown(void **state) {
    const char *folder = bundle_write(&(BundleSketch){"crm"});
    put(folder, "notes", "reviewed");
    g_autoptr(Screen) screen = list_scripts(*state, folder);
    put(folder, "notes", "swapped");
    open_row(screen, "notes");
    screen_wait_for_pattern(screen, "changed\\s+since\\s+it\\s+was\\s+reviewed");
    assert_false(screen_shows(screen, "swapped"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ENGINE_TEST(a_changed_script_opens_as_a_diff_and_then_whole),
        ENGINE_TEST(an_installed_bundles_files_open_and_show_in_the_details),
        ENGINE_TEST(content_cannot_pass_for_a_mark_or_a_header),
        ENGINE_TEST(a_removed_file_shows_what_goes),
        ENGINE_TEST(a_file_edited_after_the_review_is_not_shown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
