#include "engine/policy/policy.h"

#include <string.h>

#include "base/text.h"
#include "engine/bundle/names.h"

Policy *policy_new(const char *project, Regime regime, const Platform *platform) {
    Policy *policy = g_atomic_rc_box_new(Policy);
    *policy = (Policy){.project = g_strdup(project), .regime = regime, .platform = platform};
    for (Table table = 0; table < TABLE_COUNT; table++)
        policy->tables[table] = table_new(table, NULL);
    policy_update_sandbox(policy);
    return policy;
}

Policy *policy_copy(const Policy *policy) {
    Policy *copy = g_atomic_rc_box_dup(sizeof *policy, (Policy *)policy);
    copy->project = g_strdup(policy->project);
    for (Table table = 0; table < TABLE_COUNT; table++)
        g_hash_table_ref(copy->tables[table]);
    sandbox_ref(copy->sandbox);
    sandbox_ref(copy->bundle_sandbox);
    return copy;
}

static void read_own_layer(const Policy *policy, Patch *patch) {
    for (SandboxKey key = 0; key < SANDBOX_KEY_COUNT; key++) {
        const Setting *setting = policy_setting(policy, key);
        patch->values[key] = setting ? json_incref(setting->value) : NULL;
    }
}

void policy_update_sandbox(Policy *policy) {
    g_auto(Patch) patch = {0};
    read_own_layer(policy, &patch);
    sandbox_unref(policy->sandbox);
    sandbox_unref(policy->bundle_sandbox);
    policy->sandbox = sandbox_new(&policy->platform->patch, &patch);
    policy->bundle_sandbox = sandbox_for_bundles(policy->sandbox);
}

Policy *policy_ref(const Policy *policy) {
    return g_atomic_rc_box_acquire((Policy *)policy);
}

static void policy_clear(void *data) {
    Policy *policy = data;
    g_free(policy->project);
    for (Table table = 0; table < TABLE_COUNT; table++)
        g_hash_table_unref(policy->tables[table]);
    sandbox_unref(policy->sandbox);
    sandbox_unref(policy->bundle_sandbox);
}

void policy_unref(Policy *policy) {
    if (policy)
        g_atomic_rc_box_release_full(policy, policy_clear);
}

const void *policy_lookup(const Policy *policy, Table table, const char *name) {
    return name ? g_hash_table_lookup(policy->tables[table], name) : NULL;
}

const Installed *policy_bundle(const Policy *policy, const char *name) {
    return policy_lookup(policy, TABLE_BUNDLES, name);
}

const Installed *policy_bundle_of_kind(const Policy *policy, const char *kind) {
    return policy_bundle(policy, policy_lookup(policy, TABLE_KINDS, kind));
}

const Credential *policy_credential(const Policy *policy, const char *id) {
    return policy_lookup(policy, TABLE_CREDENTIALS, id);
}

const Pipeline *policy_pipeline(const Policy *policy, const char *name) {
    return policy_lookup(policy, TABLE_PIPELINES, name);
}

const Setting *policy_setting(const Policy *policy, SandboxKey key) {
    return policy_lookup(policy, TABLE_SETTINGS, sandbox_option(key)->name);
}

const Installed *policy_any_bundle(const Policy *policy, const char *name) {
    const Installed *installed = policy_bundle(policy, name);
    return installed ? installed : policy_lookup(policy, TABLE_TAMPERED, name);
}

const void *policy_require(const Policy *policy, Table table, const char *name, Error **error) {
    static const char *const nouns[TABLE_COUNT] = {
        [TABLE_BUNDLES] = "bundle",     [TABLE_KINDS] = "node kind",
        [TABLE_PIPELINES] = "pipeline", [TABLE_CREDENTIALS] = "credential",
        [TABLE_SCHEDULES] = "schedule",
    };
    const void *value = table == TABLE_BUNDLES ? policy_any_bundle(policy, name)
                                               : policy_lookup(policy, table, name);
    if (value)
        return value;
    g_autofree const char **names = names_sorted(policy->tables[table]);
    bool is_pipeline = table == TABLE_KINDS && policy_pipeline(policy, name);
    g_autofree char *hint = is_pipeline
                                ? g_strdup("; 'run --pipeline' runs the pipeline of that name")
                                : text_hint(name, names);
    error_set(error, ERROR_NOT_FOUND, "project '%s' has no %s '%s'%s", policy->project,
              nouns[table], name, hint);
    return NULL;
}

GPtrArray *policy_list(const Policy *policy, Table table) {
    return table_values(policy->tables[table]);
}

static int by_name(const void *left, const void *right) {
    return strcmp((*(const Installed *const *)left)->name,
                  (*(const Installed *const *)right)->name);
}

GPtrArray *policy_all_bundles(const Policy *policy) {
    GPtrArray *bundles = policy_list(policy, TABLE_BUNDLES);
    if (g_hash_table_size(policy->tables[TABLE_TAMPERED]) == 0)
        return bundles;
    g_ptr_array_extend_and_steal(bundles, policy_list(policy, TABLE_TAMPERED));
    g_ptr_array_sort(bundles, by_name);
    return bundles;
}

const Sandbox *policy_sandbox(const Policy *policy, const Chain *chain) {
    return chain ? policy->bundle_sandbox : policy->sandbox;
}

void policy_patch(const Policy *policy, Patch *patch) {
    read_own_layer(policy, patch);
    sandbox_clamp(policy->sandbox, patch);
}

const Setting *policy_slot(const Policy *policy, const Slot *slot) {
    if (!slot->bundle)
        return policy_lookup(policy, TABLE_SETTINGS, slot->name);
    const Installed *installed = policy_any_bundle(policy, slot->bundle);
    return installed ? installed_rule(installed, slot->kind, slot->name) : NULL;
}

static void visit_settings(GHashTable *settings, Slot slot, SettingVisitor *visit, void *data) {
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, settings);
    for (void *name, *setting; g_hash_table_iter_next(&iterator, &name, &setting);) {
        slot.name = name;
        visit(&slot, setting, data);
    }
}

void policy_each_setting(const Policy *policy, SettingVisitor *visit, void *data) {
    visit_settings(policy->tables[TABLE_SETTINGS], (Slot){0}, visit, data);
    for (Table table = TABLE_BUNDLES; table <= TABLE_TAMPERED; table++) {
        GHashTableIter iterator;
        g_hash_table_iter_init(&iterator, policy->tables[table]);
        for (void *name, *installed; g_hash_table_iter_next(&iterator, &name, &installed);)
            for (RuleKind kind = 0; kind < RULE_KIND_COUNT; kind++)
                visit_settings(((Installed *)installed)->rules[kind], (Slot){name, kind}, visit,
                               data);
    }
}

static void keep_earliest(const Slot *slot, const Setting *setting, void *data) {
    (void)slot;
    int64_t *earliest = data;
    if (setting->expires && (!*earliest || setting->expires < *earliest))
        *earliest = setting->expires;
}

int64_t policy_next_expiry(const Policy *policy) {
    int64_t earliest = 0;
    policy_each_setting(policy, keep_earliest, &earliest);
    return earliest;
}

const Package *policy_package_of_kind(const char *kind, const void *policy) {
    const Installed *installed = policy_bundle_of_kind(policy, kind);
    return installed ? installed->package : NULL;
}
