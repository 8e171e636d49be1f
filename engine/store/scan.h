// The refusals that match a filter, as of one moment. A scan blocks, so it belongs on a pool
// thread; it may move between them.
//
// The filter is put to each cause once. Rows are read only where their causes cannot answer.
#pragma once

#include <stdatomic.h>

#include "engine/store/catalog.h"
#include "engine/store/filter.h"
#include "engine/store/span.h"

typedef struct {
    const char *project;
    const Filter *filter;
    int64_t after;                // refusals up to this seq are of no interest
    bool trends;                  // fill in each pick's trend
    const atomic_bool *cancelled; // ends the work early, with an error; may be NULL
} ScanRequest;

// A cause with refusals that may match.
typedef struct {
    Cause *cause;
    Span span;
    Period period;
    int64_t count;
    Trend *trend;
    bool certain; // all of them do
} Pick;

typedef struct {
    ScanRequest request;
    Db *db;
    GArray *picks;
    Pick **by_cause; // by id; NULL for a cause that is not picked, or is set aside
    int64_t cause_ids;
    int64_t last_seq; // of any project
    int64_t setback_ms;
    Span span; // no match lies outside it
} Scan;

// It sees every refusal that was queued before. What `request` points to must outlive it.
Scan *scan_open(Store *store, const ScanRequest *request, Error **error);
void scan_free(Scan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scan, scan_free)
// Whether all reading so far has succeeded, and was not cancelled.
bool scan_check(Scan *scan, Error **error);

// A row that matches, while it is being visited. Each part is read only when asked for.
typedef struct {
    const Pick *pick;
    int64_t seq;
    Rows *rows;
    Body body;
} Match;

int64_t match_time(const Match *match);
const Refusal *match_refusal(Match *match);

typedef enum { OLDEST_FIRST, NEWEST_FIRST } Order;

// Returning false ends the walk.
typedef bool MatchVisitor(Match *match, void *data);
void scan_walk(Scan *scan, Span span, Order order, MatchVisitor *visit, void *data);

// A match, remembered for later.
typedef struct {
    const Pick *pick;
    int64_t seq;
} Found;

// Visits it, unless it has since been pruned.
void scan_fetch(Scan *scan, Found found, MatchVisitor *visit, void *data);

// Leaves a pick out of later walks, once its totals have answered for it.
void scan_set_aside(Scan *scan, const Pick *pick);
