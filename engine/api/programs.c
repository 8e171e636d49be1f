// Programs: the gate that runs them, what is running, and what the kernel offers.
#include "engine/api/areas.h"
#include "engine/api/gaps.h"
#include "engine/gate/gate.h"
#include "engine/gate/kernel.h"

typedef struct {
    Request *request;
    json_t *findings;
} Inspection;

static void get_running(Request *request) {
    const Policy *policy = request_policy(request);
    if (policy)
        reply_json(request, gate_running(request_engine(request)->gate, policy->project));
}

static void inspect(void *data) {
    ((Inspection *)data)->findings = kernel_inspect();
}

static void on_inspected(void *data) {
    g_autofree Inspection *inspection = data;
    Engine *engine = request_engine(inspection->request);
    if (!json_equal(inspection->findings, gate_findings(engine->gate))) {
        gate_set_findings(engine->gate, json_incref(inspection->findings));
        gaps_forget(engine);
    }
    reply_json(inspection->request, inspection->findings);
}

// It tries again each time, so that a remedy takes effect without a restart.
static void get_doctor(Request *request) {
    Inspection *inspection = g_new0(Inspection, 1);
    inspection->request = request;
    loop_offload(request_engine(request)->loop, inspect, on_inspected, inspection);
}

static void on_activity(const char *project, void *engine) {
    events_publish(((Engine *)engine)->events, TOPIC_ACTIVITY, project);
}

static bool start(Engine *engine, Error **error) {
    engine->gate =
        gate_open(engine->loop, engine->store, engine->state, on_activity, engine, error);
    return engine->gate != NULL;
}

static void stop(Engine *engine) {
    g_clear_pointer(&engine->gate, gate_close);
}

static void summarize(Engine *engine, const char *project, json_t *summary) {
    json_object_set_new(summary, "running",
                        json_integer((json_int_t)gate_count_running(engine->gate, project)));
}

static void describe(Engine *engine, json_t *version) {
    const json_t *findings = gate_findings(engine->gate);
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        json_array_append_new(json_object_get(version, "layers"),
                              json_pack("{sO sO sO}", "name", json_object_get(finding, "name"),
                                        "active", json_object_get(finding, "ok"), "detail",
                                        json_object_get(finding, "detail")));
    }
}

const Area programs_area = {
    .routes = (const Route[]){{"GET", "/v1/running", ROLE_VIEWER, get_running},
                              {"GET", "/v1/doctor", ROLE_VIEWER, get_doctor},
                              {0}},
    .start = start,
    .stop = stop,
    .summarize = summarize,
    .describe = describe,
};
