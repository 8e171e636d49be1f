// Starts a plan's command: in a network namespace of ours, and then under bubblewrap.
#pragma once

#include <sys/types.h>

#include "engine/gate/network.h"
#include "engine/gate/plan.h"

enum { STDIO_COUNT = 3 };

typedef struct {
    pid_t pid;  // bubblewrap's; the caller reaps it. It dies with the thread that started it
    int report; // readable once jail_take_sockets() would not block
    int info;   // where bubblewrap names its child
} Jail;

// `stdio` stays the caller's.
bool jail_start(Jail *jail, const Plan *plan, const int stdio[STDIO_COUNT], Error **error);
void jail_clear(Jail *jail);

// The sockets inside its network, which the caller then owns; or why there is no network.
bool jail_take_sockets(const Jail *jail, int sockets[NETWORK_SOCKET_COUNT], Error **error);

// To the command and its process group. False if the command has not started yet.
bool jail_signal(const Jail *jail, int signal_number);
void jail_kill(const Jail *jail);
