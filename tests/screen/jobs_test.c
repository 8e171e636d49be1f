// The operator's three jobs at 80x24, with the keys that the help lists.
#include "tests/support/scene.h"

static const json_t *check(TestEngine *engine, const char *bundle, const char *host) {
    return api_get(engine, "/v1/check?bundle=%s&url=http://%s/", bundle, host)->json;
}

static void review(Screen *screen, const char *path) {
    screen_type(screen, "i");
    screen_wait_for(screen, ":review");
    screen_type(screen, path);
    screen_type(screen, PRESS_ENTER);
    screen_wait_for(screen, "installable");
}

static void an_upgrade_is_reviewed_read_and_installed(void **state) {
    TestEngine *engine = *state;
    scene_install(engine, "crm");
    const char *upgrade = bundle_write(&(BundleSketch){
        "crm", "1.1.0", "api.crm.test,metrics.test", NODE_SCRIPT("return 6 * 7;") "," NODE_FETCH});
    g_autoptr(Screen) screen = screen_start_console(engine, NULL);
    screen_wait_for_pattern(screen, "> crm +1\\.0\\.0");

    review(screen, upgrade);
    assert_contains(screen_text(screen), "an upgrade from 1.0.0");
    assert_contains(screen_text(screen), "it can reach more");
    screen_wait_for_pattern(screen, "\\+ added +host +metrics\\.test");

    screen_type(screen, PRESS_ENTER);
    screen_wait_for_pattern(screen, "> script +main > n1");
    screen_type(screen, PRESS_ENTER);
    screen_wait_for(screen, "1 line");
    assert_contains(screen_text(screen), "1 │ return 6 * 7;");
    screen_type(screen, "qq");
    screen_wait_for(screen, "installable");

    screen_type(screen, "i");
    screen_wait_for(screen, "Upgrade crm to 1.1.0 in project default?");
    assert_json(check(engine, "crm", "metrics.test"), "{`verdict`:`undeclared`}");
    screen_confirm(screen, "crm");
    screen_wait_for_pattern(screen, " installed . 1 script");
    screen_type(screen, "q");
    screen_wait_for_pattern(screen, "> crm +1\\.1\\.0");
    assert_json(check(engine, "crm", "metrics.test"), "{`verdict`:`allow`}");
}

static void installing_from_the_prompt_shows_the_review_in_the_question(void **state) {
    const char *path = bundle_write(&(BundleSketch){"crm", .hosts = "a.test", .nodes = NODE_FETCH});
    g_autofree char *command = g_strconcat("install ", path, NULL);
    g_autoptr(Screen) screen = screen_start_console(*state, NULL);
    screen_command(screen, command);
    screen_wait_for_pattern(screen, "^│ Network +main > n1");
    screen_confirm(screen, "crm");
    scene_wait_for_selection(screen, "crm");
}

static void consent_is_to_the_bytes_that_were_on_the_screen(void **state) {
    TestEngine *engine = *state;
    const char *path = bundle_write(&(BundleSketch){"crm", .nodes = NODE_SCRIPT("return 1;")});
    g_autoptr(Screen) screen = screen_start_console(engine, NULL);
    review(screen, path);
    g_autoptr(json_t) swapped = pipeline_make("main", NODE_SCRIPT("return 2;"));
    g_autofree char *text = json_format(swapped);
    g_autofree char *function = g_build_filename(path, "functions/main.zf.json", NULL);
    assert_true(g_file_set_contents(function, text, -1, NULL));

    screen_type(screen, "i");
    screen_wait_for(screen, "changed");
    assert_lacks(screen_text(screen), "in project default?");
    assert_json(api_get(engine, "/v1/summary")->json, "{`bundles`:0}");
}

static void the_noisiest_bundles_host_is_granted_for_ten_minutes_and_undone(void **state) {
    TestEngine *engine = *state;
    scene_install(engine, "calm");
    scene_install(engine, "noisy");
    for (int i = 0; i < 5; i++)
        scene_refuse(engine, "noisy", "metrics.test");
    scene_refuse(engine, "calm", "once.test");
    g_autoptr(Screen) screen = screen_start_console(engine, NULL);

    screen_type(screen, "2o");
    screen_wait_for_pattern(screen, "> +5 +noisy");
    screen_type(screen, "t");
    screen_wait_for(screen, "grant noisy host metrics.test --for 10m");
    screen_type(screen, "c");
    screen_wait_for(screen, "would have admitted 5 refused calls");
    screen_wait_for_pattern(screen, "^│ grant noisy host metrics\\.test  until [\\d: -]+│");
    screen_confirm(screen, "noisy");
    screen_wait_for(screen, "rev 3");
    assert_json(check(engine, "noisy", "metrics.test"), "{`verdict`:`allow`}");

    screen_type(screen, "b");
    screen_wait_for_pattern(screen, "metrics\\.test +granted, (10m|9m\\d+s) left");
    screen_type(screen, "u");
    screen_confirm(screen, NULL);
    screen_wait_for_pattern(screen, "metrics\\.test +REFUSED +5 refused");
    assert_json(check(engine, "noisy", "metrics.test"), "{`verdict`:`undeclared`}");

    screen_type(screen, "H");
    screen_wait_for_pattern(screen, "(?i)> .* 4 .*und(o|id)");
}

static void a_refusal_appears_with_no_key_pressed(void **state) {
    TestEngine *engine = *state;
    scene_install(engine, "crm");
    g_autoptr(Screen) screen = screen_start_console(engine, NULL);
    screen_type(screen, "2");
    screen_wait_for(screen, "No refusals.");

    scene_refuse(engine, "crm", "evil.test");
    screen_wait_for_pattern(screen, "> [\\d:]+ +crm +n1 +evil\\.test +undeclared +crm$");
    screen_wait_for(screen, "api.crm.test)");
    screen_wait_for(screen, "the bundle's host list (crm), on the first request");
    screen_wait_for_pattern(screen, "Fix +cordon grant crm host evil\\.test");
}

static void widening_the_sandbox_names_the_bundles_that_stop(void **state) {
    TestEngine *engine = *state;
    bundle_install(engine, &(BundleSketch){"notify", .nodes = NODE_SCRIPT("return 1;")});
    assert_exit(cordon(engine, "run x.notify.job.run"), 0);
    g_autoptr(Screen) screen = screen_start_console(engine, NULL);
    screen_type(screen, "4/allownet !hosts" PRESS_ENTER);
    screen_wait_for_pattern(screen, "> dangerZone\\.allowNet +off +- +- +off");

    screen_type(screen, " ");
    screen_wait_for(screen, "Widen the sandbox of project default?");
    screen_wait_for_pattern(screen, "Stops +notify \\(1 run in the last day\\)");
    screen_wait_for_pattern(screen, "Gaps +sandbox-widened opens");
    screen_type(screen, PRESS_ESC);
    screen_wait_until_gone(screen, "Widen the sandbox");
    assert_exit(cordon(engine, "run x.notify.job.run"), 0);
    assert_false(screen_shows(screen, "staged"));

    screen_type(screen, " ");
    screen_confirm(screen, "allowNet");
    screen_wait_for_pattern(screen, "> dangerZone\\.allowNet +off +- +on +on +widened");
    assert_exit(cordon(engine, "run x.notify.job.run"), 3);

    screen_type(screen, "3");
    screen_wait_for_pattern(screen, "> OPEN +sandbox-widened");
    screen_type(screen, "fc");
    screen_confirm(screen, NULL);
    screen_wait_for_pattern(screen, "> closed +sandbox-widened");
    assert_exit(cordon(engine, "run x.notify.job.run"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ENGINE_TEST(an_upgrade_is_reviewed_read_and_installed),
        ENGINE_TEST(installing_from_the_prompt_shows_the_review_in_the_question),
        ENGINE_TEST(consent_is_to_the_bytes_that_were_on_the_screen),
        ENGINE_TEST(the_noisiest_bundles_host_is_granted_for_ten_minutes_and_undone),
        ENGINE_TEST(a_refusal_appears_with_no_key_pressed),
        ENGINE_TEST(widening_the_sandbox_names_the_bundles_that_stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
