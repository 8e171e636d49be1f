// What each kind of rule may hold, and what it means in words.
#pragma once

#include "engine/policy/policy.h"

// The one spelling of a rule's value; the caller frees it.
char *rule_fold(const Policy *policy, RuleKind kind, const char *text, Error **error);
// Fails, with the reason, if granting the folded value could have no effect.
bool rule_check_grant(const Policy *policy, const Installed *installed, RuleKind kind,
                      const char *value, Error **error);
// Whether the pipeline or the secret that the rule names is gone.
bool rule_is_orphaned(const Policy *policy, RuleKind kind, const char *value);

// What an upgrade to other bytes, which have these capabilities, leaves of a rule and of those that
// it would fall back to. It is the caller's; NULL if nothing is left.
Setting *rule_after_upgrade(RuleKind kind, const char *value, const Setting *rule,
                            CapabilitySet capabilities);
// Fills in `grants_kept` and `grants_dropped`, where the review is of an upgrade of `installed`.
void rule_annotate_review(const Installed *installed, json_t *review);

// "crm can reach api.crm.test", as a new string. `policy` has the change made.
char *rule_describe_opening(const Policy *policy, const Slot *slot);
// The operator's denials that cover a host or pattern. Free the array; the strings are borrowed.
GPtrArray *rule_denials_of(const Installed *installed, const char *host);
