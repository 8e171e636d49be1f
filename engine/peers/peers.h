// The consoles and applications that are paired with this engine, and those asking to be.
#pragma once

#include "engine/peers/role.h"
#include "engine/store/store.h"

typedef struct Peers Peers;

typedef struct {
    char *key; // the fingerprint
    char *name;
    Role role;        // ROLE_STRANGER while pending
    char *code;       // while pending
    int64_t since;    // wall clock
    int64_t gives_up; // while pending, by the steady clock
} Peer;

// `changed` is called after every change to either list.
Peers *peers_open(Store *store, LoopCall *changed, void *data, Error **error);
void peers_close(Peers *peers);

// Moves with every approval and revocation.
int64_t peers_revision(const Peers *peers);

// What these return is valid until the next call that is not const.
const Peer *peers_approved(const Peers *peers, const char *key);
const Peer *peers_named(const Peers *peers, const char *name, Error **error);
const Peer *peers_pending(Peers *peers, const char *key);
// Letter case, dashes and spaces in the code do not matter.
const Peer *peers_pending_with_code(Peers *peers, const char *code, Error **error);
// Pending ones first. Free the array; the peers are borrowed.
GPtrArray *peers_list(Peers *peers);

// Replaces an earlier request with the same key.
bool peers_ask(Peers *peers, const char *key, const char *name, const char *code, Error **error);

// An approval holds only once it is recorded. A revocation holds at once.
void peers_approve(Peers *peers, const Peer *pending, Role role, const char *actor, StoreDone *done,
                   void *data);
void peers_revoke(Peers *peers, const Peer *approved, const char *actor, StoreDone *done,
                  void *data);
