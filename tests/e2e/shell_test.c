// The shell's manners: usage, help, exit statuses, starting the engine, pipes and completion.
#include "base/file.h"
#include "tests/support/bundle.h"
#include "tests/support/program.h"
#include "tests/support/remote.h"

static void mistakes_are_named_before_any_engine_starts(void **state G_GNUC_UNUSED) {
    static const char *const cases[][2] = {
        {"bundels", "unknown command 'bundels'; did you mean 'bundles'?"},
        {"patch sett a b", "did you mean 'set'?"},
        {"patch", "'patch' needs one of: show, set"},
        {"install", "PATH is missing; usage: install PATH"},
        {"install a --anyhost", "did you mean '--any-host'?"},
        {"bundles extra", "too many words"},
        {"grant a host b --for", "--for needs a value"},
        {"grant a host b --for 1h --for 2h", "--for is given twice"},
        {"bundles --json=yes", "--json takes no value"},
        {"schedule add x.a.b.c", "--every is missing"},
        {"bundles --engine locl", "did you mean 'local'?"},
        {"bundles --engine http://127.0.0.1:1", "https://HOST:PORT"},
        {"patch --yes", "'patch' needs one of: show, set"},
        {"remove 'a\xff'", "'a\\xff' is not valid UTF-8"},
        {"'\033[2J'", "unknown command '\\x1b[2J'"},
    };
    g_autoptr(TestEngine) engine = test_engine_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Process *run = cordon(engine, "%s", cases[i][0]);
        assert_exit(run, 2);
        assert_contains(run->err, cases[i][1]);
        assert_string_equal(run->out, "");
    }
    assert_false(g_file_test(engine->socket, G_FILE_TEST_EXISTS));
}

static void help_needs_no_engine_and_no_operands(void **state G_GNUC_UNUSED) {
    g_autoptr(TestEngine) engine = test_engine_new();
    assert_contains(cordon(engine, "--help")->out, "patch undo");
    assert_contains(cordon(engine, "grant --help")->out, "cordon grant crm-sync host");
    assert_contains(cordon(engine, "credential -h")->out, "cordon credential remove ID");
    assert_contains(cordon(engine, "engine start --help")->out, "usage: cordon engine start");
    assert_contains(cordon(engine, "--version")->out, "cordon " CORDON_VERSION);
    assert_false(g_file_test(engine->socket, G_FILE_TEST_EXISTS));
}

static void a_command_starts_the_engine_and_stop_waits_for_its_end(void **state G_GNUC_UNUSED) {
    g_autoptr(TestEngine) engine = test_engine_new();
    assert_exit(cordon(engine, "engine status"), 4);
    assert_exit(cordon(engine, "engine stop"), 0);
    assert_json(cordon(engine, "bundles --json --yes")->json, "[]");
    assert_json(cordon(engine, "engine status --json")->json, "{`private_net`:false}");
    assert_exit(cordon(engine, "engine stop"), 0);
    assert_exit(cordon(engine, "engine status"), 4);
}

static void flags_outlive_a_restart_and_a_bad_one_changes_nothing(void **state G_GNUC_UNUSED) {
    g_autoptr(TestEngine) engine = test_engine_new();
    assert_exit(cordon(engine, "engine start --allow-privat-net"), 2);
    assert_exit(cordon(engine, "engine start --allow-private-net --yes"), 0);
    assert_contains(cordon(engine, "engine start --keep-refusals 5000")->err, "already running");

    const Process *mistyped = cordon(engine, "engine restart --no-such-flag");
    assert_exit(mistyped, 2);
    assert_contains(mistyped->err, "runs with its earlier flags");
    assert_json(cordon(engine, "engine restart --json")->json, "{`private_net`:true}");
}

static void a_restart_names_each_setting_that_it_drops(void **state G_GNUC_UNUSED) {
    g_autoptr(TestEngine) engine = test_engine_new();
    assert_lacks(cordon(engine, "engine start --allow-private-net --keep-refusals 5000")->out,
                 "No longer");
    assert_contains(cordon(engine, "engine restart --resolve a.test=127.0.0.1:1")->out,
                    "No longer set: --allow-private-net\nNo longer set: --keep-refusals 5000\n");
    const Process *scripted = cordon(engine, "engine restart --allow-private-net --json");
    assert_json(scripted->json, "{`flags`:[`--allow-private-net`]}");
    assert_contains(scripted->err, "No longer set: --resolve a.test=127.0.0.1:1\n");
}

static void add_keeps_the_saved_flags_and_status_shows_them(void **state G_GNUC_UNUSED) {
    g_autoptr(TestEngine) engine = test_engine_new();
    assert_exit(cordon(engine, "engine start --allow-private-net"), 0);
    for (int i = 0; i < 2; i++)
        assert_lacks(cordon(engine, "engine restart --add --resolve a.test=127.0.0.1:1")->out,
                     "No longer");
    assert_json(cordon(engine, "engine restart --json")->json,
                "{`listen`:null,`flags`:[`--allow-private-net`,`--resolve a.test=127.0.0.1:1`]}");
    assert_contains(cordon(engine, "engine status")->out, "Flags        --allow-private-net\n");
    assert_contains(cordon(engine, "engine restart --add --allow-private-net=off")->out,
                    "No longer set: --allow-private-net\n");
}

static void
with_no_peers_the_advice_is_to_listen_and_then_where_to_pair(void **state G_GNUC_UNUSED) {
    g_autoptr(TestEngine) engine = test_engine_new();
    assert_contains(cordon(engine, "peer list")->out,
                    "cordon engine restart --add --listen HOST:PORT");
    g_autofree char *address = g_strdup_printf("127.0.0.1:%d", free_port());
    g_autofree char *pairing = g_strconcat("cordon pair https://", address, NULL);
    assert_exit(cordon(engine, "engine restart --add --listen %s", address), 0);
    const Process *listening = cordon(engine, "peer list");
    assert_contains(listening->out, pairing);
    assert_lacks(listening->out, "--listen");
}

static void a_named_socket_is_never_started(void **state G_GNUC_UNUSED) {
    g_autoptr(TestEngine) engine = test_engine_new();
    const Process *run = cordon(engine, "bundles --engine %s", engine->socket);
    assert_exit(run, 4);
    assert_contains(run->err, engine->socket);
}

static int64_t revision(TestEngine *engine) {
    return json_integer_value(json_at(api_get(engine, "/v1/patch")->json, "revision"));
}

static void without_a_terminal_only_yes_changes_anything(void **state) {
    TestEngine *engine = *state;
    int64_t before = revision(engine);
    const Process *unasked = cordon_fed(engine, "allowNet\ny\n", "patch set allowNet on");
    assert_exit(unasked, 2);
    assert_contains(unasked->out, "dangerZone.allowNet");
    assert_contains(unasked->err, "--yes");

    const Process *dry = cordon(engine, "patch set allowNet on --dry-run --yes --json");
    assert_exit(dry, 0);
    assert_json(dry->json, "{`widens`:true,`breaks`:[]}");
    assert_int_equal(revision(engine), before);

    assert_contains(cordon(engine, "-y patch set allowNet on")->out, "Applied");
    assert_contains(cordon(engine, "patch set allowNet on")->out, "Nothing to change");
    assert_int_equal(revision(engine), before + 1);
    assert_exit(cordon(engine, "patch undo --yes"), 0);
}

static void read_only_mode_previews_but_neither_changes_nor_runs(void **state) {
    TestEngine *engine = *state;
    int64_t before = revision(engine);
    assert_exit(cordon(engine, "--read-only patch set timeoutMs 50 --yes"), 3);
    assert_exit(cordon(engine, "--read-only run x.a.b.c"), 3);
    assert_exit(cordon(engine, "--read-only run x.a.b.c --dry-run"), 2);
    assert_exit(cordon(engine, "--read-only engine stop"), 3);
    assert_exit(cordon(engine, "--read-only patch set timeoutMs 50 --dry-run"), 0);
    assert_int_equal(revision(engine), before);
}

static void an_engine_named_read_only_is_so_by_its_address_too(void **state) {
    const TestEngine *engine = *state;
    g_autoptr(TestEngine) console = test_engine_new();
    g_autofree char *settings = g_strdup_printf("engine live %s read-only\n", engine->socket);
    g_free(write_file(console->home, "cordonrc", settings));
    assert_exit(cordon(console, "--engine live bundles"), 0);
    assert_exit(cordon(console, "--engine live project add a --yes"), 3);
    assert_exit(cordon(console, "--engine %s project add a --yes", engine->socket), 3);
    assert_exit(cordon(console, "--engine unix:%s project add a --yes", engine->socket), 3);
}

static void a_flag_beats_the_environment_which_beats_cordonrc(void **state G_GNUC_UNUSED) {
    g_autoptr(TestEngine) engine = test_engine_start();
    g_free(write_file(engine->home, "cordonrc", "set project from-file\n"));
    assert_contains(cordon(engine, "bundles")->err, "from-file");
    g_ptr_array_add(engine->environment, g_strdup("CORDON_PROJECT=from-environment"));
    assert_contains(cordon(engine, "bundles")->err, "from-environment");
    assert_exit(cordon(engine, "bundles --project default"), 0);
}

static void without_a_terminal_the_console_is_four_views_of_text(void **state) {
    const Process *run = cordon(*state, "--project default");
    assert_exit(run, 0);
    assert_true(
        g_regex_match_simple("(?s)Bundles.*Refusals.*Gaps.*Sandbox.*allowNet", run->out, 0, 0));
    assert_lacks(run->out, "\033");
}

static void completion_knows_commands_options_and_the_engines_names(void **state) {
    TestEngine *engine = *state;
    bundle_install(engine, &(BundleSketch){"crm", .hosts = "api.crm.test", .nodes = NODE_FETCH});
    box_install(engine, "");
    static const char *const cases[][2] = {
        {"wi", "withhold\n"},
        {"--json patch un", "undo\nunset\n"},
        {"install x --a", "--any-host\n"},
        {"suspend ''", "box\ncrm\n"},
        {"run x.", "x.crm.job.run\n"},
        {"exec ''", "box\n"},
        {"grant crm p", "path\nprivate\n"},
        {"deny crm host ''", "api.crm.test\n"},
        {"patch set allowN", "allowNet\nallowNetHosts\n"},
        {"patch set allowNet ''", "off\non\n"},
        {"bundles --project d", "default\n"},
        {"bundles --project=d", "--project=default\n"},
        {"engine restart --a", "--add\n--allow-private-net\n"},
        {"engine restart --listen ''", ""},
        {"engine start --listen a:1 --z", "--zebflow\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(cordon(engine, "complete -- %s", cases[i][0])->out, cases[i][1]);
}

static void bash_completes_through_the_shipped_script(void **state) {
    static const char *const cases[][2] = {
        {"patch ex", "export\n"},
        {"bundles --project=d", "default\n"},
        {"run job --input @con", "@contact.json\n"},
        {"run job --input=@con", "@contact.json\n"},
        {"engine restart --ca-file con", "contact.json\n"},
    };
    TestEngine *engine = *state;
    g_autofree char *script = source_file("share/completions/cordon.bash");
    g_autofree char *program = built_program("cordon");
    g_autofree char *home = g_strconcat("CORDON_HOME=", engine->home, NULL);
    const char *folder = scratch_folder();
    g_free(write_file(folder, "contact.json", "{}"));
    const char *press_tab = "source \"$0\"; cd \"$3\"; COMP_LINE=\"$1 $2\"; "
                            "COMP_POINT=${#COMP_LINE}; _cordon; echo \"${COMPREPLY[@]}\"";
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Process) bash =
            process_start((const char *[]){"/bin/bash", "-c", press_tab, script, program,
                                           cases[i][0], folder, NULL},
                          (const char *[]){home, NULL});
        assert_string_equal(process_wait(bash)->out, cases[i][1]);
    }
}

static void the_manual_page_is_the_one_that_the_table_gives(void **state) {
    g_autofree char *path = source_file("share/man/cordon.1");
    g_autofree char *shipped = file_read_text(path, 1 << 20, NULL);
    if (g_strcmp0(cordon(*state, "manual")->out, shipped) != 0)
        fail_msg("run: build/cordon manual > share/man/cordon.1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mistakes_are_named_before_any_engine_starts),
        cmocka_unit_test(help_needs_no_engine_and_no_operands),
        cmocka_unit_test(a_command_starts_the_engine_and_stop_waits_for_its_end),
        cmocka_unit_test(flags_outlive_a_restart_and_a_bad_one_changes_nothing),
        cmocka_unit_test(a_restart_names_each_setting_that_it_drops),
        cmocka_unit_test(add_keeps_the_saved_flags_and_status_shows_them),
        cmocka_unit_test(with_no_peers_the_advice_is_to_listen_and_then_where_to_pair),
        cmocka_unit_test(a_named_socket_is_never_started),
        cmocka_unit_test(without_a_terminal_only_yes_changes_anything),
        cmocka_unit_test(read_only_mode_previews_but_neither_changes_nor_runs),
        cmocka_unit_test(an_engine_named_read_only_is_so_by_its_address_too),
        cmocka_unit_test(a_flag_beats_the_environment_which_beats_cordonrc),
        cmocka_unit_test(without_a_terminal_the_console_is_four_views_of_text),
        cmocka_unit_test(completion_knows_commands_options_and_the_engines_names),
        cmocka_unit_test(bash_completes_through_the_shipped_script),
        cmocka_unit_test(the_manual_page_is_the_one_that_the_table_gives),
    };
    return cmocka_run_group_tests(tests, test_engine_setup, test_engine_teardown);
}
