// Stores full of refusals, and the same refusals as a log for lnav.
#pragma once

#include "tests/bench/bench.h"

// One refusal in a hundred is for a host that holds this word.
#define NEEDLE "telemetry"
enum { FILL_BUNDLES = 40 };

typedef enum {
    HOSTS_USUAL, // 500 hosts among 40 bundles
    HOSTS_FLOOD, // every other refusal is one bundle's, for a host never seen before
} HostMix;

// Records them through the store's own interface, in the home of an engine that is not running.
// Returns the milliseconds from the first until the last was on disk, less the time to make them.
double fill_store(const TestEngine *engine, long count, HostMix mix);
// Writes them as JSON Lines.
void fill_log(const char *path, long count, HostMix mix);
// Appends one more.
void fill_log_with(const char *path, const char *host);

// Installs `count` bundles, named bundle-0 and up, that each fetch the URL that they are given.
void fill_bundles(TestEngine *engine, int count);
// Runs one of those, so that it is refused `host`.
void fill_by_running(TestEngine *engine, const char *host);
