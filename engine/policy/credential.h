// A credential: plain fields, secret fields, and the hosts that it belongs to.
#pragma once

#include "base/json.h"

// Immutable once it is in a policy, and reference-counted.
typedef struct {
    char *id;
    char *kind;
    GHashTable *hosts;   // a set of folded patterns
    GHashTable *fields;  // name -> text
    GHashTable *secrets; // name -> text
} Credential;

// With empty tables, which own their keys and values.
Credential *credential_new(const char *id, const char *kind);
// A copy that can be edited, of another kind if need be.
Credential *credential_copy(const Credential *credential, const char *kind);
Credential *credential_ref(const Credential *credential);
void credential_unref(Credential *credential);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Credential, credential_unref)

// NULL if there is no such plain field.
const char *credential_field(const Credential *credential, const char *name);
// NULL if there is no such secret field.
const char *credential_secret(const Credential *credential, const char *name);
bool credential_has_secrets(const Credential *credential);
bool credential_admits(const Credential *credential, const char *host);

// As the API shows it: secrets are named, and their values left out.
json_t *credential_to_json(const Credential *credential);
// As the store keeps it, secrets included.
json_t *credential_to_row(const Credential *credential);
// NULL if `row` did not come from credential_to_row().
Credential *credential_from_row(json_t *row);
