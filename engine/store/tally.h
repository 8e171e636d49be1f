// Counts of stored refusals. They come from memory, so any thread may ask for them freely.
#pragma once

#include "base/clock.h"
#include "base/json.h"
#include "engine/store/store.h"
#include "engine/store/trend.h"

// A trend of refusals covers the last hour.
#define REFUSAL_STEP_MS MS_PER_MINUTE

// The refusals whose innermost bundle is `bundle`; NULL for the project's own code.
Trend store_tally(Store *store, const char *project, const char *bundle);

// The names of the bundles with a refusal at `time` or later, sorted, in an array that owns them.
GPtrArray *store_bundles_refused_since(Store *store, const char *project, int64_t time);

// A trend of refusals as the API's `spark`.
json_t *tally_spark_json(const Trend *trend);

// `refusal` stands for all that differ only in seq, time, revision and run. The visitor must not
// call the store.
typedef void CauseVisitor(const Refusal *refusal, const Trend *trend, void *data);
// Visits the distinct refusals of one bundle or, with NULL, of the whole project. Those of a bundle
// past its first thousand are visited as one for each code, without a host.
void store_each_cause(Store *store, const char *project, const char *bundle, CauseVisitor *visit,
                      void *data);
