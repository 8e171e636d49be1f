// From a real refusal to its fix: what the engine explains, stages and replays.
#include "tests/support/rig.h"

static const BundleSketch crm = {.name = "crm", .hosts = "api.test", .nodes = NODE_FETCH};

static const json_t *fetch(Rig *rig, const char *url) {
    g_autofree char *config = g_strdup_printf("`url`:`%s`", url);
    return rig_run(rig, "crm", config);
}

static const json_t *explained(Rig *rig) {
    return json_at(api_get(rig->engine, "/v1/refusals?explain=1&limit=1")->json, "rows.0");
}

static const json_t *replay(Rig *rig, const char *changes) {
    return api_post(rig->engine, "/v1/preview", "{`changes`:%s,`replay`:true}", changes)->json;
}

static void apply(Rig *rig, const json_t *preview) {
    const char *token = json_member_text(preview, "token");
    assert_int_equal(api_post(rig->engine, "/v1/apply", "{`token`:`%s`}", token)->status, 200);
}

static void the_fix_of_a_refusal_covers_every_layer_and_admits_its_calls(void **state) {
    Rig *rig = *state;
    bundle_install(rig->engine, &crm);
    for (int i = 0; i < 3; i++)
        assert_refused(fetch(rig, "http://OTHER.test:8000/x"), "FW_EGRESS_UNDECLARED_HOST");
    const json_t *changes = json_at(explained(rig), "changes");
    assert_json(changes, "[{`kind`:`host`,`value`:`other.test`},{`kind`:`private`}]");

    g_autofree char *fix = json_format(changes);
    const json_t *preview = replay(rig, fix);
    assert_json(preview,
                "{`replay`:{`admitted`:3,`refused`:0,`hosts`:[{`host`:`other.test`,`count`:3}]}}");
    apply(rig, preview);
    assert_ran(fetch(rig, "http://OTHER.test:8000/x"));
    assert_json(explained(rig), "{`steps`:[],`changes`:[]}");
}

static void a_declared_host_at_a_private_address_is_refused_as_private(void **state) {
    Rig *rig = *state;
    bundle_install(rig->engine, &crm);
    const json_t *reply = fetch(rig, "http://api.test/");
    assert_refused(reply, "FW_EGRESS_DENIED");
    assert_contains(rig_message(reply), "127.0.0.1; it needs 'cordon grant crm private 127.0.0.1:");
}

static void no_proxy_does_not_send_localhost_around_the_guard(void **state) {
    Rig *rig = *state;
    g_ptr_array_add(rig->engine->environment, g_strdup("NO_PROXY=localhost"));
    rig_restart(rig);
    bundle_install(rig->engine, &crm);
    rig_rule(rig, "grant", "crm", "host", "localhost");
    g_autofree char *url = g_strdup_printf("http://localhost:%d/", origin_port(rig->origin));
    assert_refused(fetch(rig, url), "FW_EGRESS_DENIED");
    assert_json(rig_last_refusal(rig), "{`host`:`localhost`}");
    assert_int_equal(origin_connections(rig->origin), 0);
}

static void a_preview_counts_the_admitted_calls_that_it_would_refuse(void **state) {
    Rig *rig = *state;
    rig_install(rig, &crm);
    assert_ran(fetch(rig, "http://api.test/"));
    assert_ran(fetch(rig, "http://api.test/"));
    assert_refused(fetch(rig, "http://other.test/"), "FW_EGRESS_UNDECLARED_HOST");
    assert_json(api_get(rig->engine, "/v1/bundle?name=crm")->json,
                "{`host_use`:[{`host`:`api.test`,`standing`:`declared`,`calls`:2},"
                "{`host`:`other.test`,`standing`:`undeclared`,`calls`:0,`refused`:1}]}");
    assert_json(replay(rig, "[{`op`:`deny`,`bundle`:`crm`,`kind`:`host`,`value`:`*.test`}]"),
                "{`replay`:{`admitted`:0,`refused`:2},`stops`:[{`bundle`:`crm`,`runs`:3}]}");
}

static void closing_the_sandbox_replays_the_fetches_of_scripts_alone(void **state) {
    Rig *rig = *state;
    rig_patch(rig, "allowNet", "on");
    assert_ran(rig_node(rig, "javascript.script.run",
                        "`source`:`return (await fetch('http://api.test/')).status`", "{}"));
    assert_ran(rig_node(rig, "http.response.fetch", "`url`:`http://api.test/`", "{}"));
    assert_json(replay(rig, "[{`op`:`patch_unset`,`key`:`allowNet`}]"), "{`replay`:{`refused`:1}}");
}

static void admitted_and_refused_calls_are_all_counted(void **state) {
    Rig *rig = *state;
    rig_install(rig, &crm);
    for (int i = 0; i < 5; i++)
        fetch(rig, i < 2 ? "http://api.test/" : "http://other.test/");
    wait_until(json_integer_value(
                   json_at(api_get(rig->engine, "/v1/bundle?name=crm")->json, "refused")) == 3);
    assert_json(api_get(rig->engine, "/v1/bundle?name=crm")->json,
                "{`host_use`:[{`host`:`api.test`,`calls`:2,`refused`:0},"
                "{`host`:`other.test`,`calls`:0,`refused`:3}]}");
}

static void the_hosts_learnt_from_a_first_run_are_exactly_those_it_needs(void **state) {
    Rig *rig = *state;
    rig_install(rig, &(BundleSketch){"crm", .nodes = NODE_FETCH});
    rig_admit(rig, "crm");
    const char *urls[] = {"http://API.test/a", "http://other.test./b"};
    json_t *fixes = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(urls); i++) {
        assert_refused(fetch(rig, urls[i]), "FW_EGRESS_UNDECLARED_HOST");
        json_array_extend(fixes, json_at(explained(rig), "changes"));
    }
    assert_json(fixes, "[{`kind`:`host`,`value`:`api.test`},{`kind`:`host`,`value`:`other.test`}]");
    g_autofree char *fix = json_format(fixes);
    json_decref(fixes);
    apply(rig, replay(rig, fix));
    for (size_t i = 0; i < G_N_ELEMENTS(urls); i++)
        assert_ran(fetch(rig, urls[i]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(the_fix_of_a_refusal_covers_every_layer_and_admits_its_calls),
        RIG_TEST(a_declared_host_at_a_private_address_is_refused_as_private),
        RIG_TEST(no_proxy_does_not_send_localhost_around_the_guard),
        RIG_TEST(a_preview_counts_the_admitted_calls_that_it_would_refuse),
        RIG_TEST(closing_the_sandbox_replays_the_fetches_of_scripts_alone),
        RIG_TEST(admitted_and_refused_calls_are_all_counted),
        RIG_TEST(the_hosts_learnt_from_a_first_run_are_exactly_those_it_needs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
