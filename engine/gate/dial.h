// Connects to an admitted host, at an address that the policy also admits.
#pragma once

#include "engine/gate/guest.h"
#include "engine/loop/sock.h"

typedef struct Dial Dial;

// Exactly one of the three: a socket that the callee owns, a refusal not yet recorded, or why it
// failed. The last two are borrowed.
typedef struct {
    Sock *sock; // already being read
    Address address;
    Refusal *refusal;
    const char *failure;
} Dialled;

typedef void DialDone(const Dialled *result, void *data);

// `done` is called once, never from within this call, and the socket reports to `heard` after it.
// `target` must outlive the dial.
Dial *dial_start(Guest *guest, const Target *target, DialDone *done, SockEvent *heard, void *data);
void dial_cancel(Dial *dial);
