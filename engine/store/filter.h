// The filter language of refusals: `bundle:crm host:*.test code:undeclared since:1h !text`.
#pragma once

#include "base/error.h"
#include "engine/policy/refusal.h"
#include "engine/store/marks.h"
#include "engine/store/period.h"

enum { FILTER_MAX_BYTES = 4096, FILTER_MAX_VALUES = 64 };

typedef struct Filter Filter;

// NULL or blank text admits everything. Durations count back from `now`.
Filter *filter_parse(const char *text, int64_t now, Error **error);
void filter_free(Filter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Filter, filter_free)

// Terms are asked in groups, by where the answer is stored, so that few need the rows themselves.
typedef enum {
    FILTER_SOURCE, // the bundle and code, which every cause has
    FILTER_BODY,   // the rest of the body, which an overflow cause leaves to its rows
    FILTER_ROW,    // the run
} FilterScope;

bool filter_asks(const Filter *filter, FilterScope scope);
bool filter_admits(const Filter *filter, FilterScope scope, const Refusal *refusal);
// False only if it admits none of the refusals that left these marks.
bool filter_may_admit(const Filter *filter, FilterScope scope, const Marks *marks);

Period filter_period(const Filter *filter);

// Appends the term that admits exactly `value`; NULL stands for none.
void filter_append_term(GString *out, const char *field, const char *value);
