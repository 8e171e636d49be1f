// Runs as spans and refusals as log records, in OTLP's JSON encoding.
// They hold names and outcomes only: a message or subject could hold a path.
#pragma once

#include "engine/policy/refusal.h"
#include "engine/run/runner.h"

json_t *otlp_span(const RunResult *run);
json_t *otlp_log_record(const Refusal *refusal);

// The resource that the OTEL_* variables describe.
json_t *otlp_resource(void);

// The value of an OTEL_* variable; NULL where it is unset or empty.
const char *otlp_variable(const char *format, ...) G_GNUC_PRINTF(1, 2);
// Adds the pairs of a "key=value,key=value" variable to an object, percent-decoded.
void otlp_read_pairs(const char *text, json_t *object);
