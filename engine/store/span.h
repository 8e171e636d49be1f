// Ranges of refusals by seq.
#pragma once

#include "engine/store/db.h"
#include "engine/store/period.h"

// Both ends count. Empty where `first` is above `last`.
typedef struct {
    int64_t first;
    int64_t last;
} Span;

#define SPAN_ALL ((Span){1, INT64_MAX - 1})

Span span_overlap(Span left, Span right);

// A part of `span` that has all of its refusals within `period`, and perhaps others.
// `setback_ms` is the catalog's.
Span span_of_period(Db *db, Span span, Period period, int64_t setback_ms);
