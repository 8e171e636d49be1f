// Reading the files and scripts of a reviewed package, and what an upgrade changes in them.
#include "tests/support/bundle.h"
#include "tests/support/remote.h"

#define OLD_SCRIPT NODE_SCRIPT("const a = 1;\\nconst b = 2;\\nreturn a;\\n")
#define NEW_SCRIPT NODE_SCRIPT("const a = 1;\\nconst b = 3;\\nreturn a;\\n")
#define SCRIPT_DIFF \
    "@@ -1,3 +1,3 @@\\n const a = 1;\\n-const b = 2;\\n+const b = 3;\\n return a;\\n"

static void put(const char *folder, const char *name, const char *text) {
    g_free(write_file(folder, name, text));
}

static void install(TestEngine *engine, const char *folder) {
    api_change(engine, "default", "{`op`:`install`,`path`:`%s`}", folder);
}

// The members of a body that hold a request to the package's review, as a new string.
static char *reviewed(TestEngine *engine, const char *folder, const char *against) {
    g_autofree char *older = against ? g_strdup_printf(",`against`:`%s`", against) : g_strdup("");
    const json_t *review = api_post(engine, "/v1/review", "{`path`:`%s`%s}", folder, older)->json;
    const char *from = json_text(json_at(review, "upgrade.from_digest"));
    return g_strdup_printf("`path`:`%s`,`digest`:`%s`%s%s%s%s", folder,
                           json_member_text(review, "digest"), older,
                           from ? ",`from_digest`:`" : "", from ? from : "", from ? "`" : "");
}

static const ApiReply *read_file(TestEngine *engine, const char *review, const char *name) {
    return api_post(engine, "/v1/review/content", "{%s,`file`:`%s`}", review, name);
}

static void expect_problem(const ApiReply *reply, long status, const char *part) {
    assert_contains(reply->text, part);
    assert_int_equal(reply->status, status);
}

static void a_file_comes_byte_for_byte(void **state) {
    const char *folder = bundle_write(&(BundleSketch){"exact"});
    put(folder, "docs/--help", "\xef\xbb\xbfone\r\n\ttwo \033[2J");
    put(folder, "empty", "");
    g_autofree char *review = reviewed(*state, folder, NULL);
    assert_json(
        read_file(*state, review, "docs/--help")->json,
        "{`what`:`file`,`text`:`\\ufeffone\\r\\n\\ttwo \\u001b[2J`,`size`:17,`change`:null,`diff`:null,`omitted`:null}");
    assert_json(read_file(*state, review, "empty")->json, "{`text`:``,`size`:0}");
}

static void only_the_packages_own_files_are_served(void **state) {
    const char *folder = bundle_write(&(BundleSketch){"fenced"});
    g_autofree char *outside = write_file(scratch_folder(), "note", "not in the package");
    g_autofree char *climbing = g_strconcat("../../../../../../../..", outside, NULL);
    g_autofree char *review = reviewed(*state, folder, NULL);
    const char *const names[] = {outside, climbing, "functions", "../definition.json", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        expect_problem(read_file(*state, review, names[i]), 404, "fenced has no file");
}

static void an_upgrade_has_a_diff_for_each_script_and_file(void **state) {
    const char *before = bundle_write(&(BundleSketch){"crm", .nodes = OLD_SCRIPT});
    const char *after = bundle_write(&(BundleSketch){"crm", .nodes = NEW_SCRIPT});
    put(before, "gone", "-- a\n");
    put(after, "fresh", "++ b");
    install(*state, before);
    g_autofree char *review = reviewed(*state, after, NULL);
    assert_json(
        api_post(*state, "/v1/review/content", "{%s,`script`:`main > n1`}", review)->json,
        "{`change`:`changed`,`text`:`const a = 1;\\nconst b = 3;\\nreturn a;\\n`,`diff`:`" SCRIPT_DIFF
        "`}");
    assert_json(read_file(*state, review, "definition.json")->json, "{`change`:null,`diff`:null}");
    assert_json(
        api_post(*state, "/v1/review/diff", "{%s}", review)->json,
        "[{`what`:`script`,`name`:`main > n1`,`text`:null,`diff`:`" SCRIPT_DIFF "`},"
        "{`name`:`fresh`,`change`:`added`,`from_size`:null,"
        "`diff`:`@@ -0,0 +1 @@\\n+++ b\\n\\\\ No newline at end of file\\n`},"
        "{`name`:`functions/main.zf.json`,`change`:`changed`},"
        "{`name`:`gone`,`change`:`removed`,`size`:null,`diff`:`@@ -1 +0,0 @@\\n--- a\\n`}]");
}

static void a_nul_hides_nothing_in_a_scripts_diff(void **state) {
    bundle_install(*state, &(BundleSketch){"nul", .nodes = NODE_SCRIPT("//\\u0000 old")});
    const char *after = bundle_write(&(BundleSketch){"nul", .nodes = NODE_SCRIPT("//\\u0000 new")});
    assert_contains(cordon(*state, "review %s --diff", after)->out, "//\\x00 new\n");
}

static void bytes_that_changed_since_the_review_are_not_shown(void **state) {
    const char *older = bundle_install(*state, &(BundleSketch){"moving"});
    const char *folder = bundle_write(&(BundleSketch){"moving", "2.0.0"});
    g_autofree char *review = reviewed(*state, folder, NULL);
    g_autofree char *against = reviewed(*state, folder, older);
    assert_int_equal(read_file(*state, against, "definition.json")->status, 200);
    put(older, "late", "");
    expect_problem(read_file(*state, against, "definition.json"), 409, older);
    assert_int_equal(read_file(*state, review, "definition.json")->status, 200);
    install(*state, older);
    expect_problem(read_file(*state, review, "definition.json"), 409,
                   "the installed version of moving has changed");
    install(*state, folder);
    expect_problem(read_file(*state, review, "definition.json"), 409, "2.0.0 is installed now");
    put(folder, "late", "");
    expect_problem(read_file(*state, review, "definition.json"), 409, folder);
    put(folder, "definition.json", "{");
    expect_problem(api_post(*state, "/v1/review/diff", "{%s}", review), 409,
                   "changed since it was reviewed");
}

static void what_is_binary_or_too_large_says_so_with_its_size(void **state) {
    const char *before = bundle_write(&(BundleSketch){"heavy"});
    const char *after = bundle_write(&(BundleSketch){"heavy"});
    g_autofree char *most = g_strnfill(100000, '\n'), *more = g_strnfill(100001, '\n');
    g_autofree char *wide = g_strnfill((16 << 20) + 1, 'x');
    put(before, "turned", "\x89PNG");
    put(after, "turned", "now text\n");
    put(after, "icon.png", "\x89PNG");
    put(after, "most", most);
    put(after, "more", more);
    g_autofree char *review = reviewed(*state, after, before);
    assert_json(read_file(*state, review, "icon.png")->json,
                "{`omitted`:`binary`,`size`:4,`text`:null,`diff`:null}");
    assert_json(read_file(*state, review, "most")->json, "{`omitted`:null}");
    assert_json(read_file(*state, review, "more")->json, "{`omitted`:`too_large`,`text`:null}");
    put(after, "most", wide);
    const char *printed = cordon(*state, "review %s --against %s --diff", after, before)->out;
    assert_contains(printed, "icon.png\nBinary, or not UTF-8: 4 B\n");
    assert_contains(printed, "most\nToo large to show: 16");
    assert_contains(printed, "the old version is binary");
    assert_contains(printed, " now text\n");
}

static void a_bad_request_names_its_field(void **state) {
    const char *folder = bundle_write(&(BundleSketch){"asked"});
    g_autofree char *review = reviewed(*state, folder, NULL);
    const char *route = "/v1/review/content";
    expect_problem(api_post(*state, route, "{`path`:`%s`,`file`:`a`}", folder), 400, "digest: ");
    expect_problem(api_post(*state, route, "{%s}", review), 400, "file, script: ");
    expect_problem(api_post(*state, route, "{%s,`file`:`a`,`script`:`b`}", review), 400,
                   "file, script: ");
    expect_problem(api_post(*state, route, "{%s,`file`:`a`,`against`:`%s`}", review, folder), 400,
                   "from_digest: ");
    expect_problem(api_post(*state, "/v1/review/diff", "{%s}", review), 400, "from_digest: ");
}

static void the_shell_prints_the_diff_after_the_review(void **state) {
    const char *after =
        bundle_write(&(BundleSketch){"shown", .hosts = "a.test", .nodes = NEW_SCRIPT});
    assert_contains(cordon(*state, "review %s --diff", after)->out, "replaces no other version");
    assert_json(cordon(*state, "review %s --diff --json", after)->json, "[]");
    const char *before = bundle_install(*state, &(BundleSketch){"shown", .nodes = OLD_SCRIPT});
    assert_contains(cordon(*state, "review %s --diff", before)->out, "the bytes are the same");
    const Process *printed = cordon(*state, "review %s --diff --fail-on-widen", after);
    assert_exit(printed, 3);
    assert_true(g_regex_match_simple(
        "(?s)it can reach more.*\n~ changed script +main > n1\n@@ -1,3 \\+1,3 @@\n"
        "  1 1 \\S+ const a = 1;\n- 2   \\S+ const b = 2;\n\\+   2 \\S+ const b = 3;\n  3 3 ",
        printed->out, 0, 0));
    assert_json(json_at(cordon(*state, "review %s --diff --json", after)->json, "0"),
                "{`diff`:`" SCRIPT_DIFF "`}");
}

static void an_engine_without_diff_says_what_it_lacks(G_GNUC_UNUSED void **state) {
    g_autoptr(TestEngine) engine = test_engine_new();
    g_ptr_array_insert(engine->environment, 0, g_strconcat("PATH=", scratch_folder(), NULL));
    test_engine_launch(engine, "%s", "");
    bundle_install(engine, &(BundleSketch){"crm"});
    const Process *printed =
        cordon(engine, "review %s --diff", bundle_write(&(BundleSketch){"crm", "2.0.0"}));
    assert_exit(printed, 1);
    assert_contains(printed->err, "cannot run diff, of the package diffutils");
}

static void a_viewer_reads_what_is_installed_and_names_no_path(void **state) {
    const RemoteEngine *remote = *state;
    const char *folder = bundle_write(&(BundleSketch){"crm"});
    put(folder, "note", "as installed");
    install(remote->engine, folder);
    put(folder, "note", "edited since");
    g_autofree char *target = g_strdup_printf(
        "/v1/bundle/content?name=crm&file=note&digest=%s",
        json_member_text(api_get(remote->engine, "/v1/bundle?name=crm")->json, "digest"));
    g_autoptr(TestEngine) viewer = paired_console(remote, "viewer");
    g_autoptr(Process) installed = curl_as(remote, viewer, "GET", target);
    assert_contains(process_wait(installed)->out, "as installed");
    static const char *const routes[] = {"/v1/review/content", "/v1/review/diff"};
    for (size_t i = 0; i < G_N_ELEMENTS(routes); i++) {
        g_autoptr(Process) by_path = curl_as(remote, viewer, "POST", routes[i]);
        assert_contains(process_wait(by_path)->out, "forbidden");
    }
    install(remote->engine, folder);
    expect_problem(api_get(remote->engine, "%s", target), 409, "changed since it was reviewed");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ENGINE_TEST(a_file_comes_byte_for_byte),
        ENGINE_TEST(only_the_packages_own_files_are_served),
        ENGINE_TEST(an_upgrade_has_a_diff_for_each_script_and_file),
        ENGINE_TEST(a_nul_hides_nothing_in_a_scripts_diff),
        ENGINE_TEST(bytes_that_changed_since_the_review_are_not_shown),
        ENGINE_TEST(what_is_binary_or_too_large_says_so_with_its_size),
        ENGINE_TEST(a_bad_request_names_its_field),
        ENGINE_TEST(the_shell_prints_the_diff_after_the_review),
        cmocka_unit_test(an_engine_without_diff_says_what_it_lacks),
        cmocka_unit_test_setup_teardown(a_viewer_reads_what_is_installed_and_names_no_path,
                                        remote_engine_setup, remote_engine_teardown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
