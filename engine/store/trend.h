// How often something happened: in all, and over its latest intervals.
#pragma once

#include <stdint.h>

enum { TREND_BUCKETS = 60 };

// Empty when zeroed. `step_ms` is the width of a bucket, the same in every call on one trend.
typedef struct {
    int64_t count;
    int64_t first; // the earliest and latest times; 0 while empty
    int64_t last;
    int64_t
        newest; // the interval at which the ring ends: that of `last`, unless the clock went back
    uint32_t buckets[TREND_BUCKETS];
} Trend;

void trend_add(Trend *trend, int64_t step_ms, int64_t time);
// Takes back one event. `first` and `last` stay as outer bounds.
void trend_remove(Trend *trend, int64_t step_ms, int64_t time);
void trend_merge(Trend *trend, int64_t step_ms, const Trend *other);

// The count `age` intervals before the one that holds `now`.
int64_t trend_bucket(const Trend *trend, int64_t step_ms, int64_t now, int age);
// The sum of the TREND_BUCKETS intervals that end with `now`.
int64_t trend_recent(const Trend *trend, int64_t step_ms, int64_t now);
