// The gaps that are open.
#include "engine/api/gaps.h"

#include "engine/api/areas.h"
#include "engine/state/state.h"

static void get_gaps(Request *request) {
    Engine *engine = request_engine(request);
    g_autoptr(Error) error = NULL;
    const Policy *policy = state_policy(engine->state, request_project(request), &error);
    if (policy)
        reply_json(request, gaps_reply(engine, policy));
    else
        reply_error(request, error);
}

static void summarize(Engine *engine, const char *project, json_t *summary) {
    const Policy *policy = state_policy(engine->state, project, NULL);
    json_object_set_new(summary, "gaps_open",
                        json_integer(policy ? gaps_count_open(gaps_in_force(engine, policy)) : 0));
}

static void stop(Engine *engine G_GNUC_UNUSED) {
    gaps_forget();
}

const Area gaps_area = {
    .routes = (const Route[]){{"GET", "/v1/gaps", ROLE_VIEWER, get_gaps}, {0}},
    .stop = stop,
    .summarize = summarize,
};
