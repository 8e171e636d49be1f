// One project's rules at one revision.
#pragma once

#include "engine/policy/chain.h"
#include "engine/policy/credential.h"
#include "engine/policy/installed.h"
#include "engine/policy/platform.h"
#include "engine/policy/sandbox.h"
#include "engine/policy/schedule.h"
#include "engine/policy/table.h"

// Immutable and reference-counted, so any thread may read one. A change makes a new policy (see
// draft.h) that shares all that it left alone: an unchanged entry keeps its address.
typedef struct {
    char *project;
    int64_t revision;
    Regime regime;
    const Platform *platform; // outlives every policy
    GHashTable *tables[TABLE_COUNT];
    Sandbox *sandbox;        // for the project's own code
    Sandbox *bundle_sandbox; // inside any bundle
} Policy;

// Empty, at revision 0.
Policy *policy_new(const char *project, Regime regime, const Platform *platform);
// A copy that shares every table, for a draft.
Policy *policy_copy(const Policy *policy);
// For a draft whose settings changed.
void policy_update_sandbox(Policy *policy);
Policy *policy_ref(const Policy *policy);
void policy_unref(Policy *policy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Policy, policy_unref)

// Lookups return NULL where there is none; results live as long as the policy.
const void *policy_lookup(const Policy *policy, Table table, const char *name);
const Installed *policy_bundle(const Policy *policy, const char *name);
const Installed *policy_bundle_of_kind(const Policy *policy, const char *kind);
const Credential *policy_credential(const Policy *policy, const char *id);
const Pipeline *policy_pipeline(const Policy *policy, const char *name);
const Setting *policy_setting(const Policy *policy, SandboxKey key);
// Finds a tampered bundle too.
const Installed *policy_any_bundle(const Policy *policy, const char *name);
// Fails with an error that suggests the nearest name. TABLE_BUNDLES takes in tampered bundles.
const void *policy_require(const Policy *policy, Table table, const char *name, Error **error);

// A table's values, sorted by name. Free the array; the values are borrowed.
GPtrArray *policy_list(const Policy *policy, Table table);
// The same for the bundles, tampered ones too.
GPtrArray *policy_all_bundles(const Policy *policy);

const Sandbox *policy_sandbox(const Policy *policy, const Chain *chain);
// Fills an empty patch with the project's own layer. A limit beyond a range that is no longer
// lifted comes as it is in force, so that the patch can be imported.
void policy_patch(const Policy *policy, Patch *patch);

// Where a setting is kept: a bundle's rule or, with no bundle, a key of the project's patch.
typedef struct {
    const char *bundle;
    RuleKind kind;
    const char *name; // the rule's value, or the dotted key
} Slot;

// NULL where the slot is empty, or its bundle is not installed.
const Setting *policy_slot(const Policy *policy, const Slot *slot);

typedef void SettingVisitor(const Slot *slot, const Setting *setting, void *data);
void policy_each_setting(const Policy *policy, SettingVisitor *visit, void *data);
// When the next rule or setting lapses; 0 for never.
int64_t policy_next_expiry(const Policy *policy);

// The lookup that derivation and review take; `policy` is a Policy.
const Package *policy_package_of_kind(const char *kind, const void *policy);
