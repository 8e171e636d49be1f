// The decisions on what may run, and on what running code may use.
// Each check returns NULL to admit, or a refusal that the caller owns and records.
#pragma once

#include "engine/bundle/kind.h"
#include "engine/policy/policy.h"
#include "engine/policy/refusal.h"

// Whether every enclosing bundle is still installed, intact and not suspended. Ask on entering a
// bundle or a program, with it in the chain. The checks below include this one.
Refusal *dispatch_check_chain(const Policy *policy, const Caller *caller);

// Before a native node runs: the ceiling, withheld capabilities, and unchecked nodes.
// `config` is the node's, with expressions expanded.
Refusal *dispatch_check_node(const Policy *policy, const Caller *caller, const NodeKind *kind,
                             const json_t *config);

// When a file or a credential is about to be used, or a program is handed a capability.
Refusal *dispatch_check_use(const Policy *policy, const Caller *caller, Capability capability);

// Only whether the operator withholds it, where merely holding something needs no consent.
Refusal *dispatch_check_withheld(const Policy *policy, const Caller *caller, Capability capability);

// For a kind that policy_bundle_of_kind() did not find: a refusal if a tampered bundle has it.
Refusal *dispatch_check_missing(const Policy *policy, const Caller *caller, const char *kind);

// Whether every enclosing bundle holds a grant of `value`; true of the project's own code.
// A RULE_PATH grant also covers what lies beneath it; `value` must then be a normalised path.
bool dispatch_granted(const Policy *policy, const Chain *chain, RuleKind kind, const char *value);

// A refusal by this policy, for the checks that others make: limits, paths, sandbox keys.
// The innermost bundle, if any, is the one blamed.
Refusal *dispatch_refuse(const Policy *policy, const Caller *caller, RefusalCode code,
                         const char *subject, const char *format, ...) G_GNUC_PRINTF(5, 6);

// Whether one bundle's rules stand in the way of something.
typedef bool Objection(const Installed *installed, const void *to);
// The outermost bundle of the chain that objects, or NULL.
const Installed *dispatch_find_objector(const Policy *policy, const Chain *chain,
                                        Objection *objects, const void *to);
// Blames each bundle of the refusal's chain that objects, and no other. Returns the refusal.
Refusal *dispatch_blame(Refusal *refusal, const Policy *policy, Objection *objects, const void *to);
