// What a package can do, worked out from what it composes, through nested bundles and hooks.
#pragma once

#include "engine/bundle/package.h"

// The installed package that provides `kind`, or NULL.
typedef const Package *PackageLookup(const char *kind, const void *data);

// A pipeline node that can be reached, and the shortest way there.
typedef struct Step {
    const Package *package;
    const Function *function;
    const PipelineNode *node;
    const Package *provider;  // of the node's kind; NULL when that is native or unknown
    const struct Step *outer; // the node that leads here; NULL in the package's own functions
} Step;

// It borrows from the packages, which must outlive it.
typedef struct {
    CapabilitySet capabilities;
    GPtrArray *steps;  // Step: each reachable node once, outermost first
    GPtrArray *nested; // Package: the other bundles reached, each once
} Derivation;

// `lookup` may be NULL. An installed package of the same name is taken to be replaced.
Derivation *derive(const Package *package, PackageLookup *lookup, const void *data);
// The same for one of the package's nodes.
Derivation *derive_node(const Package *package, const BundleNode *node, PackageLookup *lookup,
                        const void *data);
void derivation_free(Derivation *derivation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Derivation, derivation_free)

// What it has in Zebflow besides, through the bundles that are compiled into that.
CapabilitySet derivation_curated(const Derivation *derivation);

// What this node itself needs.
CapabilitySet step_capabilities(const Step *step);
// "sync > call (http.response.fetch)", after the steps that lead to it, as a new string.
char *step_describe(const Step *step);

// A nesting cycle that the package would be part of, as "a -> b -> a" in kinds; else NULL.
char *derive_cycle(const Package *package, PackageLookup *lookup, const void *data);
