// The one table of Zebflow's native node kinds, which drives both review and dispatch.
#pragma once

#include "engine/bundle/capability.h"

// Zebflow renamed every kind in 0.11, and changed how payloads flow.
typedef enum { GENERATION_0_10, GENERATION_0_11, GENERATION_COUNT } Generation;

// "0.10" or "0.11".
const char *generation_name(Generation generation);

// Whose rules are in force. Zebflow's are shown here, and enforced there.
typedef enum { REGIME_CORDON, REGIME_ZEBFLOW } Regime;

// What the host guard can do about a node inside a bundle.
typedef enum {
    GUARD_LOCAL,      // it opens no connection
    GUARD_CHECKED,    // its URL goes through the guard
    GUARD_SCRIPT,     // unchecked while the sandbox grants network
    GUARD_CONNECTION, // unchecked when its config names a connection
    GUARD_UNCHECKED,  // its destination cannot be read
    GUARD_OVERLOOKED, // the same, but Zebflow lets it run
} Guard;

// What the runner does for a node.
typedef enum {
    OPERATION_UNSUPPORTED, // named in the review, and fails when reached
    OPERATION_TRIGGER,     // passes the run's input on
    OPERATION_HTTP,
    OPERATION_SCRIPT,
    OPERATION_CALL,
    OPERATION_IF,
    OPERATION_MATCH,
    OPERATION_KV_GET,
    OPERATION_KV_PUT,
    OPERATION_KV_DELETE,
    OPERATION_FILE_GET,
    OPERATION_FILE_PUT,
    OPERATION_FILE_LIST,
    OPERATION_FILE_DELETE,
    OPERATION_COUNT,
} Operation;

typedef struct {
    const char *names[GENERATION_COUNT]; // NULL where a generation lacks it, or another row has it
    CapabilitySet capabilities;
    Guard guard;
    Operation operation;
} NodeKind;

// NULL unless `name` is a native kind of either generation.
const NodeKind *kind_find(const char *name);

// Whether a node of this kind, so configured, reaches the network where the guard cannot see it.
// False for scripts, since that depends on the sandbox.
bool kind_is_unchecked(const NodeKind *kind, const json_t *config);

// For a kind of the bundles that are compiled into Zebflow; 0 for any other.
CapabilitySet kind_curated_capabilities(const char *name);

// These take any kind's name, a bundle's too.
// Whether it lies outside x. and n.x., where third parties name their kinds.
bool kind_is_platform(const char *name);
Generation kind_generation(const char *name);
// The key under which a 0.11 node adds its answer to the payload, as a new string. NULL where it
// has none, as in all of 0.10.
char *kind_answer_key(const char *name);
