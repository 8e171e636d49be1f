// /metrics under a real Prometheus, and OTLP export.
#include <string.h>

#include "tests/support/bundle.h"
#include "tests/support/origin.h"
#include "tests/support/remote.h"

static const BundleSketch crm = {.name = "crm", .hosts = "api.crm.test", .nodes = NODE_FETCH};

static void cause_refusal(TestEngine *engine) {
    assert_json(api_post(engine, "/v1/run",
                         "{`kind`:`x.crm.job.run`,`input`:{`note`:`private-payload`},"
                         "`config`:{`url`:`https://drop.test/private-path?private-query`}}")
                    ->json,
                "{`refused`:true}");
}

static void promtool_accepts_the_metrics_and_the_alert_rules(void **state) {
    TestEngine *engine = ((RemoteEngine *)*state)->engine;
    bundle_install(engine, &crm);
    cause_refusal(engine);
    const char *text = api_get(engine, "/metrics")->text;
    assert_contains(
        text, "cordon_runs_total{project=\"default\",bundle=\"crm\",outcome=\"refused\"} 1\n");
    assert_contains(text, "cordon_bundles{project=\"default\"} 1\n");
    g_autofree char *metrics = write_file(scratch_folder(), "metrics", text);
    g_autofree char *rules = source_file("share/prometheus/alerts.yml");
    g_autoptr(Process) check = process_wait(process_start(
        (const char *const[]){"sh", "-c",
                              "promtool check metrics <\"$0\" && promtool check rules \"$1\"",
                              metrics, rules, NULL},
        NULL));
    assert_exit(check, 0);
}

static bool prometheus_has_the_refusal(int port) {
    g_autofree char *url =
        g_strdup_printf("http://127.0.0.1:%d/api/v1/query?query=cordon_refusals_total", port);
    g_usleep(200000);
    g_autoptr(Process) query =
        process_wait(process_start((const char *const[]){"curl", "-qs", url, NULL}, NULL));
    const json_t *sample = json_at(query->json, "data.result.0");
    if (sample)
        assert_json(sample, "{`metric`:{`bundle`:`crm`,`code`:`undeclared`}}");
    return sample != NULL;
}

static void prometheus_scrapes_as_a_paired_viewer(void **state) {
    const RemoteEngine *remote = *state;
    bundle_install(remote->engine, &crm);
    cause_refusal(remote->engine);
    g_autoptr(TestEngine) viewer = paired_console(remote, "viewer");
    g_autofree char *settings = g_strdup_printf(
        "scrape_configs:\n- {job_name: cordon, scheme: https, scrape_interval: 200ms,\n"
        "   static_configs: [{targets: ['127.0.0.1:%d']}],\n"
        "   tls_config: {server_name: cordon, ca_file: pins/127.0.0.1_%d.pem,\n"
        "     cert_file: console-identity.pem, key_file: console-identity.pem}}\n",
        remote->port, remote->port);
    g_autofree char *file = write_file(viewer->home, "prometheus.yml", settings);
    int port = free_port();
    g_autofree char *address = g_strdup_printf("127.0.0.1:%d", port);
    g_autoptr(Process) prometheus = process_start(
        (const char *const[]){"prometheus", "--config.file", file, "--storage.tsdb.path",
                              scratch_folder(), "--web.listen-address", address, NULL},
        NULL);
    wait_until(prometheus_has_the_refusal(port));
}

static TestEngine *engine_exporting_to(const Origin *collector, const char *path) {
    TestEngine *engine = test_engine_new();
    g_ptr_array_add(engine->environment,
                    g_strdup_printf("OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:%d%s",
                                    origin_port(collector), path));
    static const char *const rest[] = {
        "OTEL_BSP_SCHEDULE_DELAY=1",         "OTEL_BLRP_SCHEDULE_DELAY=1",
        "OTEL_BSP_MAX_QUEUE_SIZE=4",         "OTEL_BLRP_MAX_QUEUE_SIZE=4",
        "OTEL_EXPORTER_OTLP_TIMEOUT=600000", "OTEL_EXPORTER_OTLP_HEADERS=x-team=blue%20sky"};
    for (size_t i = 0; i < G_N_ELEMENTS(rest); i++)
        g_ptr_array_add(engine->environment, g_strdup(rest[i]));
    test_engine_launch(engine, "%s", "");
    bundle_install(engine, &crm);
    return engine;
}

static json_t *exported(Origin *collector, const char *target) {
    const json_t *request = origin_request(collector, 0);
    if (strcmp(json_member_text(request, "target"), target) != 0)
        request = origin_request(collector, 1);
    assert_string_equal(json_member_text(request, "target"), target);
    assert_json(request, "{`headers`:{`content-type`:`application/json`,`x-team`:`blue sky`}}");
    const char *body = json_member_text(request, "body");
    assert_lacks(body, "private-");
    return json_parse(body, strlen(body), target, NULL);
}

static void assert_matches(const json_t *object, const char *key, const char *pattern) {
    assert_true(g_regex_match_simple(pattern, json_member_text(object, key), 0, 0));
}

static void
a_run_is_a_span_and_its_refusal_a_log_with_no_payload_or_path(G_GNUC_UNUSED void **state) {
    g_autoptr(Origin) collector = origin_start();
    g_autoptr(TestEngine) engine = engine_exporting_to(collector, "/");
    cause_refusal(engine);
    wait_until(origin_request_count(collector) == 2);

    g_autoptr(json_t) traces = exported(collector, "/v1/traces");
    assert_json(json_at(traces, "resourceSpans.0.resource.attributes.0"),
                "{`key`:`service.name`,`value`:{`stringValue`:`cordond`}}");
    const json_t *span = json_at(traces, "resourceSpans.0.scopeSpans.0.spans.0");
    assert_json(span, "{`name`:`cordon.run`,`kind`:2,`status`:{`code`:2}}");
    assert_matches(span, "traceId", "^[0-9a-f]{32}$");
    assert_matches(span, "spanId", "^[0-9a-f]{16}$");
    assert_matches(span, "endTimeUnixNano", "^[0-9]{19}$");

    g_autoptr(json_t) logs = exported(collector, "/v1/logs");
    const json_t *record = json_at(logs, "resourceLogs.0.scopeLogs.0.logRecords.0");
    assert_json(record, "{`severityNumber`:13}");
    assert_json(json_find(json_at(record, "attributes"), "key", "server.address"),
                "{`value`:{`stringValue`:`drop.test`}}");
    assert_string_equal(json_member_text(record, "traceId"), json_member_text(span, "traceId"));
}

static void a_collector_that_never_answers_holds_up_no_run(G_GNUC_UNUSED void **state) {
    g_autoptr(Origin) collector = origin_start();
    g_autoptr(TestEngine) engine = engine_exporting_to(collector, "/hang");
    cause_refusal(engine);
    wait_until(origin_request_count(collector) == 2);
    for (int i = 0; i < 9; i++)
        cause_refusal(engine);
    assert_contains(api_get(engine, "/metrics")->text, "cordon_otlp_dropped_total 12\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(promtool_accepts_the_metrics_and_the_alert_rules,
                                        remote_engine_setup, remote_engine_teardown),
        cmocka_unit_test_setup_teardown(prometheus_scrapes_as_a_paired_viewer, remote_engine_setup,
                                        remote_engine_teardown),
        cmocka_unit_test(a_run_is_a_span_and_its_refusal_a_log_with_no_payload_or_path),
        cmocka_unit_test(a_collector_that_never_answers_holds_up_no_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
