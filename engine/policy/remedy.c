#include "engine/policy/remedy.h"

#include <stdarg.h>
#include <string.h>

#include "base/text.h"
#include "engine/policy/egress.h"
#include "engine/policy/path.h"
#include "engine/policy/rule.h"

typedef struct {
    const Policy *policy;
    const Refusal *refusal;
    Remedy *remedy;
    GPtrArray *bundles; // Installed: the refusal's chain
    Target *target;     // NULL where the refusal has no host
} Case;

// `change` is NULL for a step that no request can make.
G_GNUC_PRINTF(3, 4) static void add_step(Case *it, Change *change, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(it->remedy->steps, g_strdup_vprintf(format, arguments));
    va_end(arguments);
    if (change)
        g_ptr_array_add(it->remedy->changes, change);
}

static void add_rule(Case *it, ChangeOp op, const Installed *installed, RuleKind kind,
                     const char *value) {
    g_autofree char *word = text_shell_word(value);
    add_step(it, change_of_rule(op, installed->name, kind, value), "cordon %s %s %s %s",
             change_op_name(op), installed->name, rule_kind_name(kind), word);
}

static void add_key(Case *it, SandboxKey key, const char *value) {
    g_autofree char *word = text_shell_word(value);
    add_step(it, change_of_key(key, value), "cordon patch set %s %s", sandbox_option(key)->name,
             word);
}

static void add_entry(Case *it, SandboxKey key, const char *entry) {
    g_autofree char *entries = sandbox_value_format(sandbox_value(it->policy->sandbox, key));
    g_autofree char *value = g_strconcat(entries, *entries ? "," : "", entry, NULL);
    add_key(it, key, value);
}

static void grant_to_all(Case *it, RuleKind kind, const char *value) {
    for (guint i = 0; i < it->bundles->len; i++)
        if (!installed_holds(it->bundles->pdata[i], kind, value))
            add_rule(it, CHANGE_GRANT, it->bundles->pdata[i], kind, value);
}

static void open_host(Case *it, const Installed *installed) {
    const char *host = it->target->host;
    if (installed_admits(installed, host))
        return;
    g_autoptr(GPtrArray) denials = rule_denials_of(installed, host);
    for (guint i = 0; i < denials->len; i++)
        if (strcmp(denials->pdata[i], host) != 0)
            add_rule(it, CHANGE_REVOKE, installed, RULE_HOST, denials->pdata[i]);
    add_rule(it, CHANGE_GRANT, installed, RULE_HOST, host);
}

static void open_address(Case *it, const Address *address) {
    if (address_scope(address) == ADDRESS_PUBLIC)
        return;
    if (!it->policy->platform->allow_private_net)
        add_step(it, NULL,
                 "open the engine's side with 'cordon engine restart --add --allow-private-net'");

    guint stageable = it->remedy->changes->len;
    g_autofree char *rule = address_format(address);
    grant_to_all(it, RULE_PRIVATE, rule);
    if (it->bundles->len == 0 &&
        !g_strv_contains(sandbox_list(it->policy->sandbox, SANDBOX_PRIVATE_NET_ALLOW), rule))
        add_entry(it, SANDBOX_PRIVATE_NET_ALLOW, rule);
    // Until the engine has the flag, these rules would be refused when written.
    if (!it->policy->platform->allow_private_net)
        g_ptr_array_set_size(it->remedy->changes, stageable);
}

static void open_capability(Case *it, Capability capability, bool needs_consent) {
    for (guint i = 0; i < it->bundles->len; i++) {
        const Installed *installed = it->bundles->pdata[i];
        if (capability_in(installed_withheld(installed), capability) ||
            (needs_consent && !capability_in(installed_ceiling(installed), capability)))
            add_rule(it, CHANGE_GRANT, installed, RULE_CAPABILITY, capability_name(capability));
    }
}

// Every layer between the caller and the host, not only the one that happened to refuse first.
static void open_route(Case *it) {
    if (!it->target) {
        add_step(it, NULL, "look at the single refusals, which name their hosts");
        return;
    }
    Address address;
    const char *met = it->refusal->code == REFUSAL_PRIVATE_ADDRESS ? it->refusal->subject : NULL;
    bool known = met ? address_parse(met, &address, NULL)
                     : egress_known_address(it->policy, it->target, &address);
    if (known && address_never_opens(&address)) {
        add_step(it, NULL, "nothing opens this: %s", address_never_opens(&address));
        return;
    }
    if (it->refusal->code != REFUSAL_CAPABILITY)
        open_capability(it, CAPABILITY_NETWORK, false);
    for (guint i = 0; i < it->bundles->len; i++)
        open_host(it, it->bundles->pdata[i]);
    if (known)
        open_address(it, &address);
}

// Sending a secret somewhere new is never staged by one key: the operator types that host.
static void remedy_credential(Case *it) {
    const char *id = it->refusal->subject;
    const Credential *credential = policy_credential(it->policy, id);
    if (it->target && !(credential && credential_admits(credential, it->target->host)))
        add_step(it, NULL,
                 "if credential %s does belong to %s, add that to its hosts with "
                 "'cordon credential set'",
                 id, it->target->host);
    open_route(it);
}

static void remedy_unchecked(Case *it) {
    if (!it->refusal->subject) {
        add_step(it, NULL, "no setting lets a bundle run this node; a project's own pipeline can");
        return;
    }
    if (sandbox_flag(it->policy->sandbox, SANDBOX_ALLOW_NET))
        add_key(it, SANDBOX_ALLOW_NET, "off");
    if (sandbox_list(it->policy->sandbox, SANDBOX_EXTERNAL_FETCH_HOSTS)[0])
        add_key(it, SANDBOX_EXTERNAL_FETCH_HOSTS, "");
}

static void remedy_capability(Case *it) {
    Capability capability;
    if (it->refusal->subject && capability_parse(it->refusal->subject, &capability, NULL))
        open_capability(it, capability, true);
    if (it->target)
        open_route(it);
}

static void remedy_suspended(Case *it) {
    if (it->target)
        open_route(it);
}

static bool find_key(const Case *it, SandboxKey *key) {
    return it->refusal->subject && sandbox_key_parse(it->refusal->subject, key, NULL);
}

static void remedy_limit(Case *it) {
    SandboxKey key;
    add_step(it, NULL, "if the work is sound, raise %s in the sandbox",
             find_key(it, &key) ? sandbox_option(key)->name : "the limit that it breaches");
}

static void remedy_sandbox(Case *it) {
    SandboxKey key;
    bool has_key = find_key(it, &key);
    if (has_key && sandbox_option(key)->type == OPTION_NUMBER) {
        remedy_limit(it);
    } else if (it->bundles->len > 0) {
        add_step(it, NULL, "no setting opens this to a bundle's scripts");
    } else if (it->target) {
        if (!egress_script_may_fetch(it->policy->sandbox, it->target))
            add_entry(it, SANDBOX_EXTERNAL_FETCH_HOSTS, it->target->host);
        open_route(it);
    } else if (!has_key || sandbox_option(key)->type != OPTION_FLAG) {
        add_step(it, NULL, "change the sandbox key that the message names");
    } else if (!sandbox_flag(it->policy->sandbox, key)) {
        add_key(it, key, "on");
    }
}

static void remedy_path(Case *it) {
    const char *subject = it->refusal->subject;
    g_autofree char *path = subject ? path_fold_relative(subject, NULL) : NULL;
    if (path && it->bundles->len > 0)
        grant_to_all(it, RULE_PATH, path);
    else
        add_step(it, NULL, "no rule opens a path outside the files that the caller is given");
}

static const struct {
    void (*find)(Case *it);
    const char *advice; // where no rule is at fault
} remedies[REFUSAL_CODE_COUNT] = {
    [REFUSAL_URL_INVALID] = {.advice = "correct the URL: it must be http or https, with a host"},
    [REFUSAL_UNDECLARED_HOST] = {open_route},
    [REFUSAL_PRIVATE_ADDRESS] = {open_route},
    [REFUSAL_CREDENTIAL_HOST] = {remedy_credential},
    [REFUSAL_UNCHECKED_NODE] = {remedy_unchecked},
    [REFUSAL_CAPABILITY] = {remedy_capability},
    [REFUSAL_SUSPENDED] = {remedy_suspended},
    [REFUSAL_SANDBOX] = {remedy_sandbox},
    [REFUSAL_PATH] = {remedy_path},
    [REFUSAL_LIMIT] = {remedy_limit},
    [REFUSAL_PROXY_BYPASS] = {.advice = "have the program use the proxy named in HTTPS_PROXY"},
    [REFUSAL_SERVER_NAME] = {.advice = "have the program open a tunnel to the host that it names "
                                       "in TLS"},
};

// False where a bundle is gone, and with it the rules that could be changed.
static bool revive_chain(Case *it) {
    for (GStrv name = it->refusal->chain; *name; name++) {
        const Installed *installed = policy_bundle(it->policy, *name);
        if (!installed) {
            add_step(it, NULL, "install %s again", *name);
            return false;
        }
        if (g_ptr_array_find(it->bundles, installed, NULL))
            continue;
        g_ptr_array_add(it->bundles, (void *)installed);
        if (installed_suspended(installed))
            add_step(it, change_of_bundle(CHANGE_RESUME, *name, NULL), "cordon resume %s", *name);
    }
    return true;
}

static void find_steps(Case *it) {
    const Refusal *refusal = it->refusal;
    if (it->policy->regime == REGIME_ZEBFLOW) {
        add_step(it, NULL,
                 "Zebflow has no grants: there, only a release of the bundle that "
                 "declares more can reach more");
        return;
    }
    if (!revive_chain(it))
        return;
    if (remedies[refusal->code].find)
        remedies[refusal->code].find(it);
    else if (remedies[refusal->code].advice)
        add_step(it, NULL, "%s", remedies[refusal->code].advice);
}

Remedy *remedy_new(const Policy *policy, const Refusal *refusal) {
    enum { ANY_PORT = 443 };
    Remedy *remedy = g_new(Remedy, 1);
    *remedy = (Remedy){g_ptr_array_new_with_free_func(g_free), changes_new()};
    g_autoptr(GPtrArray) bundles = g_ptr_array_new();
    g_autoptr(Target) target =
        refusal->host
            ? target_from_host(refusal->host, refusal->port ? refusal->port : ANY_PORT, NULL)
            : NULL;
    if (policy)
        find_steps(&(Case){policy, refusal, remedy, bundles, target});
    return remedy;
}

void remedy_free(Remedy *remedy) {
    g_ptr_array_unref(remedy->steps);
    g_ptr_array_unref(remedy->changes);
    g_free(remedy);
}

void remedy_explain(const Policy *policy, const Refusal *refusal, json_t *object) {
    g_autoptr(Remedy) remedy = remedy_new(policy, refusal);
    json_object_set_new(object, "check", json_string(refusal_check(refusal)));
    json_object_set_new(object, "steps", json_of_strings(remedy->steps));
    json_object_set_new(object, "changes", changes_to_json(remedy->changes));
}
