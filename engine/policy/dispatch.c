#include "engine/policy/dispatch.h"

#include <stdarg.h>

Refusal *dispatch_refuse(const Policy *policy, const Caller *caller, RefusalCode code,
                         const char *subject, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    Refusal *refusal = refusal_new(code, policy->project, caller, "%s", message);
    refusal->revision = policy->revision;
    refusal->subject = g_strdup(subject);
    if (refusal->bundle)
        refusal_blame(refusal, refusal->bundle);
    return refusal;
}

const Installed *dispatch_find_objector(const Policy *policy, const Chain *chain,
                                        Objection *objects, const void *to) {
    for (const char *const *name = chain_names(chain); *name; name++) {
        const Installed *installed = policy_any_bundle(policy, *name);
        if (installed && objects(installed, to))
            return installed;
    }
    return NULL;
}

Refusal *dispatch_blame(Refusal *refusal, const Policy *policy, Objection *objects,
                        const void *to) {
    g_strfreev(refusal->refused_by);
    refusal->refused_by = g_new0(char *, 1);
    for (GStrv name = refusal->chain; *name; name++) {
        const Installed *installed = policy_any_bundle(policy, *name);
        if (installed && objects(installed, to))
            refusal_blame(refusal, *name);
    }
    return refusal;
}

static Refusal *refuse_tampered(const Policy *policy, const Caller *caller, const char *name) {
    return dispatch_refuse(policy, caller, REFUSAL_DIGEST, NULL,
                           "the installed bytes of '%s' no longer match their digest; "
                           "install it again",
                           name);
}

static bool is_suspended(const Installed *installed, const void *unused) {
    (void)unused;
    return installed_suspended(installed);
}

Refusal *dispatch_check_chain(const Policy *policy, const Caller *caller) {
    for (const char *const *name = chain_names(caller->chain); *name; name++) {
        const Installed *installed = policy_any_bundle(policy, *name);
        if (!installed)
            return dispatch_refuse(policy, caller, REFUSAL_SUSPENDED, NULL,
                                   "'%s' is no longer installed", *name);
        if (installed->tampered)
            return refuse_tampered(policy, caller, *name);
        if (installed_suspended(installed))
            return dispatch_blame(dispatch_refuse(policy, caller, REFUSAL_SUSPENDED, NULL,
                                                  "%s '%s' is suspended", installed_noun(installed),
                                                  *name),
                                  policy, is_suspended, NULL);
    }
    return NULL;
}

static bool withholds(const Installed *installed, const void *capability) {
    return capability_in(installed_withheld(installed), *(const Capability *)capability);
}

static bool lacks_consent(const Installed *installed, const void *capability) {
    return !capability_in(installed_ceiling(installed), *(const Capability *)capability);
}

static Refusal *check_capability(const Policy *policy, const Caller *caller, Capability capability,
                                 Objection *objects) {
    const Installed *objector = dispatch_find_objector(policy, caller->chain, objects, &capability);
    if (!objector)
        return NULL;
    const char *name = capability_name(capability);
    Refusal *refusal = dispatch_refuse(
        policy, caller, REFUSAL_CAPABILITY, name, "%s needs the capability %s, which %s %s '%s'",
        caller_kind(caller), name,
        objects == withholds ? "the operator withholds from" : "was not consented to for",
        installed_noun(objector), objector->name);
    return dispatch_blame(refusal, policy, objects, &capability);
}

Refusal *dispatch_check_withheld(const Policy *policy, const Caller *caller,
                                 Capability capability) {
    return check_capability(policy, caller, capability, withholds);
}

Refusal *dispatch_check_use(const Policy *policy, const Caller *caller, Capability capability) {
    Refusal *refusal = dispatch_check_chain(policy, caller);
    if (!refusal)
        refusal = check_capability(policy, caller, capability, withholds);
    return refusal ? refusal : check_capability(policy, caller, capability, lacks_consent);
}

// Every HTTP or script node derives these two, so withholding them is left to their use.
static const CapabilitySet refused_on_use =
    CAPABILITY_BIT(CAPABILITY_FILESYSTEM) | CAPABILITY_BIT(CAPABILITY_CREDENTIAL);

static bool is_refused_on_dispatch(const NodeKind *kind, Capability capability) {
    bool may_not_use_it = kind->operation == OPERATION_HTTP || kind->operation == OPERATION_SCRIPT;
    return !(may_not_use_it && capability_in(refused_on_use, capability));
}

static Refusal *check_capabilities(const Policy *policy, const Caller *caller,
                                   const NodeKind *kind) {
    Refusal *refusal = NULL;
    for (Capability capability = 0; capability < CAPABILITY_COUNT && !refusal; capability++) {
        if (!capability_in(kind->capabilities, capability))
            continue;
        if (is_refused_on_dispatch(kind, capability))
            refusal = check_capability(policy, caller, capability, withholds);
        if (!refusal)
            refusal = check_capability(policy, caller, capability, lacks_consent);
    }
    return refusal;
}

static Refusal *check_guard(const Policy *policy, const Caller *caller, const NodeKind *kind,
                            const json_t *config) {
    const char *bundle = chain_innermost(caller->chain);
    SandboxKey key;
    if (kind->guard == GUARD_SCRIPT && sandbox_grants_network(policy->sandbox, &key))
        return dispatch_refuse(policy, caller, REFUSAL_UNCHECKED_NODE, sandbox_option(key)->name,
                               "node '%s' cannot run inside node bundle '%s': the sandbox grants "
                               "scripts network (%s), so its destination cannot be checked",
                               caller_kind(caller), bundle, sandbox_option(key)->name);
    bool overlooked = policy->regime == REGIME_ZEBFLOW && kind->guard == GUARD_OVERLOOKED;
    if (overlooked || !kind_is_unchecked(kind, config))
        return NULL;
    return dispatch_refuse(policy, caller, REFUSAL_UNCHECKED_NODE, NULL,
                           "node '%s' cannot run inside node bundle '%s': its destination cannot "
                           "be checked",
                           caller_kind(caller), bundle);
}

Refusal *dispatch_check_node(const Policy *policy, const Caller *caller, const NodeKind *kind,
                             const json_t *config) {
    if (!caller->chain)
        return NULL;
    Refusal *refusal = dispatch_check_chain(policy, caller);
    if (!refusal)
        refusal = check_guard(policy, caller, kind, config);
    return refusal ? refusal : check_capabilities(policy, caller, kind);
}

Refusal *dispatch_check_missing(const Policy *policy, const Caller *caller, const char *kind) {
    const char *provider = policy_lookup(policy, TABLE_KINDS, kind);
    if (!policy_lookup(policy, TABLE_TAMPERED, provider))
        return NULL;
    g_autoptr(Chain) chain = chain_enter(caller->chain, provider);
    Caller inside = *caller;
    inside.chain = chain;
    return refuse_tampered(policy, &inside, provider);
}

bool dispatch_granted(const Policy *policy, const Chain *chain, RuleKind kind, const char *value) {
    for (const char *const *name = chain_names(chain); *name; name++) {
        const Installed *installed = policy_bundle(policy, *name);
        if (!installed || !installed_holds(installed, kind, value))
            return false;
    }
    return true;
}
