// The record of one thing that the engine refused to do.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "engine/policy/chain.h"

// Stored by name, never by number. The comments say what `subject` holds.
typedef enum {
    REFUSAL_URL_INVALID,
    REFUSAL_UNDECLARED_HOST, // REFUSAL_BY_DENIAL, where the operator denied the host
    REFUSAL_PRIVATE_ADDRESS, // the address, as ADDR:PORT
    REFUSAL_CREDENTIAL_HOST, // the credential's id
    REFUSAL_UNCHECKED_NODE,  // the sandbox key to blame, when the node is a script
    REFUSAL_CAPABILITY,      // the capability
    REFUSAL_SUSPENDED,
    REFUSAL_DIGEST,
    REFUSAL_SANDBOX,      // the sandbox key that is closed
    REFUSAL_PATH,         // the path, relative to the project's files
    REFUSAL_LIMIT,        // the limit's name
    REFUSAL_PROXY_BYPASS, // a program connected or resolved without the gate
    REFUSAL_SERVER_NAME,  // the TLS server name, which is not the tunnel's host
    REFUSAL_CODE_COUNT,
} RefusalCode;

#define REFUSAL_BY_DENIAL "denial"

// Owns every pointer. A text is NULL where it does not apply; the lists are never NULL.
typedef struct {
    int64_t seq;      // set by the store
    int64_t time;     // set by the store, unless already set
    int64_t revision; // of the policy that refused
    RefusalCode code;
    char *project;
    char *bundle;     // the innermost of `chain`; NULL for the project's own code
    GStrv chain;      // outermost first
    GStrv refused_by; // the bundles whose rules refused, outermost first
    char *kind;
    char *node;
    char *run;
    char *host; // folded; an IPv6 address keeps its brackets
    uint16_t port;
    uint16_t hop; // redirects followed before the refusal
    char *subject;
    char *message; // never holds a URL's path or query, nor a secret
    bool reported; // read from another engine's payloads, so not verified
} Refusal;

// Fills in who asked and the message; the rest is the caller's to set.
Refusal *refusal_new(RefusalCode code, const char *project, const Caller *caller,
                     const char *format, ...) G_GNUC_PRINTF(4, 5);
void refusal_free(Refusal *refusal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Refusal, refusal_free)

// Appends `bundle` to `refused_by`.
void refusal_blame(Refusal *refusal, const char *bundle);

// The public code: "FW_EGRESS_UNDECLARED_HOST", "capability_denied".
const char *refusal_code_name(RefusalCode code);
// One word for columns and filters: "undeclared", "private".
const char *refusal_code_word(RefusalCode code);
// The check that refused, as a phrase: "the bundle's host list".
const char *refusal_check(const Refusal *refusal);
// Accepts a name or a word, in any letter case.
bool refusal_code_parse(const char *text, RefusalCode *code);
