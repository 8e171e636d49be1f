// The servers that cordon is measured with and beside, each on loopback and on one core.
#pragma once

#include "tests/bench/bench.h"

#define ALLOWED_HOST "api.allowed.test"
// How many hosts, named new0.test and up, resolve to the origin without being allowed at first.
enum { SPARE_HOSTS = 7 };

typedef struct {
    Process *process;
    int port;
    const char *folder;
} Server;

// Answers every request with 128 bytes of JSON, and /gigabyte with that much.
Server nginx_start(void);
// Proxies that admit `count` hosts, ALLOWED_HOST last.
Server squid_start(const Server *origin, int count);
Server tinyproxy_start(const Server *origin, int count);
void server_stop(Server *server);

// Those hosts, each wrapped in `quote` and joined by `separator`.
char *host_list(int count, const char *quote, const char *separator);

// An engine that sends ALLOWED_HOST and the spare hosts to the origin.
TestEngine *engine_for(const Server *origin);
// Installs a program that runs `command`, a JSON array, and may reach the origin.
void program_install(TestEngine *engine, const Server *origin, const char *name,
                     const char *command, int hosts);
void grant_origin(TestEngine *engine, const char *bundle, const Server *origin);
// Installs this program's load generator as the program `load`.
void load_install(TestEngine *engine, const Server *origin, int hosts);
// Starts it on 20,000 refusals a second, and returns once they flow.
Process *flood_start(TestEngine *engine, int64_t ms);
