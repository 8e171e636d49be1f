// The refusals that match a filter, as of one moment. A scan blocks, so it belongs on a pool
// thread; it may move between them.
//
// The filter is put to each cause once. A walk (walk.h) is needed only where they cannot answer.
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
    int32_t id; // these two are the cause's, copied so that most walks never touch it
    bool overflow;
    bool certain; // all of its refusals match
    Span span;
    Period period;
    int64_t count;
    Trend *trend;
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
bool scan_is_cancelled(const Scan *scan);
// Whether all reading so far has succeeded, and was not cancelled.
bool scan_check(Scan *scan, Error **error);

// Leaves a pick out of later walks, once its totals have answered for it.
void scan_set_aside(Scan *scan, const Pick *pick);
