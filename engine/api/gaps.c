#include "engine/api/gaps.h"

#include "base/clock.h"
#include "engine/api/areas.h"
#include "engine/gate/gate.h"
#include "engine/gate/kernel.h"
#include "engine/state/state.h"

typedef struct {
    Policy *policy; // held, so that no later policy can have its address
    Gaps *gaps;
    json_t *probes[GAP_COUNT];
} Entry;

static void entry_free(void *data) {
    Entry *entry = data;
    policy_unref(entry->policy);
    gaps_free(entry->gaps);
    for (GapId id = 0; id < GAP_COUNT; id++)
        json_decref(entry->probes[id]);
    g_free(entry);
}

static Entry *entry_of(Engine *engine, const Policy *policy) {
    Entry *old = g_hash_table_lookup(engine->gaps, policy->project);
    if (old && old->policy == policy)
        return old;
    Entry *entry = g_new0(Entry, 1);
    entry->policy = policy_ref(policy);
    g_auto(GStrv) missing = kernel_missing_layers(gate_findings(engine->gate));
    entry->gaps = gaps_compute(policy, (const char *const *)missing);
    for (GapId id = 0; old && id < GAP_COUNT; id++)
        if (old->gaps->gaps[id].state == entry->gaps->gaps[id].state)
            entry->probes[id] = g_steal_pointer(&old->probes[id]);
    g_hash_table_insert(engine->gaps, g_strdup(policy->project), entry);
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

void gaps_forget(Engine *engine) {
    g_hash_table_remove_all(engine->gaps);
}

static void get_gaps(Request *request) {
    const Policy *policy = request_policy(request);
    if (policy)
        reply_json(request, gaps_reply(request_engine(request), policy));
}

static void summarize(Engine *engine, const char *project, json_t *summary) {
    const Gaps *gaps = gaps_in_force(engine, state_policy(engine->state, project, NULL));
    json_object_set_new(summary, "gaps_open", json_integer(gaps_count_open(gaps)));
}

static bool start(Engine *engine, Error **error G_GNUC_UNUSED) {
    engine->gaps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, entry_free);
    return true;
}

static void stop(Engine *engine) {
    g_clear_pointer(&engine->gaps, g_hash_table_unref);
}

const Area gaps_area = {
    .routes = (const Route[]){{"GET", "/v1/gaps", ROLE_VIEWER, get_gaps}, {0}},
    .start = start,
    .stop = stop,
    .summarize = summarize,
};
