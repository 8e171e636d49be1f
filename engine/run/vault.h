// Keeps secrets away from running code. Code gets a handle in a secret's place, and the engine
// swaps the two on the way out.
//
// A handle cannot be guessed, holds nothing of the secret, and stays the same across restarts, so
// one that was stored in a file or under a key is still good, and still bound to the same hosts.
#pragma once

#include "engine/policy/policy.h"
#include "engine/policy/redact.h"

// One for each run.
typedef struct Vault Vault;

// The engine's key for handles, made on first use.
GBytes *vault_key_load(const char *path, Error **error);

Vault *vault_new(GBytes *key);
void vault_free(Vault *vault);

// Knows every secret of the credentials that the run has touched.
Redactor *vault_redactor(const Vault *vault);
void vault_protect(Vault *vault, const Credential *credential);

// A new string.
char *vault_handle(const Vault *vault, const char *project, const Credential *credential,
                   const char *field);

// How a secret must be written where it lands.
typedef enum { QUOTING_NONE, QUOTING_PATH, QUOTING_QUERY, QUOTING_JSON } Quoting;

// The swaps in one request.
typedef struct {
    Vault *vault;
    const Policy *policy;
    GPtrArray *carried; // gains the id of each credential whose secret is put in, as a new string
    Error *error;       // set where a handle stands for no secret of the project
} Filling;

// Appends `text` with each handle replaced by its secret.
void vault_fill(Filling *filling, GString *out, const char *text, size_t size, Quoting quoting);
// Where `text` starts with the handle of a secret that is a URL: that URL, with `rest` set to what
// follows the handle. Otherwise NULL.
const char *vault_leading_url(Filling *filling, const char *text, const char **rest);
