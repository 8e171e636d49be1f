// Reading cordonrc.
#include "tests/support/testing.h"
#include "tui/bindings.h"
#include "tui/controls.h"
#include "tui/rc.h"

static const char *command_of(const Rc *rc, const char *view, Key key) {
    const Binding *binding = keymap_find(rc->keymap, view_class_named(view), key);
    return binding ? binding->command[0] : "nothing";
}

static char *faults_in(const char *text) {
    g_autoptr(Error) error = NULL;
    g_autoptr(Rc) rc = rc_parse(text, "rc", &error);
    assert_false(rc && bindings_check(rc->keymap, &error));
    assert_int_equal(error->kind, ERROR_INPUT);
    return g_strdup(error->message);
}

static void the_defaults_give_every_verb_of_every_view_a_key(void **state G_GNUC_UNUSED) {
    g_autoptr(Error) error = NULL;
    g_autoptr(Rc) rc = rc_parse("", "rc", &error);
    if (!rc || !bindings_check(rc->keymap, &error))
        fail_msg("%s", error->message);
    for (const ViewClass *const *class = view_classes; *class; class ++) {
        for (const Verb *verb = (*class)->verbs; verb->name; verb++) {
            g_autofree char *keys = keymap_keys_for(rc->keymap, *class, verb->name, 1);
            if (!keys || control_named(verb->name))
                fail_msg("no key reaches the verb %s of %s", verb->name, (*class)->name);
        }
    }
}

static void a_views_own_binding_comes_before_the_general_one(void **state G_GNUC_UNUSED) {
    g_autoptr(Rc) rc = rc_parse("bind gaps j up\nunbind sandbox j\nunbind all k\n", "rc", NULL);
    assert_string_equal(command_of(rc, "gaps", 'j'), "up");
    assert_string_equal(command_of(rc, "sandbox", 'j'), "nothing");
    assert_string_equal(command_of(rc, "bundles", 'j'), "down");
    assert_string_equal(command_of(rc, "bundles", 'k'), "nothing");
    g_autofree char *keys = keymap_keys_for(rc->keymap, view_class_named("gaps"), "down", 2);
    assert_string_equal(keys, "Down");
}

static void a_file_reads_the_same_however_an_editor_saved_it(void **state G_GNUC_UNUSED) {
    g_autofree char *path = write_file(scratch_folder(), "cordonrc",
                                       "\xef\xbb\xbf  SET Mouse Off\t# don't\r\n\r\n"
                                       "engine\tProd https://prod.test:7443 Read-Only \r\n"
                                       "# a comment\rcolour\u00a0Warning 208,Yellow blue BOLD\r"
                                       "Bind All '#' quit");
    g_setenv("CORDONRC", path, TRUE);
    g_autoptr(Rc) rc = rc_load(NULL);
    assert_false(rc->mouse);
    assert_string_equal(rc_engine(rc, "prod")->address, "https://prod.test:7443");
    assert_true(rc_engine(rc, "prod")->read_only);
    const Look *look = &rc->looks[STYLE_WARNING];
    assert_int_equal(look->foreground.wanted, 208);
    assert_int_equal(look->foreground.fallback, 3);
    assert_int_equal(look->background.wanted, 4);
    assert_true(look->bold);
    assert_string_equal(command_of(rc, "bundles", '#'), "quit");
}

static void a_named_file_must_exist(void **state G_GNUC_UNUSED) {
    g_autofree char *path = g_build_filename(scratch_folder(), "missing", NULL);
    g_setenv("CORDONRC", path, TRUE);
    g_autoptr(Error) error = NULL;
    assert_null(rc_load(&error));
    assert_contains(error->message, path);
}

static void every_faulty_line_is_named_with_its_cause(void **state G_GNUC_UNUSED) {
    g_autofree char *faults =
        faults_in("set readonly on\n# fine\nset mouse maybe\nbind all Ctl-x quit\n"
                  "color danger scarlet\nbind bundle-list x quit\nbnid all x up\n"
                  "engine a /a\nengine a /b\nengine b /b readonly\nbind all 'x up\nset mouse\n");
    assert_contains(faults, "rc:1: unknown setting 'readonly'; did you mean 'read-only'?");
    assert_contains(faults, "rc:3: mouse is on or off, not 'maybe'");
    assert_contains(faults, "rc:4: unknown key 'Ctl-x'");
    assert_contains(faults, "rc:5: 'scarlet' is neither a colour");
    assert_contains(faults, "rc:6: unknown view 'bundle-list'");
    assert_contains(faults, "rc:7: unknown directive 'bnid'");
    assert_contains(faults, "rc:9: engine 'a' is named twice");
    assert_contains(faults, "rc:10: unknown option 'readonly'");
    assert_contains(faults, "rc:11: a quote is left open");
    assert_contains(faults, "rc:12: expected: set NAME VALUE");
}

static void a_binding_to_no_such_command_is_refused(void **state G_GNUC_UNUSED) {
    g_autofree char *faults =
        faults_in("bind all w refersh\nbind gaps y toggle\nbind all z patch undo\n"
                  "bind all Z :pach undo\nbind all V view\nbind all W view nothing\n"
                  "bind all X :use-project shop\n");
    assert_contains(faults, "rc:1: no key can run 'refersh' there; did you mean 'refresh'?");
    assert_contains(faults, "rc:2: no key can run 'toggle' there");
    assert_contains(faults, "rc:3: 'patch' is a command of the prompt; write ':patch'");
    assert_contains(faults, "rc:4: ");
    assert_contains(faults, "rc:5: expected: view VIEW");
    assert_contains(faults, "rc:6: there is no view 'nothing'");
    assert_contains(faults, "rc:7: 'use-project' is the console's own; write it without ':'");
}

static void what_could_never_work_is_refused_at_its_line(void **state G_GNUC_UNUSED) {
    g_autofree char *faults = faults_in("engine a build.test:7443\nengine b http://build.test\n"
                                        "bind all Ctrl-J down\nbind all Alt-Ctrl-H up\n");
    assert_contains(faults, "rc:1: 'build.test:7443' is not an engine's address");
    assert_contains(faults, "rc:2: 'http://build.test' is not an engine's address");
    assert_contains(faults, "rc:3: a terminal sends 'Ctrl-J' as Enter");
    assert_contains(faults, "rc:4: a terminal sends 'Alt-Ctrl-H' as Alt-Backspace");
}

static void a_sockets_path_may_start_at_home(void **state G_GNUC_UNUSED) {
    g_autoptr(Rc) rc = rc_parse("engine near ~/engine.sock\n", "rc", NULL);
    g_autofree char *expected = g_build_filename(g_get_home_dir(), "engine.sock", NULL);
    assert_string_equal(rc_engine(rc, "near")->address, expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_defaults_give_every_verb_of_every_view_a_key),
        cmocka_unit_test(a_views_own_binding_comes_before_the_general_one),
        cmocka_unit_test(a_file_reads_the_same_however_an_editor_saved_it),
        cmocka_unit_test(a_named_file_must_exist),
        cmocka_unit_test(every_faulty_line_is_named_with_its_cause),
        cmocka_unit_test(a_binding_to_no_such_command_is_refused),
        cmocka_unit_test(what_could_never_work_is_refused_at_its_line),
        cmocka_unit_test(a_sockets_path_may_start_at_home),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
