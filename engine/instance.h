// One engine for each state folder: its lock, and leaving the terminal that started it.
#pragma once

#include "base/error.h"

typedef enum { CLAIM_WON, CLAIM_TAKEN, CLAIM_FAILED } Claim;

// Takes the lock for the life of this process. An engine that is starting or stopping is waited
// for; CLAIM_TAKEN means that another one answers on the socket, and sets the error too.
Claim instance_claim(Error **error);

// Returns in a new session. The first process stays until instance_announce(), then exits 0; if
// the engine fails before that, it exits as the engine did.
bool instance_detach(Error **error);
// Lets the first process go, and sends further output to the log file.
void instance_announce(void);
