#include "engine/policy/vetting.h"

#include "engine/net/suffix.h"
#include "engine/policy/rule.h"

static GPtrArray *list_packages(const Policy *policy) {
    GPtrArray *list = g_ptr_array_new();
    GHashTableIter bundles;
    g_hash_table_iter_init(&bundles, policy->tables[TABLE_BUNDLES]);
    for (void *installed; g_hash_table_iter_next(&bundles, NULL, &installed);)
        g_ptr_array_add(list, ((const Installed *)installed)->package);
    return list;
}

json_t *vetting_review(const Policy *policy, const Package *package, const ReviewContext *asked) {
    g_autoptr(GPtrArray) installed = list_packages(policy);
    bool attached = policy->regime == REGIME_ZEBFLOW;
    ReviewContext context = *asked;
    context.project = policy->project;
    context.installed = installed;
    context.covers_suffix = suffix_covered_by;
    context.rules = attached ? RULES_ZEBFLOW : asked->rules;

    // What cordon has installed says nothing of what a Zebflow has.
    const Installed *old = NULL;
    if (attached || context.rules == RULES_CORDON) {
        context.lookup = policy_package_of_kind;
        context.lookup_data = policy;
        old = asked->previous ? NULL : policy_bundle(policy, package->name);
    }
    if (old) {
        context.previous = old->package;
        context.consented = installed_ceiling(old);
    } else if (asked->previous) {
        g_autoptr(Derivation) before = derive(asked->previous, context.lookup, context.lookup_data);
        context.consented = before->capabilities |
                            (context.rules == RULES_ZEBFLOW ? derivation_curated(before) : 0);
    }
    json_t *review = review_package(package, &context);
    rule_annotate_review(attached ? NULL : old, review);
    return review;
}
