// One request that a view repeats: its latest reply, kept fresh without crowding the engine.
#pragma once

#include "client/calls.h"
#include "views/view.h"

#define ON(topic) (1u << (topic))

typedef struct Source Source;

typedef struct {
    // One of these two makes the call. `ask` passes it source_receive and the source.
    Fetch fetch;
    void (*ask)(Source *source);
    // A new reply has replaced the last. May be NULL.
    void (*arrived)(Source *source);
    unsigned topics;    // ON() each topic that dates the reply
    int64_t spacing_ms; // the least time between two calls that a flood of notices causes
} SourceOps;

struct Source {
    const SourceOps *ops;
    View *view;
    Client *client;
    const void *reply; // NULL before the first
    Error *error;      // of the last call
    bool awaited;      // the operator is waiting for the call in flight
    bool busy;
    enum { AGAIN_NEVER, AGAIN_AFTER_REST, AGAIN_AT_ONCE } again; // once that call is answered
    int64_t asked, rest_until;                                   // steady clock
    Wait *rest, *expiry;
};

Source *source_new(const SourceOps *ops, View *view, Client *client);
void source_free(Source *source);

// Drops the call in flight and asks at once.
void source_restart(Source *source);
// Asks at once, or as soon as the call in flight is answered.
void source_fetch(Source *source);
// The same if the topic concerns it, but after a rest where notices come in floods.
void source_notify(Source *source, Topic topic);
// Asks again after this long, unless something else has by then.
void source_expire(Source *source, int64_t delay_ms);
// Drops the call in flight.
void source_stop(Source *source);
// The same, and forgets the reply.
void source_reset(Source *source);

void source_receive(void *data, const void *reply, const Error *error);
