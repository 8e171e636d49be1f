#include "tui/link.h"

#include <string.h>

#include "client/heads.h"
#include "tui/engines.h"
#include "tui/jobs.h"
#include "tui/navigate.h"

static void fetch_summary(Console *console);

static void keep_summary(Console *console, const Summary *summary) {
    bool revised = console->summary && console->summary->revision != summary->revision;
    model_unref(console->summary);
    console->summary = model_ref(summary);
    console->stale = true;
    if (revised)
        head_remember(console->frontend.client);
    if (revised && console->dialog)
        dialog_invalidate(console->dialog); // a preview says so when it has been overtaken
}

static void summary_arrived(void *data, const void *reply, const Error *error) {
    Console *console = data;
    console->summary_loading = false;
    if (!error)
        keep_summary(console, reply);
    if (console->summary_outdated)
        fetch_summary(console);
}

// One request at a time, however fast events come.
static void fetch_summary(Console *console) {
    console->summary_outdated = console->summary_loading;
    if (console->summary_loading)
        return;
    console->summary_loading = true;
    client_summary(console->frontend.client, summary_arrived, console);
}

static void version_arrived(void *data, const void *reply, const Error *error) {
    Console *console = data;
    if (error)
        return;
    model_unref(console->version);
    console->version = model_ref(reply);
    console->stale = true;
}

static void link_changed(Console *console) {
    console->stale = true;
    if (client_link(console->frontend.client)->state != LINK_LIVE)
        return;
    client_version(console->frontend.client, version_arrived, console);
    head_remember(console->frontend.client);
    fetch_summary(console);
}

static void notice_arrived(void *data, Topic topic, bool ours) {
    Console *console = data;
    if (topic == TOPIC_LINK)
        link_changed(console);
    else if (ours)
        fetch_summary(console);
    if (topic == TOPIC_LINK ? !link_is_lost(console) : ours || topic != TOPIC_REFUSALS)
        view_notify(navigate_pane(console)->view, topic);
}

void link_attach(Console *console, Client *client) {
    console->frontend.client = client;
    console->frontend.read_only =
        console->options->read_only || engine_is_read_only(console->options->rc, client);
    console->completer = completer_new(client);
    navigate_to_tab(console, console->tab);
    fetch_summary(console);
    client_watch(client, notice_arrived, console);
}

// Lets go of all that depends on the engine or the project, except the client itself.
static void release(Console *console) {
    jobs_abandon(console);
    navigate_close_all(console);
    client_cancel(console->frontend.client, console);
    g_clear_pointer(&console->completer, completer_free);
    model_unref(g_steal_pointer(&console->summary));
    model_unref(g_steal_pointer(&console->version));
    console->summary_loading = console->summary_outdated = false;
}

void link_detach(Console *console) {
    release(console);
    if (console->frontend.client != console->options->client)
        client_free(console->frontend.client);
}

bool link_is_lost(const Console *console) {
    return client_link(console->frontend.client)->state == LINK_LOST;
}

bool link_is_read_only(const Console *console) {
    return console->frontend.read_only || (console->summary && console->summary->read_only) ||
           (console->version && console->version->role != ROLE_OPERATOR);
}

// Changes were meant for the project in which they were staged, and must not follow to another.
static bool may_leave(Console *console) {
    if (!jobs_hold_changes(console))
        return true;
    console_notice(console, STYLE_WARNING, "Changes are staged for this project.");
    console_offer(console, "confirm", "confirms them");
    console_offer(console, "unstage", "drops the last");
    return false;
}

void link_switch_project(Console *console, const char *project) {
    if (!may_leave(console))
        return;
    release(console);
    client_set_project(console->frontend.client, project);
    link_attach(console, console->frontend.client);
}

static Client *client_for(const Console *console, const char *name, Error **error) {
    Client *first = console->options->client;
    const Pair *engine = engines_find(console->engines, name, error);
    if (!engine)
        return NULL;
    if (strcmp(engine->name, client_name(first)) == 0)
        return first;
    return client_new(client_loop(first), engine->name, engine->value, error);
}

void link_switch_engine(Console *console, const char *name) {
    if (!may_leave(console))
        return;
    g_autoptr(Error) error = NULL;
    Client *client = client_for(console, name, &error);
    if (!client) {
        console_notice(console, STYLE_DANGER, "%s", error->message);
        return;
    }
    link_detach(console);
    link_attach(console, client);
}
