#include "engine/telemetry/metrics.h"

static const struct {
    int64_t ms;
    const char *seconds;
} duration_bounds[] = {{1, "0.001"}, {10, "0.01"},  {100, "0.1"},
                       {1000, "1"},  {10000, "10"}, {INT64_MAX, "+Inf"}};

// Hosts are never labels: a bundle chooses them, and could make series without end.
struct Metrics {
    GHashTable *refusals, *runs; // the text of the labels -> count
    GString *labels;             // scratch
    int64_t durations[G_N_ELEMENTS(duration_bounds)];
    int64_t total_ms;
};

Metrics *metrics_new(void) {
    Metrics *metrics = g_new(Metrics, 1);
    *metrics = (Metrics){.refusals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                         .runs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                         .labels = g_string_new(NULL)};
    return metrics;
}

void metrics_free(Metrics *metrics) {
    g_hash_table_unref(metrics->refusals);
    g_hash_table_unref(metrics->runs);
    g_string_free(metrics->labels, TRUE);
    g_free(metrics);
}

static void append_labels(GString *out, const char *const *labels) {
    for (size_t i = 0; labels[i]; i += 2) {
        g_string_append_c(out, i == 0 ? '{' : ',');
        g_string_append(g_string_append(out, labels[i]), "=\"");
        for (const char *next = labels[i + 1] ? labels[i + 1] : ""; *next; next++) {
            if (*next == '\\' || *next == '"' || *next == '\n')
                g_string_append_c(out, '\\');
            g_string_append_c(out, *next == '\n' ? 'n' : *next);
        }
        g_string_append(out, labels[i + 2] ? "\"" : "\"}");
    }
}

static void count(const Metrics *metrics, GHashTable *series, const char *const *labels) {
    append_labels(g_string_truncate(metrics->labels, 0), labels);
    int64_t *total = g_hash_table_lookup(series, metrics->labels->str);
    if (!total)
        g_hash_table_insert(series, g_strdup(metrics->labels->str), total = g_new0(int64_t, 1));
    (*total)++;
}

void metrics_count_refusal(Metrics *metrics, const Refusal *refusal) {
    count(metrics, metrics->refusals,
          (const char *const[]){"project", refusal->project, "bundle", refusal->bundle, "code",
                                refusal_code_word(refusal->code), NULL});
}

void metrics_count_run(Metrics *metrics, const RunResult *run) {
    count(metrics, metrics->runs,
          (const char *const[]){"project", run->project, "bundle", run->bundle, "outcome",
                                run_outcome_name(run->outcome), NULL});
    int64_t ms = MAX(run->ended - run->started, 0);
    metrics->total_ms += ms;
    for (size_t i = 0; i < G_N_ELEMENTS(duration_bounds); i++)
        metrics->durations[i] += ms <= duration_bounds[i].ms;
}

void metric_append_head(GString *out, const char *name, const char *type, const char *help) {
    g_string_append_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void metric_append_sample(GString *out, const char *name, const char *const *labels, double value) {
    append_labels(g_string_append(out, name), labels);
    g_string_append_printf(out, " %.15g\n", value);
}

static void append_counter(GString *out, const char *name, const char *help, GHashTable *series) {
    metric_append_head(out, name, "counter", help);
    GHashTableIter each;
    g_hash_table_iter_init(&each, series);
    for (void *labels, *total; g_hash_table_iter_next(&each, &labels, &total);)
        g_string_append_printf(out, "%s%s %" G_GINT64_FORMAT "\n", name, (char *)labels,
                               *(int64_t *)total);
}

void metrics_append(const Metrics *metrics, GString *out) {
    static const char *const none[] = {NULL};
    append_counter(out, "cordon_refusals_total", "Refusals since the engine started.",
                   metrics->refusals);
    append_counter(out, "cordon_runs_total", "Runs that have ended.", metrics->runs);
    metric_append_head(out, "cordon_run_duration_seconds", "histogram", "How long runs took.");
    for (size_t i = 0; i < G_N_ELEMENTS(duration_bounds); i++)
        metric_append_sample(out, "cordon_run_duration_seconds_bucket",
                             (const char *const[]){"le", duration_bounds[i].seconds, NULL},
                             (double)metrics->durations[i]);
    metric_append_sample(out, "cordon_run_duration_seconds_sum", none,
                         (double)metrics->total_ms / 1000);
    metric_append_sample(out, "cordon_run_duration_seconds_count", none,
                         (double)metrics->durations[G_N_ELEMENTS(duration_bounds) - 1]);
}
