// A policy being edited. Edits here are not checked: change.h checks an operator's.
#pragma once

#include "engine/policy/policy.h"

typedef struct Draft Draft;

Draft *draft_new(const Policy *base);
void draft_free(Draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draft, draft_free)

// The edits so far. What it holds may be replaced by the next edit.
const Policy *draft_policy(const Draft *draft);
// The edits so far, as a policy that later edits leave alone. It is the caller's.
Policy *draft_snapshot(Draft *draft);
// The finished policy, which is the caller's. The draft can then only be freed.
Policy *draft_finish(Draft *draft, int64_t revision);

// Each takes a reference of its own; NULL removes the entry.
// For every table but those of bundles and their indexes.
void draft_put(Draft *draft, Table table, const char *name, const void *value);
// A bundle comes and goes with its rules, its kinds and its shapes.
void draft_put_bundle(Draft *draft, const char *name, const Installed *installed);
// Does nothing if there is no such bundle.
void draft_put_rule(Draft *draft, const char *bundle, RuleKind kind, const char *value,
                    const Setting *rule);
// Returns whether that changed anything.
bool draft_put_slot(Draft *draft, const Slot *slot, const Setting *setting);

// The next revision of `base`, in which every rule and setting that expired by `now` fell back.
Policy *draft_expire(const Policy *base, int64_t now);
