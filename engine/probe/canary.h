// The harmless bundle that probes run, and the scratch files and loopback origin that it tries for.
#pragma once

#include "engine/bundle/package.h"
#include "engine/loop/loop.h"

#define CANARY "cordon-canary"
#define CANARY_KIND(node) "n.x.cordon_canary." node
#define CANARY_FILE "canary.txt" // both among the scratch project's files and just outside them

typedef struct {
    char *folder; // stands in for a project's
    Package *package;
    Pipeline *pipeline; // a project's own, which fetches its payload's `url`
    struct evhttp *origin;
    char *address; // the origin's, as ADDR:PORT
    int requests;  // that the origin has answered
} Canary;

// Both block. Removing is safe after a failure to make.
bool canary_make_files(Canary *canary, Error **error);
void canary_remove_files(Canary *canary);

bool canary_listen(Canary *canary, Loop *loop, Error **error);
void canary_close(Canary *canary);
