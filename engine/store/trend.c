#include "engine/store/trend.h"

#include <glib.h>
#include <stdbool.h>

static size_t slot(int64_t interval) {
    return (uint64_t)interval % TREND_BUCKETS;
}

static bool holds(const Trend *trend, int64_t step_ms, int64_t interval) {
    int64_t newest = trend->last / step_ms;
    return interval <= newest && interval > newest - TREND_BUCKETS;
}

// Widens the trend's span, emptying the buckets that the ring turns over.
static void cover(Trend *trend, int64_t step_ms, int64_t first, int64_t last) {
    if (trend->count == 0) {
        *trend = (Trend){.first = first, .last = last};
        return;
    }
    int64_t newest = trend->last / step_ms;
    for (int64_t turn = MIN(last / step_ms - newest, TREND_BUCKETS); turn > 0; turn--)
        trend->buckets[slot(newest + turn)] = 0;
    trend->first = MIN(trend->first, first);
    trend->last = MAX(trend->last, last);
}

void trend_add(Trend *trend, int64_t step_ms, int64_t time) {
    cover(trend, step_ms, time, time);
    trend->count++;
    if (holds(trend, step_ms, time / step_ms))
        trend->buckets[slot(time / step_ms)]++;
}

void trend_remove(Trend *trend, int64_t step_ms, int64_t time) {
    uint32_t *bucket = &trend->buckets[slot(time / step_ms)];
    trend->count -= trend->count > 0;
    if (holds(trend, step_ms, time / step_ms) && *bucket > 0)
        (*bucket)--;
}

void trend_merge(Trend *trend, int64_t step_ms, const Trend *other) {
    if (other->count == 0)
        return;
    cover(trend, step_ms, other->first, other->last);
    trend->count += other->count;
    int64_t oldest = MAX(trend->last / step_ms - TREND_BUCKETS + 1, other->first / step_ms);
    for (int64_t interval = other->last / step_ms; interval >= oldest; interval--)
        trend->buckets[slot(interval)] += other->buckets[slot(interval)];
}

int64_t trend_bucket(const Trend *trend, int64_t step_ms, int64_t now, int age) {
    int64_t interval = now / step_ms - age;
    return holds(trend, step_ms, interval) ? trend->buckets[slot(interval)] : 0;
}

int64_t trend_recent(const Trend *trend, int64_t step_ms, int64_t now) {
    int64_t sum = 0;
    for (int age = 0; age < TREND_BUCKETS; age++)
        sum += trend_bucket(trend, step_ms, now, age);
    return sum;
}
