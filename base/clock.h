// Times and durations, as milliseconds and as text.
#pragma once

#include <stdint.h>

#include "base/error.h"

#define MS_PER_SECOND INT64_C(1000)
#define MS_PER_MINUTE (60 * MS_PER_SECOND)
#define MS_PER_HOUR (60 * MS_PER_MINUTE)
#define MS_PER_DAY (24 * MS_PER_HOUR)

// Since 1970. It can jump, so measure intervals with the steady clock.
int64_t clock_wall_ms(void);
int64_t clock_steady_ms(void);

// Short text returned by value: `timestamp_format(now).text` lives to the end of its expression.
typedef struct {
    char text[32];
} TimeText;

// RFC 3339 in UTC, with milliseconds.
TimeText timestamp_format(int64_t ms);
// ISO 8601; local time where the text names no zone. A date alone means its midnight.
bool timestamp_parse(const char *text, int64_t *ms, Error **error);

// "1500ms", "30s", "10 min", "1h30m", "2 days". It must be above zero and at most ten years.
bool duration_parse(const char *text, int64_t *ms, Error **error);
// Exact, so that it parses back: "1h30m".
TimeText duration_format(int64_t ms);
// Rounded down to the largest unit, for ages: "3s", "12m", "2d".
TimeText duration_format_short(int64_t ms);
