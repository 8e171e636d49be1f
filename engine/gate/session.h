// One sandbox while it runs: its process, its proxy, and the watch on what goes around the proxy.
#pragma once

#include "engine/gate/guest.h"
#include "engine/gate/jail.h"

typedef struct Session Session;

// The gate's insides, for the parts that start sessions.
struct Gate {
    Services services;
    GQueue sessions;
    int64_t last_id;
    json_t *findings;
    struct ExecServer *exec_server;
};

typedef struct {
    // Asked after each change of policy; a refusal ends the session. May be NULL.
    Refusal *(*review)(const Guest *guest, void *data);
    // `status` is the exit status, or 128 and the signal. With `error`, it never ran or was stopped
    // by the policy. The session is freed when this returns.
    void (*ended)(const Guest *guest, int status, const Error *error, void *data);
    void *data;
} SessionOwner;

// Takes `guest`, also on failure. `stdio` stays the caller's.
Session *session_start(Gate *gate, Guest *guest, const Plan *plan, const int stdio[STDIO_COUNT],
                       SessionOwner owner, Error **error);

void session_signal(Session *session, int signal_number);
// Kills it, and calls its owner no more.
void session_abandon(Session *session);
// Kills and frees it now, which blocks. Its owner hears that the engine is stopping.
void session_destroy(Session *session);

// Applies the policy now in force.
void session_review(Session *session);

const Guest *session_guest(const Session *session);
json_t *session_to_json(const Session *session);
