// Gaps open and close with the policy, and each one's own changes close it.
#include "tests/support/bundle.h"
#include "tests/support/program.h"

static const json_t *gap(TestEngine *engine, const char *id) {
    return json_find(api_get(engine, "/v1/gaps")->json, "id", id);
}

static void install_feed(TestEngine *engine, const char *hosts) {
    bundle_install(
        engine, &(BundleSketch){"feed", .hosts = hosts, .nodes = NODE_FETCH, .credential = true});
}

static void grant(TestEngine *engine, const char *kind, const char *value) {
    api_change(engine, "default", "{`op`:`grant`,`bundle`:`feed`,`kind`:`%s`,`value`:`%s`}", kind,
               value);
}

static void store_credential(TestEngine *engine) {
    api_change(
        engine, "default",
        "{`op`:`credential_set`,`name`:`crm`,`kind`:`api`,`hosts`:[`a.test`],`secrets`:{`token`:`s3cret-s3cret`}}");
}

static void assert_open_until_fixed(TestEngine *engine, const char *id, const char *evidence) {
    const json_t *open = gap(engine, id);
    assert_json(open, "{`state`:`open`}");
    assert_contains(json_member_text(open, "evidence"), evidence);
    assert_json(api_get(engine, "/v1/summary")->json, "{`gaps_open`:1}");
    g_autofree char *fix = json_format(json_at(open, "changes"));
    const ApiReply *preview = api_change(engine, "default", "%.*s", (int)strlen(fix) - 2, fix + 1);
    assert_string_equal(json_text(json_at(preview->json, "gaps_closed.0")), id);
    assert_json(gap(engine, id), "{`state`:`closed`,`bundles`:[],`changes`:[]}");
}

static void by_default_only_the_standing_limits_are_open(void **state) {
    install_feed(*state, "a.test,*.b.test");
    assert_json(api_get(*state, "/v1/summary")->json, "{`gaps_open`:0}");
    assert_json(gap(*state, "ceiling"), "{`state`:`closed`,`in_zebflow`:`open`,`probe`:null}");
    assert_json(gap(*state, "script-bridge"), "{`state`:`inert`}");
    assert_json(gap(*state, "host-relay"), "{`state`:`open`,`standing`:true,`bundles`:[`feed`]}");
    assert_json(gap(*state, "opaque-tunnel"), "{`state`:`closed`}");
}

static void any_host_opens_only_by_consent(void **state) {
    const char *path = bundle_write(&(BundleSketch){"feed", .nodes = NODE_FETCH});
    api_change(*state, "default", "{`op`:`install`,`path`:`%s`,`any_host`:true}", path);
    assert_json(api_get(*state, "/v1/bundles")->json, "[{`gaps`:[`any-host`]}]");
    assert_open_until_fixed(*state, "any-host", "feed");
    assert_json(gap(*state, "host-relay"), "{`state`:`closed`}");
}

static void a_wildcard_over_a_public_suffix_is_wide(void **state) {
    install_feed(*state, "*.github.io,*.pages.github.io");
    assert_open_until_fixed(*state, "wide-wildcard", "*.github.io");
    grant(*state, "host", "*.amazonaws.com");
    assert_open_until_fixed(*state, "wide-wildcard", "*.amazonaws.com");
}

static void a_granted_function_opens_function_call(void **state) {
    install_feed(*state, "a.test");
    g_autoptr(json_t) pipeline = pipeline_make("nightly", NODE_SCRIPT("return 1"));
    g_autofree char *document = json_format(pipeline);
    api_change(*state, "default", "{`op`:`pipeline_add`,`document`:%s}", document);
    grant(*state, "function", "nightly");
    assert_open_until_fixed(*state, "function-call", "nightly");
}

static void a_revealed_secret_opens_credential_host(void **state) {
    install_feed(*state, "a.test");
    store_credential(*state);
    grant(*state, "secret", "crm.token");
    assert_open_until_fixed(*state, "credential-host", "crm.token");
    box_install(*state, ",`hosts`:[`a.test`],`secrets`:{`KEY`:`crm.token`}");
    assert_json(gap(*state, "opaque-tunnel"), "{`state`:`open`,`bundles`:[`box`]}");
    assert_open_until_fixed(*state, "credential-host", "box is handed");
}

static void a_widened_key_is_closed_at_whichever_layer_opened_it(void **state) {
    api_change(*state, "default", "{`op`:`patch_set`,`key`:`allowNet`,`value`:`on`}");
    assert_open_until_fixed(*state, "sandbox-widened", "dangerZone.allowNet");
    g_autofree char *patch =
        write_file(scratch_folder(), "p.json", "{\"dangerZone\":{\"allowTimers\":true}}");
    test_engine_stop(*state);
    test_engine_launch(*state, "--platform-patch %s", patch);
    assert_open_until_fixed(*state, "sandbox-widened", "dangerZone.allowTimers");
}

static void private_net_takes_the_flag_and_a_rule(void **state) {
    test_engine_stop(*state);
    test_engine_launch(*state, "--allow-private-net");
    install_feed(*state, "a.test");
    assert_json(gap(*state, "private-net"), "{`state`:`closed`}");
    grant(*state, "private", "127.0.0.1:8080");
    assert_open_until_fixed(*state, "private-net", "127.0.0.1:8080");
}

static void a_credential_for_a_public_suffix_is_wide(void **state) {
    const ApiReply *set =
        api_change(*state, "default",
                   "{`op`:`credential_set`,`name`:`crm`,`kind`:`api`,`hosts`:[`*.github.io`]}");
    assert_json(set->json, "{`gaps_opened`:[`wide-wildcard`]}");
    assert_contains(json_member_text(gap(*state, "wide-wildcard"), "evidence"), "credential crm");
    store_credential(*state);
    assert_json(gap(*state, "wide-wildcard"), "{`state`:`closed`}");
}

static void a_preview_counts_the_bundles_that_it_leaves_alone(void **state) {
    install_feed(*state, "a.test");
    bundle_install(*state, &(BundleSketch){"site", .hosts = "b.test", .nodes = NODE_FETCH});
    static const struct {
        const char *op, *bundle, *expected;
    } steps[] = {
        {"grant", "feed", "{`gaps_opened`:[`wide-wildcard`],`gaps_closed`:[]}"},
        {"grant", "site", "{`gaps_opened`:[],`gaps_closed`:[]}"},
        {"revoke", "feed", "{`gaps_opened`:[],`gaps_closed`:[]}"},
        {"revoke", "site", "{`gaps_opened`:[],`gaps_closed`:[`wide-wildcard`]}"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        assert_json(api_change(*state, "default",
                               "{`op`:`%s`,`bundle`:`%s`,`kind`:`host`,`value`:`*.github.io`}",
                               steps[i].op, steps[i].bundle)
                        ->json,
                    steps[i].expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ENGINE_TEST(a_preview_counts_the_bundles_that_it_leaves_alone),
        ENGINE_TEST(by_default_only_the_standing_limits_are_open),
        ENGINE_TEST(any_host_opens_only_by_consent),
        ENGINE_TEST(a_wildcard_over_a_public_suffix_is_wide),
        ENGINE_TEST(a_granted_function_opens_function_call),
        ENGINE_TEST(a_revealed_secret_opens_credential_host),
        ENGINE_TEST(a_widened_key_is_closed_at_whichever_layer_opened_it),
        ENGINE_TEST(private_net_takes_the_flag_and_a_rule),
        ENGINE_TEST(a_credential_for_a_public_suffix_is_wide),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
