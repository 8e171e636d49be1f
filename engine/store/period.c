#include "engine/store/period.h"

bool period_holds(Period period, int64_t time) {
    return time >= period.since && time < period.until;
}

bool period_parse_bound(const char *text, int64_t now, int64_t *time, Error **error) {
    int64_t ago = 0;
    if (duration_parse(text, &ago, NULL)) {
        *time = now - ago;
        return true;
    }
    return timestamp_parse(text, time, NULL) ||
           error_set(error, ERROR_INPUT,
                     "'%s' is neither a duration, like 10m, nor a time, like 2027-01-02 or "
                     "2027-01-02T15:04:05Z",
                     text);
}
