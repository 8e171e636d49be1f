// The decisions and the previews of a policy with two nested bundles, by example and by seeded
// random changes. Hosts and addresses are only strings here: nothing connects.
#include "engine/policy/dispatch.h"
#include "engine/policy/draft.h"
#include "engine/policy/egress.h"
#include "engine/policy/preview.h"
#include "engine/policy/remedy.h"
#include "tests/support/bundle.h"

#define PICK(random, array) (array)[g_rand_int_range(random, 0, G_N_ELEMENTS(array))]
#define NOW INT64_C(1000000)

static const Platform open_platform = {.allow_private_net = true}, shut_platform;

static Preview *try_changes(const Policy *policy, const json_t *array, Error **error) {
    g_autoptr(GPtrArray) changes = changes_from_json(array, error);
    assert_non_null(changes);
    for (guint i = 0; i < changes->len; i++) {
        Change *change = changes->pdata[i];
        change->package = change->path ? package_read(change->path, NULL) : NULL;
    }
    return preview_new(policy, changes, "test", NOW, error);
}

// Replaces the policy with its next revision, and returns the preview's JSON. Takes `array`.
static json_t *advance(Policy **policy, json_t *array) {
    g_autoptr(Error) error = NULL;
    g_autoptr(Preview) preview = try_changes(*policy, array, &error);
    if (!preview)
        fail_msg("%s: %s", json_format(array), error->message);
    json_decref(array);
    policy_unref(*policy);
    *policy = policy_ref(preview->after);
    return preview_to_json(preview);
}

#define make_changes(policy, ...) json_decref(advance(policy, json_make(__VA_ARGS__)))

static const char *write_inner(const char *nodes) {
    return bundle_write(
        &(BundleSketch){.name = "inner", .hosts = "*.a.test,c.test", .nodes = nodes});
}

static Policy *nested_policy(const Platform *platform) {
    Policy *policy = policy_new("shop", REGIME_CORDON, platform);
    const char *outer = bundle_write(&(BundleSketch){
        .name = "outer", .hosts = "x.a.test,b.test", .nodes = "{`kind`:`x.inner.job.run`}"});
    make_changes(&policy,
                 "[{`op`:`install`,`path`:`%s`},{`op`:`install`,`path`:`%s`},"
                 "{`op`:`credential_set`,`name`:`key`,`kind`:`api`,`hosts`:[`b.test`]}]",
                 write_inner(NODE_SCRIPT("return 1") "," NODE_FETCH), outer);
    return policy;
}

static const char *const own[] = {NULL}, *const outer_only[] = {"outer", NULL},
                         *const nested[] = {"outer", "inner", NULL};

static Refusal *ask(const Policy *policy, const char *const *names, const char *url,
                    Egress egress) {
    g_autoptr(Chain) chain = chain_from_names(names);
    egress.caller = (Caller){chain, "http.response.fetch"};
    g_autoptr(Target) target = NULL;
    return egress_check_url(policy, &egress, url, &target);
}

static Refusal *dispatch(const Policy *policy, const char *const *names, const char *kind) {
    g_autoptr(Chain) chain = chain_from_names(names);
    g_autoptr(json_t) config = json_object();
    return dispatch_check_node(policy, &(Caller){chain, kind}, kind_find(kind), config);
}

// Takes the refusal.
static void expect_refusal(Refusal *taken, RefusalCode code, const char *blamed) {
    g_autoptr(Refusal) refusal = taken;
    assert_non_null(refusal);
    assert_string_equal(refusal_code_name(refusal->code), refusal_code_name(code));
    g_autofree char *names = g_strjoinv(",", refusal->refused_by);
    assert_string_equal(names, blamed);
}

static void every_enclosing_bundle_must_admit_the_host(void **state) {
    (void)state;
    g_autoptr(Policy) policy = nested_policy(&shut_platform);
    assert_null(ask(policy, nested, "https://x.a.test/", (Egress){0}));
    expect_refusal(ask(policy, nested, "https://b.test/", (Egress){0}), REFUSAL_UNDECLARED_HOST,
                   "inner");
    expect_refusal(ask(policy, nested, "https://c.test/", (Egress){0}), REFUSAL_UNDECLARED_HOST,
                   "outer");
    Refusal *both = ask(policy, nested, "https://D.test/", (Egress){0});
    assert_string_equal(both->message, "http.response.fetch outbound host 'd.test' is not declared "
                                       "by node bundle 'outer' (spec.hosts: x.a.test, b.test)");
    expect_refusal(both, REFUSAL_UNDECLARED_HOST, "outer,inner");
}

static void a_private_refusal_lists_every_missing_step(void **state) {
    (void)state;
    g_autoptr(Policy) policy = nested_policy(&shut_platform);
    g_autoptr(Chain) chain = chain_from_names(nested);
    g_autoptr(Target) target = target_from_url("https://x.a.test/", NULL);
    Address address;
    address_parse("10.0.0.5:443", &address, NULL);
    g_autoptr(Refusal) refusal =
        egress_check_address(policy, &(Egress){.caller.chain = chain}, target, &address);
    assert_contains(refusal->message, "blocked network address 10.0.0.5");
    assert_contains(refusal->message,
                    "--allow-private-net and 'cordon grant outer private "
                    "10.0.0.5:443' and 'cordon grant inner private 10.0.0.5:443'");
    g_autoptr(Remedy) remedy = remedy_new(policy, refusal);
    assert_int_equal(remedy->steps->len, 3);
    assert_int_equal(remedy->changes->len, 0);
}

static void a_private_rule_opens_one_port_of_one_address_to_its_holder(void **state) {
    (void)state;
    g_autoptr(Policy) policy = nested_policy(&open_platform);
    make_changes(&policy, "[{`op`:`patch_set`,`key`:`privateNet.allow`,`value`:`10.0.0.5:80`},"
                          "{`op`:`grant`,`bundle`:`outer`,`kind`:`host`,`value`:`10.0.0.5`}]");
    assert_null(ask(policy, own, "http://10.0.0.5/", (Egress){0}));
    expect_refusal(ask(policy, own, "http://10.0.0.5:81/", (Egress){0}), REFUSAL_PRIVATE_ADDRESS,
                   "");
    expect_refusal(ask(policy, own, "http://10.0.0.6/", (Egress){0}), REFUSAL_PRIVATE_ADDRESS, "");
    expect_refusal(ask(policy, outer_only, "http://10.0.0.5/", (Egress){0}),
                   REFUSAL_PRIVATE_ADDRESS, "outer");
}

static void widening_the_sandbox_opens_own_scripts_and_stops_those_of_bundles(void **state) {
    (void)state;
    g_autoptr(Policy) policy = nested_policy(&shut_platform);
    Egress script = {.from_script = true};
    expect_refusal(ask(policy, own, "https://b.test/", script), REFUSAL_SANDBOX, "");
    assert_null(dispatch(policy, nested, "n.script"));

    g_autoptr(json_t) preview = advance(
        &policy, json_make("[{`op`:`patch_set`,`key`:`externalFetchHosts`,`value`:`B.test:443`},"
                           "{`op`:`patch_set`,`key`:`allowTimers`,`value`:`on`}]"));
    assert_json(preview, "{`breaks`:[`inner`,`outer`]}");
    assert_null(ask(policy, own, "https://b.test/", script));
    expect_refusal(ask(policy, own, "http://b.test/", script), REFUSAL_SANDBOX, "");
    expect_refusal(ask(policy, outer_only, "https://b.test/", script), REFUSAL_SANDBOX, "outer");
    expect_refusal(dispatch(policy, nested, "n.script"), REFUSAL_UNCHECKED_NODE, "inner");
    assert_null(dispatch(policy, own, "n.script"));
    assert_false(sandbox_flag(policy->bundle_sandbox, SANDBOX_ALLOW_TIMERS));
}

static void a_run_can_only_narrow_and_only_own_code_escapes_the_ranges(void **state) {
    (void)state;
    g_autoptr(Policy) policy = policy_new("shop", REGIME_CORDON, &shut_platform);
    make_changes(&policy, "[{`op`:`patch_import`,`document`:{`timeoutMs`:90000,"
                          "`dangerZone`:{`allowUnboundedLimits`:true}}}]");
    assert_int_equal(sandbox_number(policy->sandbox, SANDBOX_TIMEOUT_MS), 90000);
    assert_int_equal(sandbox_number(policy->bundle_sandbox, SANDBOX_TIMEOUT_MS), 60000);

    g_auto(Patch) run = {0};
    run.values[SANDBOX_MAX_OPS] = json_integer(500);
    g_autoptr(Sandbox) narrowed = sandbox_narrow(policy->bundle_sandbox, &run, NULL);
    assert_int_equal(sandbox_number(narrowed, SANDBOX_MAX_OPS), 1000);
    run.values[SANDBOX_ALLOW_NET] = json_true();
    assert_null(sandbox_narrow(policy->sandbox, &run, NULL));
}

static void the_ceiling_holds_after_a_nested_bundle_is_upgraded(void **state) {
    (void)state;
    g_autoptr(Policy) policy = nested_policy(&shut_platform);
    const char *upgrade = write_inner("{`kind`:`kv.entry.get`,`config`:{`key`:`k`}}");
    g_autoptr(json_t) preview =
        advance(&policy, json_make("[{`op`:`install`,`path`:`%s`}]", upgrade));
    assert_json(preview,
                "{`stops`:[{`bundle`:`outer`,`reason`:`it would lack the capability database`}]}");
    expect_refusal(dispatch(policy, nested, "kv.entry.get"), REFUSAL_CAPABILITY, "outer");
    make_changes(&policy, "[{`op`:`grant`,`bundle`:`outer`,`kind`:`capability`,`value`:`db`}]");
    assert_null(dispatch(policy, nested, "kv.entry.get"));
}

static void withheld_files_are_refused_on_use_and_network_at_dispatch(void **state) {
    (void)state;
    g_autoptr(Policy) policy = nested_policy(&shut_platform);
    g_autoptr(Chain) chain = chain_from_names(nested);
    g_autoptr(json_t) preview =
        advance(&policy, json_make("[{`op`:`withhold`,`bundle`:`outer`,`value`:`filesystem`}]"));
    assert_int_equal(json_array_size(json_at(preview, "stops.0.nodes")), 2);
    assert_null(dispatch(policy, nested, "http.response.fetch"));
    expect_refusal(dispatch_check_use(policy, &(Caller){chain}, CAPABILITY_FILESYSTEM),
                   REFUSAL_CAPABILITY, "outer");
    make_changes(&policy, "[{`op`:`withhold`,`bundle`:`inner`,`value`:`network`}]");
    expect_refusal(dispatch(policy, nested, "http.response.fetch"), REFUSAL_CAPABILITY, "inner");
    expect_refusal(dispatch(policy, nested, "mail.message.send"), REFUSAL_UNCHECKED_NODE, "inner");
}

static void a_path_grant_covers_whole_segments_beneath_it(void **state) {
    (void)state;
    g_autoptr(Policy) policy = nested_policy(&shut_platform);
    g_autoptr(Chain) chain = chain_from_names(outer_only);
    make_changes(&policy, "[{`op`:`grant`,`bundle`:`outer`,`kind`:`path`,`value`:`./data//in/`}]");
    assert_true(dispatch_granted(policy, chain, RULE_PATH, "data/in/a/b.txt"));
    assert_false(dispatch_granted(policy, chain, RULE_PATH, "data/inbox"));
    assert_false(dispatch_granted(policy, chain, RULE_PATH, "data"));
}

static const char *const *const chains[] = {own, outer_only, nested};
static const char *const urls[] = {"http://x.a.test/", "http://y.a.test/", "http://a.test/",
                                   "http://b.test/",   "http://10.0.0.5/", "http://localhost/"};
static const char *const key_credential[] = {"key", NULL};
static const Egress manners[] = {
    {.hop = 1}, {.from_script = true}, {.credentials = key_credential}};
enum { QUESTIONS = G_N_ELEMENTS(chains) * G_N_ELEMENTS(urls) * G_N_ELEMENTS(manners) };

static Refusal *ask_question(const Policy *policy, size_t number) {
    size_t rest = number / G_N_ELEMENTS(chains);
    return ask(policy, chains[number % G_N_ELEMENTS(chains)], urls[rest % G_N_ELEMENTS(urls)],
               manners[rest / G_N_ELEMENTS(urls)]);
}

// One bit for each question that the policy admits at that time.
static uint64_t admitted(const Policy *policy, int64_t time) {
    G_STATIC_ASSERT(QUESTIONS <= 64);
    g_autoptr(Policy) then = draft_expire(policy, time);
    uint64_t set = 0;
    for (size_t number = 0; number < QUESTIONS; number++) {
        g_autoptr(Refusal) refusal = ask_question(then, number);
        set |= (uint64_t)!refusal << number;
    }
    return set;
}

static json_t *random_change(GRand *random) {
    static const char *const ops[] = {"grant", "grant", "deny", "revoke"};
    static const char *const bundles[] = {"outer", "inner"};
    static const char *const durations[] = {"null", "null", "`1m`", "`1h`"};
    static const char *const rules[][2] = {
        {"host", "*.a.test"},         {"host", "x.a.test"},        {"host", "*.test"},
        {"host", "b.test"},           {"host", "10.0.0.5"},        {"host", "localhost"},
        {"private", "10.0.0.5:80"},   {"private", "127.0.0.1:80"}, {"capability", "network"},
        {"capability", "credential"},
    };
    static const char *const keys[][2] = {
        {"allowNet", "on"},
        {"allowNet", "off"},
        {"allowNetHosts", ""},
        {"allowNetHosts", "b.test"},
        {"allowNetHosts", "*.test"},
        {"externalFetchHosts", "a.test,localhost"},
        {"externalFetchHosts", ""},
        {"allow", "10.0.0.5:80"},
        {"allow", ""},
    };
    const char *const *rule = PICK(random, rules), *const *key = PICK(random, keys);
    const char *op = PICK(random, ops), *bundle = PICK(random, bundles);
    const char *duration = PICK(random, durations);
    switch (g_rand_int_range(random, 0, 12)) {
    case 0:
        return json_make("{`op`:`suspend`,`bundle`:`%s`,`for`:%s}", bundle, duration);
    case 1:
    case 2:
        return json_make("{`op`:`resume`,`bundle`:`%s`}", bundle);
    case 3:
        return json_make("{`op`:`patch_unset`,`key`:`%s`}", key[0]);
    case 4:
    case 5:
        return json_make("{`op`:`patch_set`,`key`:`%s`,`value`:`%s`,`for`:%s}", key[0], key[1],
                         duration);
    default:
        return json_make("{`op`:`%s`,`bundle`:`%s`,`kind`:`%s`,`value`:`%s`%s%s}", op, bundle,
                         rule[0], rule[1], *op == 'r' ? "" : ",`for`:", *op == 'r' ? "" : duration);
    }
}

typedef void Property(const Preview *preview);

static void for_random_changes(Property *holds) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2024);
    g_autoptr(Policy) policy = nested_policy(&open_platform);
    int tried = 0;
    for (int round = 0; round < 400; round++) {
        g_autoptr(json_t) changes = json_array();
        for (int count = g_rand_int_range(random, 1, 3); count > 0; count--)
            json_array_append_new(changes, random_change(random));
        g_autoptr(Preview) preview = try_changes(policy, changes, NULL);
        if (!preview || preview->effects->len == 0)
            continue;
        holds(preview);
        policy_unref(policy);
        policy = policy_ref(preview->after);
        tried++;
    }
    assert_true(tried > 100);
}

static void admits_no_more_unless_it_widens(const Preview *preview) {
    static const int64_t times[] = {NOW, NOW + 2 * MS_PER_MINUTE, NOW + MS_PER_DAY};
    for (size_t i = 0; i < G_N_ELEMENTS(times) && preview->direction != EFFECT_WIDENS; i++)
        assert_int_equal(admitted(preview->after, times[i]) & ~admitted(preview->before, times[i]),
                         0);
}

static void narrowing_never_admits_more_now_or_later(void **state) {
    (void)state;
    for_random_changes(admits_no_more_unless_it_widens);
}

static void is_reversed_by_undo(const Preview *preview) {
    g_autoptr(json_t) undo = json_make("[{`op`:`undo`}]");
    g_autoptr(Preview) undone = try_changes(preview->after, undo, NULL);
    g_autoptr(GArray) differences = diff_policies(preview->before, undone->after);
    for (guint i = 0; i < differences->len; i++)
        assert_int_equal(g_array_index(differences, Difference, i).table, TABLE_UNDO);
}

static void undo_restores_the_policy_exactly(void **state) {
    (void)state;
    for_random_changes(is_reversed_by_undo);
}

static void is_fixed_by_its_remedy(const Preview *preview) {
    for (size_t number = preview->after->revision % 5; number < QUESTIONS; number += 5) {
        const Policy *policy = preview->after;
        g_autoptr(Refusal) refusal = ask_question(policy, number);
        // The last manner carries a credential, whose hosts no remedy changes; nor can one open
        // the network to a bundle's scripts.
        bool is_plain = number < QUESTIONS / G_N_ELEMENTS(manners);
        if (!refusal || !(is_plain || (refusal->code == REFUSAL_SANDBOX && !refusal->bundle)))
            continue;
        g_autoptr(Remedy) remedy = remedy_new(policy, refusal);
        g_autoptr(Preview) fixed = preview_new(policy, remedy->changes, "test", NOW, NULL);
        g_autoptr(Refusal) again = ask_question(fixed->after, number);
        if (again)
            fail_msg("'%s' became '%s'", refusal->message, again->message);
        g_autoptr(Remedy) rest = remedy_new(fixed->after, refusal);
        assert_int_equal(rest->steps->len, 0);
    }
}

static void the_staged_fix_of_a_refusal_admits_the_call(void **state) {
    (void)state;
    for_random_changes(is_fixed_by_its_remedy);
}

static void no_fix_is_staged_for_an_address_that_never_opens(G_GNUC_UNUSED void **state) {
    g_autoptr(Policy) policy = nested_policy(&open_platform);
    g_autoptr(Refusal) refusal = ask(policy, nested, "http://169.254.0.9/", (Egress){0});
    g_autoptr(Remedy) remedy = remedy_new(policy, refusal);
    assert_int_equal(remedy->changes->len, 0);
    assert_contains(remedy->steps->pdata[0], "nothing opens this");
}

static void a_denial_is_told_apart_from_a_host_that_was_never_listed(G_GNUC_UNUSED void **state) {
    g_autoptr(Policy) policy = nested_policy(&shut_platform);
    make_changes(&policy, "[{`op`:`deny`,`bundle`:`outer`,`kind`:`host`,`value`:`b.test`}]");
    g_autoptr(Refusal) denied = ask(policy, outer_only, "http://b.test/", (Egress){0});
    g_autoptr(Refusal) unlisted = ask(policy, outer_only, "http://d.test/", (Egress){0});
    assert_string_equal(refusal_check(denied), "the operator's denial");
    assert_string_equal(refusal_check(unlisted), "the bundle's host list");
}

static void a_pipeline_that_is_taken_for_a_kind_is_pointed_out(G_GNUC_UNUSED void **state) {
    g_autoptr(Policy) policy = policy_new("shop", REGIME_CORDON, &shut_platform);
    json_decref(advance(&policy, json_pack("[{ss so}]", "op", "pipeline_add", "document",
                                           pipeline_make("my.flow", NODE_FETCH))));
    g_autoptr(Error) error = NULL;
    assert_null(policy_require(policy, TABLE_KINDS, "my.flow", &error));
    assert_contains(error->message, "run --pipeline");
}

static void
a_grant_that_an_upgrade_drops_does_not_wait_beneath_a_denial(G_GNUC_UNUSED void **state) {
    g_autoptr(Policy) policy = nested_policy(&shut_platform);
    make_changes(&policy,
                 "[{`op`:`install`,`path`:`%s`},"
                 "{`op`:`grant`,`bundle`:`outer`,`kind`:`capability`,`value`:`db`},"
                 "{`op`:`withhold`,`bundle`:`outer`,`value`:`db`,`for`:`1h`}]",
                 write_inner("{`kind`:`kv.entry.get`,`config`:{`key`:`k`}}"));
    g_autoptr(Policy) undone = policy_ref(policy);
    const char *plain = bundle_write(&(BundleSketch){.name = "outer", .nodes = NODE_FETCH});
    make_changes(&policy, "[{`op`:`install`,`path`:`%s`}]", plain);
    make_changes(&undone, "[{`op`:`withhold`,`bundle`:`outer`,`value`:`db`}]");
    make_changes(&undone, "[{`op`:`install`,`path`:`%s`}]", plain);
    make_changes(&undone, "[{`op`:`undo`}]");

    const Policy *both[] = {policy, undone};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
        assert_int_equal(policy_next_expiry(both[i]), NOW + MS_PER_HOUR);
        g_autoptr(Policy) later = draft_expire(both[i], NOW + MS_PER_HOUR);
        assert_null(installed_rule(policy_bundle(later, "outer"), RULE_CAPABILITY, "database"));
    }
}

static void a_path_that_would_not_read_back_as_itself_is_refused(G_GNUC_UNUSED void **state) {
    g_autoptr(Policy) policy = policy_new("shop", REGIME_CORDON, &shut_platform);
    static const char *const settings[][2] = {{"localFetchRoot", "./ data"},
                                              {"allowReadPaths", "/srv/data /"}};
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_autoptr(json_t) changes = json_make("[{`op`:`patch_set`,`key`:`%s`,`value`:`%s`}]",
                                              settings[i][0], settings[i][1]);
        g_autoptr(Error) error = NULL;
        assert_null(try_changes(policy, changes, &error));
        assert_contains(error->message, "starts or ends with a space");
    }
    make_changes(&policy, "[{`op`:`patch_set`,`key`:`localFetchRoot`,`value`:` ./my data/ `}]");
    assert_string_equal(sandbox_text(policy->sandbox, SANDBOX_LOCAL_FETCH_ROOT), "my data");
}

static void revoking_a_passing_denial_brings_back_the_grant_beneath_it(G_GNUC_UNUSED void **state) {
    g_autoptr(Policy) policy = nested_policy(&shut_platform);
    const char *rule = "`bundle`:`outer`,`kind`:`host`,`value`:`d.test`";
    make_changes(&policy, "[{`op`:`grant`,%s},{`op`:`deny`,%s,`for`:`1h`}]", rule, rule);
    g_autoptr(json_t) preview = advance(&policy, json_make("[{`op`:`revoke`,%s}]", rule));
    assert_json(preview, "{`widens`:true,`changes`:[{`before`:`denied`,`after`:`granted`}]}");
    assert_null(ask(policy, outer_only, "https://d.test/", (Egress){0}));
    make_changes(&policy, "[{`op`:`revoke`,%s}]", rule);
    expect_refusal(ask(policy, outer_only, "https://d.test/", (Egress){0}), REFUSAL_UNDECLARED_HOST,
                   "outer");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_enclosing_bundle_must_admit_the_host),
        cmocka_unit_test(a_private_refusal_lists_every_missing_step),
        cmocka_unit_test(a_private_rule_opens_one_port_of_one_address_to_its_holder),
        cmocka_unit_test(widening_the_sandbox_opens_own_scripts_and_stops_those_of_bundles),
        cmocka_unit_test(a_run_can_only_narrow_and_only_own_code_escapes_the_ranges),
        cmocka_unit_test(the_ceiling_holds_after_a_nested_bundle_is_upgraded),
        cmocka_unit_test(withheld_files_are_refused_on_use_and_network_at_dispatch),
        cmocka_unit_test(a_path_grant_covers_whole_segments_beneath_it),
        cmocka_unit_test(narrowing_never_admits_more_now_or_later),
        cmocka_unit_test(undo_restores_the_policy_exactly),
        cmocka_unit_test(the_staged_fix_of_a_refusal_admits_the_call),
        cmocka_unit_test(no_fix_is_staged_for_an_address_that_never_opens),
        cmocka_unit_test(a_denial_is_told_apart_from_a_host_that_was_never_listed),
        cmocka_unit_test(a_pipeline_that_is_taken_for_a_kind_is_pointed_out),
        cmocka_unit_test(a_grant_that_an_upgrade_drops_does_not_wait_beneath_a_denial),
        cmocka_unit_test(a_path_that_would_not_read_back_as_itself_is_refused),
        cmocka_unit_test(revoking_a_passing_denial_brings_back_the_grant_beneath_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
