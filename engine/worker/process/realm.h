// A JavaScript global object that serves one call, so that no call sees what another left.
#pragma once

#include "engine/worker/process/channel.h"

typedef struct Realm Realm;

// Sets up JavaScriptCore; call once, first.
void realm_init(void);

Realm *realm_new(void);
void realm_free(Realm *realm);

// Runs a call to its end, exchanging asks and answers on the way, and sends its result.
void realm_serve(Realm *realm, const Frame *call);
