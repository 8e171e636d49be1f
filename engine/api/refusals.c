// Recorded refusals: pages, groups, histogram and stream.
#include "engine/api/areas.h"

#include <string.h>

#include "engine/api/refusals_search.h"
#include "engine/store/query.h"

enum { MAX_LIMIT = 10000, MAX_BUCKETS = 1000 };

typedef struct Question Question;

// One request, answered on a pool thread.
struct Question {
    Search search;
    bool trends;
    void (*answer)(Question *question, Scan *scan);
    Span span;
    Order order;
    int64_t limit; // of rows, groups or buckets
    bool count;
    GroupFields by;
    GString *reply;
};

static void work_on(void *data) {
    Question *question = data;
    g_autoptr(Scan) scan = search_scan(&question->search, 0, question->trends);
    if (!scan)
        return;
    question->answer(question, scan);
    scan_check(scan, &question->search.error);
}

static void finish(void *data) {
    Question *question = data;
    if (question->search.error) {
        reply_error(question->search.request, question->search.error);
        g_string_free(question->reply, TRUE);
    } else {
        reply_text(question->search.request, "application/json",
                   g_string_append_c(question->reply, '\n'));
    }
    search_clear(&question->search);
    g_free(question);
}

static void on_abandoned(void *data) {
    ((Question *)data)->search.abandoned = true;
}

typedef bool ReadParameters(Question *question, const Request *request, Error **error);

static void ask(Request *request, const Question *defaults, ReadParameters *read) {
    Question *question = g_memdup2(defaults, sizeof *defaults);
    question->reply = g_string_new(NULL);
    if (!search_init(&question->search, request) ||
        !read(question, request, &question->search.error)) {
        finish(question);
        return;
    }
    request_on_abandon(request, on_abandoned, question);
    loop_offload(request_engine(request)->loop, work_on, finish, question);
}

static void separate(GString *out) {
    if (!strchr("[:", out->str[out->len - 1]))
        g_string_append_c(out, ',');
}

static bool append_row(Match *match, void *data) {
    Question *question = data;
    separate(question->reply);
    search_append_row(&question->search, question->reply, match);
    return true;
}

// Takes the object, and opens it in `out` with one more member, whose value the caller appends.
static void open_object(GString *out, json_t *object, const char *last_member) {
    json_append(out, object);
    json_decref(object);
    g_string_truncate(out, out->len - 1);
    g_string_append_printf(out, ",\"%s\":", last_member);
}

static void answer_page(Question *question, Scan *scan) {
    Page page = query_page(scan, question->span, question->order, question->limit);
    g_autoptr(GArray) rows = page.rows;
    g_auto(StoreStatus) status = store_status(question->search.store, question->search.project);
    json_t *total = json_null();
    if (question->count)
        total = json_integer(rows->len < question->limit ? rows->len
                                                         : query_count(scan, question->span));
    open_object(question->reply,
                json_pack("{sb sb so sI sI}", "older", page.older, "newer", page.newer, "total",
                          total, "last_seq", (json_int_t)scan->last_seq, "pruned",
                          (json_int_t)status.pruned),
                "rows");
    g_string_append_c(question->reply, '[');
    for (guint i = 0; i < rows->len; i++)
        scan_fetch(scan, g_array_index(rows, Found, i), append_row, question);
    g_string_append(question->reply, "]}");
}

static bool read_page(Question *question, const Request *request, Error **error) {
    int64_t after = 0, before = SPAN_ALL.last + 1;
    question->order = request_param(request, "after") ? OLDEST_FIRST : NEWEST_FIRST;
    question->count = request_flag(request, "count");
    bool read = request_integer(request, "limit", 0, MAX_LIMIT, &question->limit, error) &&
                request_integer(request, "after", 0, SPAN_ALL.last, &after, error) &&
                request_integer(request, "before", 1, INT64_MAX, &before, error);
    question->span = (Span){after + 1, MAX(before - 1, after)};
    return read;
}

static void get_page(Request *request) {
    ask(request, &(Question){.answer = answer_page, .limit = 100}, read_page);
}

// The terms that pick a group out of the others. They also serve as its key.
static char *group_terms(const Group *group, GroupFields by) {
    GString *terms = g_string_new(NULL);
    if (by & GROUP_BUNDLE)
        filter_append_term(terms, "bundle", group->bundle);
    if (group->other_hosts)
        filter_append_term(terms, "overflow", "yes");
    else if (by & GROUP_HOST)
        filter_append_term(terms, "host", group->host);
    if (by & GROUP_CODE)
        filter_append_term(terms, "code", group->code);
    return g_string_free(terms, FALSE);
}

static void append_group(Question *question, Scan *scan, const Group *group) {
    GString *out = question->reply;
    g_autofree char *key = group_terms(group, question->by);
    g_autofree char *filter = g_strchug(g_strjoin(" ", question->search.filter_text, key, NULL));
    separate(out);
    open_object(out,
                json_pack("{so so so so sb so sI so so so}", "key", json_of_text(key), "bundle",
                          json_of_text(group->bundle), "host", json_of_text(group->host), "code",
                          json_of_text(group->code), "other_hosts", group->other_hosts, "filter",
                          json_of_text(filter), "count", (json_int_t)group->trend.count, "first",
                          json_of_time(group->trend.first), "last", json_of_time(group->trend.last),
                          "spark", tally_spark_json(&group->trend)),
                "latest");
    size_t before = out->len;
    scan_fetch(scan, group->latest, append_row, question);
    g_string_append(out, out->len == before ? "null}" : "}");
}

static void answer_groups(Question *question, Scan *scan) {
    g_autoptr(GPtrArray) groups = query_groups(scan, question->by);
    json_int_t total = 0;
    for (guint i = 0; i < groups->len; i++)
        total += ((const Group *)groups->pdata[i])->trend.count;
    open_object(question->reply, json_pack("{sI si}", "total", total, "group_count", groups->len),
                "groups");
    g_string_append_c(question->reply, '[');
    for (guint i = 0; i < MIN(groups->len, question->limit); i++)
        append_group(question, scan, groups->pdata[i]);
    g_string_append(question->reply, "]}");
}

static bool read_groups(Question *question, const Request *request, Error **error) {
    static const struct {
        const char *name;
        GroupFields by;
    } groupings[] = {{"bundle", GROUP_BUNDLE},
                     {"host", GROUP_HOST},
                     {"code", GROUP_CODE},
                     {"pair", GROUP_BUNDLE | GROUP_HOST}};
    const char *name = request_param(request, "by");
    for (size_t i = 0; i < G_N_ELEMENTS(groupings) && !question->by; i++)
        if (!name || g_ascii_strcasecmp(name, groupings[i].name) == 0)
            question->by = groupings[i].by;
    if (!question->by)
        return error_set(error, ERROR_INPUT, "by: '%s' is not bundle, host, code or pair", name);
    return request_integer(request, "limit", 0, MAX_LIMIT, &question->limit, error);
}

static void get_groups(Request *request) {
    ask(request, &(Question){.answer = answer_groups, .trends = true, .limit = 1000}, read_groups);
}

static void answer_histogram(Question *question, Scan *scan) {
    Histogram histogram = query_histogram(scan, (int)question->limit, clock_wall_ms());
    json_t *counts = json_array();
    for (guint i = 0; i < histogram.counts->len; i++)
        json_array_append_new(counts, json_integer(g_array_index(histogram.counts, int64_t, i)));
    g_array_unref(histogram.counts);
    g_autoptr(json_t) reply = json_pack("{so sI so}", "start", json_of_time(histogram.start),
                                        "step_ms", (json_int_t)histogram.step_ms, "counts", counts);
    json_append(question->reply, reply);
}

static bool read_histogram(Question *question, const Request *request, Error **error) {
    return request_integer(request, "buckets", 1, MAX_BUCKETS, &question->limit, error);
}

static void get_histogram(Request *request) {
    ask(request, &(Question){.answer = answer_histogram, .limit = 60}, read_histogram);
}

static const Route routes[] = {
    {"GET", "/v1/refusals", ROLE_VIEWER, get_page},
    {"GET", "/v1/refusals/groups", ROLE_VIEWER, get_groups},
    {"GET", "/v1/refusals/histogram", ROLE_VIEWER, get_histogram},
    {"GET", "/v1/refusals/stream", ROLE_VIEWER, refusals_stream},
    {0},
};

const Area refusals_area = {.routes = routes};
