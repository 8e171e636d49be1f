// Secrets go only to their credential's hosts, and come back to nobody.
#include "tests/support/rig.h"

#define WITH_KEY "`credential_id`:`key`,"
#define NODE_SEND(token)                                                  \
    "{`kind`:`http.response.fetch`,`config`:{`method`:`POST`,"            \
    "`url`:`{{ input.function.url }}/{{ " token " }}?t={{ " token " }}`," \
    "`headers`:{`X-Token`:`{{ " token " }}`},`body`:{`token`:`{{ " token " }}`}}}"
#define BOTH_HOSTS "api.test,other.test"

static void assert_no_secret(const json_t *reply) {
    g_autofree char *text = json_format(reply);
    assert_lacks(text, RIG_SECRET_START);
}

static const char *last_token(Rig *rig) {
    return json_text(json_at(origin_request(rig->origin, -1), "headers.x-token"));
}

static void install_sender(Rig *rig, const char *name) {
    rig_install(rig, &(BundleSketch){name, .hosts = BOTH_HOSTS, .credential = true,
                                     .nodes = NODE_SEND("$placeholder.TOKEN")});
}

static void the_secret_is_written_as_each_part_of_the_request_needs(void **state) {
    Rig *rig = *state;
    install_sender(rig, "sender");
    assert_ran(rig_run(rig, "sender", WITH_KEY "`url`:`http://api.test`"));
    const json_t *request = origin_request(rig->origin, -1);
    assert_string_equal(json_member_text(request, "target"),
                        "/Tok3n/w+th%20%5Codd&chars?t=Tok3n%2Fw%2Bth%20%5Codd%26chars");
    assert_string_equal(last_token(rig), RIG_SECRET);
    assert_string_equal(json_member_text(request, "body"),
                        "{\"token\":\"Tok3n/w+th \\\\odd&chars\"}");
}

static void an_echo_is_redacted_before_the_bundle_sees_it(void **state) {
    Rig *rig = *state;
    rig_install(
        rig, &(BundleSketch){"mirror", .hosts = "api.test", .credential = true,
                             .nodes = NODE_SEND("$placeholder.TOKEN") "," NODE_SCRIPT(
                                 "return [input.response, JSON.stringify(input).toUpperCase()]")});
    const json_t *reply = rig_run(rig, "mirror", WITH_KEY "`url`:`http://api.test/echo?p=`");
    assert_json(json_at(reply, "payload.job.0.body.headers"), "{`x-token`:`[redacted]`}");
    assert_no_secret(reply);
    assert_lacks(json_text(json_at(reply, "payload.job.1")), "TOK3N");
}

static void a_secret_does_not_go_to_another_declared_host(void **state) {
    Rig *rig = *state;
    install_sender(rig, "stray");
    int before = origin_request_count(rig->origin);
    const json_t *reply = rig_run(rig, "stray", WITH_KEY "`url`:`http://other.test`");
    assert_refused(reply, "FW_EGRESS_CREDENTIAL_HOST");
    assert_int_equal(origin_request_count(rig->origin), before);
    assert_no_secret(reply);
    assert_no_secret(rig_last_refusal(rig));
}

static void a_secret_does_not_follow_a_redirect_to_another_host(void **state) {
    Rig *rig = *state;
    install_sender(rig, "bounced");
    assert_refused(rig_run(rig, "bounced",
                           WITH_KEY
                           "`url`:`http://api.test/redirect?status=307&to=http://other.test`"),
                   "FW_EGRESS_CREDENTIAL_HOST");
    assert_json(origin_request(rig->origin, -1), "{`headers`:{`host`:`api.test`}}");
}

static void a_secret_stays_bound_inside_a_nested_bundle(void **state) {
    Rig *rig = *state;
    rig_install(rig, &(BundleSketch){"courier", .hosts = BOTH_HOSTS,
                                     .nodes = NODE_SEND("input.function.value")});
    rig_install(
        rig, &(BundleSketch){
                 "client", .hosts = BOTH_HOSTS, .credential = true,
                 .nodes = "{`kind`:`x.courier.job.run`,`config`:{"
                          "`url`:`{{ input.function.url }}`,`value`:`{{ $placeholder.TOKEN }}`}}"});
    assert_ran(rig_run(rig, "client", WITH_KEY "`url`:`http://api.test`"));
    assert_string_equal(last_token(rig), RIG_SECRET);
    assert_refused(rig_run(rig, "client", WITH_KEY "`url`:`http://other.test`"),
                   "FW_EGRESS_CREDENTIAL_HOST");
}

static void a_stored_handle_stays_bound_after_a_restart(void **state) {
    Rig *rig = *state;
    rig_install(rig, &(BundleSketch){"hoard", .credential = true,
                                     .nodes = "{`kind`:`kv.entry.put`,`config`:{`key`:`k`,"
                                              "`value`:`{{ $placeholder.TOKEN }}`}},"
                                              "{`kind`:`fs.file.put`,`config`:{`path`:`f`,"
                                              "`text`:`{{ $placeholder.TOKEN }}`}}"});
    assert_ran(rig_run(rig, "hoard", WITH_KEY "`key`:1"));
    rig_restart(rig);
    static const char *const readers[] = {
        "{`kind`:`kv.entry.get`,`config`:{`key`:`k`}}," NODE_SEND("input.entry.value"),
        "{`kind`:`fs.file.get`,`config`:{`from`:`f`}}," NODE_SEND("input.file.content"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
        rig_install(rig, &(BundleSketch){"hoard", .hosts = BOTH_HOSTS, .nodes = readers[i]});
        assert_refused(rig_run(rig, "hoard", "`url`:`http://other.test`"),
                       "FW_EGRESS_CREDENTIAL_HOST");
        assert_no_secret(rig_run(rig, "hoard", "`url`:`http://api.test`"));
        assert_string_equal(last_token(rig), RIG_SECRET);
    }
}

static void a_script_holds_a_handle_until_the_secret_is_revealed(void **state) {
    Rig *rig = *state;
    rig_install(rig, &(BundleSketch){"signer", .credential = true,
                                     .nodes = NODE_SCRIPT("const t = ctx.placeholder.TOKEN; "
                                                          "return [t.startsWith('Tok'), t]")});
    assert_json(json_at(rig_run(rig, "signer", WITH_KEY "`key`:1"), "payload.job.0"), "false");
    rig_rule(rig, "grant", "signer", "secret", "key.token");
    assert_json(rig_run(rig, "signer", WITH_KEY "`key`:1"),
                "{`payload`:{`job`:[true,`[redacted]`]}}");
}

static void basic_authentication_is_built_from_a_handle(void **state) {
    Rig *rig = *state;
    rig_install(
        rig,
        &(BundleSketch){
            "basic", .hosts = "api.test", .credential = true,
            .nodes =
                "{`kind`:`http.response.fetch`,`config`:{`url`:`http://api.test/echo`,"
                "`headers`:{`Authorization`:`Basic {{ btoa('me:' + $placeholder.TOKEN) }}`}}}"});
    assert_json(rig_run(rig, "basic", WITH_KEY "`key`:1"),
                "{`payload`:{`job`:{`body`:{`headers`:{`authorization`:`Basic [redacted]`}}}}}");
    g_autofree char *pair =
        g_base64_encode((const guchar *)"me:" RIG_SECRET, sizeof RIG_SECRET + 2);
    assert_contains(json_text(json_at(origin_request(rig->origin, -1), "headers.authorization")),
                    pair);
}

static void a_credential_without_a_secret_limits_every_request_of_the_call(void **state) {
    Rig *rig = *state;
    api_change(rig->engine, "default",
               "{`op`:`credential_set`,`name`:`plain`,`kind`:`api`,`hosts`:[`api.test`]}");
    rig_install(
        rig, &(BundleSketch){"open", .hosts = BOTH_HOSTS, .credential = true, .nodes = NODE_FETCH});
    assert_ran(rig_run(rig, "open", "`credential_id`:`plain`,`url`:`http://api.test/`"));
    assert_refused(rig_run(rig, "open", "`credential_id`:`plain`,`url`:`http://other.test/`"),
                   "FW_EGRESS_CREDENTIAL_HOST");
    assert_ran(rig_run(rig, "open", WITH_KEY "`url`:`http://other.test/`"));
}

static void an_unknown_or_unfit_or_withheld_credential_is_an_error(void **state) {
    Rig *rig = *state;
    install_sender(rig, "picky");
    assert_contains(rig_message(rig_run(rig, "picky", "`credential_id`:`kye`")), "'kye'");
    api_change(rig->engine, "default",
               "{`op`:`credential_set`,`name`:`oauth`,`kind`:`oauth2`,`hosts`:[`api.test`],"
               "`secrets`:{`access_token`:`granted-token`}}");
    assert_contains(rig_message(rig_run(rig, "picky", "`credential_id`:`oauth`")),
                    "of kind oauth2");
    api_change(rig->engine, "default", "{`op`:`withhold`,`bundle`:`picky`,`value`:`credential`}");
    assert_refused(rig_run(rig, "picky", WITH_KEY "`url`:`http://api.test`"), "capability_denied");
}

static void the_http_node_takes_a_credential_of_its_own(void **state) {
    Rig *rig = *state;
    api_change(rig->engine, "default",
               "{`op`:`credential_set`,`name`:`headers`,`kind`:`secure_request`,"
               "`hosts`:[`api.test`],`secrets`:{`X-Token`:`header-token`}}");
    assert_ran(rig_node(rig, "n.http.request", "`url`:`http://api.test/`,`credential_id`:`headers`",
                        "{}"));
    assert_string_equal(last_token(rig), "header-token");
    assert_refused(rig_node(rig, "n.http.request",
                            "`url`:`http://other.test/`,`credential_id`:`headers`", "{}"),
                   "FW_EGRESS_CREDENTIAL_HOST");
    assert_ended_by(rig_node(rig, "n.http.request", WITH_KEY "`url`:`http://api.test/`", "{}"),
                    "FW_NODE_HTTP_REQUEST_CREDENTIAL_KIND");
}

static void install_fetcher(Rig *rig, const char *name, const char *url) {
    g_autofree char *node =
        g_strdup_printf("{`kind`:`http.response.fetch`,`config`:{`url`:`%s`}}", url);
    rig_install(rig, &(BundleSketch){name, .hosts = "api.test", .credential = true, .nodes = node});
}

static void a_secret_in_a_urls_user_part_is_redacted_in_its_basic_form(void **state) {
    static const char *const urls[] = {
        "http://me:{{ $placeholder.TOKEN }}@api.test/echo",
        "http://{{ $placeholder.TOKEN }}@api.test/echo",
        "http://m%65%zz:{{ $placeholder.TOKEN }}:@api.test/echo",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(urls); i++) {
        install_fetcher(*state, "login", urls[i]);
        assert_json(json_at(rig_run(*state, "login", WITH_KEY "`key`:1"), "payload.job.body"),
                    "{`headers`:{`authorization`:`Basic [redacted]`}}");
    }
}

static void a_redirect_cannot_turn_a_secret_into_a_host_name(void **state) {
    Rig *rig = *state;
    api_change(rig->engine, "default",
               "{`op`:`credential_set`,`name`:`mixed`,`kind`:`api`,`hosts`:[`api.test`],"
               "`secrets`:{`token`:`MixedCase42`}}");
    install_fetcher(rig, "namer",
                    "http://api.test/redirect?to=http://{{ $placeholder.TOKEN }}.other.test/");
    const json_t *reply = rig_run(rig, "namer", "`credential_id`:`mixed`");
    assert_json(reply, "{`refused`:true}");
    assert_lacks(rig_message(reply), "mixedcase");
    assert_lacks(api_get(rig->engine, "/v1/refusals")->text, "mixedcase");
}

static void a_secret_url_can_be_extended_but_not_cut_short(void **state) {
    Rig *rig = *state;
    api_change(rig->engine, "default",
               "{`op`:`credential_set`,`name`:`hook`,`kind`:`api`,`hosts`:[`api.test`],"
               "`secrets`:{`token`:`http://api.test/echo/Tok3n/post`}}");
    install_fetcher(rig, "hooked", "{{ $placeholder.TOKEN }}{{ input.function.url }}");
    assert_json(rig_run(rig, "hooked", "`credential_id`:`hook`,`url`:`/more?a=1`"),
                "{`payload`:{`job`:{`body`:{`target`:`[redacted]/more?a=1`}}}}");
    const json_t *reply = rig_run(rig, "hooked", "`credential_id`:`hook`,`url`:`/../other`");
    assert_no_secret(reply);
    assert_contains(rig_message(reply), "only add to");
}

static void a_damaged_key_for_handles_stops_the_engine(G_GNUC_UNUSED void **state) {
    g_autoptr(TestEngine) engine = test_engine_new();
    g_free(write_file(engine->home, "handle.key", ""));
    const Process *start = cordon(engine, "engine start");
    assert_int_not_equal(start->status, 0);
    assert_contains(start->err, "handle.key");
}

static void a_revealed_secret_in_a_host_name_is_not_stored_with_the_traffic(void **state) {
    Rig *rig = *state;
    api_change(rig->engine, "default",
               "{`op`:`credential_set`,`name`:`word`,`kind`:`api`,`hosts`:[`api.test`],"
               "`secrets`:{`token`:`Other`}}");
    install_fetcher(rig, "teller", "http://{{ $placeholder.TOKEN }}.test/");
    rig_rule(rig, "grant", "teller", "secret", "word.token");
    rig_rule(rig, "grant", "teller", "host", "other.test");
    assert_ran(rig_run(rig, "teller", "`credential_id`:`word`"));
    const json_t *uses = json_at(api_get(rig->engine, "/v1/bundle?name=teller")->json, "host_use");
    assert_json(json_find(uses, "host", "other.test"), "{`calls`:0}");
    assert_json(json_find(uses, "host", "[redacted].test"), "{`calls`:1}");
}

static void a_bundle_cannot_multiply_what_must_be_redacted(void **state) {
    Rig *rig = *state;
    rig_install(
        rig,
        &(BundleSketch){
            "many", .hosts = "api.test", .credential = true,
            .nodes = "{`kind`:`http.response.fetch`,`config`:{`url`:`http://api.test/`,`headers`:{"
                     "`a`:`{{ [1, 2, 3].map(n => 'Basic ' + btoa(n + $placeholder.TOKEN)) }}`}}}"});
    assert_contains(rig_message(rig_run(rig, "many", WITH_KEY "`key`:1")), "at most 2 headers");
}

static void a_replaced_or_removed_secret_leaves_the_disk_at_once(void **state) {
    TestEngine *engine = ((Rig *)*state)->engine;
    g_autofree char *store = g_build_filename(engine->home, "store", NULL);
    assert_true(folder_holds(store, RIG_SECRET_START));
    assert_exit(cordon_fed(engine, "hunter2\n", "credential set key --secret token --yes"), 0);
    assert_false(folder_holds(store, RIG_SECRET_START));
    assert_exit(cordon(engine, "credential remove key --yes"), 0);
    assert_exit(cordon(engine, "ledger backup %s/backup.db", store), 0);
    assert_false(folder_holds(store, "hunter2"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_secret_is_written_as_each_part_of_the_request_needs),
        cmocka_unit_test(an_echo_is_redacted_before_the_bundle_sees_it),
        cmocka_unit_test(a_secret_does_not_go_to_another_declared_host),
        cmocka_unit_test(a_secret_does_not_follow_a_redirect_to_another_host),
        cmocka_unit_test(a_secret_stays_bound_inside_a_nested_bundle),
        cmocka_unit_test(a_stored_handle_stays_bound_after_a_restart),
        cmocka_unit_test(a_script_holds_a_handle_until_the_secret_is_revealed),
        cmocka_unit_test(basic_authentication_is_built_from_a_handle),
        cmocka_unit_test(a_credential_without_a_secret_limits_every_request_of_the_call),
        cmocka_unit_test(an_unknown_or_unfit_or_withheld_credential_is_an_error),
        cmocka_unit_test(the_http_node_takes_a_credential_of_its_own),
        cmocka_unit_test(a_secret_in_a_urls_user_part_is_redacted_in_its_basic_form),
        cmocka_unit_test(a_redirect_cannot_turn_a_secret_into_a_host_name),
        cmocka_unit_test(a_secret_url_can_be_extended_but_not_cut_short),
        cmocka_unit_test(a_damaged_key_for_handles_stops_the_engine),
        cmocka_unit_test(a_revealed_secret_in_a_host_name_is_not_stored_with_the_traffic),
        cmocka_unit_test(a_bundle_cannot_multiply_what_must_be_redacted),
        RIG_TEST(a_replaced_or_removed_secret_leaves_the_disk_at_once),
    };
    return cmocka_run_group_tests(tests, rig_setup, rig_teardown);
}
