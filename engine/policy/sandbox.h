// The sandbox's keys, the patches that set them, and the values in force.
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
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

typedef struct {
    const char *name; // dotted
    OptionType type;
    OptionRisk risk;
    int64_t standard, minimum, maximum;             // for a number
    const char *standard_entries;                   // for a list, separated by commas
    char *(*fold)(const char *text, Error **error); // checks a text or a list entry
    bool own_code_only; // bundles keep the default, whatever the patches say
    bool inert;         // accepted for Zebflow's sake, and without effect here
    const char *help;
    const char *opens; // what widening it permits
} Option;

const Option *sandbox_option(SandboxKey key);
// By dotted name or its last part, in any letter case. The error suggests the nearest key.
bool sandbox_key_parse(const char *name, SandboxKey *key, Error **error);
// Checks and folds a value, given as JSON or as a string that an operator typed. New reference.
json_t *sandbox_value_parse(SandboxKey key, const json_t *value, Error **error);
json_t *sandbox_value_default(SandboxKey key);
// As an operator would type it; the caller frees it.
char *sandbox_value_format(const json_t *value);
bool sandbox_value_widens(SandboxKey key, const json_t *before, const json_t *after);

// One layer: NULL where it says nothing. Owns a reference to each value, and never edits one.
typedef struct {
    json_t *values[SANDBOX_KEY_COUNT];
} Patch;

// Reads Zebflow's nested shape into an empty patch. An unknown key is an error.
bool patch_from_json(const json_t *document, Patch *patch, Error **error);
json_t *patch_to_json(const Patch *patch);
void patch_clear(Patch *patch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Patch, patch_clear)

// A value for every key, with the clamps applied. Immutable and reference-counted.
typedef struct Sandbox Sandbox;

// Defaults, then `platform`, then `project`.
Sandbox *sandbox_new(const Patch *platform, const Patch *project);
// What bundles get of `sandbox`: its limits, and none of its openings.
Sandbox *sandbox_for_bundles(const Sandbox *sandbox);
// `sandbox` under a run's own patch. A key that would widen is an error.
Sandbox *sandbox_narrow(const Sandbox *sandbox, const Patch *run, Error **error);
Sandbox *sandbox_ref(const Sandbox *sandbox);
void sandbox_unref(Sandbox *sandbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sandbox, sandbox_unref)

bool sandbox_flag(const Sandbox *sandbox, SandboxKey key);
int64_t sandbox_number(const Sandbox *sandbox, SandboxKey key);
const char *sandbox_text(const Sandbox *sandbox, SandboxKey key);
// Sorted, ending in NULL; never NULL itself.
const char *const *sandbox_list(const Sandbox *sandbox, SandboxKey key);
const json_t *sandbox_value(const Sandbox *sandbox, SandboxKey key);
json_t *sandbox_to_json(const Sandbox *sandbox);

// Whether scripts may fetch from any host at all. `key`, if given, receives the key that says so.
bool sandbox_grants_network(const Sandbox *sandbox, SandboxKey *key);
