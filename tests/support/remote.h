// An engine that listens on loopback TLS, and consoles that pair with it.
#pragma once

#include "tests/support/engine.h"

typedef struct {
    TestEngine *engine;
    int port;
    char *url;
} RemoteEngine;

// A port on 127.0.0.1 that nothing is listening on.
int free_port(void);

// A cmocka fixture whose state is a started RemoteEngine.
int remote_engine_setup(void **state);
int remote_engine_teardown(void **state);
// Starts it again, on the same port.
void remote_engine_launch(const RemoteEngine *remote);

// Starts `cordon pair` in `console`, a home without an engine, and waits for its code.
Process *pairing_start(const RemoteEngine *remote, TestEngine *console, const char *name,
                       char **code);
// A new home whose console is paired in this role, under the role's name.
TestEngine *paired_console(const RemoteEngine *remote, const char *role);

// Runs curl on the engine with the console's certificate, or with none where `console` is NULL.
// Its output ends in the HTTP status.
Process *curl_as(const RemoteEngine *remote, const TestEngine *console, const char *method,
                 const char *path);
