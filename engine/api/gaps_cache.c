#include "engine/api/gaps.h"

#include "base/clock.h"
#include "engine/gate/gate.h"
#include "engine/gate/kernel.h"

typedef struct {
    Policy *policy; // held, so that no later policy can have its address
    Gaps *gaps;
    json_t *probes[GAP_COUNT];
} Entry;

static GHashTable *entries; // by project

static void entry_free(void *data) {
    Entry *entry = data;
    policy_unref(entry->policy);
    gaps_free(entry->gaps);
    for (GapId id = 0; id < GAP_COUNT; id++)
        json_decref(entry->probes[id]);
    g_free(entry);
}

static Entry *entry_of(Engine *engine, const Policy *policy) {
    if (!entries)
        entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, entry_free);
    Entry *old = g_hash_table_lookup(entries, policy->project);
    if (old && old->policy == policy)
        return old;
    Entry *entry = g_new0(Entry, 1);
    entry->policy = policy_ref(policy);
    g_auto(GStrv) missing = kernel_missing_layers(gate_findings(engine->gate));
    entry->gaps = gaps_compute(policy, (const char *const *)missing);
    for (GapId id = 0; old && id < GAP_COUNT; id++)
        if (old->gaps->gaps[id].state == entry->gaps->gaps[id].state)
            entry->probes[id] = g_steal_pointer(&old->probes[id]);
    g_hash_table_insert(entries, g_strdup(policy->project), entry);
    return entry;
}

const Gaps *gaps_in_force(Engine *engine, const Policy *policy) {
    return entry_of(engine, policy)->gaps;
}

void gaps_note_probe(Engine *engine, const Policy *policy, GapId id, bool held,
                     const char *detail) {
    json_t **probe = &entry_of(engine, policy)->probes[id];
    json_decref(*probe);
    *probe = json_pack("{ss so so}", "result", held ? "held" : "breached", "time",
                       json_of_time(clock_wall_ms()), "detail", json_of_text(detail));
}

json_t *gaps_reply(Engine *engine, const Policy *policy) {
    const Entry *entry = entry_of(engine, policy);
    json_t *reply = gaps_to_json(entry->gaps);
    for (GapId id = 0; id < GAP_COUNT; id++)
        json_object_set(json_array_get(reply, id), "probe",
                        entry->probes[id] ? entry->probes[id] : json_null());
    return reply;
}

void gaps_forget(void) {
    g_clear_pointer(&entries, g_hash_table_unref);
}
