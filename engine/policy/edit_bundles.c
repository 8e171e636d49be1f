// Installing and removing packages.
#include <string.h>

#include "engine/policy/edit.h"
#include "engine/policy/rule.h"
#include "engine/policy/vetting.h"

static bool check_installable(const Package *package, const json_t *reviewed, Error **error) {
    if (json_is_true(json_object_get(reviewed, "installable")))
        return true;
    const json_t *violations = json_object_get(reviewed, "violations");
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(violations); i++)
        g_string_append_printf(list, "%s%s", i ? "; " : "",
                               json_text(json_array_get(violations, i)));
    return error_set_code(error, ERROR_REFUSED, "not_installable", "%s cannot be installed: %s",
                          package->name, list->str);
}

// The review sees only packages that could be loaded.
static bool check_kinds_are_free(const Policy *policy, const Package *package, Error **error) {
    g_auto(GStrv) kinds = package_kinds(package);
    for (GStrv kind = kinds; *kind; kind++) {
        const char *provider = policy_lookup(policy, TABLE_KINDS, *kind);
        if (provider && strcmp(provider, package->name) != 0)
            return error_set(error, ERROR_REFUSED, "the kind %s already belongs to '%s'", *kind,
                             provider);
    }
    return true;
}

static bool check_request(const Change *change, Error **error) {
    const Package *package = change->package;
    if (change->digest && g_ascii_strcasecmp(change->digest, package->digest) != 0)
        return error_set_code(error, ERROR_CONFLICT, "digest_changed",
                              "%s has changed since it was reviewed; review it again",
                              change->path);
    if (change->any_host && package->hosts[0])
        return error_set(error, ERROR_INPUT,
                         "--any-host is for a package that declares no hosts, and %s declares "
                         "some; grant it others one by one",
                         package->name);
    return true;
}

static void carry_rules(Draft *draft, const Installed *old, const Installed *installed) {
    bool same_bytes = strcmp(old->digest, installed->digest) == 0;
    for (RuleKind kind = 0; kind < RULE_KIND_COUNT; kind++) {
        GHashTableIter iterator;
        g_hash_table_iter_init(&iterator, old->rules[kind]);
        for (void *value, *entry; g_hash_table_iter_next(&iterator, &value, &entry);) {
            g_autoptr(Setting) rule =
                same_bytes
                    ? setting_ref(entry)
                    : rule_after_upgrade(kind, value, entry, installed->consent.capabilities);
            draft_put_rule(draft, installed->name, kind, value, rule);
        }
    }
}

static void consent_to(Edit *edit, const Change *change, CapabilitySet capabilities) {
    const Package *package = change->package;
    const Installed *current = policy_any_bundle(draft_policy(edit->draft), package->name);
    if (current && !current->tampered && strcmp(current->digest, package->digest) == 0 &&
        current->consent.capabilities == capabilities)
        return;

    g_autoptr(Installed) old = current ? installed_ref(current) : NULL;
    Consent consent = {
        .capabilities = capabilities,
        .platform = change->platform,
        .time = edit->now,
        .actor = (char *)edit->actor,
        .since = old ? old->consent.since : edit->now,
    };
    g_autoptr(Installed) installed = installed_new(package, &consent);
    draft_put_bundle(edit->draft, package->name, installed);
    if (old)
        carry_rules(edit->draft, old, installed);
}

static bool add_conditions(Edit *edit, const Change *change, Error **error) {
    const char *name = change->package->name;
    if (change->any_host) {
        g_autoptr(Setting) rule = setting_replace(NULL, json_true(), 0);
        draft_put_rule(edit->draft, name, RULE_HOST, RULE_ANY, rule);
    }
    for (size_t i = 0; i < json_array_size(change->withhold); i++) {
        g_autoptr(Change) withholding =
            change_of_bundle(CHANGE_WITHHOLD, name, json_text(json_array_get(change->withhold, i)));
        if (!edit_withhold(edit, withholding, error))
            return false;
    }
    return true;
}

bool edit_install(Edit *edit, const Change *change, Error **error) {
    if (!check_request(change, error))
        return false;
    const Policy *policy = draft_policy(edit->draft);
    ReviewContext asked = {.path = change->path, .platform = change->platform};
    json_t *reviewed = vetting_review(policy, change->package, &asked);
    json_array_append_new(edit->reviews, reviewed);
    if (!check_installable(change->package, reviewed, error) ||
        !check_kinds_are_free(policy, change->package, error))
        return false;
    consent_to(edit, change, capabilities_from_json(json_object_get(reviewed, "capabilities")));
    return add_conditions(edit, change, error);
}

bool edit_remove(Edit *edit, const Change *change, Error **error) {
    if (!policy_require(draft_policy(edit->draft), TABLE_BUNDLES, change->bundle, error))
        return false;
    draft_put_bundle(edit->draft, change->bundle, NULL);
    return true;
}
