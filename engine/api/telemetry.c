// What fleets watch: /metrics, and OTLP export where the environment asks for it.
#include "base/version.h"
#include "engine/api/areas.h"
#include "engine/state/state.h"
#include "engine/store/store.h"
#include "engine/telemetry/exporter.h"
#include "engine/telemetry/metrics.h"
#include "engine/telemetry/otlp.h"

typedef struct Telemetry {
    Metrics *metrics;
    Exporter *exporters[SIGNAL_COUNT]; // NULL where off
    Error *trouble;
} Telemetry;

// Each is a member of a project's summary.
static const struct {
    const char *member, *name, *help;
} gauges[] = {
    {"revision", "cordon_policy_revision", "The revision of the project's policy."},
    {"bundles", "cordon_bundles", "Installed bundles and programs."},
    {"gaps_open", "cordon_gaps_open", "Open gaps, without the standing limits."},
    {"refusals", "cordon_refusals_stored", "Refusals in the store."},
    {"running", "cordon_programs_running", "Sandboxed programs that are running."},
};

static void append_gauges(Engine *engine, GString *out) {
    g_autoptr(GPtrArray) policies = state_policies(engine->state);
    g_autoptr(json_t) summaries = json_array();
    for (guint i = 0; i < policies->len; i++)
        json_array_append_new(
            summaries, areas_summarize(engine, ((const Policy *)policies->pdata[i])->project));
    for (size_t i = 0; i < G_N_ELEMENTS(gauges); i++) {
        metric_append_head(out, gauges[i].name, "gauge", gauges[i].help);
        size_t index;
        json_t *summary;
        json_array_foreach (summaries, index, summary)
            metric_append_sample(
                out, gauges[i].name,
                (const char *const[]){"project", json_member_text(summary, "project"), NULL},
                json_number_value(json_object_get(summary, gauges[i].member)));
    }
}

static void append_total(GString *out, const char *name, const char *help, int64_t value) {
    metric_append_head(out, name, "counter", help);
    metric_append_sample(out, name, (const char *const[]){NULL}, (double)value);
}

static void get_metrics(Request *request) {
    Engine *engine = request_engine(request);
    GString *out = g_string_new(NULL);
    metric_append_head(out, "cordon_build_info", "gauge", "The engine's version.");
    metric_append_sample(out, "cordon_build_info",
                         (const char *const[]){"version", cordon_version, NULL}, 1);
    append_gauges(engine, out);
    metrics_append(engine->telemetry->metrics, out);
    g_auto(StoreStatus) store = store_status(engine->store, NULL);
    append_total(out, "cordon_refusals_unrecorded_total",
                 "Refusals that the store could not write.", store.unrecorded);
    int64_t dropped = 0;
    for (size_t signal = 0; signal < SIGNAL_COUNT; signal++)
        if (engine->telemetry->exporters[signal])
            dropped += exporter_dropped(engine->telemetry->exporters[signal]);
    append_total(out, "cordon_otlp_dropped_total", "Spans and log records that were not exported.",
                 dropped);
    reply_text(request, "text/plain; version=0.0.4; charset=utf-8", out);
}

static void on_run(const RunResult *run, void *data) {
    const Telemetry *telemetry = ((Engine *)data)->telemetry;
    // The runner ends its last runs after this area has stopped.
    if (!telemetry)
        return;
    metrics_count_run(telemetry->metrics, run);
    Exporter *spans = telemetry->exporters[SIGNAL_TRACES];
    if (spans && exporter_has_room(spans))
        exporter_add(spans, otlp_span(run));
}

static void on_refusal(const Refusal *refusal, void *data) {
    const Telemetry *telemetry = data;
    metrics_count_refusal(telemetry->metrics, refusal);
    Exporter *logs = telemetry->exporters[SIGNAL_LOGS];
    if (logs && exporter_has_room(logs))
        exporter_add(logs, otlp_log_record(refusal));
}

static void summarize(Engine *engine, G_GNUC_UNUSED const char *project, json_t *summary) {
    if (engine->telemetry->trouble)
        json_array_append_new(json_object_get(summary, "notices"),
                              json_of_text(engine->telemetry->trouble->message));
}

static bool start(Engine *engine, G_GNUC_UNUSED Error **error) {
    Telemetry *telemetry = engine->telemetry = g_new0(Telemetry, 1);
    telemetry->metrics = metrics_new();
    for (size_t signal = 0; signal < SIGNAL_COUNT; signal++)
        telemetry->exporters[signal] =
            exporter_new(engine->loop, (Signal)signal, &telemetry->trouble);
    runner_observe(engine->runner, on_run, engine);
    store_tap(engine->store, on_refusal, telemetry);
    return true;
}

static void stop(Engine *engine) {
    store_tap(engine->store, NULL, NULL);
    for (size_t signal = 0; signal < SIGNAL_COUNT; signal++)
        g_clear_pointer(&engine->telemetry->exporters[signal], exporter_free);
    metrics_free(engine->telemetry->metrics);
    error_free(engine->telemetry->trouble);
    g_clear_pointer(&engine->telemetry, g_free);
}

const Area telemetry_area = {
    .routes = (const Route[]){{"GET", "/metrics", ROLE_VIEWER, get_metrics}, {0}},
    .start = start,
    .stop = stop,
    .summarize = summarize,
};
