// The examples of the help and the manual, held to the demo's bundles and the engine's flags.
#include "base/file.h"
#include "tests/support/engine.h"

// All that `cordon manual` and the pages of docs/ say.
static char *all_text(TestEngine *engine) {
    GString *text = g_string_new(cordon(engine, "manual")->out);
    g_string_replace(text, "\\-", "-", 0);
    g_autofree char *docs = source_file("docs");
    g_autoptr(GDir) pages = g_dir_open(docs, 0, NULL);
    for (const char *name; (name = g_dir_read_name(pages));) {
        g_autofree char *path = g_build_filename(docs, name, NULL);
        g_autofree char *page = file_read_text(path, 1 << 20, NULL);
        g_string_append(text, page);
    }
    return g_string_free(text, FALSE);
}

// The first group of each match, of which there must be some.
static GStrv find_all(TestEngine *engine, const char *pattern) {
    g_autofree char *text = all_text(engine);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    assert_true(g_regex_match(regex, text, 0, &match));
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *group = g_match_info_fetch(match, 1);
        g_strv_builder_add(found, group);
    }
    return g_strv_builder_end(found);
}

static void install_demo_bundle(TestEngine *engine, const char *name) {
    g_autofree char *folder = source_file("share/demo/bundles");
    assert_exit(cordon(engine, "install %s/%s --yes", folder, name), 0);
}

static void every_node_kind_is_one_of_the_demos(void **state) {
    install_demo_bundle(*state, "crm-sync");
    install_demo_bundle(*state, "notify");
    g_auto(GStrv) kinds = find_all(*state, "^cordon (?:run|schedule \\w+) (x\\.\\S+)");
    for (GStrv kind = kinds; *kind; kind++)
        assert_exit(cordon(*state, "schedule add %s --every 1h --dry-run", *kind), 0);
}

static void the_crm_credential_is_of_the_kind_that_its_bundle_asks_for(void **state) {
    g_autofree char *folder = source_file("share/demo/bundles/crm-sync");
    const json_t *asked = json_at(cordon(*state, "review %s --json", folder)->json, "credentials");
    g_auto(GStrv) kinds = find_all(*state, "cordon credential set crm --kind (\\S+)");
    for (GStrv kind = kinds; *kind; kind++)
        if (!json_find(asked, "kind", *kind))
            fail_msg("crm-sync asks for no credential of the kind %s", *kind);
}

static void no_example_of_a_restart_drops_the_saved_flags(void **state) {
    g_auto(GStrv) first_flags = find_all(*state, "^cordon engine restart (--\\S+)");
    for (GStrv flag = first_flags; *flag; flag++)
        assert_string_equal(*flag, "--add");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_node_kind_is_one_of_the_demos),
        cmocka_unit_test(the_crm_credential_is_of_the_kind_that_its_bundle_asks_for),
        cmocka_unit_test(no_example_of_a_restart_drops_the_saved_flags),
    };
    return cmocka_run_group_tests(tests, test_engine_setup, test_engine_teardown);
}
