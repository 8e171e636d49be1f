#include "engine/policy/installed.h"

#include <string.h>

#include "base/text.h"
#include "engine/bundle/names.h"
#include "engine/net/host.h"
#include "engine/policy/table.h"

// As many as a Zebflow manifest can declare. A program's longer list is counted instead.
enum { HOSTS_IN_A_MESSAGE = 64 };

static const char *const rule_kind_names[RULE_KIND_COUNT + 1] = {
    [RULE_HOST] = "host", [RULE_PRIVATE] = "private", [RULE_FUNCTION] = "function",
    [RULE_PATH] = "path", [RULE_SECRET] = "secret",   [RULE_CAPABILITY] = "capability",
    [RULE_RUN] = "run",
};

const char *rule_kind_name(RuleKind kind) {
    return rule_kind_names[kind];
}

bool rule_kind_parse(const char *text, RuleKind *kind, Error **error) {
    for (*kind = 0; *kind < RULE_KIND_COUNT; (*kind)++)
        if (g_ascii_strcasecmp(text, rule_kind_names[*kind]) == 0)
            return true;
    return error_set(error, ERROR_INPUT,
                     "'%s' is not a kind of rule: host, private, function, path, "
                     "secret or capability",
                     text);
}

bool rule_grants(const Setting *rule) {
    return rule && json_is_true(rule->value);
}

bool rule_denies(const Setting *rule) {
    return rule && json_is_false(rule->value);
}

static char *describe_hosts(const char *const *hosts) {
    guint count = g_strv_length((GStrv)hosts);
    if (count > HOSTS_IN_A_MESSAGE)
        return g_strdup_printf("%u hosts", count);
    return count ? g_strjoinv(", ", (GStrv)hosts) : g_strdup("none");
}

static void *make_no_rules(void *data G_GNUC_UNUSED) {
    return table_new(TABLE_SETTINGS, NULL);
}

// Most bundles have no rule of most kinds. With one table for them all, a pass over thousands of
// bundles stays in the cache.
static GHashTable *no_rules(void) {
    static GOnce once = G_ONCE_INIT;
    return g_hash_table_ref(g_once(&once, make_no_rules, NULL));
}

static Installed *installed_make(const char *name, const char *version, const char *digest,
                                 const char *const *hosts, const Consent *consent) {
    Installed *installed = g_atomic_rc_box_new(Installed);
    *installed = (Installed){
        .name = g_strdup(name),
        .version = g_strdup(version),
        .digest = g_strdup(digest),
        .consent = *consent,
        .declared = host_patterns_new(hosts),
        .declared_text = describe_hosts(hosts),
    };
    installed->consent.actor = g_strdup(consent->actor);
    for (RuleKind kind = 0; kind < RULE_KIND_COUNT; kind++)
        installed->rules[kind] = no_rules();
    return installed;
}

Installed *installed_new(const Package *package, const Consent *consent) {
    Installed *installed = installed_make(package->name, package->version, package->digest,
                                          (const char *const *)package->hosts, consent);
    installed->kinds = package_kinds(package);
    installed->package = package_ref(package);
    return installed;
}

Installed *installed_new_tampered(const char *name, const char *version, const char *digest,
                                  const char *const *kinds, const Consent *consent) {
    Installed *installed = installed_make(name, version, digest, (const char *[]){NULL}, consent);
    installed->kinds = g_strdupv((GStrv)kinds);
    installed->tampered = true;
    return installed;
}

Installed *installed_new_listing(const char *name, const char *const *hosts) {
    Installed *installed = installed_make(name, NULL, NULL, hosts, &(Consent){0});
    installed->kinds = g_new0(char *, 1);
    return installed;
}

Installed *installed_copy(const Installed *installed) {
    Installed *copy = g_atomic_rc_box_dup(sizeof *installed, (Installed *)installed);
    copy->name = g_strdup(installed->name);
    copy->version = g_strdup(installed->version);
    copy->digest = g_strdup(installed->digest);
    copy->kinds = g_strdupv(installed->kinds);
    copy->consent.actor = g_strdup(installed->consent.actor);
    copy->declared_text = g_strdup(installed->declared_text);
    if (copy->package)
        package_ref(copy->package);
    g_hash_table_ref(copy->declared);
    for (RuleKind kind = 0; kind < RULE_KIND_COUNT; kind++)
        g_hash_table_ref(copy->rules[kind]);
    return copy;
}

Installed *installed_ref(const Installed *installed) {
    return g_atomic_rc_box_acquire((Installed *)installed);
}

static void installed_clear(void *data) {
    Installed *installed = data;
    g_free(installed->name);
    g_free(installed->version);
    g_free(installed->digest);
    g_strfreev(installed->kinds);
    g_free(installed->consent.actor);
    g_free(installed->declared_text);
    g_clear_pointer(&installed->package, package_unref);
    g_hash_table_unref(installed->declared);
    for (RuleKind kind = 0; kind < RULE_KIND_COUNT; kind++)
        g_hash_table_unref(installed->rules[kind]);
}

void installed_unref(Installed *installed) {
    if (installed)
        g_atomic_rc_box_release_full(installed, installed_clear);
}

const char *installed_noun(const Installed *installed) {
    return installed->package && installed->package->program ? "program" : "node bundle";
}

const Setting *installed_rule(const Installed *installed, RuleKind kind, const char *value) {
    return g_hash_table_lookup(installed->rules[kind], value);
}

bool installed_holds(const Installed *installed, RuleKind kind, const char *value) {
    if (kind != RULE_PATH)
        return rule_grants(installed_rule(installed, kind, value));
    g_autofree char *path = g_strdup(value);
    for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
        *end = '\0';
        if (rule_grants(installed_rule(installed, kind, path)))
            return true;
    }
    return rule_grants(installed_rule(installed, kind, "."));
}

GPtrArray *installed_grants(const Installed *installed, RuleKind kind) {
    g_autofree const char **values = names_sorted(installed->rules[kind]);
    GPtrArray *grants = g_ptr_array_new();
    for (const char **value = values; *value; value++)
        if (rule_grants(installed_rule(installed, kind, *value)))
            g_ptr_array_add(grants, (char *)*value);
    return grants;
}

bool installed_any_host(const Installed *installed) {
    return rule_grants(installed_rule(installed, RULE_HOST, RULE_ANY));
}

bool installed_suspended(const Installed *installed) {
    return rule_denies(installed_rule(installed, RULE_RUN, RULE_ANY));
}

static CapabilitySet capabilities_where(const Installed *installed, bool (*test)(const Setting *)) {
    CapabilitySet set = 0;
    if (g_hash_table_size(installed->rules[RULE_CAPABILITY]) == 0)
        return set;
    for (Capability capability = 0; capability < CAPABILITY_COUNT; capability++)
        if (test(installed_rule(installed, RULE_CAPABILITY, capability_name(capability))))
            set |= CAPABILITY_BIT(capability);
    return set;
}

CapabilitySet installed_ceiling(const Installed *installed) {
    return installed->consent.capabilities | capabilities_where(installed, rule_grants);
}

CapabilitySet installed_withheld(const Installed *installed) {
    return capabilities_where(installed, rule_denies);
}

CapabilitySet installed_usable(const Installed *installed) {
    return installed_ceiling(installed) & ~installed_withheld(installed);
}

static bool is_grant(const void *rule) {
    return rule_grants(rule);
}

static bool is_denial(const void *rule) {
    return rule_denies(rule);
}

HostStanding installed_host_standing(const Installed *installed, const char *host) {
    if (host_listed(installed->rules[RULE_HOST], host, is_denial))
        return HOST_DENIED;
    if (host_listed(installed->declared, host, NULL))
        return HOST_DECLARED;
    if (host_listed(installed->rules[RULE_HOST], host, is_grant) || installed_any_host(installed))
        return HOST_GRANTED;
    return HOST_UNDECLARED;
}

bool installed_admits(const Installed *installed, const char *host) {
    HostStanding standing = installed_host_standing(installed, host);
    return standing == HOST_DECLARED || standing == HOST_GRANTED;
}
