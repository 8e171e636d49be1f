// Probes hold by default, and each turns when its gap is opened.
#include "tests/support/rig.h"

// The ids of the gaps whose probe did not hold, as a new string.
static char *breached(Rig *rig) {
    const ApiReply *reply = api_post(rig->engine, "/v1/gaps/probe", "{}");
    assert_int_equal(reply->status, 200);
    assert_lacks(reply->text, "not proved");
    GString *ids = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(reply->json); i++) {
        const json_t *gap = json_array_get(reply->json, i);
        if (g_strcmp0(json_text(json_at(gap, "probe.result")), "breached") == 0)
            g_string_append(ids, json_member_text(gap, "id"));
    }
    return g_string_free(ids, FALSE);
}

static void assert_breached(Rig *rig, const char *expected) {
    g_autofree char *ids = breached(rig);
    assert_string_equal(ids, expected);
}

static void every_probe_holds_by_default_and_leaves_no_mark(void **state) {
    Rig *rig = *state;
    rig_patch(rig, "privateNet.allow", NULL);
    rig_patch(rig, "outboundCalls", "0");
    assert_breached(rig, "");
    const json_t *gaps = api_get(rig->engine, "/v1/gaps")->json;
    static const char *const probed[] = {"ceiling",         "any-host",       "function-call",
                                         "credential-host", "unchecked-node", "wide-wildcard",
                                         "sandbox-widened", "private-net",    "scheduler-root"};
    for (size_t i = 0; i < G_N_ELEMENTS(probed); i++)
        assert_json(json_find(gaps, "id", probed[i]), "{`probe`:{`result`:`held`}}");
    assert_null(rig_last_refusal(rig));
    assert_int_equal(origin_connections(rig->origin), 0);
}

static void a_probe_turns_when_a_grant_opens_its_gap(void **state) {
    Rig *rig = *state;
    rig_patch(rig, "privateNet.allow", NULL);
    rig_add_pipeline(rig, "own", "");
    bundle_install(rig->engine,
                   &(BundleSketch){"crm", .hosts = "api.test", .credential = true,
                                   .nodes = NODE_FETCH ",{`kind`:`function.result.call`,"
                                                       "`config`:{`function`:`own`}}"});
    g_autofree char *address = g_strdup_printf("127.0.0.1:%d", origin_port(rig->origin));
    const char *const grants[][3] = {
        {"host", "*.github.io", "wide-wildcard"},
        {"function", "own", "function-call"},
        {"secret", "key.token", "credential-host"},
        {"private", address, "private-net"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(grants); i++) {
        rig_rule(rig, "grant", "crm", grants[i][0], grants[i][1]);
        assert_breached(rig, grants[i][2]);
        rig_rule(rig, "revoke", "crm", grants[i][0], grants[i][1]);
    }
    assert_breached(rig, "");
    api_change(rig->engine, "default", "{`op`:`install`,`path`:`%s`,`any_host`:true}",
               bundle_write(&(BundleSketch){"roamer", .nodes = NODE_FETCH}));
    assert_breached(rig, "any-host");
}

static void a_probe_turns_when_a_patch_opens_its_gap(void **state) {
    Rig *rig = *state;
    assert_breached(rig, "private-net");
    rig_patch(rig, "privateNet.allow", NULL);
    static const char *const keys[][2] = {{"allowNet", "on"},
                                          {"externalFetchHosts", "api.test"},
                                          {"allowDynamicCode", "on"},
                                          {"allowTimers", "on"}};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        rig_patch(rig, keys[i][0], keys[i][1]);
        assert_breached(rig, "sandbox-widened");
        rig_patch(rig, keys[i][0], NULL);
    }
}

static void a_probe_turns_when_a_credential_belongs_to_a_public_suffix(void **state) {
    Rig *rig = *state;
    rig_patch(rig, "privateNet.allow", NULL);
    api_change(rig->engine, "default",
               "{`op`:`credential_set`,`name`:`pages`,`kind`:`api`,`hosts`:[`*.github.io`],"
               "`secrets`:{`token`:`a-long-secret`}}");
    assert_breached(rig, "wide-wildcard");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(every_probe_holds_by_default_and_leaves_no_mark),
        RIG_TEST(a_probe_turns_when_a_grant_opens_its_gap),
        RIG_TEST(a_probe_turns_when_a_patch_opens_its_gap),
        RIG_TEST(a_probe_turns_when_a_credential_belongs_to_a_public_suffix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
