#include "engine/policy/vetting.h"

#include "engine/policy/rule.h"

static void warn_of_missing_secrets(const Policy *policy, const Program *program, json_t *review) {
    for (guint i = 0; program && i < program->secrets->len; i++) {
        const ProgramSecret *secret = program->secrets->pdata[i];
        const Credential *credential = policy_credential(policy, secret->credential);
        if (!credential || !(credential_secret(credential, secret->field) ||
                             credential_field(credential, secret->field)))
            json_array_append_new(
                json_object_get(review, "warnings"),
                json_sprintf("It cannot start until %s.%s is stored, with 'cordon credential set'.",
                             secret->credential, secret->field));
    }
}

json_t *vetting_review(const Policy *policy, const Package *package, const ReviewContext *asked) {
    const Installed *namesake = policy_bundle(policy, package->name);
    bool attached = policy->regime == REGIME_ZEBFLOW;
    ReviewContext context = *asked;
    context.project = policy->project;
    context.installed =
        (Shapes){policy->tables[TABLE_NAME_SHAPES], policy->tables[TABLE_HOST_SHAPES],
                 .count_it = namesake && g_str_equal(namesake->digest, package->digest)};
    context.regime = attached ? REGIME_ZEBFLOW : asked->regime;

    // What cordon has installed says nothing of what a Zebflow has.
    const Installed *old = NULL;
    if (attached || context.regime == REGIME_CORDON) {
        context.lookup = policy_package_of_kind;
        context.lookup_data = policy;
        old = asked->previous ? NULL : namesake;
    }
    if (old) {
        context.previous = old->package;
        context.consented = installed_ceiling(old);
    } else if (asked->previous) {
        g_autoptr(Derivation) before = derive(asked->previous, context.lookup, context.lookup_data);
        context.consented = before->capabilities |
                            (context.regime == REGIME_ZEBFLOW ? derivation_curated(before) : 0);
    }
    json_t *review = review_package(package, &context);
    rule_annotate_review(attached ? NULL : old, review);
    warn_of_missing_secrets(policy, package->program, review);
    return review;
}
