#include "engine/policy/gaps.h"

#include <stdlib.h>

#include "base/text.h"
#include "engine/policy/gaps_survey.h"

typedef struct {
    const char *name;
    const char *severity;
    const char *title;
    const char *closed; // why it is closed when the search finds nothing
    const char *fix;
    const char *in_zebflow; // why it is always open there; NULL if it is not
    const char *zebflow_fix;
    const char *unseen_in_zebflow; // why cordon cannot judge it there; NULL if it can
    bool inert, standing;
} GapKind;

static const GapKind kinds[GAP_COUNT] = {
    [GAP_CEILING] =
        {"ceiling", "high", "Capabilities are only disclosed",
         "What was consented to is checked before each node runs and each file or secret is used",
         .in_zebflow =
             "Zebflow shows what a bundle can do, and never checks it against what the bundle does",
         .zebflow_fix =
             "Review each upgrade with `cordon review --against`, or run the bundle in cordon"},
    [GAP_ANY_HOST] = {"any-host", "high", "A bundle with Network has no host limit",
                      "Each bundle reaches only the hosts that it declared or was granted",
                      "Revoke the host *, then grant the hosts that the bundle needs",
                      "Zebflow reads an empty spec.hosts as any public host",
                      "List the bundle's hosts in spec.hosts, and install it again in Zebflow"},
    [GAP_FUNCTION_CALL] =
        {"function-call", "medium", "A bundle may start a pipeline outside its own limits",
         "A pipeline that a bundle calls stays under that bundle's hosts and capabilities",
         "Revoke the function",
         "In Zebflow, a pipeline that a bundle calls runs with no host limit",
         "Remove the bundles that compose a function call, or the pipelines that they could call"},
    [GAP_CREDENTIAL_HOST] =
        {"credential-host", "high", "A secret can travel to a host it does not belong to",
         "Bundles hold only handles, and the engine sends a secret only to its credential's hosts",
         "Revoke the secret; from a program, withhold Credential",
         "Zebflow hands a bundle the secret itself, to send to any host that the bundle may reach",
         "Give credentials only to bundles whose every host may see them"},
    [GAP_UNCHECKED_NODE] =
        {"unchecked-node", "high", "A node can reach the network unguarded",
         "Inside a bundle, a node whose destination the guard cannot read is refused, mail and SSH "
         "too",
         .in_zebflow = "Zebflow lets a bundle's mail and SSH nodes connect without a host check",
         .zebflow_fix = "Remove the bundles that compose mail or SSH nodes"},
    [GAP_WIDE_WILDCARD] =
        {"wide-wildcard", "high", "A wildcard covers a public suffix",
         "No admitted wildcard takes in a domain on the Public Suffix List",
         "Deny or revoke the wildcard, then grant the names that the bundle needs; give a credential its hosts by name",
         "Zebflow accepts a wildcard over a public suffix without a warning",
         "Name the hosts in spec.hosts in place of the wildcard, and install the bundle again"},
    [GAP_SANDBOX_WIDENED] = {"sandbox-widened", "medium", "The sandbox is wider than its defaults",
                             "No sandbox key allows more than its default",
                             "Return the keys to their defaults"},
    [GAP_PRIVATE_NET] =
        {"private-net", "medium", "A private address can be reached",
         "No private address is open: that takes both --allow-private-net and a rule for it",
         "Revoke the addresses, or restart the engine without --allow-private-net",
         .unseen_in_zebflow =
             "Not known: in Zebflow a credential can open a private address, and cordon does not read its credentials"},
    [GAP_SCHEDULER_ROOT] =
        {"scheduler-root", "low", "Scheduled runs lack their project's sandbox",
         "Each scheduled run starts under its own project's sandbox and files",
         .in_zebflow =
             "Zebflow runs every project's schedules in one engine that has no project's sandbox",
         .zebflow_fix =
             "Keep scripts that need the project's files or patch out of scheduled pipelines"},
    [GAP_KERNEL_LAYER] = {"kernel-layer", "high", "A kernel protection is missing",
                          "No protection that the engine uses is missing",
                          "`cordon doctor` gives the remedy",
                          .unseen_in_zebflow =
                              "Not known: this engine's kernel protections do not cover Zebflow"},
    [GAP_SCRIPT_BRIDGE] =
        {"script-bridge", "none", "Scripts could call nodes",
         "script_available grants and restricts nothing: no script can call a node", .inert = true},
    [GAP_HOST_RELAY] =
        {"host-relay", "low", "An admitted host could pass data on", "No bundle can reach a host",
         "No setting closes this. Admit only hosts that you trust with what the bundle holds",
         .standing = true},
    [GAP_OPAQUE_TUNNEL] = {"opaque-tunnel", "low", "A program's TLS is not read",
                           "No program can reach a host",
                           "No setting closes this. The gate checks a tunnel's host and server "
                           "name, and nothing inside it",
                           .standing = true},
};

static const char *const state_names[] = {
    [GAP_CLOSED] = "closed", [GAP_OPEN] = "open", [GAP_INERT] = "inert"};

static char *write_evidence(const char *opening, const Inquiry *inquiry) {
    const GPtrArray *facts = inquiry->facts;
    GString *text = g_string_new(opening);
    for (guint i = 0; i < facts->len; i++) {
        const char *separator = i > 0 ? "; " : opening ? ": " : "";
        g_string_append_printf(text, "%s%s", separator, (const char *)facts->pdata[i]);
    }
    if (inquiry->fact_count > facts->len)
        g_string_append_printf(text, "; and %s more",
                               text_count(inquiry->fact_count - facts->len).text);
    return g_string_free(text, false);
}

static void conclude(const Inquiry *inquiry, const GapKind *kind) {
    Gap *gap = inquiry->gap;
    Regime regime = inquiry->policy->regime;
    bool by_design = regime == REGIME_ZEBFLOW && kind->in_zebflow;
    if (regime == REGIME_ZEBFLOW)
        g_ptr_array_set_size(gap->changes, 0);
    if (!by_design && inquiry->fact_count == 0) {
        const char *unseen = regime == REGIME_ZEBFLOW ? kind->unseen_in_zebflow : NULL;
        gap->state = kind->inert || unseen ? GAP_INERT : GAP_CLOSED;
        gap->evidence = g_strdup(unseen ? unseen : kind->closed);
        gap->fix = g_strdup("Nothing to do");
        return;
    }
    gap->state = GAP_OPEN;
    gap->evidence = write_evidence(by_design ? kind->in_zebflow : NULL, inquiry);
    gap->fix = g_strdup(by_design ? kind->zebflow_fix : kind->fix);
}

static void search_bundle(Inquiry *inquiries, const GapSearch *searches, const Installed *bundle) {
    if (installed_suspended(bundle))
        return;
    for (GapId id = 0; id < GAP_COUNT; id++)
        if (searches[id].bundle)
            searches[id].bundle(&inquiries[id], bundle);
}

// Bundle by bundle, not gap by gap: thousands do not stay in the cache from one pass to the next.
static Gaps *search(const Policy *policy, const GPtrArray *bundles,
                    const char *const *missing_layers) {
    Gaps *gaps = g_new0(Gaps, 1);
    Inquiry inquiries[GAP_COUNT];
    GapSearch searches[GAP_COUNT];
    for (GapId id = 0; id < GAP_COUNT; id++) {
        gaps->gaps[id].bundles = g_ptr_array_new_with_free_func(g_free);
        gaps->gaps[id].changes = changes_new();
        inquiries[id] = (Inquiry){policy, missing_layers, &gaps->gaps[id],
                                  .facts = g_ptr_array_new_with_free_func(g_free)};
        searches[id] = gap_search(id, policy->regime);
    }
    for (guint i = 0; i < bundles->len; i++)
        search_bundle(inquiries, searches, bundles->pdata[i]);
    for (GapId id = 0; id < GAP_COUNT; id++) {
        if (searches[id].project)
            searches[id].project(&inquiries[id]);
        conclude(&inquiries[id], &kinds[id]);
        g_ptr_array_unref(inquiries[id].facts);
    }
    return gaps;
}

Gaps *gaps_compute(const Policy *policy, const char *const *missing_layers) {
    g_autoptr(GPtrArray) bundles = policy_list(policy, TABLE_BUNDLES);
    return search(policy, bundles, missing_layers);
}

void gaps_free(Gaps *gaps) {
    for (GapId id = 0; id < GAP_COUNT; id++) {
        Gap *gap = &gaps->gaps[id];
        g_ptr_array_unref(gap->bundles);
        g_ptr_array_unref(gap->changes);
        g_free(gap->evidence);
        g_free(gap->fix);
    }
    g_free(gaps);
}

static bool counts_as_open(const Gaps *gaps, GapId id) {
    return gaps->gaps[id].state == GAP_OPEN && !kinds[id].standing;
}

int gaps_count_open(const Gaps *gaps) {
    int count = 0;
    for (GapId id = 0; id < GAP_COUNT; id++)
        count += counts_as_open(gaps, id);
    return count;
}

json_t *gaps_of_bundle(const Gaps *gaps, const char *bundle) {
    json_t *names = json_array();
    for (GapId id = 0; id < GAP_COUNT; id++) {
        const GPtrArray *touched = gaps->gaps[id].bundles;
        if (counts_as_open(gaps, id) && touched->len > 0 &&
            bsearch(&bundle, touched->pdata, touched->len, sizeof bundle, text_compare_elements))
            json_array_append_new(names, json_string(kinds[id].name));
    }
    return names;
}

static json_t *opened(const Gaps *before, const Gaps *after) {
    json_t *names = json_array();
    for (GapId id = 0; id < GAP_COUNT; id++)
        if (counts_as_open(after, id) && !counts_as_open(before, id))
            json_array_append_new(names, json_string(kinds[id].name));
    return names;
}

// The gaps that the project and the changed bundles would open on their own.
static Gaps *search_changed(const Policy *policy, const GArray *differences) {
    g_autoptr(GHashTable) changed = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < differences->len; i++) {
        const Difference *difference = &g_array_index(differences, Difference, i);
        const Slot *slot = &difference->slot;
        const Installed *bundle =
            policy_bundle(policy, difference->table == TABLE_BUNDLES ? slot->name : slot->bundle);
        if (bundle)
            g_hash_table_insert(changed, bundle->name, (void *)bundle);
    }
    g_autoptr(GPtrArray) bundles = table_values(changed);
    return search(policy, bundles, NULL);
}

static bool open_the_same(const Gaps *left, const Gaps *right) {
    for (GapId id = 0; id < GAP_COUNT; id++)
        if (counts_as_open(left, id) != counts_as_open(right, id))
            return false;
    return true;
}

// The other bundles hold the same gaps open on both sides, so most changes need not search them.
json_t *gaps_compare(const Policy *before, const Policy *after, const GArray *differences) {
    g_autoptr(Gaps) was = search_changed(before, differences);
    g_autoptr(Gaps) is = search_changed(after, differences);
    if (!open_the_same(was, is)) {
        gaps_free(was);
        gaps_free(is);
        was = gaps_compute(before, NULL);
        is = gaps_compute(after, NULL);
    }
    return json_pack("{so so}", "gaps_opened", opened(was, is), "gaps_closed", opened(is, was));
}

static const char *state_in_zebflow(const GapKind *kind) {
    if (kind->inert)
        return state_names[GAP_INERT];
    return kind->in_zebflow || kind == &kinds[GAP_HOST_RELAY] ? state_names[GAP_OPEN] : NULL;
}

json_t *gaps_to_json(const Gaps *gaps) {
    json_t *array = json_array();
    for (GapId id = 0; id < GAP_COUNT; id++) {
        const Gap *gap = &gaps->gaps[id];
        const GapKind *kind = &kinds[id];
        json_array_append_new(
            array, json_pack("{ss ss ss sb ss so so ss so ss?}", "id", kind->name, "state",
                             state_names[gap->state], "severity", kind->severity, "standing",
                             kind->standing, "title", kind->title, "bundles",
                             json_of_strings(gap->bundles), "evidence", json_of_text(gap->evidence),
                             "fix", gap->fix, "changes", changes_to_json(gap->changes),
                             "in_zebflow", state_in_zebflow(kind)));
    }
    return array;
}
