#include "engine/store/trend.h"

#include <glib.h>
#include <string.h>

#include "base/clock.h"

static size_t slot(int64_t interval) {
    return (uint64_t)interval % TREND_BUCKETS;
}

static bool holds(const Trend *trend, int64_t interval) {
    return interval <= trend->newest && interval > trend->newest - TREND_BUCKETS;
}

static bool is_ahead_of_clock(int64_t interval, int64_t step_ms) {
    return interval > clock_wall_ms() / step_ms;
}

// Turns the ring on to `interval`, emptying the buckets that it passes. After the clock is set back
// the ring returns to the present, and what is then in the future does not draw it away again.
static void turn_ring(Trend *trend, int64_t step_ms, int64_t interval) {
    if (holds(trend, interval))
        return;
    if (interval < trend->newest && is_ahead_of_clock(trend->newest, step_ms)) {
        memset(trend->buckets, 0, sizeof trend->buckets);
        trend->newest = interval;
    } else if (interval > trend->newest && !is_ahead_of_clock(interval, step_ms)) {
        for (int64_t turn = MIN(interval - trend->newest, TREND_BUCKETS); turn > 0; turn--)
            trend->buckets[slot(trend->newest + turn)] = 0;
        trend->newest = interval;
    }
}

static void widen(Trend *trend, int64_t first, int64_t last) {
    trend->first = MIN(trend->first, first);
    trend->last = MAX(trend->last, last);
}

void trend_add(Trend *trend, int64_t step_ms, int64_t time) {
    int64_t interval = time / step_ms;
    if (trend->count == 0)
        *trend = (Trend){.first = time, .last = time, .newest = interval};
    widen(trend, time, time);
    turn_ring(trend, step_ms, interval);
    trend->count++;
    if (holds(trend, interval))
        trend->buckets[slot(interval)]++;
}

void trend_remove(Trend *trend, int64_t step_ms, int64_t time) {
    uint32_t *bucket = &trend->buckets[slot(time / step_ms)];
    trend->count -= trend->count > 0;
    if (holds(trend, time / step_ms) && *bucket > 0)
        (*bucket)--;
}

void trend_merge(Trend *trend, int64_t step_ms, const Trend *other) {
    if (other->count == 0)
        return;
    if (trend->count == 0) {
        *trend = *other;
        return;
    }
    widen(trend, other->first, other->last);
    turn_ring(trend, step_ms, other->newest);
    trend->count += other->count;
    int64_t oldest = MAX(trend->newest, other->newest) - TREND_BUCKETS + 1;
    for (int64_t interval = MIN(trend->newest, other->newest); interval >= oldest; interval--)
        trend->buckets[slot(interval)] += other->buckets[slot(interval)];
}

int64_t trend_bucket(const Trend *trend, int64_t step_ms, int64_t now, int age) {
    int64_t interval = now / step_ms - age;
    return holds(trend, interval) ? trend->buckets[slot(interval)] : 0;
}

int64_t trend_recent(const Trend *trend, int64_t step_ms, int64_t now) {
    int64_t sum = 0;
    for (int age = 0; age < TREND_BUCKETS; age++)
        sum += trend_bucket(trend, step_ms, now, age);
    return sum;
}
