#include "engine/policy/egress.h"

#include <string.h>

#include "engine/bundle/names.h"
#include "engine/net/host.h"
#include "engine/policy/dispatch.h"

// One request on its way through the checks.
typedef struct {
    const Policy *policy;
    const Egress *egress;
    const Caller *caller;
    const Target *target;
} Trial;

static const Sandbox *sandbox_of(const Trial *trial) {
    const Sandbox *narrowed = trial->egress->sandbox;
    return narrowed ? narrowed : policy_sandbox(trial->policy, trial->caller->chain);
}

static Refusal *check_standing(const Trial *trial) {
    Refusal *refusal = dispatch_check_chain(trial->policy, trial->caller);
    return refusal ? refusal
                   : dispatch_check_withheld(trial->policy, trial->caller, CAPABILITY_NETWORK);
}

static bool lists_target(const Sandbox *sandbox, SandboxKey key, const Target *target) {
    g_autofree char *with_port = g_strdup_printf("%s:%u", target->host, target->port);
    const char *const *patterns = sandbox_list(sandbox, key);
    return host_in_list(patterns, target->host) || host_in_list(patterns, with_port);
}

bool egress_script_may_fetch(const Sandbox *sandbox, const Target *target) {
    if (lists_target(sandbox, SANDBOX_EXTERNAL_FETCH_HOSTS, target))
        return true;
    return sandbox_flag(sandbox, SANDBOX_ALLOW_NET) &&
           (!sandbox_list(sandbox, SANDBOX_ALLOW_NET_HOSTS)[0] ||
            lists_target(sandbox, SANDBOX_ALLOW_NET_HOSTS, target));
}

static Refusal *check_sandbox(const Trial *trial) {
    const Sandbox *sandbox = sandbox_of(trial);
    if (!trial->egress->from_script || egress_script_may_fetch(sandbox, trial->target))
        return NULL;
    SandboxKey key =
        sandbox_flag(sandbox, SANDBOX_ALLOW_NET) ? SANDBOX_ALLOW_NET_HOSTS : SANDBOX_ALLOW_NET;
    const char *why = trial->caller->chain       ? "a bundle's scripts have no network"
                      : key == SANDBOX_ALLOW_NET ? "dangerZone.allowNet is off, and "
                                                   "allowList.externalFetchHosts does not list it"
                                                 : "dangerZone.allowNetHosts does not list it";
    return dispatch_refuse(trial->policy, trial->caller, REFUSAL_SANDBOX, sandbox_option(key)->name,
                           "%s fetch of host '%s' is denied: %s", caller_kind(trial->caller),
                           trial->target->host, why);
}

static bool refuses_host(const Installed *installed, const void *host) {
    return !installed_admits(installed, host);
}

static char *explain_host(const Installed *installed, const char *host, bool denied) {
    const char *noun = installed_noun(installed);
    if (denied)
        return g_strdup_printf("is denied to %s '%s' by the operator", noun, installed->name);
    g_autofree char *below = g_strconcat("*.", host, NULL);
    const char *hint = installed_admits(installed, below)
                           ? "; a wildcard does not cover its apex, which needs its own entry"
                           : "";
    if (!installed->package)
        return g_strdup_printf("is not declared in the list (%s)%s", installed->declared_text,
                               hint);
    return g_strdup_printf("is not declared by %s '%s' (spec.hosts: %s)%s", noun, installed->name,
                           installed->declared_text, hint);
}

static Refusal *check_hosts(const Trial *trial) {
    const char *host = trial->target->host;
    const Installed *objector =
        dispatch_find_objector(trial->policy, trial->caller->chain, refuses_host, host);
    if (!objector)
        return NULL;
    bool denied = installed_host_standing(objector, host) == HOST_DENIED;
    g_autofree char *why = explain_host(objector, host, denied);
    Refusal *refusal = dispatch_refuse(
        trial->policy, trial->caller, REFUSAL_UNDECLARED_HOST, denied ? REFUSAL_BY_DENIAL : NULL,
        "%s outbound host '%s' %s", caller_kind(trial->caller), host, why);
    return dispatch_blame(refusal, trial->policy, refuses_host, host);
}

static Refusal *refuse_credential(const Trial *trial, const char *id,
                                  const Credential *credential) {
    g_autofree char *listed = credential ? names_join(credential->hosts) : NULL;
    return dispatch_refuse(trial->policy, trial->caller, REFUSAL_CREDENTIAL_HOST, id,
                           "%s outbound host '%s' is not a host of credential '%s' (%s)",
                           caller_kind(trial->caller), trial->target->host, id,
                           listed ? listed : "which was removed");
}

static Refusal *check_credentials(const Trial *trial) {
    const char *const *ids = trial->egress->credentials;
    if (!ids || !*ids)
        return NULL;
    for (; *ids; ids++) {
        const Credential *credential = policy_credential(trial->policy, *ids);
        if (!credential || !credential_admits(credential, trial->target->host))
            return refuse_credential(trial, *ids, credential);
    }
    return dispatch_check_withheld(trial->policy, trial->caller, CAPABILITY_CREDENTIAL);
}

static bool lacks_private_rule(const Installed *installed, const void *rule) {
    return !installed_holds(installed, RULE_PRIVATE, rule);
}

// Appends every step that is missing before `rule` opens; nothing if it is open.
static void list_missing_steps(const Trial *trial, const char *rule, GPtrArray *steps) {
    const Chain *chain = trial->caller->chain;
    if (!trial->policy->platform->allow_private_net)
        g_ptr_array_add(steps, g_strdup("an engine started with --allow-private-net"));
    if (!chain &&
        !g_strv_contains(sandbox_list(sandbox_of(trial), SANDBOX_PRIVATE_NET_ALLOW), rule))
        g_ptr_array_add(steps, g_strdup_printf("%s in the patch key privateNet.allow", rule));
    for (const char *const *name = chain_names(chain); *name; name++) {
        const Installed *installed = policy_bundle(trial->policy, *name);
        if (!installed || lacks_private_rule(installed, rule))
            g_ptr_array_add(steps, g_strdup_printf("'cordon grant %s private %s'", *name, rule));
    }
}

// Why the address stays shut; NULL if it is open.
static char *explain_address(const Trial *trial, const Address *address, const char *rule) {
    if (trial->policy->regime == REGIME_ZEBFLOW)
        return address_blocked_in_zebflow(address)
                   ? g_strdup("in Zebflow, only a secure_request credential can open it")
                   : NULL;
    const char *never = address_never_opens(address);
    if (never)
        return g_strdup(never);
    g_autoptr(GPtrArray) steps = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    list_missing_steps(trial, rule, steps);
    if (steps->len == 0)
        return NULL;
    g_autofree char *missing = g_strjoinv(" and ", (GStrv)steps->pdata);
    return g_strconcat("it needs ", missing, NULL);
}

static Refusal *check_address(const Trial *trial, const Address *address) {
    if (address_scope(address) == ADDRESS_PUBLIC)
        return NULL;
    g_autofree char *rule = address_format(address);
    g_autofree char *why = explain_address(trial, address, rule);
    if (!why)
        return NULL;
    g_autofree char *ip = address_host(address);
    Refusal *refusal = dispatch_refuse(
        trial->policy, trial->caller, REFUSAL_PRIVATE_ADDRESS, rule,
        "%s outbound URL %s blocked network address %s; %s", caller_kind(trial->caller),
        host_is_localhost(trial->target->host) ? "targets localhost, the" : "resolves to", ip, why);
    return dispatch_blame(refusal, trial->policy, lacks_private_rule, rule);
}

bool egress_known_address(const Policy *policy, const Target *target, Address *address) {
    const Address *known =
        target->is_literal ? &target->address : platform_resolve(policy->platform, target->host);
    if (known)
        *address = *known;
    return known || (host_is_localhost(target->host) &&
                     address_from_host("127.0.0.1", target->port, address));
}

// Any other name is judged by the addresses that it turns out to have.
static Refusal *check_evident_address(const Trial *trial) {
    const Target *target = trial->target;
    if (!target->is_literal && !host_is_localhost(target->host))
        return NULL;
    Address address;
    egress_known_address(trial->policy, target, &address);
    g_autoptr(Refusal) refusal = check_address(trial, &address);
    if (!refusal || target->is_literal)
        return g_steal_pointer(&refusal);
    g_autoptr(Refusal) over_ipv6 = check_address(trial, &(Address){in6addr_loopback, target->port});
    return over_ipv6 ? g_steal_pointer(&refusal) : NULL;
}

static Refusal *locate(Refusal *refusal, const Trial *trial) {
    if (refusal) {
        refusal->host = g_strdup(trial->target->host);
        refusal->port = trial->target->port;
        refusal->hop = trial->egress->hop;
    }
    return refusal;
}

Refusal *egress_check_target(const Policy *policy, const Egress *egress, const Target *target) {
    static Refusal *(*const checks[])(const Trial *) = {
        check_standing, check_sandbox, check_hosts, check_credentials, check_evident_address,
    };
    Trial trial = {policy, egress, &egress->caller, target};
    Refusal *refusal = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(checks) && !refusal; i++)
        refusal = checks[i](&trial);
    return locate(refusal, &trial);
}

Refusal *egress_check_url(const Policy *policy, const Egress *egress, const char *url,
                          Target **target) {
    g_autoptr(Error) error = NULL;
    *target = target_from_url(url, &error);
    return *target ? egress_check_target(policy, egress, *target)
                   : egress_refuse_invalid(policy, egress, error);
}

Refusal *egress_check_address(const Policy *policy, const Egress *egress, const Target *target,
                              const Address *address) {
    Trial trial = {policy, egress, &egress->caller, target};
    return locate(check_address(&trial, address), &trial);
}

Refusal *egress_refuse_invalid(const Policy *policy, const Egress *egress, const Error *why) {
    Refusal *refusal =
        refusal_new(REFUSAL_URL_INVALID, policy->project, &egress->caller, "%s outbound URL %s",
                    caller_kind(&egress->caller), why->message);
    refusal->revision = policy->revision;
    refusal->hop = egress->hop;
    return refusal;
}
