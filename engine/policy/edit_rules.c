// Changes to a bundle's rules.
#include <string.h>

#include "base/text.h"
#include "engine/bundle/names.h"
#include "engine/policy/edit.h"
#include "engine/policy/rule.h"

// The rule that a change names, and what stands there now.
typedef struct {
    const Installed *installed;
    RuleKind kind;
    char *value;
    const Setting *current;
    int64_t expires;
} Named;

static void named_clear(Named *named) {
    g_free(named->value);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Named, named_clear)

// `named->kind` stands where the change names none.
static bool find_rule(const Edit *edit, const Change *change, Named *named, Error **error) {
    const Policy *policy = draft_policy(edit->draft);
    named->installed = policy_require(policy, TABLE_BUNDLES, change->bundle, error);
    if (!named->installed || !edit_expiry(edit, change, &named->expires, error) ||
        (change->kind && !rule_kind_parse(change->kind, &named->kind, error)))
        return false;
    named->value = rule_fold(policy, named->kind, change->value ? change->value : RULE_ANY, error);
    if (named->value)
        named->current = installed_rule(named->installed, named->kind, named->value);
    return named->value != NULL;
}

// `effect` is true to grant, false to deny, and NULL to leave no rule.
static bool put(Edit *edit, const Change *change, const Named *named, const json_t *effect) {
    g_autoptr(Setting) rule =
        effect ? setting_replace(named->current, effect, named->expires) : NULL;
    draft_put_rule(edit->draft, change->bundle, named->kind, named->value, rule);
    return true;
}

bool edit_suspend(Edit *edit, const Change *change, Error **error) {
    g_auto(Named) named = {.kind = RULE_RUN};
    return find_rule(edit, change, &named, error) && put(edit, change, &named, json_false());
}

bool edit_resume(Edit *edit, const Change *change, Error **error) {
    g_auto(Named) named = {.kind = RULE_RUN};
    return find_rule(edit, change, &named, error) && put(edit, change, &named, NULL);
}

bool edit_withhold(Edit *edit, const Change *change, Error **error) {
    g_auto(Named) named = {.kind = RULE_CAPABILITY};
    return find_rule(edit, change, &named, error) && put(edit, change, &named, json_false());
}

static bool is_consented_capability(const Named *named) {
    Capability capability;
    return named->kind == RULE_CAPABILITY && capability_parse(named->value, &capability, NULL) &&
           capability_in(named->installed->consent.capabilities, capability);
}

bool edit_grant(Edit *edit, const Change *change, Error **error) {
    g_auto(Named) named = {0};
    if (!find_rule(edit, change, &named, error) ||
        !rule_check_grant(draft_policy(edit->draft), named.installed, named.kind, named.value,
                          error))
        return false;
    bool needs_no_rule = is_consented_capability(&named) && (!named.expires || !named.current);
    return put(edit, change, &named, needs_no_rule ? NULL : json_true());
}

bool edit_deny(Edit *edit, const Change *change, Error **error) {
    g_auto(Named) named = {0};
    if (!find_rule(edit, change, &named, error))
        return false;
    if (named.kind != RULE_HOST && named.kind != RULE_CAPABILITY)
        return error_set(error, ERROR_INPUT,
                         "only a host can be denied: a %s rule is closed until it is granted, and "
                         "'revoke' takes a grant back",
                         rule_kind_name(named.kind));
    if (strcmp(named.value, RULE_ANY) == 0)
        return error_set(error, ERROR_INPUT, "to deny every host, run: cordon withhold %s network",
                         change->bundle);
    return put(edit, change, &named, json_false());
}

static bool refuse_absent(const Named *named, Error **error) {
    const char *bundle = named->installed->name;
    if (named->kind == RULE_HOST && g_hash_table_contains(named->installed->declared, named->value))
        return error_set(error, ERROR_INPUT,
                         "'%s' is declared by %s, not granted; to shut it, run: cordon deny %s "
                         "host '%s'",
                         named->value, bundle, bundle, named->value);
    g_autofree const char **values = names_sorted(named->installed->rules[named->kind]);
    g_autofree char *hint = text_hint(named->value, values);
    return error_set(error, ERROR_NOT_FOUND, "%s has no grant or denial of %s '%s'%s", bundle,
                     rule_kind_name(named->kind), named->value, hint);
}

bool edit_revoke(Edit *edit, const Change *change, Error **error) {
    g_auto(Named) named = {0};
    if (!find_rule(edit, change, &named, error))
        return false;
    if (!named.current)
        return refuse_absent(&named, error);
    // Ending a passing rule early brings back the contrary one that it was covering.
    const Setting *covered = named.current;
    while (covered && rule_grants(covered) == rule_grants(named.current))
        covered = covered->fallback;
    g_autoptr(Setting) rule = setting_ref(covered);
    draft_put_rule(edit->draft, change->bundle, named.kind, named.value, rule);
    return true;
}
