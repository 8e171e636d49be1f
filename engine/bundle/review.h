// All that an operator should know of a package before consenting, in the API's shapes.
#pragma once

#include "engine/bundle/derive.h"

// What a package might imitate. Each table maps a shape to a JSON object, {name: times seen}.
typedef struct {
    GHashTable *names, *domains;
    bool count_it; // the package's own are among them
} Shapes;

// Where the package would be installed. Everything is borrowed, and pointers may be NULL.
typedef struct {
    const char *path;    // where it was read
    const char *project; // for the example command lines
    Regime regime;
    bool platform; // it may use kinds outside its own namespace
    PackageLookup *lookup;
    const void *lookup_data;
    Shapes installed;
    const Package *previous; // the version that it would replace
    CapabilitySet consented; // to `previous`
} ReviewContext;

// A Review. Its `upgrade` is null unless `previous` has another digest; there, `grants_kept` and
// `grants_dropped` are left empty, for whoever holds the grants. Call it off the loop.
json_t *review_package(const Package *package, const ReviewContext *context);

// The parts that a bundle's details share with its review: [Reason], [Node] and credentials[].
json_t *review_reasons(const Package *package, const Derivation *derivation);
json_t *review_nodes(const Package *package, const ReviewContext *context);
json_t *review_credentials(const Package *package);
