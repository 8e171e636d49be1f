// Probing a project's gaps.
#include "engine/probe/probe.h"

#include "engine/api/areas.h"
#include "engine/api/gaps.h"
#include "engine/state/state.h"

typedef struct {
    Request *request;
    Probe *probe;
} Waiting;

static void on_probed(const Policy *policy, const Finding *findings, const Error *error,
                      void *data) {
    g_autofree Waiting *waiting = data;
    Engine *engine = request_engine(waiting->request);
    if (error) {
        reply_error(waiting->request, error);
        return;
    }
    for (GapId gap = 0; gap < GAP_COUNT; gap++)
        if (findings[gap].detail)
            gaps_note_probe(engine, policy, gap, findings[gap].held, findings[gap].detail);
    events_publish(engine->events, TOPIC_POLICY, policy->project);
    reply_json(waiting->request,
               gaps_reply(engine, state_policy(engine->state, policy->project, NULL)));
}

static void on_abandon(void *data) {
    g_autofree Waiting *waiting = data;
    probe_cancel(waiting->probe);
    reply_problem(waiting->request, ERROR_UNREACHABLE, "the probe was cancelled");
}

static void post_probe(Request *request) {
    Engine *engine = request_engine(request);
    const Policy *policy = request_policy(request);
    if (!policy)
        return;
    if (policy->regime == REGIME_ZEBFLOW) {
        reply_problem(request, ERROR_REFUSED,
                      "project '%s' runs in Zebflow, whose boundaries cordon cannot try",
                      policy->project);
        return;
    }
    Waiting *waiting = g_new(Waiting, 1);
    *waiting =
        (Waiting){request, probe_start(engine->loop, engine->runner, policy, on_probed, waiting)};
    request_on_abandon(request, on_abandon, waiting);
}

static const Route routes[] = {
    {"POST", "/v1/gaps/probe", 0, post_probe},
    {0},
};

const Area probe_area = {routes};
