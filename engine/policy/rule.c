#include "engine/policy/rule.h"

#include <string.h>

#include "base/text.h"
#include "engine/bundle/derive.h"
#include "engine/bundle/names.h"
#include "engine/net/address.h"
#include "engine/net/host.h"
#include "engine/policy/path.h"

// CREDENTIAL alone will do where it has one secret.
static char *fold_secret(const Policy *policy, const char *text) {
    const Credential *credential = policy_credential(policy, text);
    if (!credential || g_hash_table_size(credential->secrets) != 1)
        return g_strdup(text);
    g_autofree const char **names = names_sorted(credential->secrets);
    return g_strconcat(text, ".", names[0], NULL);
}

char *rule_fold(const Policy *policy, RuleKind kind, const char *text, Error **error) {
    Capability capability;
    switch (kind) {
    case RULE_HOST:
        return strcmp(text, RULE_ANY) == 0 ? g_strdup(text) : host_pattern_fold(text, error);
    case RULE_PRIVATE:
        return address_rule_fold(text, error);
    case RULE_PATH:
        return path_fold_relative(text, error);
    case RULE_SECRET:
        return fold_secret(policy, text);
    case RULE_CAPABILITY:
        return capability_parse(text, &capability, error) ? g_strdup(capability_name(capability))
                                                          : NULL;
    default:
        return g_strdup(text);
    }
}

GPtrArray *rule_denials_of(const Installed *installed, const char *host) {
    GPtrArray *denials = g_ptr_array_new();
    if (installed_host_standing(installed, host) != HOST_DENIED)
        return denials;
    g_autofree const char **patterns = names_sorted(installed->rules[RULE_HOST]);
    for (const char **pattern = patterns; *pattern; pattern++)
        if (host_pattern_covers(*pattern, host) &&
            rule_denies(installed_rule(installed, RULE_HOST, *pattern)))
            g_ptr_array_add(denials, (char *)*pattern);
    return denials;
}

static bool check_host(const Installed *installed, const char *host, Error **error) {
    if (strcmp(host, RULE_ANY) == 0)
        return error_set(error, ERROR_INPUT,
                         "'*': a wildcard is one leading '*.' before a domain; a bundle that "
                         "declares no hosts can be installed with --any-host");
    Address address;
    if (address_from_host(host, 0, &address) && address_never_opens(&address))
        return error_set(error, ERROR_INPUT, "a grant of '%s' cannot work: %s", host,
                         address_never_opens(&address));
    g_autoptr(GPtrArray) denials = rule_denials_of(installed, host);
    for (guint i = 0; i < denials->len; i++)
        if (strcmp(denials->pdata[i], host) != 0)
            return error_set(error, ERROR_INPUT,
                             "a grant of '%s' cannot work while '%s' is denied; revoke that first",
                             host, (char *)denials->pdata[i]);
    return true;
}

static bool check_secret(const Policy *policy, const char *value, Error **error) {
    g_auto(GStrv) parts = g_strsplit(value, ".", 2);
    if (!parts[0] || !parts[1])
        return error_set(error, ERROR_INPUT, "'%s': write a secret as CREDENTIAL.FIELD", value);
    const Credential *credential = policy_require(policy, TABLE_CREDENTIALS, parts[0], error);
    if (!credential || credential_secret(credential, parts[1]))
        return credential != NULL;
    g_autofree const char **names = names_sorted(credential->secrets);
    g_autofree char *hint = text_hint(parts[1], names);
    return error_set(error, ERROR_NOT_FOUND, "credential '%s' has no secret field '%s'%s", parts[0],
                     parts[1], hint);
}

static bool check_capability(const Policy *policy, const Installed *installed, const char *name,
                             Error **error) {
    Capability capability;
    if (!capability_parse(name, &capability, error))
        return false;
    if (installed->tampered || capability_in(installed->consent.capabilities, capability))
        return true;
    g_autoptr(Derivation) derivation = derive(installed->package, policy_package_of_kind, policy);
    return capability_in(derivation->capabilities, capability) ||
           error_set(error, ERROR_INPUT, "nothing that '%s' composes needs the capability %s",
                     installed->name, name);
}

bool rule_check_grant(const Policy *policy, const Installed *installed, RuleKind kind,
                      const char *value, Error **error) {
    switch (kind) {
    case RULE_HOST:
        return check_host(installed, value, error);
    case RULE_PRIVATE:
        return platform_check_private_net(policy->platform, error);
    case RULE_FUNCTION:
        return policy_require(policy, TABLE_PIPELINES, value, error) != NULL;
    case RULE_SECRET:
        return check_secret(policy, value, error);
    case RULE_CAPABILITY:
        return check_capability(policy, installed, value, error);
    case RULE_RUN:
        return error_set(error, ERROR_INPUT, "use 'resume' to let a bundle run again");
    default:
        return true;
    }
}

bool rule_is_orphaned(const Policy *policy, RuleKind kind, const char *value) {
    return (kind == RULE_FUNCTION && !policy_pipeline(policy, value)) ||
           (kind == RULE_SECRET && !check_secret(policy, value, NULL));
}

static bool survives_upgrade(RuleKind kind, const char *value, const Setting *rule,
                             CapabilitySet capabilities) {
    // A secret, any host and a raised ceiling were entrusted to the old bytes alone.
    static const CapabilitySet used_by[RULE_KIND_COUNT] = {
        [RULE_HOST] = CAPABILITY_BIT(CAPABILITY_NETWORK),
        [RULE_PRIVATE] = CAPABILITY_BIT(CAPABILITY_NETWORK),
        [RULE_FUNCTION] = CAPABILITY_BIT(CAPABILITY_PROCESS),
        [RULE_PATH] = CAPABILITY_BIT(CAPABILITY_FILESYSTEM),
    };
    return rule_denies(rule) || (strcmp(value, RULE_ANY) != 0 && (used_by[kind] & capabilities));
}

Setting *rule_after_upgrade(RuleKind kind, const char *value, const Setting *rule,
                            CapabilitySet capabilities) {
    if (!rule)
        return NULL;
    g_autoptr(Setting) beneath = rule_after_upgrade(kind, value, rule->fallback, capabilities);
    return survives_upgrade(kind, value, rule, capabilities)
               ? setting_new(rule->value, rule->expires, beneath)
               : g_steal_pointer(&beneath);
}

void rule_annotate_review(const Installed *installed, json_t *review) {
    json_t *upgrade = json_object_get(review, "upgrade");
    if (!installed || !json_is_object(upgrade))
        return;
    CapabilitySet capabilities = capabilities_from_json(json_object_get(review, "capabilities"));
    for (RuleKind kind = 0; kind < RULE_KIND_COUNT; kind++) {
        g_autoptr(GPtrArray) grants = installed_grants(installed, kind);
        for (guint i = 0; i < grants->len; i++) {
            const char *value = grants->pdata[i];
            bool kept =
                survives_upgrade(kind, value, installed_rule(installed, kind, value), capabilities);
            json_array_append_new(json_object_get(upgrade, kept ? "grants_kept" : "grants_dropped"),
                                  json_sprintf("%s %s", rule_kind_name(kind), value));
        }
    }
}

// What else must hold before the bundle reaches a host or an address that a rule opens.
static const char *condition_of_reach(const Installed *installed, const Slot *slot) {
    Address address;
    if (!capability_in(installed_usable(installed), CAPABILITY_NETWORK))
        return ", once it has the capability network";
    if (slot->kind != RULE_HOST)
        return "";
    if (!installed_admits(installed, slot->name))
        return ", as far as its declared and granted hosts go";
    bool is_private = address_from_host(slot->name, 0, &address)
                          ? address_scope(&address) != ADDRESS_PUBLIC
                          : host_is_localhost(slot->name);
    return is_private ? ", on the ports that a private grant opens" : "";
}

char *rule_describe_opening(const Policy *policy, const Slot *slot) {
    static const struct {
        const char *before, *after;
    } phrases[RULE_KIND_COUNT] = {
        [RULE_HOST] = {"reach"},
        [RULE_PRIVATE] = {"reach the private address"},
        [RULE_FUNCTION] = {"run the pipeline", " free of its own limits"},
        [RULE_PATH] = {"read and write", " in the project's files"},
        [RULE_SECRET] = {"read the secret", ", and pass it to any host that it reaches"},
        [RULE_CAPABILITY] = {"use the capability", ""},
    };
    if (slot->kind == RULE_RUN)
        return g_strdup_printf("%s can run again", slot->bundle);
    bool any_host = slot->kind == RULE_HOST && strcmp(slot->name, RULE_ANY) == 0;
    return g_strdup_printf("%s can %s %s%s", slot->bundle, phrases[slot->kind].before,
                           any_host ? "any public host" : slot->name,
                           phrases[slot->kind].after
                               ? phrases[slot->kind].after
                               : condition_of_reach(policy_any_bundle(policy, slot->bundle), slot));
}
