// Everything that clients wait for, behind one descriptor that fits into any poll loop.
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef struct ClientLoop ClientLoop;

ClientLoop *client_loop_new(Error **error);
// Free its clients first.
void client_loop_free(ClientLoop *loop);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ClientLoop, client_loop_free)

// Readable whenever there is work, timers included, and never while idle.
int client_loop_fd(const ClientLoop *loop);
// Does the work that is ready, without blocking. Every callback in client/ runs from here.
void client_loop_dispatch(ClientLoop *loop);
// Blocks, dispatching, until `*finished`.
void client_loop_run(ClientLoop *loop, const bool *finished);

// A wait that fires once and is then gone.
typedef struct Wait Wait;
typedef void (*OnReady)(void *data);

Wait *client_loop_after(ClientLoop *loop, int64_t delay_ms, OnReady ready, void *data);
Wait *client_loop_when_readable(ClientLoop *loop, int fd, OnReady ready, void *data);
// Only before it has fired.
void wait_cancel(Wait *wait);
