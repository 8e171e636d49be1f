#include "engine/store/tally.h"

#include "base/text.h"
#include "engine/store/parts.h"

enum { SPARK_POINTS = 20 };

Trend store_tally(Store *store, const char *project, const char *bundle) {
    g_mutex_lock(&store->catalog->lock);
    const Source *source = catalog_source(store->catalog, project, bundle);
    Trend trend = source && source->trend.count > 0 ? source->trend : (Trend){0};
    g_mutex_unlock(&store->catalog->lock);
    return trend;
}

GPtrArray *store_bundles_refused_since(Store *store, const char *project, int64_t time) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_mutex_lock(&store->catalog->lock);
    g_autoptr(GPtrArray) sources = catalog_sources(store->catalog, project);
    for (guint i = 0; i < sources->len; i++) {
        const Source *source = sources->pdata[i];
        if (*source->bundle && source->trend.count > 0 && source->trend.last >= time)
            g_ptr_array_add(names, g_strdup(source->bundle));
    }
    g_mutex_unlock(&store->catalog->lock);
    g_ptr_array_sort(names, text_compare_elements);
    return names;
}

json_t *tally_spark_json(const Trend *trend) {
    json_t *spark = json_array();
    int64_t now = clock_wall_ms();
    for (int age = SPARK_POINTS - 1; age >= 0; age--)
        json_array_append_new(spark, json_integer(trend_bucket(trend, REFUSAL_STEP_MS, now, age)));
    return spark;
}

static void visit_source(const Source *source, CauseVisitor *visit, void *data) {
    for (guint i = 0; source && i < source->causes->len; i++) {
        const Cause *cause = source->causes->pdata[i];
        if (cause->trend.count > 0)
            visit(&cause->refusal, &cause->trend, data);
    }
}

void store_each_cause(Store *store, const char *project, const char *bundle, CauseVisitor *visit,
                      void *data) {
    g_mutex_lock(&store->catalog->lock);
    if (bundle) {
        visit_source(catalog_source(store->catalog, project, bundle), visit, data);
    } else {
        g_autoptr(GPtrArray) sources = catalog_sources(store->catalog, project);
        for (guint i = 0; i < sources->len; i++)
            visit_source(sources->pdata[i], visit, data);
    }
    g_mutex_unlock(&store->catalog->lock);
}
