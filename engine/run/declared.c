#include "engine/run/declared.h"

#include <openssl/crypto.h>
#include <string.h>

#include "engine/run/credentials.h"
#include "engine/run/nodes.h"

#define PACKAGE_CONFIG "FW_NODE_PACKAGE_CONFIG"

static bool is_blank(const json_t *value) {
    const char *text = json_text(value);
    if (text)
        return !text[strspn(text, " \t\r\n")];
    return !value || (json_is_array(value) && json_array_size(value) == 0) ||
           (json_is_object(value) && json_object_size(value) == 0);
}

// An empty or absent list allows anything.
static bool check_among(Task *task, const char *what, const json_t *value, const json_t *allowed) {
    if (is_blank(value) || json_array_size(allowed) == 0)
        return true;
    g_autofree char *word = value_to_text(value);
    g_autoptr(GString) words = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(allowed); i++) {
        g_autofree char *choice = value_to_text(json_array_get(allowed, i));
        if (g_str_equal(word, choice))
            return true;
        g_string_append_printf(words, "%s%s", i ? ", " : "", choice);
    }
    return task_fail_code(task, PACKAGE_CONFIG, "%s: %s is '%s', not one of %s", task->node->kind,
                          what, word, words->str);
}

static bool check_flag(Task *task, const BundleNode *node, const json_t *flag) {
    const char *key = json_member_text(flag, "config_key");
    const json_t *value = node_value(task, key);
    if (node_is_0_10(task) && !credentials_key(node, key))
        return true;
    if (json_is_true(json_object_get(flag, "required")) && is_blank(value))
        return task_fail_code(task, PACKAGE_CONFIG, "%s: config.%s is required", node->kind, key);
    json_int_t most = json_integer_value(json_object_get(flag, "max_repeat"));
    if (most > 0 && (json_int_t)json_array_size(value) > most)
        return task_fail_code(task, PACKAGE_CONFIG,
                              "%s: config.%s may have at most %" JSON_INTEGER_FORMAT " entries",
                              node->kind, key, most);
    g_autofree char *what = g_strconcat("config.", key, NULL);
    const json_t *choices = json_object_get(flag, "choices");
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!check_among(task, what, json_array_get(value, i), choices))
            return false;
    return json_is_array(value) || check_among(task, what, value, choices);
}

static bool check_profile(Task *task, const BundleNode *node, const json_t *profile) {
    for (guint i = 0; i < node->credentials->len; i++) {
        const Credential *credential = credentials_named(task, node->credentials->pdata[i]);
        g_autoptr(json_t) kind = credential ? json_string(credential->kind) : NULL;
        if (!check_among(task, "the credential's kind", kind,
                         json_object_get(profile, "credential_kinds")))
            return false;
    }
    return check_among(task, "config.model", node_value(task, "model"),
                       json_object_get(profile, "models"));
}

static bool check_profiles(Task *task, const BundleNode *node) {
    const json_t *provider = node_value(task, "provider");
    g_autoptr(json_t) providers = json_array();
    for (size_t i = 0; i < json_array_size(node->profiles); i++) {
        const json_t *profile = json_array_get(node->profiles, i);
        if (json_equal(provider, json_object_get(profile, "provider")))
            return check_profile(task, node, profile);
        json_array_append(providers, json_object_get(profile, "provider"));
    }
    return check_among(task, "config.provider", provider, providers);
}

bool declared_check_config(Task *task, const BundleNode *node) {
    for (size_t i = 0; i < json_array_size(node->flags); i++)
        if (!check_flag(task, node, json_array_get(node->flags, i)))
            return false;
    return check_profiles(task, node);
}

static const char *placeholder_value(const Task *task, const BundleNode *node, const char *name) {
    for (guint i = 0; i < node->credentials->len; i++) {
        const CredentialType *type = node->credentials->pdata[i];
        const Credential *credential = credentials_named(task, type);
        const char *field = json_member_text(type->placeholders, name);
        if (credential && field)
            return credentials_value(credential, field);
    }
    return NULL;
}

static const char *header_value(json_t *headers, const char *wanted) {
    const char *name;
    json_t *value;
    json_object_foreach (headers, name, value)
        if (g_ascii_strcasecmp(name, wanted) == 0)
            return json_text(value);
    return NULL;
}

bool declared_check_secret_header(Task *task, const BundleNode *node) {
    json_t *headers = json_object_get(task->input, "headers");
    if (!node->secret_header || !headers)
        return true;
    const char *name = json_member_text(node->secret_header, "header");
    const char *placeholder = json_member_text(node->secret_header, "placeholder");
    const char *secret = placeholder_value(task, node, placeholder);
    const char *given = header_value(headers, name);
    if (!secret || !*secret)
        return task_fail_code(task, "FW_WEBHOOK_SECRET_UNSET", "%s: its credential has no %s",
                              node->kind, placeholder);
    if (!given)
        return task_fail_code(task, "FW_WEBHOOK_SECRET_MISSING", "%s: header %s is missing",
                              node->kind, name);
    if (strlen(given) != strlen(secret) || CRYPTO_memcmp(given, secret, strlen(secret)) != 0)
        return task_fail_code(task, "FW_WEBHOOK_SECRET_MISMATCH", "%s: header %s is wrong",
                              node->kind, name);
    return true;
}

static bool is_declared(const BundleNode *node, const char *key) {
    for (size_t i = 0; i < json_array_size(node->flags); i++)
        if (g_str_equal(json_member_text(json_array_get(node->flags, i), "config_key"), key))
            return true;
    return json_object_get(node->properties, key) != NULL;
}

json_t *declared_config(const Task *task, const BundleNode *node) {
    json_t *config = json_object(), *value;
    const char *key;
    json_object_foreach (task->config, key, value)
        if (is_declared(node, key) && !credentials_key(node, key))
            json_object_set(config, key, value);
    return config;
}
