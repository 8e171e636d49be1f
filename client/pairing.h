// This console's identity, and the engines whose identity it has pinned.
#pragma once

#include "base/error.h"
#include "client/libcurl.h"

// Makes a transfer to the https:// engine at `url` present this console's certificate and accept
// only the pinned key. Fails where the engine was never paired with.
bool pairing_configure(CURL *easy, const char *url, Error **error);
// Where the transfer failed because the engine's key is not the pinned one, says so and returns
// true.
bool pairing_explain(CURL *easy, const char *url, CURLcode result, Error **error);

// A pairing under way. Its calls block.
typedef struct Pairing Pairing;

// Asks the engine to pair. Unless `replace` is set, a key other than one already pinned is an
// error.
Pairing *pairing_begin(const char *url, const char *name, bool replace, Error **error);
void pairing_free(Pairing *pairing);

const char *pairing_code(const Pairing *pairing);
// Waits for the engine's operator. Returns the role given, as a new string.
char *pairing_await(Pairing *pairing, Error **error);
// Pins the engine's key, and returns the file that holds its certificate, as a new string.
char *pairing_pin(const Pairing *pairing, Error **error);
