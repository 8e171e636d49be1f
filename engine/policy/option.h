// The sandbox's keys: the type, default, range and risk of each.
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef enum {
    SANDBOX_ALLOW_NET,
    SANDBOX_ALLOW_NET_HOSTS,
    SANDBOX_ALLOW_RUN,
    SANDBOX_ALLOW_ENV_KEYS,
    SANDBOX_ALLOW_READ_PATHS,  // absolute
    SANDBOX_ALLOW_WRITE_PATHS, // absolute
    SANDBOX_ALLOW_DYNAMIC_CODE,
    SANDBOX_ALLOW_TIMERS,
    SANDBOX_ALLOW_UNBOUNDED_LIMITS,
    SANDBOX_ALLOW_IMPORT,
    SANDBOX_DISABLE_LOOP_GUARDS,
    SANDBOX_EXTERNAL_FETCH_HOSTS,
    SANDBOX_PRIVATE_NET_ALLOW,
    SANDBOX_LOCAL_FETCH_ROOT, // a folder inside the project's files; empty for all of them
    SANDBOX_CAPABILITIES,
    SANDBOX_TIMEOUT_MS,
    SANDBOX_HOST_KILL_TIMEOUT_MS,
    SANDBOX_MAX_SOURCE_BYTES,
    SANDBOX_MAX_OUTPUT_BYTES,
    SANDBOX_MAX_OPS,
    SANDBOX_WALL_CLOCK_MS,          // one call of a bundle's node
    SANDBOX_PIPELINE_WALL_CLOCK_MS, // one run of a project's pipeline
    SANDBOX_MEMORY_BYTES,
    SANDBOX_OUTBOUND_CALLS,
    SANDBOX_BODY_BYTES,
    SANDBOX_DEPTH,
    SANDBOX_CONCURRENCY,
    SANDBOX_KEY_COUNT,
} SandboxKey;

typedef enum { OPTION_FLAG, OPTION_NUMBER, OPTION_TEXT, OPTION_LIST } OptionType;

// Which way a value moves when it lets code do more.
typedef enum {
    WIDENS_UPWARD,      // on, larger, or with more entries
    WIDENS_TOWARD_NONE, // a restriction, which is widest when empty
} OptionRisk;

typedef enum { UNIT_NONE, UNIT_MS, UNIT_BYTES } OptionUnit;

typedef struct {
    const char *name; // dotted
    OptionType type;
    OptionRisk risk;
    int64_t standard, minimum, maximum;             // for a number
    OptionUnit unit;                                // for a number
    const char *standard_entries;                   // for a list, separated by commas
    char *(*fold)(const char *text, Error **error); // checks a text or a list entry
    bool liftable;                                  // allowUnboundedLimits lifts the range
    bool own_code_only; // bundles keep the default, whatever the patches say
    bool inert;         // accepted for Zebflow's sake, and without effect here
    const char *help;
    const char *opens; // what widening it permits
} Option;

const Option *sandbox_option(SandboxKey key);
// The last part of the dotted name.
const char *sandbox_key_word(SandboxKey key);
// By dotted name or its last part, in any letter case. The error suggests the nearest key.
bool sandbox_key_parse(const char *name, SandboxKey *key, Error **error);
