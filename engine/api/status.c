// What the engine is and how it is doing, gathered from every area; and stopping it.
#include <unistd.h>

#include "base/version.h"
#include "engine/api/areas.h"

enum { API_VERSION = 1 };

static void add_listen_address(const Request *request, json_t *reply) {
    if (request_role(request) == ROLE_OPERATOR)
        json_object_set_new(reply, "listen", json_of_text(request_engine(request)->config->listen));
}

// They name this machine's paths and private addresses, so only an operator sees them.
static void add_flags(const Request *request, json_t *version) {
    if (request_role(request) != ROLE_OPERATOR)
        return;
    g_auto(GStrv) flags = config_flags(request_engine(request)->config);
    json_t *list = json_array();
    for (GStrv flag = flags; *flag; flag++)
        json_array_append_new(list, json_of_text(*flag));
    json_object_set_new(version, "flags", list);
}

static void get_version(Request *request) {
    Engine *engine = request_engine(request);
    json_t *version = json_pack(
        "{ss si si ss sb so s[]}", "version", cordon_version, "api", API_VERSION, "pid", getpid(),
        "role", role_name(request_role(request)), "private_net", engine->config->allow_private_net,
        "started", json_of_time(engine->started), "layers");
    for (const Area *const *area = areas; *area; area++)
        if ((*area)->describe)
            (*area)->describe(engine, version);
    add_flags(request, version);
    add_listen_address(request, version);
    reply_json(request, version);
}

static void get_summary(Request *request) {
    if (!request_policy(request))
        return;
    json_t *summary = areas_summarize(request_engine(request), request_project(request));
    add_listen_address(request, summary);
    reply_json(request, summary);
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
