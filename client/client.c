#include "client/client_private.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/paths.h"
#include "client/events.h"

// Reference-counted, so that a watcher may free it while others are still to be told.
struct Client {
    ClientLoop *loop;
    char *name, *address, *location, *project;
    GArray *tasks; // of Task
    GPtrArray *watchers;
    EventStream *notices;
    Link link;
    Error *problem;
};

typedef struct {
    const void *owner;
    void *task;
    GDestroyNotify drop;
} Task;

typedef struct {
    Client *client;
    OnNotice notice;
    void *data;
} Watcher;

static const char *const topic_names[] = {
    [TOPIC_POLICY] = "policy",
    [TOPIC_REFUSALS] = "refusals",
    [TOPIC_ACTIVITY] = "activity",
    [TOPIC_PEERS] = "peers",
};

static char *locate_url(const char *address) {
    enum { HTTPS_PORT = 443 };
    g_autoptr(GUri) uri = g_uri_parse(address, G_URI_FLAGS_NONE, NULL);
    if (!uri || !g_str_equal(g_uri_get_scheme(uri), "https") || !g_uri_get_host(uri) ||
        !*g_uri_get_host(uri) || g_uri_get_userinfo(uri))
        return NULL;
    g_autofree char *host = g_ascii_strdown(g_uri_get_host(uri), -1);
    int port = g_uri_get_port(uri) == HTTPS_PORT ? -1 : g_uri_get_port(uri);
    return g_uri_join(G_URI_FLAGS_NONE, "https", NULL, host, port, "", NULL, NULL);
}

char *client_locate(const char *address, Error **error) {
    if (!address)
        return paths_socket();
    if (g_str_has_prefix(address, "unix:"))
        return g_canonicalize_filename(address + strlen("unix:"), NULL);
    // Without a slash it is more likely HOST:PORT than a socket in the working folder.
    if (strchr(address, '/') && !strstr(address, "://"))
        return g_canonicalize_filename(address, NULL);
    char *url = locate_url(address);
    if (!url)
        error_set(error, ERROR_INPUT,
                  "'%s' is not an engine's address: give https://HOST:PORT or a socket's path",
                  address);
    return url;
}

// Dropping one task may cancel others, so it leaves the list first.
static void drop_task_at(Client *client, guint index) {
    Task task = g_array_index(client->tasks, Task, index);
    g_array_remove_index_fast(client->tasks, index);
    task.drop(task.task);
}

Client *client_new(ClientLoop *loop, const char *name, const char *address, Error **error) {
    char *location = client_locate(address, error);
    if (!location)
        return NULL;
    Client *client = g_rc_box_new0(Client);
    client->loop = loop;
    client->name = g_strdup(name);
    client->address = g_strdup(address);
    client->location = location;
    client->project = g_strdup("default");
    client->tasks = g_array_new(false, false, sizeof(Task));
    client->watchers = g_ptr_array_new();
    return client;
}

static void client_clear(void *data) {
    Client *client = data;
    g_free(client->name);
    g_free(client->address);
    g_free(client->location);
    g_free(client->project);
    g_array_unref(client->tasks);
    g_ptr_array_unref(client->watchers);
    g_clear_pointer(&client->problem, error_free);
}

void client_free(Client *client) {
    while (client->tasks->len > 0)
        drop_task_at(client, 0);
    g_rc_box_release_full(client, client_clear);
}

ClientLoop *client_loop(const Client *client) {
    return client->loop;
}

const char *client_name(const Client *client) {
    return client->name;
}

const char *client_address(const Client *client) {
    return client->address;
}

const char *client_location(const Client *client) {
    return client->location;
}

bool client_is_remote(const Client *client) {
    return !g_path_is_absolute(client->location);
}

const char *client_project(const Client *client) {
    return client->project;
}

void client_set_project(Client *client, const char *project) {
    char *copy = g_strdup(project);
    g_free(client->project);
    client->project = copy;
}

void client_add_task(Client *client, const void *owner, void *task, GDestroyNotify drop) {
    g_array_append_vals(client->tasks, &(Task){owner, task, drop}, 1);
}

void client_drop_task(Client *client, void *task) {
    guint index = 0;
    while (g_array_index(client->tasks, Task, index).task != task)
        index++;
    drop_task_at(client, index);
}

void client_cancel(Client *client, const void *data) {
    for (guint i = 0; i < client->tasks->len;)
        if (g_array_index(client->tasks, Task, i).owner == data) {
            drop_task_at(client, i);
            i = 0;
        } else {
            i++;
        }
}

const Link *client_link(const Client *client) {
    return &client->link;
}

static void tell_watchers(Client *client, Topic topic, bool ours) {
    g_rc_box_acquire(client);
    g_autoptr(GPtrArray) watchers = g_ptr_array_copy(client->watchers, NULL, NULL);
    for (guint i = 0; i < watchers->len; i++) {
        const Watcher *watcher = watchers->pdata[i];
        if (g_ptr_array_find(client->watchers, watcher, NULL))
            watcher->notice(watcher->data, topic, ours);
    }
    g_rc_box_release_full(client, client_clear);
}

static void set_link(Client *client, LinkState state, const Error *problem) {
    g_clear_pointer(&client->problem, error_free);
    client->problem = problem ? error_copy(problem) : NULL;
    int64_t since = state == client->link.state ? client->link.since : clock_wall_ms();
    client->link = (Link){state, since, client->problem};
}

static void on_event(void *data, const char *name, const char *text) {
    Client *client = data;
    if (g_str_equal(name, "hello")) {
        set_link(client, LINK_LIVE, NULL);
        tell_watchers(client, TOPIC_LINK, true);
        return;
    }
    g_autoptr(json_t) notice = json_parse(text, strlen(text), "event", NULL);
    const char *project = json_member_text(notice, "project");
    for (Topic topic = TOPIC_POLICY; topic < G_N_ELEMENTS(topic_names); topic++)
        if (g_str_equal(name, topic_names[topic])) {
            tell_watchers(client, topic, !project || g_str_equal(project, client->project));
            return;
        }
}

static void on_lost(void *data, const Error *error) {
    Client *client = data;
    if (client->problem && g_str_equal(client->problem->message, error->message))
        return;
    set_link(client, LINK_LOST, error);
    tell_watchers(client, TOPIC_LINK, true);
}

static void watcher_drop(void *data) {
    Watcher *watcher = data;
    Client *client = watcher->client;
    g_ptr_array_remove(client->watchers, watcher);
    g_free(watcher);
    if (client->watchers->len == 0) {
        g_clear_pointer(&client->notices, event_stream_close);
        set_link(client, LINK_CONNECTING, NULL);
    }
}

void client_watch(Client *client, OnNotice notice, void *data) {
    Watcher *watcher = g_memdup2(&(Watcher){client, notice, data}, sizeof(Watcher));
    g_ptr_array_add(client->watchers, watcher);
    client_add_task(client, data, watcher, watcher_drop);
    if (!client->notices)
        client->notices = event_stream_open(client, "/events", on_event, on_lost, client);
}
