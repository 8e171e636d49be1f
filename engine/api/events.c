// Notices that tell consoles when to fetch. They carry no rows, so a flood costs a console little.
#include <string.h>

#include "engine/api/areas.h"

enum { QUIET_MS = 50 };

static const char *const topic_names[] = {[TOPIC_POLICY] = "policy",
                                          [TOPIC_REFUSALS] = "refusals",
                                          [TOPIC_ACTIVITY] = "activity",
                                          [TOPIC_PEERS] = "peers"};

// A topic that has just been sent stays quiet for a moment, and then sends what it held back.
typedef struct {
    struct Events *events;
    Topic topic;
    struct event *quiet;
    GHashTable *held; // project names
} Channel;

typedef struct Events {
    Channel channels[G_N_ELEMENTS(topic_names)];
    GQueue listeners;
} Events;

typedef struct {
    Events *events;
    Request *request;
    bool missed; // a notice, because the client was not reading
} Listener;

static void send_hello(Listener *listener) {
    static const char hello[] = "event: hello\ndata: {}\n\n";
    listener->missed = false;
    stream_write(listener->request, hello, strlen(hello));
}

static void broadcast(const Channel *channel, const char *project) {
    g_autoptr(GString) notice = g_string_new(NULL);
    g_string_printf(notice, "event: %s\ndata: {\"project\":", topic_names[channel->topic]);
    json_append_string(notice, project, -1);
    g_string_append(notice, "}\n\n");
    for (GList *link = channel->events->listeners.head; link; link = link->next) {
        Listener *listener = link->data;
        if (stream_is_full(listener->request))
            listener->missed = true;
        else
            stream_write(listener->request, notice->str, notice->len);
    }
    loop_timer_start(channel->quiet, QUIET_MS);
}

static void on_quiet_over(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short what, void *data) {
    Channel *channel = data;
    GHashTableIter held;
    g_hash_table_iter_init(&held, channel->held);
    for (void *project; g_hash_table_iter_next(&held, &project, NULL);
         g_hash_table_iter_remove(&held))
        broadcast(channel, project);
}

void events_publish(Events *events, Topic topic, const char *project) {
    Channel *channel = &events->channels[topic];
    if (events->listeners.length == 0)
        return;
    if (!evtimer_pending(channel->quiet, NULL))
        broadcast(channel, project);
    else if (!g_hash_table_contains(channel->held, project))
        g_hash_table_add(channel->held, g_strdup(project));
}

static void on_drained(void *data) {
    Listener *listener = data;
    if (listener->missed)
        send_hello(listener);
}

static void on_gone(void *data) {
    Listener *listener = data;
    g_queue_remove(&listener->events->listeners, listener);
    stream_close(listener->request);
    g_free(listener);
}

static void get_events(Request *request) {
    Listener *listener = g_new(Listener, 1);
    *listener = (Listener){.events = request_engine(request)->events, .request = request};
    g_queue_push_tail(&listener->events->listeners, listener);
    request_on_abandon(request, on_gone, listener);
    stream_open(request, "text/event-stream", on_drained, listener);
    send_hello(listener);
}

static bool start(Engine *engine, G_GNUC_UNUSED Error **error) {
    engine->events = g_new0(Events, 1);
    for (size_t topic = 0; topic < G_N_ELEMENTS(topic_names); topic++) {
        Channel *channel = &engine->events->channels[topic];
        *channel = (Channel){engine->events, (Topic)topic,
                             evtimer_new(loop_base(engine->loop), on_quiet_over, channel),
                             g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    }
    return true;
}

static void stop(Engine *engine) {
    for (size_t topic = 0; topic < G_N_ELEMENTS(topic_names); topic++) {
        event_free(engine->events->channels[topic].quiet);
        g_hash_table_unref(engine->events->channels[topic].held);
    }
    g_clear_pointer(&engine->events, g_free);
}

const Area events_area = {
    .routes = (const Route[]){{"GET", "/v1/events", ROLE_VIEWER, get_events}, {0}},
    .start = start,
    .stop = stop,
};
