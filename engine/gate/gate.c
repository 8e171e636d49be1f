#include "engine/gate/gate.h"

#include "engine/gate/exec.h"
#include "engine/gate/kernel.h"
#include "engine/gate/session.h"

static bool belongs_to(const Session *session, const char *project) {
    return g_str_equal(session_guest(session)->project, project);
}

static void on_policy(const Policy *before G_GNUC_UNUSED, const Policy *after, void *data) {
    const Gate *gate = data;
    for (const GList *each = gate->sessions.head; after && each; each = each->next)
        if (belongs_to(each->data, after->project))
            session_review(each->data);
}

Gate *gate_open(Loop *loop, Store *store, State *state, GateObserver *observer, void *data,
                Error **error) {
    g_autofree Gate *gate = g_new0(Gate, 1);
    gate->services = (Services){loop, store, state, .observer = observer, .observer_data = data};
    if (!(gate->exec_server = exec_server_new(gate, error)))
        return NULL;
    gate->services.resolver = resolver_new(loop);
    gate->findings = kernel_inspect();
    state_observe(state, on_policy, gate);
    return g_steal_pointer(&gate);
}

void gate_close(Gate *gate) {
    state_unobserve(gate->services.state, on_policy, gate);
    while (!g_queue_is_empty(&gate->sessions))
        session_destroy(g_queue_peek_head(&gate->sessions));
    exec_server_free(gate->exec_server);
    resolver_free(gate->services.resolver);
    json_decref(gate->findings);
    g_free(gate);
}

size_t gate_count_running(const Gate *gate, const char *project) {
    size_t count = 0;
    for (const GList *each = gate->sessions.head; each; each = each->next)
        count += belongs_to(each->data, project);
    return count;
}

json_t *gate_running(const Gate *gate, const char *project) {
    json_t *running = json_array();
    for (const GList *each = gate->sessions.head; each; each = each->next)
        if (belongs_to(each->data, project))
            json_array_append_new(running, session_to_json(each->data));
    return running;
}

const json_t *gate_findings(const Gate *gate) {
    return gate->findings;
}

void gate_set_findings(Gate *gate, json_t *findings) {
    json_decref(gate->findings);
    gate->findings = findings;
}
