// Each command, from its words to the engine's state and back.
#include <signal.h>
#include <sys/stat.h>

#include "base/file.h"
#include "tests/support/bundle.h"

#define FETCH(bundle, url) "run x." bundle ".job.run --config '{`url`:`" url "`}'"
#define ECHO_INPUT NODE_SCRIPT("return input")

static char *read_back(const char *path) {
    return file_read_text(path, 1 << 20, NULL);
}

static void a_bundle_is_reviewed_installed_listed_and_removed(void **state) {
    TestEngine *engine = *state;
    const char *folder =
        bundle_write(&(BundleSketch){"crm", .hosts = "a.test", .nodes = NODE_FETCH});
    assert_json(cordon(engine, "review %s --json", folder)->json,
                "{`name`:`crm`,`hosts`:[`a.test`],`violations`:[],`installable`:true}");
    assert_contains(cordon(engine, "review %s", folder)->out, "a.test");
    assert_exit(cordon(engine, "install %s --withhold Filesystem --yes", folder), 0);
    assert_json(cordon(engine, "bundles --json")->json,
                "[{`name`:`crm`,`withheld`:[`filesystem`]}]");
    assert_contains(cordon(engine, "bundles")->out, "a.test");
    assert_contains(cordon(engine, "bundle crm")->out, "x.crm.job.run");

    const Process *mistyped = cordon(engine, "remove crn --yes");
    assert_exit(mistyped, 2);
    assert_contains(mistyped->err, "did you mean 'crm'");
    assert_exit(cordon(engine, "remove crm --yes"), 0);
    assert_json(cordon(engine, "bundles --json")->json, "[]");
}

static void a_review_fails_on_widening_only_when_asked(void **state) {
    TestEngine *engine = *state;
    const char *old = bundle_write(&(BundleSketch){"ci", "1.0.0", "a.test", NODE_FETCH});
    const char *new = bundle_write(&(BundleSketch){"ci", "1.1.0", "a.test,b.test", NODE_FETCH});
    assert_exit(cordon(engine, "review %s --against %s", new, old), 0);
    assert_exit(cordon(engine, "review %s --against %s --fail-on-widen", new, old), 3);
    assert_exit(cordon(engine, "review %s --against %s --fail-on-widen", old, new), 0);
    assert_exit(cordon(engine, "review %s --against %s --fail-on-widen", old, old), 0);
    assert_exit(cordon(engine, "review %s --fail-on-widen", old), 3);
    assert_exit(cordon(engine, "install %s --yes", old), 0);
    assert_exit(cordon(engine, "review %s --fail-on-widen", old), 0);
}

static void check_follows_grants_and_denials(void **state) {
    TestEngine *engine = *state;
    bundle_install(engine, &(BundleSketch){"crm", .hosts = "a.test", .nodes = NODE_FETCH});
    const Process *refused = cordon(engine, "check --bundle crm https://B.test/ --json");
    assert_exit(refused, 3);
    assert_json(refused->json, "{`verdict`:`undeclared`,`host`:`b.test`}");
    assert_exit(cordon(engine, "grant crm HOST b.test c.test --for 10m --yes"), 0);
    assert_exit(cordon(engine, "check --bundle crm https://c.test/"), 0);
    assert_exit(cordon(engine, "revoke crm host c.test --yes"), 0);
    assert_exit(cordon(engine, "check --bundle crm https://c.test/"), 3);
    assert_exit(cordon(engine, "deny crm host a.test --yes"), 0);
    const Process *denied = cordon(engine, "check --bundle crm https://a.test/");
    assert_exit(denied, 3);
    assert_contains(denied->out, "blocked  a.test\n");
    assert_contains(cordon(engine, "check --bundle crm https://c.test/")->out,
                    "undeclared  c.test\n");
    assert_contains(denied->out, "is denied to");
    assert_lacks(denied->out, "undeclared");
    assert_exit(cordon(engine, "check --hosts '*.a.test' https://x.a.test/"), 0);

    const Process *history = cordon(engine, "history --json");
    assert_json(json_at(history->json, "0"), "{`op`:`deny`}");
    assert_non_null(json_find(history->json, "op", "install"));
}

static char *write_pipeline(const char *name, const char *nodes) {
    g_autoptr(json_t) document = pipeline_make(name, nodes);
    g_autofree char *text = json_format(document);
    return write_file(scratch_folder(), "pipeline.json", text);
}

static void run_takes_json_from_words_files_and_standard_input(void **state) {
    TestEngine *engine = *state;
    g_autofree char *pipeline = write_pipeline("echo", ECHO_INPUT);
    g_autofree char *input = write_file(scratch_folder(), "in.json", "\xef\xbb\xbf{\"n\": 22}\r\n");
    assert_contains(cordon(engine, "run %s --input '{`n`:11}'", pipeline)->out, "\"n\": 11");
    assert_contains(cordon(engine, "run %s --input @%s", pipeline, input)->out, "\"n\": 22");
    assert_exit(cordon(engine, "pipeline add %s --yes", pipeline), 0);
    assert_contains(cordon_fed(engine, "{\"n\":33}", "run echo --input - --json")->out, "\"n\":33");
    assert_contains(cordon(engine, "pipeline list")->out, "echo");
    assert_exit(cordon(engine, "pipeline remove echo --yes"), 0);

    const Process *malformed = cordon(engine, "run %s --input '{n:1}'", pipeline);
    assert_exit(malformed, 2);
    assert_contains(malformed->err, "--input");
    const Process *wrong = cordon(engine, "pipeline add %s --yes", input);
    assert_exit(wrong, 2);
    assert_contains(wrong->err, input);
}

static void a_run_tells_a_refusal_from_a_failure(void **state) {
    TestEngine *engine = *state;
    bundle_install(engine, &(BundleSketch){"crm", .hosts = "a.test", .nodes = NODE_FETCH});
    const Process *refused = cordon(engine, FETCH("crm", "https://b.test/") " --json");
    assert_exit(refused, 3);
    assert_json(refused->json, "{`pin`:`error`}");
    assert_contains(refused->err, "FW_EGRESS_UNDECLARED_HOST");

    g_autofree char *pipeline = write_pipeline("fails", NODE_SCRIPT("throw new Error('no')"));
    assert_exit(cordon(engine, "run %s", pipeline), 1);
}

static void refuse_three_hosts(TestEngine *engine) {
    bundle_install(engine, &(BundleSketch){"crm", .hosts = "a.test", .nodes = NODE_FETCH});
    for (int i = 1; i <= 3; i++)
        assert_exit(cordon(engine, FETCH("crm", "https://h%d.test/"), i), 3);
}

static void refusals_are_listed_filtered_and_grouped(void **state) {
    TestEngine *engine = *state;
    assert_string_equal(cordon(engine, "refusals")->out, "");
    refuse_three_hosts(engine);
    assert_json(cordon(engine, "refusals --json")->json,
                "[{`host`:`h1.test`,`bundle`:`crm`},{`host`:`h2.test`},{`host`:`h3.test`}]");
    assert_json(cordon(engine, "refusals --json --last 2")->json,
                "[{`host`:`h2.test`},{`host`:`h3.test`}]");
    const Process *filtered = cordon(engine, "refusals --filter '!host:h1.*'");
    assert_contains(filtered->out, "h2.test");
    assert_lacks(filtered->out, "h1.test");
    assert_json(cordon(engine, "refusals --group bundle --json")->json, "{`groups`:[{`count`:3}]}");
    assert_contains(cordon(engine, "refusals --group Host")->out, "h3.test");
    assert_exit(cordon(engine, "refusals --follow --filter since:soon"), 2);
}

static void following_survives_a_restart_without_loss_or_repeats(void **state) {
    TestEngine *engine = *state;
    refuse_three_hosts(engine);
    g_autoptr(Process) follower = cordon_start(engine, "refusals --follow --csv");
    wait_until(strstr(process_read(follower), "h3.test"));
    test_engine_kill(engine);
    test_engine_launch(engine, "%s", "");
    assert_exit(cordon(engine, FETCH("crm", "https://h4.test/")), 3);
    wait_until(strstr(process_read(follower), "h4.test"));
    assert_string_equal(follower->out, cordon(engine, "refusals --csv")->out);
}

static void an_export_is_private_and_replaces_nothing_unasked(void **state) {
    TestEngine *engine = *state;
    refuse_three_hosts(engine);
    g_autofree char *path = write_file(scratch_folder(), "out.CSV", "precious");
    assert_exit(cordon(engine, "export %s", path), 2);
    assert_exit(cordon(engine, "export %s --force --filter since:soon", path), 2);
    assert_exit(cordon(engine, "export %s --force --dry-run", path), 2);
    assert_exit(cordon(engine, "ledger head %s --force --dry-run", path), 2);
    g_autofree char *kept = read_back(path);
    assert_string_equal(kept, "precious");

    assert_contains(cordon(engine, "export %s --force --filter h2", path)->out, "1 refusal to");
    g_autofree char *written = read_back(path);
    assert_true(g_str_has_prefix(written, "seq,time,"));
    assert_contains(written, ",h2.test,");
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
}

static void a_patch_travels_between_projects(void **state) {
    TestEngine *engine = *state;
    assert_exit(cordon(engine, "project add shop --yes"), 0);
    assert_exit(cordon(engine, "patch set timeoutMs 250 --yes"), 0);
    const Process *exported = cordon(engine, "patch export");
    assert_exit(cordon_fed(engine, exported->out, "--project shop patch import - --yes"), 0);
    assert_exit(cordon(engine, "patch unset timeoutMs --yes"), 0);
    assert_json(cordon(engine, "patch show --project shop --json")->json,
                "{`effective`:{`timeoutMs`:250}}");
    assert_json(cordon(engine, "patch export --set 'timeoutMs = 70'")->json, "{`timeoutMs`:70}");
    assert_string_equal(cordon(engine, "patch export")->out, "{}\n");
    assert_contains(cordon(engine, "project list")->out, "shop");
}

static void secrets_come_from_standard_input_and_never_back(void **state) {
    TestEngine *engine = *state;
    const char *set = "credential set crm --kind api --host a.test,b.test --field user=ops --yes";
    const Process *stored = cordon_fed(engine, "\xef\xbb\xbfhunter2-one\r\nhunter2-two\r\n",
                                       "%s --secret a --secret b", set);
    assert_exit(stored, 0);
    assert_lacks(stored->out, "hunter2");
    assert_json(cordon(engine, "credential list --json")->json,
                "[{`hosts`:[`a.test`,`b.test`],`fields`:{`user`:`ops`},`secrets`:[`a`,`b`]}]");

    assert_exit(cordon_fed(engine, "hunter2-new", "credential set crm --secret a --yes"), 0);

    const Process *in_words = cordon(engine, "%s --secret token=hunter2", set);
    assert_exit(in_words, 2);
    assert_lacks(in_words->err, "hunter2");
    assert_contains(cordon(engine, "%s --secret token", set)->err, "'token' is empty");
    assert_exit(cordon_fed(engine, "one line\n", "%s --secret a --secret b", set), 2);
    assert_exit(cordon(engine, "credential remove crm --yes"), 0);
}

static void schedules_are_added_listed_and_removed(void **state) {
    TestEngine *engine = *state;
    bundle_install(engine, &(BundleSketch){"tick", .nodes = ECHO_INPUT});
    assert_exit(cordon(engine, "schedule add x.tick.job.run --every 1h --yes"), 0);
    const char *name = json_text(json_at(cordon(engine, "schedule list --json")->json, "0.name"));
    assert_exit(cordon(engine, "schedule remove %s --yes", name), 0);
    assert_json(cordon(engine, "schedule list --json")->json, "[]");
}

static void the_kept_head_shows_that_a_restore_lost_records(void **state) {
    TestEngine *engine = *state;
    const char *folder = scratch_folder();
    assert_exit(cordon(engine, "project add early --yes"), 0);
    assert_exit(cordon(engine, "ledger backup %s/backup", folder), 0);
    assert_exit(cordon(engine, "project add late --yes"), 0);
    assert_exit(cordon(engine, "ledger verify"), 0);

    test_engine_stop(engine);
    assert_exit(cordon(engine, "ledger restore %s/backup", folder), 2);
    assert_exit(cordon(engine, "ledger restore %s/backup --yes", folder), 0);
    test_engine_launch(engine, "%s", "");
    assert_exit(cordon(engine, "ledger verify"), 1);
    assert_exit(cordon(engine, "ledger verify"), 1);
    assert_exit(cordon(engine, "ledger verify --forget-head"), 0);
    assert_exit(cordon(engine, "ledger verify"), 0);
}

static void an_exported_ledger_verifies_without_an_engine(void **state) {
    TestEngine *engine = *state;
    const char *folder = scratch_folder();
    refuse_three_hosts(engine);
    assert_exit(cordon(engine, "ledger head %s/head", folder), 0);
    const Process *exported = cordon(engine, "ledger export --since 1h");
    test_engine_stop(engine);

    g_autoptr(GString) text = g_string_new(exported->out);
    g_autofree char *whole = write_file(folder, "whole", text->str);
    assert_true(g_string_replace(text, "h2.test", "h9.test", 0) > 0);
    g_autofree char *edited = write_file(folder, "edited", text->str);
    assert_json(cordon(engine, "ledger verify %s --head %s/head --json", whole, folder)->json,
                "{`ok`:true}");
    assert_exit(cordon(engine, "ledger verify %s", edited), 1);
    assert_exit(cordon(engine, "engine status"), 4);
}

static void a_large_input_arrives_whole_and_an_oversized_one_is_named(void **state) {
    g_autofree char *filler = g_strnfill(33 << 20, ' ');
    g_autofree char *large = g_strdup_printf("[\"%.*s\", \"the end\"]", 9 << 20, filler);
    const Process *ran = cordon_fed(*state, large, "run trigger.manual --input - --json");
    assert_string_equal(json_text(json_at(ran->json, "payload.manual.1")), "the end");
    g_autofree char *oversized = g_strconcat("\"", filler, "\"", NULL);
    const Process *refused = cordon_fed(*state, oversized, "run trigger.manual --input -");
    assert_exit(refused, 2);
    assert_contains(refused->err, "larger than the limit of 32 MiB");
}

static void a_document_nested_too_deeply_is_named(void **state) {
    enum { DEEPEST_THAT_PARSES = 2048 };
    g_autofree char *opening = g_strnfill(DEEPEST_THAT_PARSES, '[');
    g_autofree char *closing = g_strnfill(DEEPEST_THAT_PARSES, ']');
    g_autofree char *document = g_strconcat(opening, closing, NULL);
    const Process *refused = cordon_fed(*state, document, "patch import - --dry-run");
    assert_exit(refused, 2);
    assert_contains(refused->err, "standard input: nested more than");
}

static void one_bundle_is_printed_with_its_digest_and_what_stops_it(void **state) {
    TestEngine *engine = *state;
    bundle_install(engine, &(BundleSketch){"crm", .hosts = "a.test", .nodes = NODE_FETCH});
    assert_exit(cordon(engine, "suspend crm --yes"), 0);
    const Process *printed = cordon(engine, "bundle crm");
    assert_contains(printed->out, "sha256:");
    assert_contains(printed->out, "Suspended");
}

static void a_denied_host_is_not_called_undeclared(void **state) {
    TestEngine *engine = *state;
    bundle_install(engine, &(BundleSketch){"crm", .hosts = "a.test", .nodes = NODE_FETCH});
    assert_exit(cordon(engine, "deny crm host a.test --yes"), 0);
    assert_exit(cordon(engine, FETCH("crm", "https://a.test/")), 3);
    assert_contains(cordon(engine, "refusals")->out, "a.test  denied");
    assert_exit(cordon(engine, FETCH("crm", "https://b.test/")), 3);
    assert_contains(cordon(engine, "refusals")->out, "b.test  undeclared");
    assert_json(cordon(engine, "refusals --json --filter 'code:undeclared denial'")->json,
                "{`host`:`a.test`}");
    assert_contains(cordon(engine, "refusals --group code")->out, "undeclared or denied host");
}

static void printed_groups_say_when_some_are_left_out(void **state) {
    TestEngine *engine = *state;
    refuse_three_hosts(engine);
    assert_lacks(cordon(engine, "refusals --group host")->out, "largest");
    for (int i = 0; i < 200; i++)
        api_post(engine, "/v1/run", "{`kind`:`x.crm.job.run`,`config`:{`url`:`https://%d.test`}}",
                 i);
    assert_contains(cordon(engine, "refusals --group host")->out, "the 200 largest");
}

static bool holds_a_file(const char *folder) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    return g_dir_read_name(listing) != NULL;
}

static void an_interrupted_export_leaves_no_file(void **state) {
    TestEngine *engine = *state;
    const char *folder = scratch_folder();
    kill(engine->process->pid, SIGSTOP);
    g_autoptr(Process) export = cordon_start(engine, "export %s/out.jsonl", folder);
    wait_until(holds_a_file(folder));
    kill(export->pid, SIGTERM);
    process_wait(export);
    kill(engine->process->pid, SIGCONT);
    assert_exit(export, 128 + SIGTERM);
    assert_false(holds_a_file(folder));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ENGINE_TEST(a_bundle_is_reviewed_installed_listed_and_removed),
        ENGINE_TEST(a_review_fails_on_widening_only_when_asked),
        ENGINE_TEST(check_follows_grants_and_denials),
        ENGINE_TEST(run_takes_json_from_words_files_and_standard_input),
        ENGINE_TEST(a_run_tells_a_refusal_from_a_failure),
        ENGINE_TEST(refusals_are_listed_filtered_and_grouped),
        ENGINE_TEST(following_survives_a_restart_without_loss_or_repeats),
        ENGINE_TEST(an_export_is_private_and_replaces_nothing_unasked),
        ENGINE_TEST(a_patch_travels_between_projects),
        ENGINE_TEST(secrets_come_from_standard_input_and_never_back),
        ENGINE_TEST(schedules_are_added_listed_and_removed),
        ENGINE_TEST(the_kept_head_shows_that_a_restore_lost_records),
        ENGINE_TEST(an_exported_ledger_verifies_without_an_engine),
        ENGINE_TEST(a_large_input_arrives_whole_and_an_oversized_one_is_named),
        ENGINE_TEST(a_document_nested_too_deeply_is_named),
        ENGINE_TEST(one_bundle_is_printed_with_its_digest_and_what_stops_it),
        ENGINE_TEST(a_denied_host_is_not_called_undeclared),
        ENGINE_TEST(printed_groups_say_when_some_are_left_out),
        ENGINE_TEST(an_interrupted_export_leaves_no_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
