// A credential: plain fields, secret fields, and the hosts that it belongs to.
#pragma once

#include <glib.h>
#include <stdbool.h>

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
Credential *credential_ref(const Credential *credential);
void credential_unref(Credential *credential);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Credential, credential_unref)

// NULL if there is no such plain field.
const char *credential_field(const Credential *credential, const char *name);
// NULL if there is no such secret field.
const char *credential_secret(const Credential *credential, const char *name);
bool credential_has_secrets(const Credential *credential);
bool credential_admits(const Credential *credential, const char *host);
