// A span of time, as people ask for one.
#pragma once

#include "base/clock.h"

// From `since`, up to but not including `until`.
typedef struct {
    int64_t since;
    int64_t until;
} Period;

#define PERIOD_ALL ((Period){0, INT64_MAX})

bool period_holds(Period period, int64_t time);
// A duration before `now`, or a time.
bool period_parse_bound(const char *text, int64_t now, int64_t *time, Error **error);
