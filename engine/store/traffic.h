// Counts of what was admitted, for previews and for the ledger. Counting and reading use memory.
#pragma once

#include "base/clock.h"
#include "engine/store/store.h"
#include "engine/store/trend.h"

// A trend of traffic covers the last day: trend_recent(trend, TRAFFIC_STEP_MS, now).
#define TRAFFIC_STEP_MS (MS_PER_DAY / TREND_BUCKETS)

// A request that the guard admitted. A list may be NULL for empty.
typedef struct {
    const char *project;
    const char *const *chain; // outermost first
    const char *host;         // NULL, when visited, for the hosts past a bundle's first thousand
    uint16_t port;
    const char *address;            // ADDR:PORT where it was private, else NULL
    const char *const *credentials; // the ids of those that it carried
    bool from_script;               // made by fetch in a script, not by a node
} Traffic;

void store_count_traffic(Store *store, const Traffic *traffic);

typedef void TrafficVisitor(const Traffic *traffic, const Trend *trend, void *data);
// Visits the traffic whose innermost bundle is `bundle` or, with NULL, the whole project's.
void store_each_traffic(Store *store, const char *project, const char *bundle,
                        TrafficVisitor *visit, void *data);

// Once for each call into a bundle, nested ones too, and each start of a program.
void store_count_run(Store *store, const char *project, const char *bundle);
int64_t store_runs_last_day(Store *store, const char *project, const char *bundle);
