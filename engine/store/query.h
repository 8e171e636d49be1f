// What consoles ask of a scan: a page, a count, groups or a histogram. The last three use the scan
// up, apart from scan_fetch(). Call scan_check() afterwards.
#pragma once

#include "engine/store/walk.h"

typedef struct {
    GArray *rows; // Found, oldest first
    bool older;   // there are matches below the page
    bool newer;
} Page;

// The `limit` matches within `span` that come first in `order`.
Page query_page(Scan *scan, Span span, Order order, int64_t limit);

int64_t query_count(Scan *scan, Span span);

// A set of fields to group by.
typedef enum {
    GROUP_BUNDLE = 1 << 0,
    GROUP_HOST = 1 << 1,
    GROUP_CODE = 1 << 2,
} GroupFields;

// A member that is not grouped by is NULL, as is one that its refusals lack.
typedef struct {
    const char *bundle;
    char *host;
    const char *code;
    bool other_hosts; // stands for the refusals that overflowed, whatever their hosts
    Trend trend;
    Found latest;
} Group;

// Largest first. The scan needs trends, and must outlive the groups.
GPtrArray *query_groups(Scan *scan, GroupFields by);

typedef struct {
    int64_t start;
    int64_t step_ms;
    GArray *counts; // int64_t
} Histogram;

// Covers the filter's period, or else the matches, up to `now`.
Histogram query_histogram(Scan *scan, int buckets, int64_t now);
