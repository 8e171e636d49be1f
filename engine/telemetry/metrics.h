// Counters since the engine started, and Prometheus's text format.
#pragma once

#include "engine/policy/refusal.h"
#include "engine/run/runner.h"

typedef struct Metrics Metrics;

Metrics *metrics_new(void);
void metrics_free(Metrics *metrics);

void metrics_count_refusal(Metrics *metrics, const Refusal *refusal);
void metrics_count_run(Metrics *metrics, const RunResult *run);
void metrics_append(const Metrics *metrics, GString *out);

void metric_append_head(GString *out, const char *name, const char *type, const char *help);
// `labels` holds names and values in turn, and ends in NULL.
void metric_append_sample(GString *out, const char *name, const char *const *labels, double value);
