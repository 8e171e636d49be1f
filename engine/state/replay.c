#include "engine/state/replay.h"

#include "engine/policy/egress.h"
#include "engine/policy/remedy.h"
#include "engine/store/tally.h"
#include "engine/store/traffic.h"

enum { HOSTS_LISTED = 100 };

typedef struct {
    char *bundle, *host;
    bool admitted;
    int64_t count;
} Turn;

typedef struct {
    const Preview *preview;
    GHashTable *changed_bundles; // a set of names
    bool changes_patch, changes_credentials;
    GHashTable *turns; // "BUNDLE HOST VERDICT" -> Turn
    int64_t admitted, refused;
} Replay;

static void turn_free(void *data) {
    Turn *turn = data;
    g_free(turn->bundle);
    g_free(turn->host);
    g_free(turn);
}

static void count_turn(Replay *replay, const char *bundle, const char *host, bool admitted,
                       int64_t count) {
    *(admitted ? &replay->admitted : &replay->refused) += count;
    g_autofree char *key =
        g_strdup_printf("%s %s %d", bundle ? bundle : "", host ? host : "", admitted);
    Turn *turn = g_hash_table_lookup(replay->turns, key);
    if (!turn) {
        turn = g_new(Turn, 1);
        *turn = (Turn){g_strdup(bundle), g_strdup(host), admitted};
        g_hash_table_insert(replay->turns, g_steal_pointer(&key), turn);
    }
    turn->count += count;
}

// Most of what was recorded cannot be affected, and is passed over without a decision.
static bool is_touched(const Replay *replay, const char *const *chain, bool has_credential) {
    for (const char *const *name = chain; name && *name; name++)
        if (g_hash_table_contains(replay->changed_bundles, *name))
            return true;
    bool is_own_code = !chain || !*chain;
    return (replay->changes_patch && is_own_code) ||
           (replay->changes_credentials && has_credential);
}

static bool is_remedied(const Policy *policy, const Refusal *refusal) {
    g_autoptr(Remedy) remedy = remedy_new(policy, refusal);
    return remedy->steps->len == 0;
}

static void replay_refusal(const Refusal *refusal, const Trend *trend, void *data) {
    Replay *replay = data;
    bool touched = is_touched(replay, (const char *const *)refusal->chain,
                              refusal->code == REFUSAL_CREDENTIAL_HOST) ||
                   (replay->changes_patch && refusal->code == REFUSAL_UNCHECKED_NODE);
    if (touched && is_remedied(replay->preview->after, refusal) &&
        !is_remedied(replay->preview->before, refusal))
        count_turn(replay, refusal->bundle, refusal->host, true, trend->count);
}

static bool admits(const Policy *policy, const Egress *egress, const Traffic *traffic) {
    g_autoptr(Target) target =
        traffic->host ? target_from_host(traffic->host, traffic->port, NULL) : NULL;
    if (!target)
        return true;
    g_autoptr(Refusal) refusal = egress_check_target(policy, egress, target);
    Address address;
    if (!refusal && traffic->address && address_parse(traffic->address, &address, NULL))
        refusal = egress_check_address(policy, egress, target, &address);
    return !refusal;
}

static void replay_traffic(const Traffic *traffic, const Trend *trend, void *data) {
    Replay *replay = data;
    if (!is_touched(replay, traffic->chain, traffic->credentials && *traffic->credentials))
        return;
    g_autoptr(Chain) chain = chain_from_names(traffic->chain);
    Egress egress = {.caller.chain = chain,
                     .credentials = traffic->credentials,
                     .from_script = traffic->from_script};
    if (!admits(replay->preview->after, &egress, traffic) &&
        admits(replay->preview->before, &egress, traffic))
        count_turn(replay, chain_innermost(chain), traffic->host, false, trend->count);
}

static void note_changes(Replay *replay) {
    const GArray *differences = replay->preview->differences;
    for (guint i = 0; i < differences->len; i++) {
        const Difference *difference = &g_array_index(differences, Difference, i);
        const Slot *slot = &difference->slot;
        const char *bundle = difference->table == TABLE_BUNDLES ? slot->name : slot->bundle;
        if (bundle)
            g_hash_table_add(replay->changed_bundles, (char *)bundle);
        replay->changes_patch |= !bundle && difference->table == TABLE_SETTINGS;
        replay->changes_credentials |= difference->table == TABLE_CREDENTIALS;
    }
}

static int busiest_first(const void *left, const void *right) {
    const Turn *first = *(Turn *const *)left, *second = *(Turn *const *)right;
    if (first->count != second->count)
        return first->count > second->count ? -1 : 1;
    return 0;
}

static json_t *hosts_json(const Replay *replay) {
    g_autoptr(GPtrArray) turns = table_values(replay->turns);
    g_ptr_array_sort(turns, busiest_first);
    json_t *hosts = json_array();
    for (guint i = 0; i < MIN(turns->len, HOSTS_LISTED); i++) {
        const Turn *turn = turns->pdata[i];
        json_array_append_new(
            hosts, json_pack("{s:o, s:o, s:I, s:s}", "bundle", json_of_text(turn->bundle), "host",
                             json_of_text(turn->host), "count", (json_int_t)turn->count, "becomes",
                             turn->admitted ? "admitted" : "refused"));
    }
    return hosts;
}

json_t *replay_preview(Store *store, const Preview *preview) {
    g_autoptr(GHashTable) changed = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) turns = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, turn_free);
    Replay replay = {.preview = preview, .changed_bundles = changed, .turns = turns};
    note_changes(&replay);
    store_each_cause(store, preview->before->project, NULL, replay_refusal, &replay);
    store_each_traffic(store, preview->before->project, NULL, replay_traffic, &replay);
    return json_pack("{s:I, s:I, s:o}", "admitted", (json_int_t)replay.admitted, "refused",
                     (json_int_t)replay.refused, "hosts", hosts_json(&replay));
}
