#include "engine/store/query.h"

// A filter on the body opens the overflow rows, which then group by host until there are this many.
enum { MAX_OPENED_GROUPS = 20000 };

static const Pick *pick_at(const Scan *scan, guint index) {
    return &g_array_index(scan->picks, Pick, index);
}

typedef struct {
    GArray *rows;
    int64_t limit;
    bool more;
} Collector;

static bool collect(Match *match, void *data) {
    Collector *collector = data;
    collector->more = collector->rows->len == collector->limit;
    if (!collector->more)
        g_array_append_vals(collector->rows, &(Found){match->pick, match->seq}, 1);
    return !collector->more;
}

static bool note_match(G_GNUC_UNUSED Match *match, void *found) {
    *(bool *)found = true;
    return false;
}

static bool has_match(Scan *scan, Span span, Order order) {
    for (guint i = 0; i < scan->picks->len; i++) {
        const Pick *pick = pick_at(scan, i);
        if (pick->certain && pick->span.last >= span.first && pick->span.last <= span.last)
            return true;
    }
    bool found = false;
    scan_walk(scan, span, order, note_match, &found);
    return found;
}

static int compare_found(const void *left, const void *right) {
    const Found *a = left, *b = right;
    return (a->seq > b->seq) - (a->seq < b->seq);
}

Page query_page(Scan *scan, Span span, Order order, int64_t limit) {
    Collector collector = {g_array_new(FALSE, FALSE, sizeof(Found)), limit};
    scan_walk(scan, span, order, collect, &collector);
    g_array_sort(collector.rows, compare_found);
    Span below = {SPAN_ALL.first, span.first - 1}, above = {span.last + 1, SPAN_ALL.last};
    return (Page){collector.rows,
                  (collector.more && order == NEWEST_FIRST) || has_match(scan, below, OLDEST_FIRST),
                  (collector.more && order == OLDEST_FIRST) ||
                      has_match(scan, above, NEWEST_FIRST)};
}

static bool count_match(G_GNUC_UNUSED Match *match, void *count) {
    ++*(int64_t *)count;
    return true;
}

static int64_t count_by_walking(Scan *scan, Span span) {
    int64_t count = 0;
    scan_walk(scan, span, OLDEST_FIRST, count_match, &count);
    return count;
}

int64_t query_count(Scan *scan, Span span) {
    int64_t whole = 0, straddling = 0;
    bool certain = true;
    for (guint i = 0; i < scan->picks->len; i++) {
        const Pick *pick = pick_at(scan, i);
        certain &= pick->certain;
        if (pick->certain && pick->span.first >= span.first && pick->span.last <= span.last) {
            whole += pick->count;
            scan_set_aside(scan, pick);
        } else {
            straddling += pick->count;
        }
    }
    // A paused console asks about nearly everything, and then the rest is less to read.
    Span inside = span_overlap(span, scan->span);
    if (certain && inside.last - inside.first > (scan->span.last - scan->span.first) / 2)
        return whole + straddling - count_by_walking(scan, (Span){SPAN_ALL.first, span.first - 1}) -
               count_by_walking(scan, (Span){span.last + 1, SPAN_ALL.last});
    return whole + count_by_walking(scan, span);
}

typedef struct {
    GroupFields by;
    bool open_overflow;
    GHashTable *index; // a set of Group
    GPtrArray *groups;
    Group **by_cause;
} Grouping;

static guint hash_text(const char *text) {
    return text ? g_str_hash(text) : 0;
}

static guint hash_group(const void *item) {
    const Group *group = item;
    return (hash_text(group->bundle) * 31 + hash_text(group->host)) * 31 + hash_text(group->code);
}

static int compare_names(const Group *a, const Group *b) {
    int order = g_strcmp0(a->bundle, b->bundle);
    order = order != 0 ? order : a->other_hosts - b->other_hosts;
    order = order != 0 ? order : g_strcmp0(a->host, b->host);
    return order != 0 ? order : g_strcmp0(a->code, b->code);
}

static gboolean equal_groups(const void *left, const void *right) {
    return compare_names(left, right) == 0;
}

static int compare_sizes(const void *left, const void *right) {
    const Group *a = *(Group *const *)left, *b = *(Group *const *)right;
    if (a->trend.count != b->trend.count)
        return a->trend.count < b->trend.count ? 1 : -1;
    return compare_names(a, b);
}

static void free_group(void *group) {
    g_free(((Group *)group)->host);
    g_free(group);
}

// `refusal` is the pick's own, or that of one of its rows.
static Group *need_group(Grouping *grouping, const Pick *pick, const Refusal *refusal) {
    GroupFields by = grouping->by;
    Group key = {.bundle = by & GROUP_BUNDLE ? pick->cause->refusal.bundle : NULL,
                 .host = by & GROUP_HOST ? refusal->host : NULL,
                 .code = by & GROUP_CODE ? refusal_code_name(refusal->code) : NULL,
                 .other_hosts = (by & GROUP_HOST) && body_is_overflow(refusal)};
    Group *group = g_hash_table_lookup(grouping->index, &key);
    if (!group) {
        group = g_memdup2(&key, sizeof key);
        group->host = g_strdup(key.host);
        g_hash_table_add(grouping->index, group);
        g_ptr_array_add(grouping->groups, group);
    }
    return group;
}

static void note_latest(Group *group, Found found) {
    if (found.seq > group->latest.seq)
        group->latest = found;
}

static Group *group_of_match(Grouping *grouping, Match *match) {
    const Cause *cause = match->pick->cause;
    if (grouping->open_overflow && cause->overflow && grouping->groups->len < MAX_OPENED_GROUPS)
        return need_group(grouping, match->pick, match_refusal(match));
    Group **known = &grouping->by_cause[cause->id];
    if (!*known)
        *known = need_group(grouping, match->pick, &cause->refusal);
    return *known;
}

static bool group_match(Match *match, void *grouping) {
    Group *group = group_of_match(grouping, match);
    trend_add(&group->trend, REFUSAL_STEP_MS, match->time);
    note_latest(group, (Found){match->pick, match->seq});
    return true;
}

GPtrArray *query_groups(Scan *scan, GroupFields by) {
    g_autoptr(GHashTable) index = g_hash_table_new(hash_group, equal_groups);
    g_autofree Group **by_cause = g_new0(Group *, scan->cause_ids);
    Grouping grouping = {by, filter_asks(scan->request.filter, FILTER_BODY), index,
                         g_ptr_array_new_with_free_func(free_group), by_cause};
    for (guint i = 0; i < scan->picks->len; i++) {
        const Pick *pick = pick_at(scan, i);
        if (!pick->certain)
            continue;
        Group *group = need_group(&grouping, pick, &pick->cause->refusal);
        trend_merge(&group->trend, REFUSAL_STEP_MS, pick->trend);
        note_latest(group, (Found){pick, pick->span.last});
        scan_set_aside(scan, pick);
    }
    scan_walk(scan, SPAN_ALL, NEWEST_FIRST, group_match, &grouping);
    g_ptr_array_sort(grouping.groups, compare_sizes);
    return grouping.groups;
}

// The least round step at which that many buckets, aligned to it, cover the period.
static int64_t choose_step(Period period, int buckets) {
    static const int seconds[] = {1,   2,   5,    10,   15,   30,    60,    120,  300,
                                  600, 900, 1800, 3600, 7200, 10800, 21600, 43200};
    for (size_t i = 0;; i++) {
        int64_t step = i < G_N_ELEMENTS(seconds) ? seconds[i] * MS_PER_SECOND
                                                 : MS_PER_DAY << (i - G_N_ELEMENTS(seconds));
        if ((period.until - 1) / step - period.since / step < buckets)
            return step;
    }
}

static bool bucket_match(Match *match, void *data) {
    const Histogram *histogram = data;
    int64_t index = (match->time - histogram->start) / histogram->step_ms;
    if (match->time >= histogram->start && index < histogram->counts->len)
        g_array_index(histogram->counts, int64_t, index)++;
    return true;
}

// Where every refusal of a span matches and their times are in order, a bucket's count is the
// distance between its ends.
static void bucket_by_seq(Scan *scan, Span span, Histogram *histogram) {
    db_begin(scan->db); // thousands of small reads would each take the log's lock
    Span rest = span_of_period(scan->db, span, (Period){histogram->start, INT64_MAX}, 0);
    for (guint i = 0; i < histogram->counts->len; i++) {
        int64_t until = histogram->start + (i + 1) * histogram->step_ms;
        Span bucket = span_of_period(scan->db, rest, (Period){0, until}, 0);
        g_array_index(histogram->counts, int64_t, i) = bucket.last - bucket.first + 1;
        rest.first = bucket.last + 1;
    }
    db_run(scan->db, "COMMIT", NULL);
}

Histogram query_histogram(Scan *scan, int buckets, int64_t now) {
    Period asked = filter_period(scan->request.filter), seen = {now, now + 1};
    int64_t rows = 0;
    Span span = {INT64_MAX, 0};
    bool certain = true;
    for (guint i = 0; i < scan->picks->len; i++) {
        const Pick *pick = pick_at(scan, i);
        seen = (Period){MIN(seen.since, pick->period.since), MAX(seen.until, pick->period.until)};
        span = (Span){MIN(span.first, pick->span.first), MAX(span.last, pick->span.last)};
        rows += pick->certain ? pick->count : 0;
        certain &= pick->certain;
    }
    Period period = {asked.since > 0 ? asked.since : MAX(seen.since, 0),
                     MAX(MIN(asked.until, seen.until), 1)};
    bool dense = certain && scan->setback_ms == 0 && rows == span.last - span.first + 1;
    int64_t step = choose_step(period, buckets);
    Histogram histogram = {((period.until - 1) / step + 1 - buckets) * step, step,
                           g_array_new(FALSE, TRUE, sizeof(int64_t))};
    g_array_set_size(histogram.counts, buckets);
    if (dense)
        bucket_by_seq(scan, span, &histogram);
    else
        scan_walk(scan, SPAN_ALL, OLDEST_FIRST, bucket_match, &histogram);
    return histogram;
}
