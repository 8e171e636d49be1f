#include "engine/policy/credential.h"

#include "engine/bundle/names.h"
#include "engine/net/host.h"
#include "engine/policy/table.h"

Credential *credential_new(const char *id, const char *kind) {
    Credential *credential = g_atomic_rc_box_new(Credential);
    *credential = (Credential){
        .id = g_strdup(id),
        .kind = g_strdup(kind),
        .hosts = names_new(),
        .fields = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .secrets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    return credential;
}

Credential *credential_copy(const Credential *credential, const char *kind) {
    g_autoptr(json_t) row = credential_to_row(credential);
    json_object_set_new(row, "kind", json_of_text(kind));
    return credential_from_row(row);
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

static json_t *texts_json(GHashTable *table) {
    json_t *object = json_object();
    g_autofree const char **names = names_sorted(table);
    for (const char **name = names; *name; name++)
        json_object_set_new(object, *name, json_of_text(g_hash_table_lookup(table, *name)));
    return object;
}

json_t *credential_to_json(const Credential *credential) {
    return json_pack("{s:s, s:s, s:o, s:o, s:o}", "name", credential->id, "kind", credential->kind,
                     "hosts", names_json(credential->hosts), "fields",
                     texts_json(credential->fields), "secrets", names_json(credential->secrets));
}

json_t *credential_to_row(const Credential *credential) {
    json_t *row = credential_to_json(credential);
    json_object_set_new(row, "secrets", texts_json(credential->secrets));
    return row;
}

static void read_texts(json_t *object, GHashTable *table) {
    const char *name;
    json_t *value;
    json_object_foreach (object, name, value)
        if (json_text(value))
            g_hash_table_insert(table, g_strdup(name), g_strdup(json_text(value)));
}

Credential *credential_from_row(json_t *row) {
    const char *id, *kind;
    json_t *hosts, *fields, *secrets;
    if (json_unpack(row, "{s:s, s:s, s:o, s:o, s:o}", "name", &id, "kind", &kind, "hosts", &hosts,
                    "fields", &fields, "secrets", &secrets) != 0)
        return NULL;
    Credential *credential = credential_new(id, kind);
    for (size_t i = 0; i < json_array_size(hosts); i++)
        if (json_text(json_array_get(hosts, i)))
            g_hash_table_add(credential->hosts, g_strdup(json_text(json_array_get(hosts, i))));
    read_texts(fields, credential->fields);
    read_texts(secrets, credential->secrets);
    return credential;
}
