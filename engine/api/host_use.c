#include "engine/api/host_use.h"

#include <string.h>

#include "engine/bundle/derive.h"
#include "engine/bundle/names.h"
#include "engine/store/tally.h"
#include "engine/store/traffic.h"

typedef struct {
    int64_t count, last;
} Count;

typedef struct {
    Count calls, refused;
} HostUse;

typedef struct {
    const char *bundle;
    GHashTable *uses; // host -> HostUse
} Census;

static HostUse *use_of(GHashTable *uses, const char *host) {
    if (!g_hash_table_contains(uses, host))
        g_hash_table_insert(uses, g_strdup(host), g_new0(HostUse, 1));
    return g_hash_table_lookup(uses, host);
}

static void count_add(Count *count, int64_t more, int64_t last) {
    *count = (Count){count->count + more, MAX(count->last, last)};
}

// A call also counts for each listed wildcard that covers it, which would otherwise look unused.
static void note_traffic(const Traffic *traffic, const Trend *trend, void *data) {
    const Census *census = data;
    GHashTable *uses = census->uses;
    if (!traffic->host || !g_strv_contains(traffic->chain, census->bundle))
        return;
    count_add(&use_of(uses, traffic->host)->calls, trend->count, trend->last);
    for (const char *dot = traffic->host; (dot = strchr(dot, '.')); dot++) {
        g_autofree char *wildcard = g_strconcat("*", dot, NULL);
        HostUse *use = g_hash_table_lookup(uses, wildcard);
        if (use)
            count_add(&use->calls, trend->count, trend->last);
    }
}

static void note_refusal(const Refusal *refusal, const Trend *trend, void *data) {
    const Census *census = data;
    if (refusal->host && refusal->chain &&
        g_strv_contains((const char *const *)refusal->chain, census->bundle))
        count_add(&use_of(census->uses, refusal->host)->refused, trend->count, trend->last);
}

static void note_listed(GHashTable *uses, GHashTable *patterns) {
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, patterns);
    for (void *pattern; g_hash_table_iter_next(&iterator, &pattern, NULL);)
        if (strcmp(pattern, RULE_ANY) != 0)
            use_of(uses, pattern);
}

// The store files a call under the innermost bundle, though each bundle around it had to admit it.
static void note_calls(Store *store, const Policy *policy, const Installed *installed,
                       GHashTable *uses) {
    g_autoptr(Derivation) derivation =
        installed->package ? derive(installed->package, policy_package_of_kind, policy) : NULL;
    Census census = {installed->name, uses};
    for (guint i = 0; i <= (derivation ? derivation->nested->len : 0); i++) {
        const char *innermost =
            i == 0 ? installed->name : ((const Package *)derivation->nested->pdata[i - 1])->name;
        store_each_traffic(store, policy->project, innermost, note_traffic, &census);
        store_each_cause(store, policy->project, innermost, note_refusal, &census);
    }
}

json_t *host_use_json(Store *store, const Policy *policy, const Installed *installed) {
    static const char *const standings[] = {
        [HOST_UNDECLARED] = "undeclared",
        [HOST_DECLARED] = "declared",
        [HOST_GRANTED] = "granted",
        [HOST_DENIED] = "denied",
    };
    g_autoptr(GHashTable) uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    note_listed(uses, installed->declared);
    note_listed(uses, installed->rules[RULE_HOST]);
    note_calls(store, policy, installed, uses);

    json_t *array = json_array();
    g_autofree const char **hosts = names_sorted(uses);
    for (const char **host = hosts; *host; host++) {
        const HostUse *use = use_of(uses, *host);
        json_array_append_new(array, json_pack("{s:o, s:s, s:I, s:o, s:I, s:o}", "host",
                                               json_of_text(*host), "standing",
                                               standings[installed_host_standing(installed, *host)],
                                               "calls", (json_int_t)use->calls.count, "last_call",
                                               json_of_time(use->calls.last), "refused",
                                               (json_int_t)use->refused.count, "last_refused",
                                               json_of_time(use->refused.last)));
    }
    return array;
}
