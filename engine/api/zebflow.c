// An attached Zebflow instance. Its projects are served by the same routes as cordon's own.
#include "engine/zebflow/zebflow.h"
#include "engine/api/areas.h"

static void announce(const char *project, void *data) {
    events_publish(((Engine *)data)->events, TOPIC_POLICY, project);
}

static bool start(Engine *engine, Error **error) {
    if (!engine->config->zebflow)
        return true;
    const MirrorHost host = {engine->loop, engine->state, engine->store,
                             .notices_changed = announce, .data = engine};
    engine->zebflow = zebflow_attach(engine->config->zebflow, &host, error);
    return engine->zebflow != NULL;
}

static void stop(Engine *engine) {
    g_clear_pointer(&engine->zebflow, zebflow_detach);
}

static void summarize(Engine *engine, const char *project, json_t *summary) {
    const Mirror *mirror = engine->zebflow ? zebflow_mirror(engine->zebflow, project) : NULL;
    if (mirror)
        mirror_add_notices(mirror, json_object_get(summary, "notices"));
}

const Area zebflow_area = {.start = start, .stop = stop, .summarize = summarize};
