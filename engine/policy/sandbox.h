// The sandbox in force: the defaults under every layer of patches.
#pragma once

#include "engine/policy/patch.h"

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

// Brings the patch's limits within their ranges, unless the sandbox lifts those.
void sandbox_clamp(const Sandbox *sandbox, Patch *patch);

bool sandbox_flag(const Sandbox *sandbox, SandboxKey key);
int64_t sandbox_number(const Sandbox *sandbox, SandboxKey key);
const char *sandbox_text(const Sandbox *sandbox, SandboxKey key);
// Sorted, ending in NULL; never NULL itself.
const char *const *sandbox_list(const Sandbox *sandbox, SandboxKey key);
const json_t *sandbox_value(const Sandbox *sandbox, SandboxKey key);
json_t *sandbox_to_json(const Sandbox *sandbox);

// Whether scripts may fetch from any host at all. `key`, if given, receives the key that says so.
bool sandbox_grants_network(const Sandbox *sandbox, SandboxKey *key);
