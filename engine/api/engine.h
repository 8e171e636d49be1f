// What the API's handlers can reach. Each area fills in its own module when it starts.
#pragma once

#include "engine/config.h"
#include "engine/loop/loop.h"

typedef struct Engine {
    Loop *loop;
    const Config *config;
    int64_t started;
    struct Server *server;
    struct Events *events;
    struct Store *store;
    struct State *state;
    struct Inbox *inbox;
    GHashTable *gaps; // see gaps.h
    struct Gate *gate;
    struct Runner *runner;
    struct Zebflow *zebflow;
    struct Peers *peers;
    struct Telemetry *telemetry;
} Engine;
