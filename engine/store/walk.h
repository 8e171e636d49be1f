// Visiting a scan's matches one by one. Blocks answer for most; a row is read only when needed.
#pragma once

#include "engine/store/scan.h"

typedef enum { OLDEST_FIRST, NEWEST_FIRST } Order;

typedef struct Cursor Cursor;

// A refusal that matches, while it is being visited.
typedef struct {
    const Pick *pick;
    int64_t seq;
    int64_t time;
    Cursor *cursor;
} Match;

// Reads its row. The result lives as long as the visit.
const Refusal *match_refusal(Match *match);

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
