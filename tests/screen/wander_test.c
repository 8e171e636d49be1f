// Keys pressed at random, from a fixed seed, in every view and at changing sizes.
#include "tests/support/scene.h"
#include "views/view.h"

enum { SEED = 7, VISITS = 3, KEYS_PER_VISIT = 12 };

// Without y or a whole word nothing can be confirmed. Also left out: e, which could write a file,
// and q, which could quit. Esc comes with a harmless key, since a quick one joins it as Alt, and
// readline leaks the history search that Alt-p starts if it is cancelled.
static const char *const KEYS[] = {"j",       "k",         "g",         "G",
                                   "F",       "]",         "1",         "2",
                                   "3",       "4",         "H",         "I",
                                   "P",       "E",         "/",         ">",
                                   "<",       "-",         "R",         "c",
                                   "U",       "!",         "?",         " ",
                                   "a",       "b",         "d",         "f",
                                   "i",       "o",         "p",         "r",
                                   "s",       "t",         "u",         "v",
                                   "x",       PRESS_ENTER, PRESS_ENTER, PRESS_ENTER,
                                   PRESS_TAB, PRESS_UP,    PRESS_LEFT,  PRESS_PAGE_DOWN,
                                   "\033j"};

// Leaves any dialog or prompt. The echo at the prompt shows that the console has got that far, and
// no late reply can cover it as it could a notice.
static void reach_prompt(Screen *screen) {
    screen_type(screen, PRESS_ESC PRESS_ESC PRESS_ESC ":still-here");
    screen_wait_for_pattern(screen, "^:still-here$");
    screen_type(screen, PRESS_CTRL_U);
    screen_wait_until_gone(screen, ":still-here");
}

static void visit(Screen *screen, const char *view, GRand *random) {
    g_autofree char *command = g_strconcat("view ", view, PRESS_ENTER, NULL);
    screen_type(screen, command);
    screen_wait_for_pattern(screen, "\\A(?![\\s\\S]*^:)");
    screen_wait_until_gone(screen, "Asking the engine");
    for (int i = 0; i < KEYS_PER_VISIT; i++) {
        screen_type(screen, KEYS[g_rand_int_range(random, 0, G_N_ELEMENTS(KEYS))]);
        if (i == KEYS_PER_VISIT / 2) {
            int columns = g_rand_int_range(random, 50, 200);
            screen_resize(screen, columns, g_rand_int_range(random, 14, 60));
        }
    }
    reach_prompt(screen);
}

static void random_keys_change_nothing_and_the_console_still_answers(void **state) {
    TestEngine *engine = *state;
    scene_install(engine, "mail");
    scene_install(engine, "crm");
    scene_refuse(engine, "mail", "tracker.test");
    scene_refuse(engine, "crm", "metrics.test");
    int64_t revision = scene_revision(engine);
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_autoptr(Screen) screen = screen_start_console(engine, NULL);

    reach_prompt(screen);
    for (int i = 0; i < VISITS; i++)
        for (const ViewClass *const *class = view_classes; *class; class ++)
            if (!(*class)->needs_subject)
                visit(screen, (*class)->name, random);

    // The first may only warn of staged changes.
    screen_type(screen, "quit" PRESS_ENTER ":quit" PRESS_ENTER);
    assert_int_equal(screen_wait_for_exit(screen), 0);
    assert_true(screen_is_restored(screen));
    assert_int_equal(scene_revision(engine), revision);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ENGINE_TEST(random_keys_change_nothing_and_the_console_still_answers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
