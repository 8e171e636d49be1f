#include "engine/telemetry/otlp.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/version.h"

enum { SPAN_KIND_SERVER = 2, STATUS_OK = 1, STATUS_ERROR = 2, SEVERITY_WARN = 13 };
enum { TRACE_ID_DIGITS = 32, SPAN_ID_DIGITS = 16 };

static void add_attribute(json_t *attributes, const char *key, const char *value) {
    if (value)
        json_array_append_new(attributes, json_pack("{ss s{so}}", "key", key, "value",
                                                    "stringValue", json_of_text(value)));
}

// 64-bit numbers are written as strings.
static json_t *nanoseconds(int64_t ms) {
    return json_sprintf("%" G_GINT64_FORMAT "000000", ms);
}

// Both ids follow from the run's, which is what links a refusal to its span.
static void add_ids(json_t *record, const char *run) {
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, run, -1);
    json_object_set_new(record, "traceId", json_stringn(digest, TRACE_ID_DIGITS));
    json_object_set_new(record, "spanId", json_stringn(digest + TRACE_ID_DIGITS, SPAN_ID_DIGITS));
}

json_t *otlp_span(const RunResult *run) {
    json_t *attributes = json_array();
    add_attribute(attributes, "cordon.project", run->project);
    add_attribute(attributes, "cordon.bundle", run->bundle);
    add_attribute(attributes, "cordon.node.kind", run->kind);
    add_attribute(attributes, "cordon.run", run->id);
    add_attribute(attributes, "cordon.outcome", run_outcome_name(run->outcome));
    json_t *span = json_pack("{ss si so so so s{si}}", "name", "cordon.run", "kind",
                             SPAN_KIND_SERVER, "startTimeUnixNano", nanoseconds(run->started),
                             "endTimeUnixNano", nanoseconds(run->ended), "attributes", attributes,
                             "status", "code", run->outcome == RUN_OK ? STATUS_OK : STATUS_ERROR);
    add_ids(span, run->id);
    return span;
}

json_t *otlp_log_record(const Refusal *refusal) {
    json_t *attributes = json_array();
    add_attribute(attributes, "cordon.project", refusal->project);
    add_attribute(attributes, "cordon.bundle", refusal->bundle);
    add_attribute(attributes, "cordon.node.kind", refusal->kind);
    add_attribute(attributes, "cordon.node", refusal->node);
    add_attribute(attributes, "cordon.refusal.code", refusal_code_name(refusal->code));
    add_attribute(attributes, "server.address", refusal->host);
    int64_t now = clock_wall_ms();
    json_t *record = json_pack(
        "{so so si ss s{so} so}", "timeUnixNano", nanoseconds(refusal->time ? refusal->time : now),
        "observedTimeUnixNano", nanoseconds(now), "severityNumber", SEVERITY_WARN, "severityText",
        "WARN", "body", "stringValue", json_sprintf("refused by %s", refusal_check(refusal)),
        "attributes", attributes);
    if (refusal->run)
        add_ids(record, refusal->run);
    return record;
}

const char *otlp_variable(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *name = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

void otlp_read_pairs(const char *text, json_t *object) {
    g_auto(GStrv) pairs = text_split_list(text ? text : "");
    for (GStrv pair = pairs; *pair; pair++) {
        g_auto(GStrv) parts = g_strsplit(*pair, "=", 2);
        g_autofree char *value =
            parts[1] ? g_uri_unescape_string(g_strstrip(parts[1]), NULL) : NULL;
        if (value)
            json_object_set_new(object, g_strstrip(parts[0]), json_of_text(value));
    }
}

json_t *otlp_resource(void) {
    g_autoptr(json_t) pairs =
        json_pack("{ss ss}", "service.name", "cordond", "service.version", cordon_version);
    otlp_read_pairs(otlp_variable("OTEL_RESOURCE_ATTRIBUTES"), pairs);
    const char *service = otlp_variable("OTEL_SERVICE_NAME");
    if (service)
        json_object_set_new(pairs, "service.name", json_of_text(service));
    json_t *attributes = json_array(), *value;
    const char *key;
    json_object_foreach (pairs, key, value)
        add_attribute(attributes, key, json_string_value(value));
    return json_pack("{so}", "attributes", attributes);
}
