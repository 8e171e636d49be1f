#include "engine/store/scan.h"

#include "engine/store/parts.h"

// Each slice is its own read, so that a long walk neither pins the log nor outlives its client.
enum { SLICE_ROWS = 50000 };

enum { COLUMN_SEQ, COLUMN_CAUSE, COLUMN_TIME, COLUMN_REVISION, COLUMN_RUN, COLUMN_BODY };

#define SELECT_SPAN \
    "SELECT seq, cause, time, revision, run, body FROM refusal WHERE seq BETWEEN ? AND ?"

static void clear_pick(Pick *pick) {
    cause_unref(pick->cause);
    g_free(pick->trend);
}

static void pick_source(Scan *scan, const Source *source) {
    for (guint i = 0; source->head.seq > scan->request.after && i < source->causes->len; i++) {
        Cause *cause = source->causes->pdata[i];
        const Trend *trend = &cause->trend;
        if (trend->count == 0 || cause->last_seq <= scan->request.after)
            continue;
        Pick pick = {cause_ref(cause),
                     {cause->first_seq, cause->last_seq},
                     {trend->first, trend->last + 1},
                     trend->count,
                     scan->request.trends ? g_memdup2(trend, sizeof *trend) : NULL};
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
    bool overflow = body_is_overflow(refusal);
    pick->certain = pick->period.since >= period.since && pick->period.until <= period.until &&
                    !filter_asks(filter, FILTER_ROW) &&
                    !(overflow && filter_asks(filter, FILTER_BODY));
    return pick->period.until > period.since && pick->period.since < period.until &&
           filter_admits(filter, FILTER_SOURCE, refusal) &&
           (overflow || filter_admits(filter, FILTER_BODY, refusal));
}

static void sift_picks(Scan *scan) {
    guint kept = 0;
    scan->by_cause = g_new0(Pick *, scan->cause_ids);
    for (guint i = 0; i < scan->picks->len; i++) {
        Pick pick = g_array_index(scan->picks, Pick, i);
        if (may_match(&pick, scan->request.filter)) {
            Pick *place = &g_array_index(scan->picks, Pick, kept++);
            *place = pick;
            scan->by_cause[pick.cause->id] = place;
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

static bool is_cancelled(const Scan *scan) {
    return scan->request.cancelled && *scan->request.cancelled;
}

bool scan_check(Scan *scan, Error **error) {
    return db_check(scan->db, error) &&
           (!is_cancelled(scan) || error_set(error, ERROR_FAILED, "the search was cancelled"));
}

const Refusal *match_refusal(Match *match) {
    Refusal *refusal = &match->body.refusal;
    const Refusal *common = &match->pick->cause->refusal;
    if (!body_is_overflow(common) ||
        !body_unpack(&match->body, rows_packed(match->rows, COLUMN_BODY)))
        *refusal = *common;
    refusal->seq = match->seq;
    refusal->time = match_time(match);
    refusal->revision = rows_int(match->rows, COLUMN_REVISION);
    const char *run = rows_text(match->rows, COLUMN_RUN);
    refusal->run = *run ? (char *)run : NULL;
    return refusal;
}

int64_t match_time(const Match *match) {
    return rows_int(match->rows, COLUMN_TIME);
}

static bool row_matches(Match *match, const Filter *filter) {
    if (!period_holds(filter_period(filter), match_time(match)))
        return false;
    bool ask_body =
        body_is_overflow(&match->pick->cause->refusal) && filter_asks(filter, FILTER_BODY);
    if (!ask_body && !filter_asks(filter, FILTER_ROW))
        return true;
    const Refusal *refusal = match_refusal(match);
    return filter_admits(filter, FILTER_ROW, refusal) &&
           (!ask_body || filter_admits(filter, FILTER_BODY, refusal));
}

// Takes what it reads off `rest`, and says whether to go on.
static bool walk_slice(Scan *scan, Span *rest, Order order, MatchVisitor *visit, void *data) {
    g_autoptr(Rows) rows =
        db_query(scan->db, order == OLDEST_FIRST ? SELECT_SPAN : SELECT_SPAN " ORDER BY seq DESC",
                 DB_VALUES(DB_INT(rest->first), DB_INT(rest->last)));
    Match match = {.rows = rows};
    for (int read = 0; read < SLICE_ROWS; read++) {
        if (!db_next(scan->db, rows))
            return false;
        int64_t id = rows_int(rows, COLUMN_CAUSE);
        match.pick = id >= 0 && id < scan->cause_ids ? scan->by_cause[id] : NULL;
        if (!match.pick)
            continue;
        match.seq = rows_int(rows, COLUMN_SEQ);
        if ((match.pick->certain || row_matches(&match, scan->request.filter)) &&
            !visit(&match, data))
            return false;
    }
    int64_t seq = rows_int(rows, COLUMN_SEQ);
    *rest = order == OLDEST_FIRST ? (Span){seq + 1, rest->last} : (Span){rest->first, seq - 1};
    return !is_cancelled(scan);
}

// The least span that has every pick's refusals within `span`.
static Span occupied(const Scan *scan, Span span) {
    Span hull = {INT64_MAX, 0};
    for (guint i = 0; i < scan->picks->len; i++) {
        const Pick *pick = &g_array_index(scan->picks, Pick, i);
        Span part = span_overlap(pick->span, span);
        if (part.first <= part.last && scan->by_cause[pick->cause->id])
            hull = (Span){MIN(hull.first, part.first), MAX(hull.last, part.last)};
    }
    return hull;
}

void scan_walk(Scan *scan, Span span, Order order, MatchVisitor *visit, void *data) {
    Span rest = occupied(scan, span_overlap(span, scan->span));
    while (rest.first <= rest.last && walk_slice(scan, &rest, order, visit, data))
        rest = occupied(scan, rest);
}

void scan_fetch(Scan *scan, Found found, MatchVisitor *visit, void *data) {
    g_autoptr(Rows) rows =
        db_query(scan->db, SELECT_SPAN, DB_VALUES(DB_INT(found.seq), DB_INT(found.seq)));
    if (db_next(scan->db, rows))
        visit(&(Match){.pick = found.pick, .seq = found.seq, .rows = rows}, data);
}

void scan_set_aside(Scan *scan, const Pick *pick) {
    scan->by_cause[pick->cause->id] = NULL;
}
