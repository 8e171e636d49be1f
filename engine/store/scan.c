#include "engine/store/scan.h"

#include "engine/store/parts.h"

static void clear_pick(Pick *pick) {
    cause_unref(pick->cause);
    g_free(pick->trend);
}

// Picking would otherwise spend most of its time waiting for memory.
enum { PREFETCH_AHEAD = 8 };

static void prefetch(const Cause *cause) {
    __builtin_prefetch(cause);
    __builtin_prefetch(&cause->trend.last);
}

static void pick_source(Scan *scan, const Source *source) {
    for (guint i = 0; source->head.seq > scan->request.after && i < source->causes->len; i++) {
        if (i + PREFETCH_AHEAD < source->causes->len)
            prefetch(source->causes->pdata[i + PREFETCH_AHEAD]);
        Cause *cause = source->causes->pdata[i];
        const Trend *trend = &cause->trend;
        if (trend->count == 0 || cause->last_seq <= scan->request.after)
            continue;
        Pick pick = {.cause = cause_ref(cause),
                     .id = (int32_t)cause->id,
                     .overflow = cause->overflow,
                     .span = {cause->first_seq, cause->last_seq},
                     .period = {trend->first, trend->last + 1},
                     .count = trend->count,
                     .trend = scan->request.trends ? g_memdup2(trend, sizeof *trend) : NULL};
        g_array_append_val(scan->picks, pick);
    }
}

static void pick_causes(Scan *scan, Catalog *catalog) {
    g_mutex_lock(&catalog->lock);
    g_autoptr(GPtrArray) sources = catalog_sources(catalog, scan->request.project);
    for (guint i = 0; i < sources->len; i++)
        pick_source(scan, sources->pdata[i]);
    scan->cause_ids = catalog->causes->len;
    scan->last_seq = catalog->last_seq;
    scan->setback_ms = catalog->setback_ms;
    g_mutex_unlock(&catalog->lock);
}

static bool may_match(Pick *pick, const Filter *filter) {
    const Refusal *refusal = &pick->cause->refusal;
    Period period = filter_period(filter);
    pick->certain = pick->period.since >= period.since && pick->period.until <= period.until &&
                    !filter_asks(filter, FILTER_ROW) &&
                    !(pick->overflow && filter_asks(filter, FILTER_BODY));
    return pick->period.until > period.since && pick->period.since < period.until &&
           filter_admits(filter, FILTER_SOURCE, refusal) &&
           (pick->overflow || filter_admits(filter, FILTER_BODY, refusal));
}

static void sift_picks(Scan *scan) {
    guint kept = 0;
    scan->by_cause = g_new0(Pick *, scan->cause_ids);
    for (guint i = 0; i < scan->picks->len; i++) {
        Pick pick = g_array_index(scan->picks, Pick, i);
        if (may_match(&pick, scan->request.filter)) {
            Pick *place = &g_array_index(scan->picks, Pick, kept++);
            *place = pick;
            scan->by_cause[pick.id] = place;
        } else {
            clear_pick(&pick);
        }
    }
    g_array_set_size(scan->picks, kept);
}

Scan *scan_open(Store *store, const ScanRequest *request, Error **error) {
    Db *db = db_open(store->database, DB_READ, error);
    if (!db)
        return NULL;
    store_wait(store);
    Scan *scan = g_new(Scan, 1);
    *scan = (Scan){*request, db, g_array_new(FALSE, FALSE, sizeof(Pick))};
    pick_causes(scan, store->catalog);
    sift_picks(scan);
    scan->span = span_of_period(db, (Span){request->after + 1, scan->last_seq},
                                filter_period(request->filter), scan->setback_ms);
    return scan;
}

void scan_free(Scan *scan) {
    if (!scan)
        return;
    for (guint i = 0; i < scan->picks->len; i++)
        clear_pick(&g_array_index(scan->picks, Pick, i));
    g_array_unref(scan->picks);
    g_free(scan->by_cause);
    db_close(scan->db);
    g_free(scan);
}

bool scan_is_cancelled(const Scan *scan) {
    return scan->request.cancelled && *scan->request.cancelled;
}

bool scan_check(Scan *scan, Error **error) {
    return db_check(scan->db, error) &&
           (!scan_is_cancelled(scan) || error_set(error, ERROR_FAILED, "the search was cancelled"));
}

void scan_set_aside(Scan *scan, const Pick *pick) {
    scan->by_cause[pick->id] = NULL;
}
