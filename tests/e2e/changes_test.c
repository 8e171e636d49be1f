// Preview and apply, through the API of a real engine.
#include <sqlite3.h>
#include <string.h>

#include "tests/support/bundle.h"

#define GRANT(bundle, kind, value) \
    "{`op`:`grant`,`bundle`:`" bundle "`,`kind`:`" kind "`,`value`:`" value "`}"
#define RULE(op, value) "{`op`:`" op "`,`bundle`:`crm`,`kind`:`host`,`value`:`" value "`}"
#define SET(key, value) "{`op`:`patch_set`,`key`:`" key "`,`value`:`" value "`}"
#define UNDO "{`op`:`undo`}"
#define KEY_CREDENTIAL                                                           \
    "{`op`:`credential_set`,`name`:`key`,`kind`:`api`,`hosts`:[`API.crm.test`]," \
    "`fields`:{`user`:`ops`},`secrets`:{`token`:`s3cret-value`}}"

static const BundleSketch crm = {
    .name = "crm", .hosts = "api.crm.test", .nodes = NODE_SCRIPT("return input") "," NODE_FETCH};

static const ApiReply *preview(TestEngine *engine, const char *changes) {
    return api_post(engine, "/v1/preview", "{`changes`:[%s],`replay`:true}", changes);
}

static const ApiReply *apply(TestEngine *engine, const ApiReply *previewed) {
    return api_post(engine, "/v1/apply", "{`token`:`%s`}",
                    json_member_text(previewed->json, "token"));
}

static const json_t *change(TestEngine *engine, const char *changes) {
    return api_change(engine, "default", "%s", changes)->json;
}

static void expect_problem(const ApiReply *reply, long status, const char *part) {
    assert_contains(reply->text, part);
    assert_int_equal(reply->status, status);
}

static const char *verdict(TestEngine *engine, const char *host) {
    return json_member_text(api_get(engine, "/v1/check?bundle=crm&url=http://%s/", host)->json,
                            "verdict");
}

static const json_t *effective(TestEngine *engine) {
    return json_at(api_get(engine, "/v1/patch")->json, "effective");
}

static void a_preview_changes_nothing_and_names_what_would_stop(void **state) {
    TestEngine *engine = *state;
    bundle_install(engine, &crm);
    bundle_install(engine,
                   &(BundleSketch){.name = "plain", .hosts = "a.test", .nodes = NODE_FETCH});
    const ApiReply *previewed = preview(engine, SET("ALLOWNET", " On "));
    assert_json(previewed->json,
                "{`widens`:true,`confirm`:`allowNet`,`breaks`:[`crm`],"
                "`gaps_opened`:[`sandbox-widened`],`changes`:[{`subject`:`dangerZone.allowNet`,"
                "`before`:`off (default)`,`after`:`on (project)`}]}");
    assert_json(effective(engine), "{`dangerZone`:{`allowNet`:false}}");

    assert_json(apply(engine, previewed)->json, "{`revision`:3}");
    assert_json(effective(engine), "{`dangerZone`:{`allowNet`:true}}");
    assert_json(preview(engine, SET("allowNet", "off"))->json, "{`widens`:false,`confirm`:null}");
    assert_json(preview(engine, SET("allowNet", "true"))->json, "{`changes`:[]}");
}

static void the_second_of_two_operators_is_told_who_changed_what(void **state) {
    TestEngine *engine = *state;
    const ApiReply *first = preview(engine, SET("timeoutMs", "2000"));
    const ApiReply *second = preview(engine, SET("allowTimers", "on"));
    assert_int_equal(apply(engine, first)->status, 200);
    expect_problem(apply(engine, second), 409, "timeoutMs: 1000 (default) -> 2000 (project)");
    expect_problem(apply(engine, first), 409, "stale_token");
    expect_problem(api_post(engine, "/v1/apply", "{`token`:`0.1.default`}"), 409, "no preview");
    assert_json(effective(engine), "{`timeoutMs`:2000,`dangerZone`:{`allowTimers`:false}}");
}

static void consent_is_bound_to_the_bytes_reviewed(void **state) {
    TestEngine *engine = *state;
    const char *folder = bundle_write(&crm);
    g_autofree char *install = g_strdup_printf("{`op`:`install`,`path`:`%s`}", folder);
    const ApiReply *previewed = preview(engine, install);
    assert_json(previewed->json, "{`widens`:true,`confirm`:`crm`}");
    g_free(write_file(folder, "later.txt", "added after the review"));
    expect_problem(apply(engine, previewed), 409, "changed since it was reviewed");

    g_autofree char *pinned =
        g_strdup_printf("{`op`:`install`,`path`:`%s`,`digest`:`%s`}", folder,
                        json_text(json_at(previewed->json, "reviews.0.digest")));
    expect_problem(preview(engine, pinned), 409, "changed since it was reviewed");
    assert_json(api_get(engine, "/v1/bundles")->json, "[]");
}

static void one_bad_change_spoils_the_whole_list_and_is_named(void **state) {
    TestEngine *engine = *state;
    bundle_install(engine, &crm);
    static const struct {
        const char *changes;
        long status;
        const char *part;
    } cases[] = {
        {RULE("grant", "b.test") "," RULE("grant", "b.test:80"), 400, "change 2 of 2: 'b.test:80'"},
        {SET("alowNet", "on"), 400, "did you mean 'allowNet'"},
        {SET("timeoutMs", "1"), 400, "5 to 60000"},
        {SET("timeoutMs", "2.5"), 400, "a whole number"},
        {SET("bodyBytes", "5MB"), 400, "bytes, KiB, MiB or GiB"},
        {SET("depth", "2s"), 400, "a whole number"},
        {RULE("grant", "a.test,b.test"), 400, "without commas"},
        {SET("allowNet", "maybe"), 400, "on or off"},
        {SET("localFetchRoot", "../other"), 400, "inside the project's files"},
        {SET("privateNet.allow", "10.0.0.5:80"), 403, "--allow-private-net"},
        {GRANT("crm", "private", "10.0.0.5:80"), 403, "--allow-private-net"},
        {GRANT("crn", "host", "b.test"), 404, "did you mean 'crm'"},
        {GRANT("crm", "function", "tidy"), 404, "no pipeline 'tidy'"},
        {GRANT("crm", "secret", "key.token"), 404, "no credential 'key'"},
        {GRANT("crm", "path", "/etc"), 400, "inside the project's files"},
        {GRANT("crm", "capability", "database"), 400, "nothing that 'crm' composes"},
        {RULE("grant", "*"), 400, "--any-host"},
        {RULE("grant", "169.254.0.9"), 400, "link-local addresses never open"},
        {"{`op`:`schedule_add`,`kind`:`mail.message.send`,`every`:`1s`}", 400, "cannot run"},
        {RULE("revoke", "api.crm.test"), 400, "cordon deny crm host"},
        {RULE("deny", "*.b.test") "," RULE("grant", "a.b.test"), 400, "while '*.b.test' is denied"},
        {"{`op`:`patch_import`,`document`:{`dangerZone`:{`allowNett`:true}}}", 400, "allowNett"},
        {"{`op`:`patch_set`,`key`:`allowNet`,`value`:`on`,`for`:`soon`}", 400, "for"},
        {"{`op`:`remove`,`bundle`:`crm`,`allow_private_net`:true}", 400, "allow_private_net"},
        {"{`op`:`grant`,`bundle`:`crm`}", 400, "needs 'kind'"},
        {"{`op`:`project_add`,`name`:`../up`}", 400, "cannot name a project"},
        {"{`op`:`credential_set`,`name`:`key`,`kind`:`api`}", 400, "--host"},
        {"{`op`:`schedule_add`,`kind`:`x.crm.job.rum`,`every`:`1s`}", 404, "x.crm.job.run"},
        {UNDO, 400, "left to undo"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_problem(preview(engine, cases[i].changes), cases[i].status, cases[i].part);
    assert_json(api_get(engine, "/v1/patch")->json, "{`revision`:1}");
}

static void a_change_is_in_force_for_the_next_decision(void **state) {
    TestEngine *engine = *state;
    bundle_install(engine, &crm);
    change(engine, RULE("grant", "B.test."));
    assert_string_equal(verdict(engine, "b.test"), "allow");
    assert_json(change(engine, RULE("revoke", "b.test")), "{`widens`:false,`breaks`:[`crm`]}");
    assert_string_equal(verdict(engine, "b.test"), "undeclared");

    change(engine, RULE("deny", "*.crm.test"));
    assert_string_equal(verdict(engine, "api.crm.test"), "undeclared");
    assert_json(api_get(engine, "/v1/bundles")->json,
                "[{`hosts`:[`api.crm.test`],`grants`:[{`effect`:`deny`,`value`:`*.crm.test`}]}]");
    assert_json(change(engine, RULE("revoke", "*.crm.test")), "{`widens`:true}");
    assert_string_equal(verdict(engine, "api.crm.test"), "allow");
}

static void undo_walks_back_one_apply_at_a_time(void **state) {
    TestEngine *engine = *state;
    bundle_install(engine, &crm);
    change(engine, SET("timeoutMs", "2000"));
    change(engine, SET("timeoutMs", "3000") "," RULE("grant", "b.test"));
    test_engine_stop(engine);
    test_engine_launch(engine, "%s", "");

    change(engine, UNDO);
    assert_json(effective(engine), "{`timeoutMs`:2000}");
    assert_string_equal(verdict(engine, "b.test"), "undeclared");
    change(engine, UNDO);
    assert_json(effective(engine), "{`timeoutMs`:1000}");
    expect_problem(preview(engine, UNDO), 400, "left to undo");
    assert_json(json_at(api_get(engine, "/v1/history")->json, "0"), "{`op`:`undo`,`revision`:5}");
}

static void undo_gives_nothing_to_a_later_bundle_of_the_same_name(void **state) {
    TestEngine *engine = *state;
    bundle_install(engine, &crm);
    change(engine, RULE("grant", "b.test"));
    change(engine, RULE("revoke", "b.test"));
    change(engine, "{`op`:`remove`,`bundle`:`crm`}");
    bundle_install(engine, &crm);
    expect_problem(preview(engine, UNDO), 400, "left to undo");
}

static void what_expires_gives_way_to_what_it_replaced(void **state) {
    TestEngine *engine = *state;
    bundle_install(engine, &crm);
    change(engine, SET("timeoutMs", "2000") "," RULE("deny", "api.crm.test"));
    change(engine, "{`op`:`patch_set`,`key`:`timeoutMs`,`value`:`9000`,`for`:`2s`},"
                   "{`op`:`grant`,`bundle`:`crm`,`kind`:`host`,`value`:`api.crm.test`,`for`:`2s`},"
                   "{`op`:`grant`,`bundle`:`crm`,`kind`:`host`,`value`:`b.test`,`for`:`1h`}");
    test_engine_kill(engine);
    test_engine_launch(engine, "%s", "");

    wait_until(json_find(api_get(engine, "/v1/history")->json, "op", "expire"));
    assert_json(effective(engine), "{`timeoutMs`:2000}");
    assert_string_equal(verdict(engine, "api.crm.test"), "undeclared");
    assert_string_equal(verdict(engine, "b.test"), "allow");
}

static void shortening_a_denial_is_a_widening(void **state) {
    TestEngine *engine = *state;
    bundle_install(engine, &crm);
    change(engine, "{`op`:`suspend`,`bundle`:`crm`}");
    assert_json(preview(engine, "{`op`:`suspend`,`bundle`:`crm`,`for`:`1h`}")->json,
                "{`widens`:true}");
}

static void an_upgrade_keeps_denials_and_hosts_but_not_secrets(void **state) {
    TestEngine *engine = *state;
    bundle_install(engine, &crm);
    change(engine, KEY_CREDENTIAL "," GRANT("crm", "secret", "key") "," RULE(
                       "grant", "b.test") ","
                                          "{`op`:`withhold`,`bundle`:`crm`,`value`:`FS`}");
    BundleSketch next = crm;
    next.hosts = "api.crm.test,cdn.crm.test";
    const json_t *upgraded =
        api_change(engine, "default", "{`op`:`install`,`path`:`%s`}", bundle_write(&next))->json;
    assert_json(upgraded, "{`confirm`:`crm`,`reviews`:[{`upgrade`:{`grants_kept`:[`host b.test`],"
                          "`grants_dropped`:[`secret key.token`]}}]}");
    assert_json(
        api_get(engine, "/v1/bundles")->json,
        "[{`withheld`:[`filesystem`],`grants`:[{`value`:`b.test`},{`value`:`filesystem`}]}]");
}

static void a_credential_is_never_shown_and_keeps_what_a_change_leaves_out(void **state) {
    TestEngine *engine = *state;
    bundle_install(engine, &crm);
    assert_lacks(api_change(engine, "default", KEY_CREDENTIAL)->text, "s3cret");
    assert_json(change(engine, "{`op`:`credential_set`,`name`:`key`,`hosts`:[`*.crm.test`]}"),
                "{`widens`:true,`confirm`:`key`}");
    assert_json(
        api_get(engine, "/v1/credentials")->json,
        "[{`kind`:`api`,`hosts`:[`*.crm.test`],`fields`:{`user`:`ops`},`secrets`:[`token`]}]");
    assert_lacks(api_get(engine, "/v1/ledger/export")->text, "s3cret");

    change(engine, GRANT("crm", "secret", "key.token"));
    change(engine, "{`op`:`revoke`,`bundle`:`crm`,`kind`:`secret`,`value`:`key.token`}");
    change(engine, GRANT("crm", "secret", "key.token"));
    change(engine, "{`op`:`credential_remove`,`name`:`key`}");
    assert_json(api_get(engine, "/v1/bundles")->json, "[{`grants`:[]}]");
    expect_problem(preview(engine, UNDO), 400, "left to undo");
}

static void projects_share_nothing_and_outlive_a_restart(void **state) {
    TestEngine *engine = *state;
    const char *folder = bundle_install(engine, &crm);
    change(engine, "{`op`:`project_add`,`name`:`shop`}");
    g_autoptr(json_t) pipeline = pipeline_make("tidy", NODE_SCRIPT("return 1"));
    g_autofree char *document = json_format(pipeline);
    api_change(engine, "shop",
               "{`op`:`install`,`path`:`%s`},{`op`:`pipeline_add`,`document`:%s},"
               "{`op`:`schedule_add`,`kind`:`tidy`,`every`:`90m`}," KEY_CREDENTIAL
               "," SET("allowTimers", "on"),
               folder, document);
    change(engine, "{`op`:`remove`,`bundle`:`crm`}");
    test_engine_kill(engine);
    test_engine_launch(engine, "%s", "");

    assert_json(api_get(engine, "/v1/projects")->json,
                "[{`name`:`default`,`bundles`:0,`revision`:2},{`name`:`shop`,`bundles`:1}]");
    assert_json(api_get(engine, "/v1/bundles?project=shop")->json, "[{`state`:`active`}]");
    assert_json(api_get(engine, "/v1/pipelines?project=shop")->json, "[{`name`:`tidy`}]");
    assert_json(api_get(engine, "/v1/schedules?project=shop")->json, "[{`every`:`1h30m`}]");
    assert_json(api_get(engine, "/v1/credentials?project=shop")->json, "[{`name`:`key`}]");
    assert_json(api_get(engine, "/v1/credentials")->json, "[]");
    assert_json(effective(engine), "{`dangerZone`:{`allowTimers`:false}}");
    expect_problem(api_get(engine, "/v1/bundles?project=shpo"), 404, "did you mean 'shop'");
}

static void the_platform_layer_lies_between_defaults_and_project(void **state) {
    TestEngine *engine = *state;
    g_autofree char *file = write_file(scratch_folder(), "platform.json",
                                       "\xef\xbb\xbf{\r\n\"timeoutMs\": 5000\r\n}\r\n");
    test_engine_stop(engine);
    test_engine_launch(engine, "--platform-patch %s", file);
    assert_json(effective(engine), "{`timeoutMs`:5000,`hostKillTimeoutMs`:5005}");
    assert_json(change(engine, SET("timeoutMs", "2000")), "{`widens`:false}");
    assert_json(json_find(json_at(api_get(engine, "/v1/patch")->json, "keys"), "key", "timeoutMs"),
                "{`default`:`1000`,`platform`:`5000`,`project`:`2000`,`effective`:`2000`}");
    assert_json(change(engine, "{`op`:`patch_import`,`document`:{}}"), "{`widens`:true}");
}

static void an_unreadable_platform_patch_stops_the_start_and_is_named(void **state) {
    TestEngine *engine = *state;
    test_engine_stop(engine);
    g_autofree char *file = write_file(scratch_folder(), "platform.json", "{\"timeoutMS\": 1}");
    const Process *start = cordon(engine, "engine start --platform-patch %s", file);
    assert_exit(start, 2);
    assert_contains(start->err, "platform.json: timeoutMs: 1 is outside its range");
    start = cordon(engine, "engine start --platform-patch %s.gone", file);
    assert_exit(start, 2);
    assert_contains(start->err, "platform.json.gone");
}

static void damage_stored_packages(const TestEngine *engine) {
    g_autofree char *path = g_build_filename(engine->home, "store", "cordon.db", NULL);
    sqlite3 *database;
    assert_int_equal(sqlite3_open_v2(path, &database, SQLITE_OPEN_READWRITE, NULL), SQLITE_OK);
    const char *damage = "UPDATE blob SET bytes = CAST(replace(hex(bytes), '0', '1') AS BLOB)";
    assert_int_equal(sqlite3_exec(database, damage, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(database);
}

static void bytes_that_no_longer_match_their_digest_do_not_run_until_reinstalled(void **state) {
    TestEngine *engine = *state;
    const char *folder = bundle_install(engine, &crm);
    change(engine, RULE("grant", "b.test"));
    test_engine_stop(engine);
    damage_stored_packages(engine);
    test_engine_launch(engine, "%s", "");

    assert_json(api_get(engine, "/v1/bundle?name=crm")->json, "{`state`:`tampered`}");
    assert_contains(api_post(engine, "/v1/run", "{`kind`:`x.crm.job.run`}")->text,
                    "digest_mismatch");
    api_change(engine, "default", "{`op`:`install`,`path`:`%s`}", folder);
    test_engine_stop(engine);
    test_engine_launch(engine, "%s", "");
    assert_string_equal(verdict(engine, "b.test"), "allow");
}

static const char *random_change(GRand *random) {
    static const char *const changes[] = {
        RULE("grant", "b.test"),
        RULE("deny", "b.test"),
        RULE("revoke", "b.test"),
        RULE("grant", "*.b.test"),
        RULE("deny", "*.test"),
        RULE("revoke", "*.test"),
        SET("allowNet", "on"),
        SET("allowNet", "off"),
        SET("timeoutMs", "70"),
        SET("capabilities", ""),
        "{`op`:`patch_unset`,`key`:`allowNet`}",
        UNDO,
    };
    return changes[g_rand_int_range(random, 0, G_N_ELEMENTS(changes))];
}

static void expect_in_force(TestEngine *engine, const json_t *previewed) {
    assert_true(json_equal(json_at(previewed, "patch"),
                           json_at(api_get(engine, "/v1/patch")->json, "project")));
    const json_t *shown = json_at(previewed, "changes.0");
    const json_t *recorded = json_at(api_get(engine, "/v1/history?limit=1")->json, "0");
    if (shown)
        assert_contains(json_member_text(recorded, "summary"), json_member_text(shown, "summary"));
    const char *rule = shown ? json_member_text(shown, "subject") : "";
    if (!g_str_has_prefix(rule, "crm host "))
        return;
    const json_t *grant = json_find(json_at(api_get(engine, "/v1/bundles")->json, "0.grants"),
                                    "value", rule + strlen("crm host "));
    const char *effect = !grant                                                    ? NULL
                         : g_str_equal(json_member_text(grant, "effect"), "grant") ? "granted"
                                                                                   : "denied";
    assert_int_equal(g_strcmp0(effect, json_member_text(shown, "after")), 0);
}

static void a_preview_equals_what_apply_then_does_and_what_a_restart_finds(void **state) {
    TestEngine *engine = *state;
    bundle_install(engine, &crm);
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int round = 0; round < 120; round++) {
        const ApiReply *previewed = preview(engine, random_change(random));
        if (previewed->status != 200)
            continue;
        assert_int_equal(apply(engine, previewed)->status, 200);
        if (round % 40 == 39) {
            test_engine_kill(engine);
            test_engine_launch(engine, "%s", "");
        }
        expect_in_force(engine, previewed->json);
    }
}

static void times_and_sizes_can_be_typed_with_their_units(void **state) {
    change(*state,
           SET("timeoutMs", "2s") "," SET("bodyBytes", " 5 mib") "," SET("maxSourceBytes", "2KiB"));
    assert_json(effective(*state),
                "{`timeoutMs`:2000,`maxSourceBytes`:2048,`limits`:{`bodyBytes`:5242880}}");
}

static void keys_without_effect_are_shown_inert_and_open_no_gap(void **state) {
    static const char *const inert[] = {"dangerZone.allowImport", "dangerZone.disableLoopGuards",
                                        "maxOps", NULL};
    const json_t *keys = json_at(api_get(*state, "/v1/patch")->json, "keys");
    assert_true(json_array_size(keys) > G_N_ELEMENTS(inert));
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const json_t *key = json_array_get(keys, i);
        assert_int_equal(json_is_true(json_at(key, "inert")),
                         g_strv_contains(inert, json_member_text(key, "key")));
    }
    assert_json(change(*state, SET("allowImport", "on") "," SET("disableLoopGuards",
                                                                "on") "," SET("maxOps", "2000000")),
                "{`gaps_opened`:[]}");
}

static void a_preview_promises_no_more_than_will_hold(void **state) {
    bundle_install(*state, &crm);
    assert_json(preview(*state, RULE("grant", "b.test"))->json,
                "{`opens`:[`crm can reach b.test`]}");
    assert_contains(preview(*state, RULE("grant", "10.0.0.9"))->text, "a private grant opens");
    assert_contains(preview(*state, SET("hostKillTimeoutMs", "100"))->text, "in force as 1005");
    change(*state, RULE("deny", "*.ads.test"));
    assert_contains(preview(*state, RULE("revoke", "*.ads.test"))->text, "as far as its declared");
    change(*state, "{`op`:`withhold`,`bundle`:`crm`,`value`:`network`}");
    assert_contains(preview(*state, RULE("grant", "b.test"))->text, "once it has the capability");
}

static void undo_passes_over_what_the_engine_could_no_longer_honour(void **state) {
    TestEngine *engine = *state;
    test_engine_stop(engine);
    test_engine_launch(engine, "--allow-private-net");
    bundle_install(engine, &crm);
    change(engine, RULE("grant", "b.test"));
    change(engine,
           GRANT("crm", "private", "10.0.0.5:80") "," SET("privateNet.allow", "10.0.0.5:80"));
    change(engine, "{`op`:`revoke`,`bundle`:`crm`,`kind`:`private`,`value`:`10.0.0.5:80`},"
                   "{`op`:`patch_unset`,`key`:`privateNet.allow`}");
    test_engine_stop(engine);
    test_engine_launch(engine, "--allow-private-net=off");
    assert_json(change(engine, UNDO), "{`changes`:[{`summary`:`revoke crm host b.test`}]}");
}

static void a_removal_staged_with_an_install_says_that_it_deletes(G_GNUC_UNUSED void **state) {
    g_autoptr(TestEngine) engine = test_engine_start();
    bundle_install(engine, &(BundleSketch){"notes", .nodes = NODE_FETCH});
    const char *next = bundle_write(&(BundleSketch){"notes", "2.0.0", .nodes = NODE_FETCH});
    const ApiReply *upgrade =
        api_post(engine, "/v1/preview", "{`changes`:[{`op`:`install`,`path`:`%s`}]}", next);
    assert_lacks(json_text(json_at(upgrade->json, "changes.0.summary")), "deleting");
    const ApiReply *afresh = api_change(
        engine, "default", "{`op`:`remove`,`bundle`:`notes`},{`op`:`install`,`path`:`%s`}", next);
    assert_contains(json_text(json_at(afresh->json, "changes.0.summary")),
                    "deleting its own files and stored values");
}

static void a_preview_says_what_ends_that_had_no_end(void **state) {
    TestEngine *engine = *state;
    bundle_install(engine, &crm);
    change(engine,
           "{`op`:`suspend`,`bundle`:`crm`}," RULE("grant", "a.test") "," RULE("deny", "b.test"));
    assert_json(preview(engine, "{`op`:`suspend`,`bundle`:`crm`,`for`:`1h`}")->json,
                "{`changes`:[{`summary`:`suspend crm (it had no end before)`}],`widens`:true,"
                "`opens`:[`once that runs out, crm is no longer suspended`]}");
    assert_contains(preview(engine, "{`op`:`remove`,`bundle`:`crm`}")->text,
                    "and its 2 grants and denials");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ENGINE_TEST(a_preview_says_what_ends_that_had_no_end),
        ENGINE_TEST(a_preview_changes_nothing_and_names_what_would_stop),
        ENGINE_TEST(the_second_of_two_operators_is_told_who_changed_what),
        ENGINE_TEST(consent_is_bound_to_the_bytes_reviewed),
        ENGINE_TEST(one_bad_change_spoils_the_whole_list_and_is_named),
        ENGINE_TEST(a_change_is_in_force_for_the_next_decision),
        ENGINE_TEST(undo_walks_back_one_apply_at_a_time),
        ENGINE_TEST(undo_gives_nothing_to_a_later_bundle_of_the_same_name),
        ENGINE_TEST(what_expires_gives_way_to_what_it_replaced),
        ENGINE_TEST(shortening_a_denial_is_a_widening),
        ENGINE_TEST(an_upgrade_keeps_denials_and_hosts_but_not_secrets),
        ENGINE_TEST(a_credential_is_never_shown_and_keeps_what_a_change_leaves_out),
        ENGINE_TEST(projects_share_nothing_and_outlive_a_restart),
        ENGINE_TEST(the_platform_layer_lies_between_defaults_and_project),
        ENGINE_TEST(an_unreadable_platform_patch_stops_the_start_and_is_named),
        ENGINE_TEST(bytes_that_no_longer_match_their_digest_do_not_run_until_reinstalled),
        ENGINE_TEST(a_preview_equals_what_apply_then_does_and_what_a_restart_finds),
        ENGINE_TEST(times_and_sizes_can_be_typed_with_their_units),
        ENGINE_TEST(keys_without_effect_are_shown_inert_and_open_no_gap),
        ENGINE_TEST(a_preview_promises_no_more_than_will_hold),
        ENGINE_TEST(undo_passes_over_what_the_engine_could_no_longer_honour),
        cmocka_unit_test(a_removal_staged_with_an_install_says_that_it_deletes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
