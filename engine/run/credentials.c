#include "engine/run/credentials.h"

#include "engine/policy/dispatch.h"
#include "engine/run/nodes.h"

#define PACKAGE_CREDENTIAL "FW_NODE_PACKAGE_CREDENTIAL"

const char *credentials_value(const Credential *credential, const char *field) {
    const char *secret = credential_secret(credential, field);
    return secret ? secret : credential_field(credential, field);
}

const Credential *credentials_named(const Task *task, const CredentialType *type) {
    const char *id = json_member_text(task->config, type->config_key);
    const Credential *credential = id ? policy_credential(run_policy(task->run), id) : NULL;
    return credential && g_str_equal(credential->kind, type->kind) ? credential : NULL;
}

bool credentials_key(const BundleNode *node, const char *key) {
    for (guint i = 0; i < node->credentials->len; i++)
        if (g_str_equal(((const CredentialType *)node->credentials->pdata[i])->config_key, key))
            return true;
    return false;
}

static bool is_revealed(const Task *task, const Credential *credential, const char *field) {
    g_autofree char *name = g_strjoin(".", credential->id, field, NULL);
    const Chain *chain = task->scope->chain;
    return chain && dispatch_granted(run_policy(task->run), chain, RULE_SECRET, name);
}

// What code sees of a field, as a new reference; NULL where the credential lacks it.
static json_t *shown_value(const Task *task, const Credential *credential, const char *field) {
    Run *run = task->run;
    const char *secret = credential_secret(credential, field);
    if (!secret)
        return json_string(credential_field(credential, field));
    if (!is_revealed(task, credential, field)) {
        g_autofree char *handle = vault_handle(run->vault, run->project, credential, field);
        return json_string(handle);
    }
    // As it would read in a refused host's name.
    g_autofree char *folded = g_ascii_strdown(secret, -1);
    redactor_add(vault_redactor(run->vault), folded);
    return json_string(secret);
}

// Holding a handle is below every ceiling, which is checked when the secret is sent.
static bool check_not_withheld(Task *task) {
    const Policy *policy = run_policy(task->run);
    Caller caller = task_caller(task);
    for (const char *const *name = chain_names(caller.chain); *name; name++)
        if (capability_in(installed_withheld(policy_any_bundle(policy, *name)),
                          CAPABILITY_CREDENTIAL))
            return task_admit(task, dispatch_check_use(policy, &caller, CAPABILITY_CREDENTIAL));
    return true;
}

static bool check_required_fields(Task *task, const CredentialType *type,
                                  const Credential *credential) {
    for (size_t i = 0; i < json_array_size(type->fields); i++) {
        const json_t *field = json_array_get(type->fields, i);
        const char *key = json_member_text(field, "key");
        if (key && json_is_true(json_object_get(field, "required")) &&
            !json_object_get(field, "generate") && !credentials_value(credential, key))
            return task_fail_code(task, PACKAGE_CREDENTIAL,
                                  "credential '%s' has no field '%s', which %s requires",
                                  credential->id, key, task->node->kind);
    }
    return true;
}

static bool bind_credential(Task *task, const CredentialType *type, const Credential *credential) {
    if (!check_not_withheld(task) || !check_required_fields(task, type, credential))
        return false;
    vault_protect(task->run->vault, credential);
    if (!credential_has_secrets(credential))
        g_ptr_array_add(task->scope->bound, g_strdup(credential->id));
    const char *name;
    json_t *field;
    json_object_foreach ((json_t *)type->placeholders, name, field) {
        json_t *value = shown_value(task, credential, json_string_value(field));
        if (value)
            json_object_set_new(task->scope->placeholders, name, value);
    }
    return true;
}

// Several types may share one config key, and the credential need fit only one of them.
static bool check_named(Task *task, const BundleNode *node, const char *key) {
    const char *id = node_text(task, key, "");
    if (!id || !*id)
        return id != NULL;
    g_autoptr(Error) error = NULL;
    const Credential *credential =
        policy_require(run_policy(task->run), TABLE_CREDENTIALS, id, &error);
    if (!credential)
        return task_fail_code(task, PACKAGE_CREDENTIAL, "config.%s: %s", key, error->message);
    g_autoptr(GString) kinds = g_string_new(NULL);
    for (guint i = 0; i < node->credentials->len; i++) {
        const CredentialType *type = node->credentials->pdata[i];
        if (!g_str_equal(type->config_key, key))
            continue;
        if (credentials_named(task, type))
            return true;
        g_string_append_printf(kinds, "%s%s", kinds->len ? " or " : "", type->kind);
    }
    return task_fail_code(task, PACKAGE_CREDENTIAL,
                          "config.%s: credential '%s' is of kind %s, and %s takes %s", key, id,
                          credential->kind, node->kind, kinds->str);
}

bool credentials_bind(Task *task, const BundleNode *node) {
    for (guint i = 0; i < node->credentials->len; i++) {
        const CredentialType *type = node->credentials->pdata[i];
        const Credential *credential = credentials_named(task, type);
        if (credential ? !bind_credential(task, type, credential)
                       : !check_named(task, node, type->config_key))
            return false;
    }
    return true;
}

static bool add_bearer(Task *task, const Credential *credential, json_t *headers) {
    g_autoptr(json_t) token = shown_value(task, credential, "access_token");
    if (!token)
        return task_fault(task, "OAUTH2", "credential '%s' has no field 'access_token'",
                          credential->id);
    json_object_set_new(headers, "Authorization",
                        json_pack("s+", "Bearer ", json_string_value(token)));
    return true;
}

static void add_each(const Task *task, const Credential *credential, GHashTable *fields,
                     json_t *headers) {
    GHashTableIter each;
    void *name;
    g_hash_table_iter_init(&each, fields);
    while (g_hash_table_iter_next(&each, &name, NULL))
        json_object_set_new(headers, name, shown_value(task, credential, name));
}

bool credentials_add_headers(Task *task, const char *id, json_t *headers) {
    const Policy *policy = run_policy(task->run);
    Caller caller = task_caller(task);
    if (!task_admit(task, dispatch_check_use(policy, &caller, CAPABILITY_CREDENTIAL)))
        return false;
    const Credential *credential = policy_credential(policy, id);
    if (!credential)
        return task_fault(task, "CREDENTIAL_MISSING", "project '%s' has no credential '%s'",
                          policy->project, id);
    vault_protect(task->run->vault, credential);
    if (g_str_equal(credential->kind, "oauth2"))
        return add_bearer(task, credential, headers);
    if (!g_str_equal(credential->kind, "secure_request"))
        return task_fault(task, "CREDENTIAL_KIND",
                          "credential '%s' is of kind %s, not secure_request or oauth2", id,
                          credential->kind);
    add_each(task, credential, credential->fields, headers);
    add_each(task, credential, credential->secrets, headers);
    return true;
}
