#include "engine/policy/credential.h"

#include "engine/policy/host.h"

Credential *credential_new(const char *id, const char *kind) {
    Credential *credential = g_atomic_rc_box_new(Credential);
    *credential = (Credential){
        .id = g_strdup(id),
        .kind = g_strdup(kind),
        .hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .fields = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .secrets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    return credential;
}

Credential *credential_ref(const Credential *credential) {
    return g_atomic_rc_box_acquire((Credential *)credential);
}

static void credential_clear(void *data) {
    Credential *credential = data;
    g_free(credential->id);
    g_free(credential->kind);
    g_hash_table_unref(credential->hosts);
    g_hash_table_unref(credential->fields);
    g_hash_table_unref(credential->secrets);
}

void credential_unref(Credential *credential) {
    if (credential)
        g_atomic_rc_box_release_full(credential, credential_clear);
}

const char *credential_field(const Credential *credential, const char *name) {
    return g_hash_table_lookup(credential->fields, name);
}

const char *credential_secret(const Credential *credential, const char *name) {
    return g_hash_table_lookup(credential->secrets, name);
}

bool credential_has_secrets(const Credential *credential) {
    return g_hash_table_size(credential->secrets) > 0;
}

bool credential_admits(const Credential *credential, const char *host) {
    return host_listed(credential->hosts, host, NULL);
}
