// The console as a guest in somebody's terminal.
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/file.h"
#include "tests/support/scene.h"

#define WITH_ENV(...) (&(ScreenOptions){.env = (const char *const[]){__VA_ARGS__, NULL}})

static int set_up(void **state) {
    test_engine_setup(state);
    scene_install(*state, "alpha");
    scene_install(*state, "beta");
    scene_refuse(*state, "beta", "evil.test");
    return 0;
}

static void the_terminal_is_restored_after_quitting(void **state) {
    static const char *const WAYS[] = {"q", PRESS_CTRL_C, ":q" PRESS_ENTER};
    for (size_t i = 0; i < G_N_ELEMENTS(WAYS); i++) {
        g_autoptr(Screen) screen = screen_start_console(*state, NULL);
        assert_false(screen_is_restored(screen));
        screen_type(screen, WAYS[i]);
        assert_int_equal(screen_wait_for_exit(screen), 0);
        assert_true(screen_is_restored(screen));
    }
}

static void the_terminal_is_restored_after_a_signal_or_a_crash(void **state) {
    static const int SIGNALS[] = {SIGTERM, SIGHUP, SIGINT, SIGABRT};
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    for (size_t i = 0; i < G_N_ELEMENTS(SIGNALS); i++) {
        g_autoptr(Screen) screen = screen_start_console(*state, NULL);
        screen_type(screen, ":half a line");
        screen_wait_for(screen, ":half a line");
        kill(screen_pid(screen), SIGNALS[i]);
        assert_int_equal(WTERMSIG(screen_wait_for_exit(screen)),
                         SIGNALS[i] == SIGABRT ? SIGABRT : 0);
        assert_true(screen_is_restored(screen));
    }
}

static void ctrl_z_gives_the_shell_its_terminal_until_fg(void **state) {
    const TestEngine *engine = *state;
    g_autofree char *program = built_program("cordon");
    const char *script = "\"$0\"; echo stopped; read line; fg";
    g_autoptr(Screen) screen = screen_start(
        &(ScreenOptions){.argv = (const char *const[]){"/bin/sh", "-mc", script, program, NULL},
                         .env = (const char *const *)engine->environment->pdata});
    scene_wait_for_selection(screen, "alpha");
    screen_type(screen, PRESS_CTRL_Z);
    screen_wait_for(screen, "stopped");
    assert_true(screen_is_restored(screen));
    screen_type(screen, "\n");
    scene_wait_for_selection(screen, "alpha");
    screen_type(screen, "j");
    scene_wait_for_selection(screen, "beta");
    screen_type(screen, "q");
    assert_int_equal(screen_wait_for_exit(screen), 0);
    assert_true(screen_is_restored(screen));
}

static void a_terminal_that_cannot_be_drawn_on_is_named(void **state) {
    const TestEngine *engine = *state;
    g_autofree char *program = built_program("cordon");
    g_autoptr(Screen) screen = screen_start(&(ScreenOptions){
        .argv = (const char *const[]){program, NULL},
        .env = (const char *const[]){engine->environment->pdata[0], "TERM=dumb", NULL}});
    assert_int_equal(WEXITSTATUS(screen_wait_for_exit(screen)), 2);
    assert_contains(screen_text(screen), "'dumb'");
    assert_true(screen_is_restored(screen));
}

static void below_the_minimum_size_only_quit_works(void **state) {
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    screen_resize(screen, 30, 8);
    screen_wait_for(screen, "too small");
    screen_type(screen, "j:q");
    assert_int_equal(screen_wait_for_exit(screen), 0);
}

static void a_line_in_progress_survives_resizing(void **state) {
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    screen_type(screen, ":check https://a-rather-long-name.example.test/with/a/path");
    assert_int_equal(screen_wait_for(screen, ":check https://a-rather"), 23);
    screen_resize(screen, 50, 14);
    screen_wait_until_gone(screen, ":check https");
    assert_int_equal(screen_wait_for(screen, "example.test/with/a/path"), 13);
    screen_resize(screen, 120, 40);
    screen_type(screen, "!");
    assert_int_equal(
        screen_wait_for(screen, ":check https://a-rather-long-name.example.test/with/a/path!"), 39);
}

static void write_to_terminal(const Screen *screen, const char *bytes) {
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/1", screen_pid(screen));
    FILE *terminal = fopen(path, "we");
    assert_non_null(terminal);
    fputs(bytes, terminal);
    assert_int_equal(fclose(terminal), 0);
}

static void a_grown_terminal_does_not_scroll_at_its_old_last_row(void **state) {
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    screen_type(screen, "4");
    screen_wait_for(screen, "allowNetHosts");
    // What a frame for 14 rows leaves behind if it arrives after the terminal has grown.
    write_to_terminal(screen, "\033[1;14r");
    screen_resize(screen, 80, 50);
    screen_wait_for_pattern(screen, "\\A(.*\n){49}.*q quit");
    write_to_terminal(screen, "\0337\033[14;1H\nnext row\0338");
    assert_int_equal(screen_wait_for(screen, "next row"), 14);
}

static void a_wide_terminal_puts_details_beside_the_list(void **state) {
    g_autoptr(Screen) screen = screen_start_console(*state, &(ScreenOptions){.columns = 160});
    int row = screen_wait_for(screen, "alpha 1.0.0");
    assert_true(screen_column_of(screen, row, "alpha 1.0.0") >= 80);
}

static void alt_enter_leaves_the_prompt_in_emacs_mode(void **state) {
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    screen_type(screen, ":" PRESS_ESC PRESS_ENTER "bc\001a");
    screen_wait_for_pattern(screen, "^:abc$");
}

static void the_cursor_counts_cells_and_not_bytes(void **state) {
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    screen_type(screen, ":é日本" PRESS_LEFT "x");
    screen_wait_for(screen, ":é日x本");
    assert_int_equal(screen_cursor_column(screen), 5);
}

static bool has_colour(const Screen *screen) {
    for (int cell = 0; cell < 80 * 24; cell++)
        if (screen_cell(screen, cell % 80, cell / 80).coloured)
            return true;
    return false;
}

static void the_selection_shows_without_colour(void **state) {
    g_autoptr(Screen) usual = screen_start_console(*state, NULL);
    assert_true(has_colour(usual));
    assert_false(screen_cell(usual, 0, 23).coloured);

    g_autoptr(Screen) plain = screen_start_console(*state, WITH_ENV("NO_COLOR=1"));
    int row = scene_wait_for_selection(plain, "alpha");
    assert_false(has_colour(plain));
    assert_true(screen_cell(plain, 79, row).reverse);
    assert_false(screen_cell(plain, 2, row + 1).reverse);
}

static void the_c_locale_gets_nothing_but_ascii(void **state) {
    g_autoptr(Screen) screen = screen_start_console(*state, WITH_ENV("LANG=C"));
    static const char *const STEPS[][2] = {
        {"j", "evil.test"}, {"2", "[2 Refusals]"}, {"?", "Common jobs"}};
    for (size_t i = 0; i < G_N_ELEMENTS(STEPS); i++) {
        screen_type(screen, STEPS[i][0]);
        screen_wait_for(screen, STEPS[i][1]);
        assert_true(g_str_is_ascii(screen_text(screen)));
    }
}

static void the_mouse_selects_scrolls_sorts_and_switches_tabs(void **state) {
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    int first = scene_wait_for_selection(screen, "alpha");
    screen_click(screen, 10, first + 1);
    scene_wait_for_selection(screen, "beta");
    screen_wheel(screen, true, 10, first);
    scene_wait_for_selection(screen, "alpha");
    screen_click(screen, screen_column_of(screen, first - 1, "REFUSED"), first - 1);
    screen_wait_for_pattern(screen, "^  beta.*\n> alpha");
    screen_click(screen, screen_column_of(screen, 0, "Gaps"), 0);
    screen_wait_for(screen, "[3 Gaps]");
}

static char *context_switches(pid_t pid) {
    g_autofree char *status = process_status(pid);
    return g_strdup(strstr(status, "voluntary_ctxt_switches"));
}

static bool sleeps_undisturbed(pid_t pid) {
    g_autofree char *before = context_switches(pid);
    g_usleep(1200 * 1000);
    g_autofree char *after = context_switches(pid);
    return strcmp(before, after) == 0;
}

static void an_idle_console_never_wakes(void **state) {
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    screen_type(screen, "4");
    screen_wait_for(screen, "allowNet");
    wait_until(sleeps_undisturbed(screen_pid(screen)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_terminal_is_restored_after_quitting),
        cmocka_unit_test(the_terminal_is_restored_after_a_signal_or_a_crash),
        cmocka_unit_test(ctrl_z_gives_the_shell_its_terminal_until_fg),
        cmocka_unit_test(a_terminal_that_cannot_be_drawn_on_is_named),
        cmocka_unit_test(below_the_minimum_size_only_quit_works),
        cmocka_unit_test(a_line_in_progress_survives_resizing),
        cmocka_unit_test(a_grown_terminal_does_not_scroll_at_its_old_last_row),
        cmocka_unit_test(a_wide_terminal_puts_details_beside_the_list),
        cmocka_unit_test(alt_enter_leaves_the_prompt_in_emacs_mode),
        cmocka_unit_test(the_cursor_counts_cells_and_not_bytes),
        cmocka_unit_test(the_selection_shows_without_colour),
        cmocka_unit_test(the_c_locale_gets_nothing_but_ascii),
        cmocka_unit_test(the_mouse_selects_scrolls_sorts_and_switches_tabs),
        cmocka_unit_test(an_idle_console_never_wakes),
    };
    return cmocka_run_group_tests(tests, set_up, test_engine_teardown);
}
