// One engine and the project chosen on it. Nothing here blocks; the calls are in client/calls.h.
#pragma once

#include "client/loop.h"

typedef struct Client Client;

// `address` is an https:// URL, a socket's path (bare or as unix:PATH), or NULL for the local
// engine. `name` is what the operator calls it. Connects to nothing, and never starts an engine.
Client *client_new(ClientLoop *loop, const char *name, const char *address, Error **error);
// Drops whatever is in flight. Safe from within a callback.
void client_free(Client *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Client, client_free)

// The one spelling of such an address, as a new string: a URL, or a socket's absolute path.
char *client_locate(const char *address, Error **error);

ClientLoop *client_loop(const Client *client);
const char *client_name(const Client *client);
// NULL for the local engine.
const char *client_address(const Client *client);
// True when it is reached over the network, so that it cannot read this machine's files.
bool client_is_remote(const Client *client);

const char *client_project(const Client *client);
// Applies to later calls.
void client_set_project(Client *client, const char *project);

// Forgets every call and watcher that was given `data`: none of their callbacks runs again. Call it
// before freeing `data`. Safe from within a callback.
void client_cancel(Client *client, const void *data);

typedef enum { LINK_CONNECTING, LINK_LIVE, LINK_LOST } LinkState;

typedef struct {
    LinkState state;
    int64_t since;        // wall clock; while lost, the age of the data on screen
    const Error *problem; // why it is lost
} Link;

// The state of the event stream, which is open only while somebody watches.
const Link *client_link(const Client *client);

typedef enum {
    TOPIC_LINK, // client_link() changed. On LINK_LIVE, anything may have been missed: fetch again
    TOPIC_POLICY,
    TOPIC_REFUSALS,
    TOPIC_ACTIVITY,
    TOPIC_PEERS,
} Topic;

// `ours` is false for a notice about another project than the chosen one.
typedef void (*OnNotice)(void *data, Topic topic, bool ours);

// Reports the engine's notices until client_cancel(), reconnecting with back-off.
void client_watch(Client *client, OnNotice notice, void *data);
