// Engines on other machines: TLS, pairing, pins, roles and revocation.
#include <string.h>
#include <unistd.h>

#include "base/identity.h"
#include "tests/support/bundle.h"
#include "tests/support/remote.h"

static int status_as(const RemoteEngine *remote, const TestEngine *console, const char *method,
                     const char *path) {
    g_autoptr(Process) curl = process_wait(curl_as(remote, console, method, path));
    return (int)strtol(curl->out + strlen(curl->out) - 3, NULL, 10);
}

static TestEngine *stranger_new(void) {
    TestEngine *stranger = test_engine_new();
    g_autofree char *path = g_build_filename(stranger->home, "console-identity.pem", NULL);
    identity_free(identity_open(path, NULL));
    return stranger;
}

static void only_tls_1_3_with_a_certificate_is_spoken(void **state) {
    const RemoteEngine *remote = *state;
    g_autoptr(TestEngine) stranger = stranger_new();
    assert_int_equal(status_as(remote, stranger, "GET", "/v1/pair"), 200);
    assert_int_equal(status_as(remote, NULL, "GET", "/v1/pair"), 0);
    g_autofree char *identity = g_build_filename(stranger->home, "console-identity.pem", NULL);
    g_autoptr(Process) old =
        process_wait(process_start((const char *const[]){"curl", "-qskS", "--tls-max", "1.2",
                                                         "--cert", identity, remote->url, NULL},
                                   NULL));
    assert_contains(old->err, "protocol version");
}

static void both_ends_show_one_code_and_a_pending_peer_gets_nothing(void **state) {
    const RemoteEngine *remote = *state;
    g_autoptr(TestEngine) console = test_engine_new();
    g_autofree char *code = NULL;
    g_autoptr(Process) pairing = pairing_start(remote, console, "laptop", &code);
    const json_t *pending = json_at(api_get(remote->engine, "/v1/peers")->json, "0");
    assert_json(pending, "{`name`:`laptop`,`state`:`pending`}");
    assert_string_equal(json_member_text(pending, "code"), code);
    assert_int_equal(status_as(remote, console, "GET", "/v1/bundles"), 401);
    assert_contains(cordon(console, "--engine %s bundles", remote->url)->err, "not paired");

    assert_exit(cordon(remote->engine, "peer approve 0000-0000 viewer --yes"), 2);
    assert_contains(
        api_post(remote->engine, "/v1/preview",
                 "{`changes`:[{`op`:`peer_approve`,`value`:`%s`,`kind`:`viewer`,`for`:`1h`}]}",
                 code)
            ->text,
        "unknown field 'for'");
    g_autofree char *typed = g_strdelimit(g_ascii_strdown(code, -1), "-", ' ');
    assert_exit(cordon(remote->engine, "peer approve '%s' Viewer --yes", typed), 0);
    assert_contains(process_wait(pairing)->out, "Paired as viewer");
    assert_json(cordon(console, "--engine %s --json engine status", remote->url)->json,
                "{`role`:`viewer`,`private_net`:false}");
    assert_contains(cordon(remote->engine, "history")->out, "approve the peer laptop as viewer");
}

static void reconnecting_changes_the_code(void **state) {
    g_autoptr(TestEngine) console = test_engine_new();
    g_autofree char *first = NULL, *second = NULL;
    process_free(pairing_start(*state, console, "laptop", &first));
    process_free(pairing_start(*state, console, "laptop", &second));
    assert_string_not_equal(first, second);
    assert_int_equal(json_array_size(api_get(((RemoteEngine *)*state)->engine, "/v1/peers")->json),
                     1);
}

static void pending_pairings_are_capped(void **state) {
    const RemoteEngine *remote = *state;
    g_autoptr(GPtrArray) askers = g_ptr_array_new_with_free_func((GDestroyNotify)process_free);
    g_autofree char *url = g_strconcat(remote->url, "/v1/pair", NULL);
    for (int i = 0; i < 33; i++) {
        g_autoptr(TestEngine) stranger = stranger_new();
        g_autofree char *identity = g_build_filename(stranger->home, "console-identity.pem", NULL);
        g_ptr_array_add(askers, process_wait(process_start(
                                    (const char *const[]){"curl", "-qsk", "--cert", identity, "-d",
                                                          "{\"name\":\"many\"}", url, NULL},
                                    NULL)));
    }
    assert_json(((Process *)askers->pdata[31])->json, "{`state`:`pending`}");
    assert_json(((Process *)askers->pdata[32])->json, "{`status`:503}");
}

// share/openapi.json states each route's roles, and another test holds it to the routes.
static void every_route_enforces_its_roles(void **state) {
    const RemoteEngine *remote = *state;
    g_autoptr(TestEngine) stranger = stranger_new();
    g_autoptr(TestEngine) viewer = paired_console(remote, "viewer");
    g_autoptr(TestEngine) runner = paired_console(remote, "runner");
    const struct {
        const char *role;
        const TestEngine *console;
        int refusal;
    } callers[] = {{"stranger", stranger, 401}, {"viewer", viewer, 403}, {"runner", runner, 403}};
    g_autofree char *file = source_file("share/openapi.json");
    g_autoptr(json_t) description = json_parse_file(file, 1 << 20, NULL);
    const char *path, *method;
    json_t *methods, *operation;
    int refused = 0;
    json_object_foreach (json_object_get(description, "paths"), path, methods)
        json_object_foreach (methods, method, operation)
            for (size_t i = 0; i < G_N_ELEMENTS(callers); i++) {
                g_autofree char *roles = json_format(json_object_get(operation, "x-roles"));
                g_autofree char *verb = g_ascii_strup(method, -1);
                if (strstr(roles, callers[i].role))
                    continue;
                if (status_as(remote, callers[i].console, verb, path) != callers[i].refusal)
                    fail_msg("a %s got through to %s %s", callers[i].role, verb, path);
                refused++;
            }
    assert_true(refused > 60);
}

static void a_viewer_reads_a_runner_runs_and_an_operator_changes(void **state) {
    const RemoteEngine *remote = *state;
    const char *folder = bundle_install(remote->engine, &(BundleSketch){.name = "crm"});
    g_autoptr(TestEngine) viewer = paired_console(remote, "viewer");
    assert_contains(cordon(viewer, "--engine %s bundles", remote->url)->out, "crm");
    assert_exit(cordon(viewer, "--engine %s suspend crm --dry-run", remote->url), 0);
    assert_exit(cordon(viewer, "--engine %s suspend crm --yes", remote->url), 3);
    assert_exit(cordon(viewer, "--engine %s install %s --dry-run", remote->url, folder), 3);

    g_autoptr(TestEngine) runner = paired_console(remote, "runner");
    assert_exit(cordon(runner, "--engine %s run x.crm.job.run", remote->url), 0);
    assert_exit(cordon(runner,
                       "--engine %s run javascript.script.run --config '{`source`:`return 1`}'",
                       remote->url),
                3);

    g_autoptr(TestEngine) boss = paired_console(remote, "operator");
    assert_exit(cordon(boss, "--engine %s suspend crm --yes", remote->url), 0);
    assert_json(json_at(api_get(remote->engine, "/v1/history")->json, "0"),
                "{`op`:`suspend`,`actor`:`peer:operator`}");
}

static void revoking_ends_open_streams_and_outlives_a_restart(void **state) {
    const RemoteEngine *remote = *state;
    g_autoptr(TestEngine) viewer = paired_console(remote, "viewer");
    g_autoptr(TestEngine) runner = paired_console(remote, "runner");
    g_autoptr(Process) stream = curl_as(remote, viewer, "GET", "/v1/events");
    wait_until(strstr(process_read(stream), "hello"));
    assert_exit(cordon(remote->engine, "peer revoke viewer --yes"), 0);
    // Under 128: it ended because the engine hung up, and not by the harness's signal.
    assert_in_range(process_wait(stream)->status, 1, 127);

    test_engine_stop(remote->engine);
    remote_engine_launch(remote);
    assert_int_equal(status_as(remote, viewer, "GET", "/v1/version"), 401);
    assert_int_equal(status_as(remote, runner, "GET", "/v1/version"), 200);
}

static void only_an_operator_sees_the_flags_and_the_address(void **state) {
    const RemoteEngine *remote = *state;
    g_autofree char *address = g_strdup_printf("Listens on   127.0.0.1:%d\n", remote->port);
    assert_contains(cordon(remote->engine, "engine status")->out, address);
    g_autoptr(TestEngine) viewer = paired_console(remote, "viewer");
    const Process *status = cordon(viewer, "--engine %s engine status", remote->url);
    assert_contains(status->out, "viewer");
    assert_lacks(status->out, "Flags");
    static const char *const paths[] = {"/v1/version", "/v1/summary"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autoptr(Process) reply = process_wait(curl_as(remote, viewer, "GET", paths[i]));
        assert_true(g_str_has_suffix(reply->out, "200"));
        assert_lacks(reply->out, "listen");
    }
}

static void a_peer_token_goes_stale_when_the_peers_change(void **state) {
    const RemoteEngine *remote = *state;
    g_autoptr(TestEngine) viewer = paired_console(remote, "viewer");
    g_autofree char *token =
        g_strdup(json_member_text(api_post(remote->engine, "/v1/preview",
                                           "{`changes`:[{`op`:`peer_revoke`,`name`:`viewer`}]}")
                                      ->json,
                                  "token"));
    g_autoptr(TestEngine) runner = paired_console(remote, "runner");
    assert_json(api_post(remote->engine, "/v1/apply", "{`token`:`%s`}", token)->json,
                "{`code`:`stale_token`}");
    assert_int_equal(status_as(remote, viewer, "GET", "/v1/version"), 200);
}

static void a_changed_engine_key_is_a_hard_error_that_shows_both_keys(void **state) {
    const RemoteEngine *remote = *state;
    g_autoptr(TestEngine) viewer = paired_console(remote, "viewer");
    g_autofree char *path = g_build_filename(remote->engine->home, "engine-identity.pem", NULL);
    g_autoptr(Identity) before = identity_open(path, NULL);
    test_engine_stop(remote->engine);
    assert_int_equal(unlink(path), 0);
    remote_engine_launch(remote);
    g_autoptr(Identity) after = identity_open(path, NULL);
    g_autofree char *pinned = identity_fingerprint(before->certificate);
    g_autofree char *presented = identity_fingerprint(after->certificate);

    const Process *listing = cordon(viewer, "--engine %s bundles", remote->url);
    assert_int_not_equal(listing->status, 0);
    assert_contains(listing->err, pinned);
    assert_contains(listing->err, presented);
    assert_contains(cordon(viewer, "pair %s --yes", remote->url)->err, "--replace");
}

#define REMOTE_TEST(name) \
    cmocka_unit_test_setup_teardown(name, remote_engine_setup, remote_engine_teardown)

int main(void) {
    const struct CMUnitTest tests[] = {
        REMOTE_TEST(only_tls_1_3_with_a_certificate_is_spoken),
        REMOTE_TEST(both_ends_show_one_code_and_a_pending_peer_gets_nothing),
        REMOTE_TEST(reconnecting_changes_the_code),
        REMOTE_TEST(pending_pairings_are_capped),
        REMOTE_TEST(every_route_enforces_its_roles),
        REMOTE_TEST(a_viewer_reads_a_runner_runs_and_an_operator_changes),
        REMOTE_TEST(revoking_ends_open_streams_and_outlives_a_restart),
        REMOTE_TEST(only_an_operator_sees_the_flags_and_the_address),
        REMOTE_TEST(a_peer_token_goes_stale_when_the_peers_change),
        REMOTE_TEST(a_changed_engine_key_is_a_hard_error_that_shows_both_keys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
