// The five things that a bundle can be able to do, and sets of them.
#pragma once

#include "base/json.h"

typedef enum {
    CAPABILITY_NETWORK,
    CAPABILITY_FILESYSTEM,
    CAPABILITY_DATABASE,
    CAPABILITY_CREDENTIAL,
    CAPABILITY_PROCESS, // runs supplied code, not only subprocesses
    CAPABILITY_COUNT,
} Capability;

typedef unsigned CapabilitySet;
#define CAPABILITY_BIT(capability) (1U << (capability))

bool capability_in(CapabilitySet set, Capability capability);

// In lower case: "network".
const char *capability_name(Capability capability);
// Accepts a name or a column heading (net, fs, db, cred, proc), in any letter case.
bool capability_parse(const char *text, Capability *capability, Error **error);

// An array of names.
json_t *capabilities_json(CapabilitySet set);
CapabilitySet capabilities_from_json(const json_t *names);
// "network, process" or "none", as a new string.
char *capabilities_format(CapabilitySet set);
