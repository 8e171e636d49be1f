#include "engine/policy/stops.h"

#include <string.h>

#include "engine/bundle/derive.h"
#include "engine/bundle/names.h"
#include "engine/policy/dispatch.h"

enum { REASONS_SHOWN = 4 };

// What has been found against one bundle.
typedef struct {
    const Policy *before, *after;
    const Installed *was, *is;
    const GPtrArray *rules; // the Differences in its rules; NULL for none
    GHashTable *reasons;    // a set of phrases
    json_t *nodes;
} Finding;

static Chain *chain_to(const Step *step) {
    g_autoptr(Chain) outer = step->outer ? chain_to(step->outer) : NULL;
    return chain_enter(outer, step->package->name);
}

static char *phrase(const Refusal *refusal) {
    switch (refusal->code) {
    case REFUSAL_UNCHECKED_NODE:
        return g_strdup(refusal->subject ? "the host guard could no longer check the scripts"
                                         : "it reaches a node that the host guard cannot check");
    case REFUSAL_CAPABILITY:
        return g_strdup_printf("it would lack the capability %s", refusal->subject);
    default:
        return g_strdup(refusal->message);
    }
}

static char *why_nested_stops(const Policy *policy, const Caller *caller, const Step *step) {
    if (package_node(step->package, caller->kind))
        return NULL;
    const Installed *provider = policy_bundle_of_kind(policy, caller->kind);
    if (!provider)
        return g_strdup_printf("nothing would provide %s", caller->kind);
    return installed_suspended(provider)
               ? g_strdup_printf("it composes %s, which would be suspended", provider->name)
               : NULL;
}

// Each thing that stands in the step's way, into a set of phrases.
static void find_obstacles(const Policy *policy, const Step *step, GHashTable *obstacles) {
    g_autoptr(Chain) chain = chain_to(step);
    Caller caller = {chain, step->node->kind};
    const NodeKind *kind = step->node->native;
    g_autoptr(Refusal) refusal =
        kind ? dispatch_check_node(policy, &caller, kind, step->node->config) : NULL;
    char *outright = refusal ? phrase(refusal)
                     : kind  ? NULL
                             : why_nested_stops(policy, &caller, step);
    if (outright)
        g_hash_table_add(obstacles, outright);
    for (Capability each = 0; each < CAPABILITY_COUNT && kind && !outright; each++) {
        g_autoptr(Refusal) on_use = capability_in(kind->capabilities, each)
                                        ? dispatch_check_withheld(policy, &caller, each)
                                        : NULL;
        if (on_use)
            g_hash_table_add(obstacles, g_strdup_printf("any use of the capability %s is refused",
                                                        capability_name(each)));
    }
}

static void judge_step(Finding *finding, const Step *step) {
    g_autoptr(GHashTable) obstacles = names_new();
    find_obstacles(finding->after, step, obstacles);
    if (g_hash_table_size(obstacles) == 0)
        return;

    // The nodes of a nested bundle that is being upgraded did not exist before.
    g_autoptr(GHashTable) earlier = names_new();
    const Installed *host = policy_bundle(finding->before, step->package->name);
    if (host && host->package == step->package)
        find_obstacles(finding->before, step, earlier);

    bool is_new = false;
    g_autofree const char **phrases = names_sorted(obstacles);
    for (const char **each = phrases; *each; each++) {
        if (!g_hash_table_contains(earlier, *each)) {
            g_hash_table_add(finding->reasons, g_strdup(*each));
            is_new = true;
        }
    }
    g_autofree char *node = is_new ? step_describe(step) : NULL;
    if (node)
        json_array_append_new(finding->nodes, json_of_text(node));
}

static void judge_nodes(Finding *finding) {
    g_autoptr(Derivation) derivation =
        derive(finding->is->package, policy_package_of_kind, finding->after);
    for (guint i = 0; i < derivation->steps->len; i++)
        judge_step(finding, derivation->steps->pdata[i]);
}

static void note_lost(Finding *finding, const char *destination) {
    const char *words = strcmp(destination, RULE_ANY) == 0 ? "any public host" : destination;
    g_hash_table_add(finding->reasons, g_strconcat("it could no longer reach ", words, NULL));
}

static void judge_host(Finding *finding, const char *host) {
    if (installed_admits(finding->was, host) && !installed_admits(finding->is, host))
        note_lost(finding, host);
}

static void judge_hosts(Finding *finding, GHashTable *patterns) {
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, patterns);
    for (void *host; g_hash_table_iter_next(&iterator, &host, NULL);)
        judge_host(finding, host);
}

static void judge_reach(Finding *finding) {
    bool denies_a_domain = false;
    for (guint i = 0; finding->rules && i < finding->rules->len; i++) {
        const Difference *difference = finding->rules->pdata[i];
        const Slot *slot = &difference->slot;
        if (slot->kind == RULE_PRIVATE && !difference->after)
            note_lost(finding, slot->name);
        if (slot->kind == RULE_HOST) {
            judge_host(finding, slot->name);
            denies_a_domain |= slot->name[0] == '*' && rule_denies(difference->after);
        }
    }
    if (denies_a_domain) {
        judge_hosts(finding, finding->was->declared);
        judge_hosts(finding, finding->was->rules[RULE_HOST]);
    }
}

static json_t *reason_json(GHashTable *reasons) {
    g_autofree const char **phrases = names_sorted(reasons);
    guint count = g_hash_table_size(reasons);
    phrases[MIN(count, REASONS_SHOWN)] = NULL;
    g_autofree char *joined = g_strjoinv("; ", (GStrv)phrases);
    return count > REASONS_SHOWN ? json_sprintf("%s; and %u more", joined, count - REASONS_SHOWN)
                                 : json_of_text(joined);
}

static void judge_bundle(Finding *finding, bool nodes_at_stake, json_t *stops) {
    g_autoptr(GHashTable) reasons = finding->reasons = names_new();
    g_autoptr(json_t) nodes = finding->nodes = json_array();
    if (installed_suspended(finding->is)) {
        g_hash_table_add(reasons, g_strdup("it is suspended, and its running work is cancelled"));
    } else {
        judge_reach(finding);
        if (nodes_at_stake)
            judge_nodes(finding);
    }
    if (g_hash_table_size(reasons) > 0)
        json_array_append_new(stops, json_pack("{s:s, s:o, s:O}", "bundle", finding->is->name,
                                               "reason", reason_json(reasons), "nodes", nodes));
}

// Walking every bundle's nodes is the costly part, and most changes cannot affect them.
static bool are_nodes_at_stake(const Policy *before, const Policy *after,
                               const GArray *differences) {
    for (guint i = 0; i < differences->len; i++) {
        const Difference *difference = &g_array_index(differences, Difference, i);
        const Slot *slot = &difference->slot;
        if ((difference->table == TABLE_BUNDLES && difference->before) ||
            (slot->bundle && (slot->kind == RULE_CAPABILITY || slot->kind == RULE_RUN)))
            return true;
    }
    return sandbox_grants_network(after->sandbox, NULL) &&
           !sandbox_grants_network(before->sandbox, NULL);
}

// A table from each bundle's name to the Differences in its rules.
static GHashTable *group_by_bundle(const GArray *differences) {
    GHashTable *groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < differences->len; i++) {
        Difference *difference = &g_array_index(differences, Difference, i);
        char *bundle = (char *)difference->slot.bundle;
        if (!bundle)
            continue;
        if (!g_hash_table_contains(groups, bundle))
            g_hash_table_insert(groups, bundle, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(groups, bundle), difference);
    }
    return groups;
}

json_t *stops_find(const Policy *before, const Policy *after, const GArray *differences) {
    bool nodes_at_stake = are_nodes_at_stake(before, after, differences);
    g_autoptr(GHashTable) rules = group_by_bundle(differences);
    g_autofree const char **names =
        names_sorted(nodes_at_stake ? after->tables[TABLE_BUNDLES] : rules);
    json_t *stops = json_array();
    for (const char **name = names; *name; name++) {
        Finding finding = {before, after, policy_bundle(before, *name), policy_bundle(after, *name),
                           g_hash_table_lookup(rules, *name)};
        if (finding.was && finding.is && finding.was->package == finding.is->package &&
            !installed_suspended(finding.was))
            judge_bundle(&finding, nodes_at_stake, stops);
    }
    return stops;
}
