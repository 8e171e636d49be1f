#include "engine/store/span.h"

Span span_overlap(Span left, Span right) {
    return (Span){MAX(left.first, right.first), MIN(left.last, right.last)};
}

// A seq such that the refusal before it is older than `time`, and the next one is not.
static int64_t find_time(Db *db, Span span, int64_t time) {
    int64_t low = span.first, high = span.last + 1;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        g_autoptr(Rows) rows =
            db_query(db, "SELECT time FROM refusal WHERE seq >= ?", DB_VALUES(DB_INT(middle)));
        if (db_next(db, rows) && rows_int(rows, 0) < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Times are in order but for the clock's setbacks, so a search that allows for the worst is sound.
Span span_of_period(Db *db, Span span, Period period, int64_t setback_ms) {
    Span found = span;
    if (period.since > setback_ms)
        found.first = find_time(db, span, period.since - setback_ms);
    if (period.until < INT64_MAX - setback_ms)
        found.last = find_time(db, span, period.until + setback_ms) - 1;
    return found;
}
