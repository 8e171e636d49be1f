// A bundle or program as a project holds it: the package, the consent, and the operator's rules.
#pragma once

#include "engine/bundle/package.h"
#include "engine/policy/setting.h"

// The comments say what a rule's value is.
typedef enum {
    RULE_HOST,       // a folded pattern, or RULE_ANY for any public host
    RULE_PRIVATE,    // ADDR:PORT
    RULE_FUNCTION,   // a project pipeline's name
    RULE_PATH,       // a file or folder, relative to the project's files
    RULE_SECRET,     // CREDENTIAL.FIELD
    RULE_CAPABILITY, // denied when withheld; granted when consented to after the install
    RULE_RUN,        // RULE_ANY, denied while suspended
    RULE_KIND_COUNT,
} RuleKind;

#define RULE_ANY "*"

const char *rule_kind_name(RuleKind kind);
bool rule_kind_parse(const char *text, RuleKind *kind, Error **error);
// Both accept NULL.
bool rule_grants(const Setting *rule);
bool rule_denies(const Setting *rule);

// What the operator agreed to at the install.
typedef struct {
    CapabilitySet capabilities;
    bool platform;
    int64_t time;
    char *actor;
    bool drifted;  // in an attached Zebflow: the files no longer match its lock
    int64_t since; // the first install: upgrades keep it, and a later namesake has another
} Consent;

// Immutable once it is in a policy, and reference-counted.
typedef struct {
    char *name;
    char *version;
    char *digest;
    GStrv kinds;
    Package *package;
    bool tampered; // the stored bytes no longer match `digest`, and `package` is NULL
    Consent consent;
    GHashTable *declared;               // the author's hosts: a set of folded patterns
    char *declared_text;                // the same, for messages
    GHashTable *rules[RULE_KIND_COUNT]; // value -> Setting
} Installed;

// Without rules. It copies `consent` and takes a reference to `package`.
Installed *installed_new(const Package *package, const Consent *consent);
// Stands in for a package that could not be loaded, so that it can be named and removed.
Installed *installed_new_tampered(const char *name, const char *version, const char *digest,
                                  const char *const *kinds, const Consent *consent);
// Stands in for a bundle with these hosts and no package, to ask "what if".
Installed *installed_new_listing(const char *name, const char *const *hosts);
// A copy that shares the original's tables.
Installed *installed_copy(const Installed *installed);
Installed *installed_ref(const Installed *installed);
void installed_unref(Installed *installed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Installed, installed_unref)

// "node bundle" or "program".
const char *installed_noun(const Installed *installed);

// NULL where there is none.
const Setting *installed_rule(const Installed *installed, RuleKind kind, const char *value);
// Whether `value` is granted or, for a path, lies in a folder that is.
bool installed_holds(const Installed *installed, RuleKind kind, const char *value);
// The values that rules of this kind grant, sorted. Free the array; the strings are borrowed.
GPtrArray *installed_grants(const Installed *installed, RuleKind kind);

bool installed_any_host(const Installed *installed);
bool installed_suspended(const Installed *installed);
// All that was consented to, whether or not it is withheld now.
CapabilitySet installed_ceiling(const Installed *installed);
CapabilitySet installed_withheld(const Installed *installed);
// The first less the second.
CapabilitySet installed_usable(const Installed *installed);

typedef enum { HOST_UNDECLARED, HOST_DECLARED, HOST_GRANTED, HOST_DENIED } HostStanding;

// For a folded host or pattern. A denial beats everything; "any host" counts as a grant.
HostStanding installed_host_standing(const Installed *installed, const char *host);
bool installed_admits(const Installed *installed, const char *host);
