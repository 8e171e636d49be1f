// libcurl transfers driven by the event loop. Those of one `Transfers` share their connections.
#pragma once

#include <curl/curl.h>

#include "engine/loop/loop.h"

typedef struct Transfers Transfers;

// The handle has left `Transfers`: the callback may read it, free it or start it again.
typedef void TransferDone(CURLcode result, void *data);

Transfers *transfers_new(Loop *loop);
// Transfers in progress are dropped without their callback.
void transfers_free(Transfers *transfers);

// The caller keeps `easy`. `done` is called once, never from within this call.
void transfer_start(Transfers *transfers, CURL *easy, TransferDone *done, void *data);
// Ends a transfer without its callback. It does nothing to a handle that is not in progress.
void transfer_cancel(Transfers *transfers, CURL *easy);
