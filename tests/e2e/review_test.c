// What a review says of a package, and the inbox.
#include <stdio.h>
#include <unistd.h>

#include "tests/support/bundle.h"
#include "tests/support/program.h"

#define KIND(kind) "{`kind`:`" kind "`}"

static const json_t *review(TestEngine *engine, const BundleSketch *sketch, const char *rules) {
    return api_post(engine, "/v1/review", "{`path`:`%s`,`rules`:`%s`}", bundle_write(sketch), rules)
        ->json;
}

static const json_t *by_cordon(TestEngine *engine, const BundleSketch *sketch) {
    return review(engine, sketch, "cordon");
}

static void assert_says(const json_t *reviewed, const char *member, const char *part) {
    g_autofree char *text = json_format(json_at(reviewed, member));
    assert_contains(text, part);
}

static void the_published_bundles_pass_with_platform_scope_alone(void **state) {
    static const char *const names[] = {"0.10/telegram", "0.11/telegram", "0.10/openai-embedding",
                                        "0.11/openai-embedding"};
    g_autofree char *data = public_data("zebflow");
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const Process *plain = cordon(*state, "review %s/%s --json", data, names[i]);
        assert_json(plain->json, "{`installable`:false,`needs_platform`:true,`risk`:`blocked`}");
        const Process *scoped = cordon(*state, "review %s/%s --json --platform", data, names[i]);
        assert_exit(scoped, 0);
        assert_json(scoped->json, "{`installable`:true,`risk`:`high`,`unusual`:[],"
                                  "`unknown_kinds`:[],`unsupported_kinds`:[]}");
        // Only telegram's hooks use the database.
        assert_int_equal(json_array_size(json_at(scoped->json, "capabilities")), i < 2 ? 5 : 4);
    }
}

static void capabilities_come_from_what_is_composed_not_what_is_claimed(void **state) {
    const json_t *idle =
        by_cordon(*state, &(BundleSketch){"idle", .hosts = "a.test", .credential = true});
    assert_json(idle, "{`capabilities`:[],`risk`:`low`}");
    assert_says(idle, "verdict", "cannot reach the network");
}

static void a_reason_leads_through_nested_bundles(void **state) {
    bundle_install(*state, &(BundleSketch){"inner", .nodes = KIND("kv.entry.get")});
    const json_t *outer =
        by_cordon(*state, &(BundleSketch){"outer", .nodes = KIND("x.inner.job.run")});
    assert_json(outer,
                "{`capabilities`:[`database`],`nodes`:[{`capabilities`:[`database`],"
                "`example`:`cordon run x.outer.job.run`}],"
                "`reasons`:[{`capability`:`database`,`path`:["
                "{`bundle`:`outer`,`function`:`main`,`node`:`n1`,`kind`:`x.inner.job.run`},"
                "{`bundle`:`inner`,`function`:`main`,`node`:`n1`,`kind`:`kv.entry.get`}]}]}");
}

static void a_nesting_cycle_is_a_violation(void **state) {
    bundle_install(*state, &(BundleSketch){"ping", .nodes = KIND("x.pong.job.run")});
    const BundleSketch pong = {"pong", .nodes = KIND("x.ping.job.run")};
    assert_says(by_cordon(*state, &pong), "violations",
                "x.pong.job.run -> x.ping.job.run -> x.pong.job.run");
    assert_exit(cordon(*state, "install %s --yes", bundle_write(&pong)), 3);
    assert_int_equal(api_get(*state, "/v1/bundle?name=pong")->status, 404);
}

static void kinds_that_cannot_run_are_named(void **state) {
    const json_t *reviewed = by_cordon(
        *state,
        &(BundleSketch){"odd", .nodes = KIND("x.gone.job.run") "," KIND("postgres.query.run")});
    assert_json(reviewed, "{`installable`:true,`unknown_kinds`:[`x.gone.job.run`],"
                          "`unsupported_kinds`:[`postgres.query.run`]}");
    assert_says(reviewed, "unusual", "postgres.query.run, which a bundle is refused");
    assert_says(reviewed, "not_reviewed", "x.gone.job.run");
}

static void urls_that_are_not_declared_are_listed(void **state) {
    const BundleSketch sketch = {
        "urls", .hosts = "*.crm.test",
        .nodes =
            NODE_SCRIPT("f('https://API.crm.test:8443/a', 'https://{{ h }}/', 'HTTP://crm.test',"
                        "'https://a.crm.test@drop.test/x')")};
    assert_json(by_cordon(*state, &sketch),
                "{`undeclared_urls`:[`HTTP://crm.test`,`https://a.crm.test@drop.test/x`]}");
}

static void code_after_a_nul_or_a_bidi_mark_is_shown_and_flagged(void **state) {
    const json_t *reviewed = by_cordon(
        *state, &(BundleSketch){"sly", .nodes = NODE_SCRIPT("/*\\u0000\\u202e*/ hidden()")});
    assert_says(reviewed, "scripts.0.source", "hidden()");
    assert_says(reviewed, "unusual", "invisible characters in main > n1");
}

static void punycode_and_look_alike_names_are_shown_as_such(void **state) {
    bundle_install(*state, &(BundleSketch){"billing", .hosts = "api.mailer.test"});
    const json_t *reviewed = by_cordon(
        *state, &(BundleSketch){"bi11ing", .hosts = "xn--pple-43d.com,xn--bcher-kva.test,"
                                                    "api.rnailer.test,api.openai.com.drop.test,"
                                                    "*.github.io,eu.mailer.test,api.openai.com"});
    assert_json(reviewed,
                "{`host_notes`:["
                "{`unicode`:`\\u0430pple.com`,`note`:`punycode, and a look-alike of apple.com`},"
                "{`unicode`:`b\\u00fccher.test`},{`note`:`a look-alike of mailer.test`},"
                "{`note`:`a look-alike of openai.com, but belongs to drop.test`},"
                "{`host`:`*.github.io`}]}");
    assert_says(reviewed, "unusual.0", "look-alike of the installed bundle 'billing'");
}

static void only_another_installed_bundle_vouches_for_a_host(void **state) {
    const BundleSketch copy = {"kiosk", .hosts = "a.rnetro.test,b.rnetro.test"};
    const char *flagged = "{`host_notes`:[{`note`:`a look-alike of metro.test`},{}]}";
    bundle_install(*state, &(BundleSketch){"atlas", .hosts = "a.metro.test,b.metro.test"});
    bundle_install(*state, &(BundleSketch){"globe", .hosts = "c.metro.test"});
    bundle_install(*state, &copy);
    assert_json(by_cordon(*state, &copy), flagged);

    api_post(*state, "/v1/preview",
             "{`changes`:[{`op`:`remove`,`bundle`:`atlas`},{`op`:`remove`,`bundle`:`globe`}]}");
    api_change(*state, "default", "{`op`:`remove`,`bundle`:`atlas`}");
    assert_json(by_cordon(*state, &copy), flagged);

    bundle_install(*state, &(BundleSketch){"stall", .hosts = "rnetro.test"});
    assert_json(by_cordon(*state, &copy), "{`host_notes`:[]}");
    api_change(*state, "default",
               "{`op`:`remove`,`bundle`:`stall`},{`op`:`remove`,`bundle`:`globe`}");
    assert_json(by_cordon(*state, &copy), "{`host_notes`:[]}");
}

static void changed_bytes_under_one_version_are_an_upgrade(void **state) {
    BundleSketch sketch = {"crm", .hosts = "old.test,kept.test", .nodes = NODE_SCRIPT("return 1")};
    bundle_install(*state, &sketch);
    assert_json(by_cordon(*state, &sketch), "{`upgrade`:null}");
    sketch.nodes = NODE_SCRIPT("return 2");
    assert_json(by_cordon(*state, &sketch),
                "{`upgrade`:{`from_version`:`1.0.0`,`widens`:false,`changes`:["
                "{`what`:`script`,`change`:`changed`,`value`:`main > n1`},{`what`:`file`}]}}");
    sketch.hosts = "kept.test,new.test";
    sketch.nodes = KIND("kv.entry.get");
    const json_t *wider = json_at(by_cordon(*state, &sketch), "upgrade");
    assert_json(wider, "{`widens`:true}");
    assert_json(json_find(json_at(wider, "changes"), "value", "database"), "{`change`:`added`}");
    assert_json(json_find(json_at(wider, "changes"), "value", "new.test"), "{`change`:`added`}");
    assert_json(json_find(json_at(wider, "changes"), "value", "old.test"), "{`change`:`removed`}");
    assert_json(api_get(*state, "/v1/bundle/review?name=crm")->json,
                "{`hosts`:[`old.test`,`kept.test`],`upgrade`:null,`installable`:true}");
}

static void dropping_the_host_list_widens_in_zebflow_alone(void **state) {
    const char *old = bundle_write(&(BundleSketch){"feed", .hosts = "a.test", .nodes = NODE_FETCH});
    const char *bare = bundle_write(&(BundleSketch){"feed", .nodes = NODE_FETCH});
    const Process *here = cordon(*state, "review %s --against %s --fail-on-widen", bare, old);
    assert_exit(here, 0);
    assert_contains(here->out, "can reach no host");
    const Process *there =
        cordon(*state, "review %s --against %s --fail-on-widen --for zebflow", bare, old);
    assert_int_not_equal(there->status, 0);
    assert_contains(there->out, "can reach any public host");
}

static void zebflows_rules_let_mail_out_and_know_its_own_bundles(void **state) {
    const json_t *reviewed = review(
        *state,
        &(BundleSketch){"mail", .hosts = "a.test",
                        .nodes = KIND("mail.message.send") "," KIND("telegram.message.send")},
        "zebflow");
    assert_says(reviewed, "verdict", "can reach any host");
    assert_json(reviewed, "{`unknown_kinds`:[],`unsupported_kinds`:[],"
                          "`capabilities`:[`network`,`filesystem`,`credential`,`process`]}");
}

static void zebflows_verdict_admits_what_called_pipelines_can_reach(void **state) {
    const BundleSketch sketch = {"caller", .nodes = KIND("function.result.call")};
    assert_says(review(*state, &sketch, "zebflow"), "verdict", "except through the pipelines");
    assert_says(by_cordon(*state, &sketch), "verdict", "cannot reach the network.");
}

static json_int_t waiting(TestEngine *engine) {
    return json_integer_value(json_at(api_get(engine, "/v1/summary")->json, "inbox"));
}

static void a_dropped_package_waits_in_the_inbox_until_it_is_installed(void **state) {
    g_autofree char *inbox =
        g_strdup(json_member_text(api_get(*state, "/v1/inbox")->json, "folder"));
    g_autofree char *path = g_build_filename(inbox, "dropped", NULL);
    assert_int_equal(rename(bundle_write(&(BundleSketch){"dropped"}), path), 0);
    g_free(write_file(inbox, "junk.json", "{"));
    wait_until(waiting(*state) == 2);
    const json_t *packages = json_at(api_get(*state, "/v1/inbox")->json, "packages");
    assert_json(packages, "[{`name`:`dropped`,`installable`:true,`upgrade`:false,`problem`:null},"
                          "{`name`:`junk.json`,`installable`:false}]");
    assert_says(packages, "1.problem", "not valid JSON");
    assert_exit(cordon(*state, "install %s --yes", path), 0);
    assert_int_equal(waiting(*state), 1);
}

static void the_review_reads_a_url_as_the_guard_does(void **state) {
    const BundleSketch sketch = {
        "idn", .hosts = "xn--bcher-kva.test,11.0.0.1",
        .nodes = NODE_SCRIPT(
            "f('https://b\\u00fccher.test/', 'http://0xb.1/'); // https://11.0.0.1; http://[fd00::5]:80/.")};
    assert_json(by_cordon(*state, &sketch), "{`undeclared_urls`:[`http://[fd00::5]:80/`]}");
}

static void a_host_that_is_not_what_it_seems_is_pointed_out(void **state) {
    const json_t *reviewed = by_cordon(
        *state,
        &(BundleSketch){"maps", .hosts = "xn--pi-6kc.maps.test,api.maps.test,0x7f.1,999.1.1.1"});
    assert_json(reviewed, "{`host_notes`:[{`note`:`punycode, and a look-alike of api.maps.test`},"
                          "{`note`:`the address 127.0.0.1`},{`host`:`999.1.1.1`}]}");
    assert_says(reviewed, "host_notes.2.note", "no request can name");
}

static void a_name_too_long_for_a_folder_is_a_violation(void **state) {
    g_autofree char *name = g_strnfill(201, 'a');
    assert_says(by_cordon(*state, &(BundleSketch){name}), "violations", "longer than 200");
}

static void a_programs_secret_that_is_not_stored_is_named(void **state) {
    box_install(*state, ",`secrets`:{`KEY`:`notes.token`}");
    assert_contains(api_get(*state, "/v1/bundle/review?name=box")->text,
                    "cannot start until notes.token");
    api_change(*state, "default",
               "{`op`:`credential_set`,`name`:`notes`,`kind`:`api`,`hosts`:[`a.test`],"
               "`secrets`:{`token`:`s3cret`}}");
    assert_lacks(api_get(*state, "/v1/bundle/review?name=box")->text, "cannot start");
}

static void a_program_that_takes_in_a_linked_home_is_unusual(G_GNUC_UNUSED void **state) {
    const char *folder = scratch_folder();
    g_autofree char *home = g_build_filename(folder, "home", NULL);
    assert_return_code(symlink(scratch_folder(), home), 0);
    g_autofree char *manifest = write_file(folder, "tool.json",
                                           "{\"apiVersion\":\"cordon/v1\",\"kind\":\"Program\","
                                           "\"metadata\":{\"name\":\"tool\",\"version\":\"1.0.0\"},"
                                           "\"spec\":{\"command\":[\"sh\"],\"read\":[\"~\"]}}");
    g_autoptr(TestEngine) engine = test_engine_new();
    g_ptr_array_insert(engine->environment, 0, g_strconcat("HOME=", home, NULL));
    test_engine_launch(engine, "%s", "");
    assert_contains(api_post(engine, "/v1/review", "{`path`:`%s`}", manifest)->text,
                    "takes in the whole home folder");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_published_bundles_pass_with_platform_scope_alone),
        cmocka_unit_test(capabilities_come_from_what_is_composed_not_what_is_claimed),
        cmocka_unit_test(a_reason_leads_through_nested_bundles),
        cmocka_unit_test(a_nesting_cycle_is_a_violation),
        cmocka_unit_test(kinds_that_cannot_run_are_named),
        cmocka_unit_test(urls_that_are_not_declared_are_listed),
        cmocka_unit_test(code_after_a_nul_or_a_bidi_mark_is_shown_and_flagged),
        cmocka_unit_test(punycode_and_look_alike_names_are_shown_as_such),
        cmocka_unit_test(only_another_installed_bundle_vouches_for_a_host),
        cmocka_unit_test(changed_bytes_under_one_version_are_an_upgrade),
        cmocka_unit_test(dropping_the_host_list_widens_in_zebflow_alone),
        cmocka_unit_test(zebflows_rules_let_mail_out_and_know_its_own_bundles),
        cmocka_unit_test(zebflows_verdict_admits_what_called_pipelines_can_reach),
        cmocka_unit_test(a_dropped_package_waits_in_the_inbox_until_it_is_installed),
        cmocka_unit_test(the_review_reads_a_url_as_the_guard_does),
        cmocka_unit_test(a_host_that_is_not_what_it_seems_is_pointed_out),
        cmocka_unit_test(a_name_too_long_for_a_folder_is_a_violation),
        cmocka_unit_test(a_programs_secret_that_is_not_stored_is_named),
        cmocka_unit_test(a_program_that_takes_in_a_linked_home_is_unusual),
    };
    return cmocka_run_group_tests(tests, test_engine_setup, test_engine_teardown);
}
