// What the engine is and how it is doing, gathered from every area; and stopping it.
#include <unistd.h>

#include "base/version.h"
#include "engine/api/areas.h"

enum { API_VERSION = 1 };

static void get_version(Request *request) {
    Engine *engine = request_engine(request);
    json_t *version = json_pack(
        "{ss si si ss sb so s[]}", "version", cordon_version, "api", API_VERSION, "pid", getpid(),
        "role", role_name(request_role(request)), "private_net", engine->config->allow_private_net,
        "started", json_of_time(engine->started), "layers");
    for (const Area *const *area = areas; *area; area++)
        if ((*area)->describe)
            (*area)->describe(engine, version);
    reply_json(request, version);
}

static void get_summary(Request *request) {
    if (request_policy(request))
        reply_json(request, areas_summarize(request_engine(request), request_project(request)));
}

static void post_shutdown(Request *request) {
    struct event_base *base = loop_base(request_engine(request)->loop);
    reply_json(request, json_object());
    // A moment, so that the reply leaves first.
    event_base_loopexit(base, &(struct timeval){.tv_usec = 5000});
}

const Area status_area = {
    .routes = (const Route[]){{"GET", "/v1/version", ROLE_VIEWER | ROLE_RUNNER, get_version},
                              {"GET", "/v1/summary", ROLE_VIEWER, get_summary},
                              {"POST", "/v1/shutdown", 0, post_shutdown},
                              {0}},
};
