// The one decision on outbound requests, for runs, the gate, `check` and previews.
// Each check returns NULL to admit, or a refusal that the caller owns and records.
#pragma once

#include <stdbool.h>

#include "engine/net/target.h"
#include "engine/policy/policy.h"
#include "engine/policy/refusal.h"

typedef struct {
    Caller caller;
    // Ids of the credentials that bind this request: those whose secret it carries, and those of
    // the call that have no secret. Ends in NULL; may be NULL.
    const char *const *credentials;
    uint16_t hop;           // redirects followed so far
    bool from_script;       // a script's fetch, which also needs the sandbox's leave
    const Sandbox *sandbox; // where a run narrowed its own; NULL for the policy's
} Egress;

// Everything that is known before a name is resolved: suspension, the Network capability, each
// enclosing bundle's hosts, each credential's hosts, and an address written in place of a name.
Refusal *egress_check_target(const Policy *policy, const Egress *egress, const Target *target);

// Parses `url`, then checks as above. `*target` is the caller's; NULL if the URL is invalid.
Refusal *egress_check_url(const Policy *policy, const Egress *egress, const char *url,
                          Target **target);

// For each address about to be connected to, or to which a kept connection leads.
Refusal *egress_check_address(const Policy *policy, const Egress *egress, const Target *target,
                              const Address *address);

// The refusal for a destination that target.h could not read.
Refusal *egress_refuse_invalid(const Policy *policy, const Egress *egress, const Error *why);

// The address that a target stands for without asking DNS: its own, the one that --resolve gives,
// or loopback for localhost. False for any other name.
bool egress_known_address(const Policy *policy, const Target *target, Address *address);
// Whether the sandbox lets the project's own scripts fetch from the target.
bool egress_script_may_fetch(const Sandbox *sandbox, const Target *target);
