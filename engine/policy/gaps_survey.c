#include "engine/policy/gaps_survey.h"

#include "base/text.h"
#include "engine/bundle/names.h"
#include "engine/net/suffix.h"

// `bundle` is NULL for a fact about the project or the machine.
G_GNUC_PRINTF(3, 4)
static void note(Inquiry *inquiry, const Installed *bundle, const char *format, ...) {
    GPtrArray *names = inquiry->gap->bundles;
    if (bundle && (names->len == 0 || !g_str_equal(names->pdata[names->len - 1], bundle->name)))
        g_ptr_array_add(names, g_strdup(bundle->name));
    if (inquiry->fact_count++ >= FACTS_SHOWN)
        return;

    va_list arguments;
    va_start(arguments, format);
    g_autofree char *fact = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(inquiry->facts,
                    bundle ? g_strconcat(bundle->name, " ", fact, NULL) : g_steal_pointer(&fact));
}

static void propose(Inquiry *inquiry, Change *change) {
    g_ptr_array_add(inquiry->gap->changes, change);
}

static bool holds(const Installed *bundle, Capability capability) {
    return capability_in(installed_usable(bundle), capability);
}

static bool has_any_host(const Inquiry *inquiry, const Installed *bundle) {
    if (inquiry->policy->regime == REGIME_ZEBFLOW)
        return !bundle->package->hosts[0];
    return installed_any_host(bundle);
}

typedef bool PatternTest(const Installed *bundle, const char *pattern);

// The declared and granted host patterns that pass `test`, sorted; at most `most` of them.
static GPtrArray *find_patterns(const Installed *bundle, PatternTest *test, guint most) {
    GPtrArray *found = g_ptr_array_new();
    GHashTable *tables[] = {bundle->declared, bundle->rules[RULE_HOST]};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        GHashTableIter entries;
        g_hash_table_iter_init(&entries, tables[i]);
        for (void *pattern;
             found->len < most && g_hash_table_iter_next(&entries, &pattern, NULL);) {
            bool repeated = i > 0 && g_hash_table_contains(bundle->declared, pattern);
            if (!repeated && !g_str_equal(pattern, RULE_ANY) && test(bundle, pattern))
                g_ptr_array_add(found, pattern);
        }
    }
    g_ptr_array_sort(found, text_compare_elements);
    return found;
}

static bool reaches_a_host(const Inquiry *inquiry, const Installed *bundle) {
    g_autoptr(GPtrArray) first = find_patterns(bundle, installed_admits, 1);
    return holds(bundle, CAPABILITY_NETWORK) && (first->len > 0 || has_any_host(inquiry, bundle));
}

typedef bool NodeTest(const PipelineNode *node);

// Nested bundles are left out: each is installed, and so is searched under its own name.
static const PipelineNode *find_node(const Installed *bundle, NodeTest *test) {
    const GPtrArray *functions = bundle->package->functions;
    for (guint i = 0; i < functions->len; i++) {
        const Pipeline *pipeline = ((const Function *)functions->pdata[i])->pipeline;
        for (size_t n = 0; pipeline && n < pipeline->node_count; n++)
            if (pipeline->nodes[n].native && test(&pipeline->nodes[n]))
                return &pipeline->nodes[n];
    }
    return NULL;
}

// Each grant of this kind is a fact, and revoking it is the fix.
static void note_grants(Inquiry *inquiry, const Installed *bundle, RuleKind kind,
                        const char *verb) {
    g_autoptr(GPtrArray) values = installed_grants(bundle, kind);
    for (guint i = 0; i < values->len; i++) {
        note(inquiry, bundle, "%s %s", verb, (const char *)values->pdata[i]);
        propose(inquiry, change_of_rule(CHANGE_REVOKE, bundle->name, kind, values->pdata[i]));
    }
}

static void note_if_widened(Inquiry *inquiry, SandboxKey key) {
    const Option *option = sandbox_option(key);
    const json_t *value = sandbox_value(inquiry->policy->sandbox, key);
    g_autoptr(json_t) standard = sandbox_value_default(key);
    if (option->inert || !sandbox_value_widens(key, standard, value))
        return;
    g_autofree char *text = sandbox_value_format(value);
    note(inquiry, NULL, "%s is %s", option->name, text);

    // Unsetting would only uncover a platform value that is wide too.
    const json_t *beneath = inquiry->policy->platform->patch.values[key];
    bool override = beneath && sandbox_value_widens(key, standard, beneath);
    g_autofree char *narrow = override ? sandbox_value_format(standard) : NULL;
    propose(inquiry, change_of_key(key, narrow));
}

static void find_any_host(Inquiry *inquiry, const Installed *bundle) {
    if (!holds(bundle, CAPABILITY_NETWORK) || !has_any_host(inquiry, bundle))
        return;
    note(inquiry, bundle, "may reach any public host");
    propose(inquiry, change_of_rule(CHANGE_REVOKE, bundle->name, RULE_HOST, RULE_ANY));
}

static void find_function_grants(Inquiry *inquiry, const Installed *bundle) {
    note_grants(inquiry, bundle, RULE_FUNCTION, "may start, free of its own limits, the pipeline");
}

static void find_revealed_secrets(Inquiry *inquiry, const Installed *bundle) {
    const Program *program = bundle->package->program;
    if (capability_in(installed_withheld(bundle), CAPABILITY_CREDENTIAL))
        return;
    note_grants(inquiry, bundle, RULE_SECRET, "can read the secret");
    if (!program || program->secrets->len == 0)
        return;
    for (guint i = 0; i < program->secrets->len; i++) {
        const ProgramSecret *secret = program->secrets->pdata[i];
        note(inquiry, bundle, "is handed the secret %s.%s", secret->credential, secret->field);
    }
    propose(inquiry, change_of_bundle(CHANGE_WITHHOLD, bundle->name,
                                      capability_name(CAPABILITY_CREDENTIAL)));
}

static bool is_wide(const Installed *bundle, const char *pattern) {
    return suffix_covered_by(pattern) && installed_admits(bundle, pattern);
}

static void find_wide_wildcards(Inquiry *inquiry, const Installed *bundle) {
    if (!holds(bundle, CAPABILITY_NETWORK))
        return;
    g_autoptr(GPtrArray) patterns = find_patterns(bundle, is_wide, G_MAXUINT);
    for (guint i = 0; i < patterns->len; i++) {
        const char *pattern = patterns->pdata[i];
        note(inquiry, bundle, "admits %s, where anyone can register a name", pattern);
        ChangeOp op =
            g_hash_table_contains(bundle->declared, pattern) ? CHANGE_DENY : CHANGE_REVOKE;
        propose(inquiry, change_of_rule(op, bundle->name, RULE_HOST, pattern));
    }
}

// No change is proposed: which names a credential belongs to is for the operator to say.
static void find_wide_credentials(Inquiry *inquiry) {
    g_autoptr(GPtrArray) credentials = policy_list(inquiry->policy, TABLE_CREDENTIALS);
    for (guint i = 0; i < credentials->len; i++) {
        const Credential *credential = credentials->pdata[i];
        g_autofree const char **hosts = names_sorted(credential->hosts);
        for (const char **host = hosts; *host; host++)
            if (suffix_covered_by(*host))
                note(inquiry, NULL, "credential %s belongs to %s, where anyone can register a name",
                     credential->id, *host);
    }
}

static void find_widened_keys(Inquiry *inquiry) {
    for (SandboxKey key = 0; key < SANDBOX_KEY_COUNT; key++)
        if (key != SANDBOX_PRIVATE_NET_ALLOW)
            note_if_widened(inquiry, key);
}

static void find_private_grants(Inquiry *inquiry, const Installed *bundle) {
    if (inquiry->policy->platform->allow_private_net)
        note_grants(inquiry, bundle, RULE_PRIVATE, "may reach");
}

static void find_private_key(Inquiry *inquiry) {
    if (inquiry->policy->platform->allow_private_net)
        note_if_widened(inquiry, SANDBOX_PRIVATE_NET_ALLOW);
}

static void find_missing_layers(Inquiry *inquiry) {
    for (const char *const *layer = inquiry->missing_layers; layer && *layer; layer++)
        note(inquiry, NULL, "%s cannot be used on this machine", *layer);
}

static void find_relays(Inquiry *inquiry, const Installed *bundle) {
    if (!reaches_a_host(inquiry, bundle))
        return;
    note(inquiry, bundle, "can send %s to its hosts",
         holds(bundle, CAPABILITY_CREDENTIAL) ? "its data and secrets" : "its data");
}

static void find_tunnels(Inquiry *inquiry, const Installed *bundle) {
    if (bundle->package->program && reaches_a_host(inquiry, bundle))
        note(inquiry, bundle, "may open TLS tunnels");
}

static void find_capabilities(Inquiry *inquiry, const Installed *bundle) {
    g_autofree char *names = capabilities_format(installed_ceiling(bundle));
    if (installed_ceiling(bundle) != 0)
        note(inquiry, bundle, "discloses %s", names);
}

static bool is_call(const PipelineNode *node) {
    return node->native->operation == OPERATION_CALL;
}

static void find_calls(Inquiry *inquiry, const Installed *bundle) {
    const PipelineNode *node = find_node(bundle, is_call);
    if (node)
        note(inquiry, bundle, "composes %s", node->kind);
}

static bool is_overlooked(const PipelineNode *node) {
    return node->native->guard == GUARD_OVERLOOKED;
}

static void find_overlooked_nodes(Inquiry *inquiry, const Installed *bundle) {
    const PipelineNode *node = find_node(bundle, is_overlooked);
    if (node)
        note(inquiry, bundle, "composes %s", node->kind);
}

static void find_credential_users(Inquiry *inquiry, const Installed *bundle) {
    if (bundle->package->credentials->len > 0 || holds(bundle, CAPABILITY_CREDENTIAL))
        note(inquiry, bundle, "can read a credential");
}

// Where cordon has no search, nothing that an operator can do opens the gap.
static const GapSearch searches[][GAP_COUNT] = {
    [REGIME_CORDON] =
        {
            [GAP_ANY_HOST] = {find_any_host},
            [GAP_FUNCTION_CALL] = {find_function_grants},
            [GAP_CREDENTIAL_HOST] = {find_revealed_secrets},
            [GAP_WIDE_WILDCARD] = {find_wide_wildcards, find_wide_credentials},
            [GAP_SANDBOX_WIDENED] = {NULL, find_widened_keys},
            [GAP_PRIVATE_NET] = {find_private_grants, find_private_key},
            [GAP_KERNEL_LAYER] = {NULL, find_missing_layers},
            [GAP_HOST_RELAY] = {find_relays},
            [GAP_OPAQUE_TUNNEL] = {find_tunnels},
        },
    [REGIME_ZEBFLOW] =
        {
            [GAP_CEILING] = {find_capabilities},
            [GAP_ANY_HOST] = {find_any_host},
            [GAP_FUNCTION_CALL] = {find_calls},
            [GAP_CREDENTIAL_HOST] = {find_credential_users},
            [GAP_UNCHECKED_NODE] = {find_overlooked_nodes},
            [GAP_WIDE_WILDCARD] = {find_wide_wildcards},
            [GAP_SANDBOX_WIDENED] = {NULL, find_widened_keys},
            [GAP_HOST_RELAY] = {find_relays},
        },
};

GapSearch gap_search(GapId id, Regime regime) {
    return searches[regime][id];
}
