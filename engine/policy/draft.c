#include "engine/policy/draft.h"

#include <string.h>

#include "engine/bundle/outline.h"

// Tables are shared with the base until they are first written to.
struct Draft {
    Policy *policy;
    bool owns_table[TABLE_COUNT];
    GHashTable *own_bundles; // the name of each that was copied -> bits of the rule tables copied
    GHashTable *own_counts;  // the set of values in the tables of shapes that were copied
};

Draft *draft_new(const Policy *base) {
    Draft *draft = g_new0(Draft, 1);
    draft->policy = policy_copy(base);
    draft->own_bundles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    draft->own_counts = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)json_decref, NULL);
    return draft;
}

void draft_free(Draft *draft) {
    policy_unref(draft->policy);
    g_hash_table_unref(draft->own_bundles);
    g_hash_table_unref(draft->own_counts);
    g_free(draft);
}

const Policy *draft_policy(const Draft *draft) {
    return draft->policy;
}

Policy *draft_snapshot(Draft *draft) {
    memset(draft->owns_table, 0, sizeof draft->owns_table);
    g_hash_table_remove_all(draft->own_bundles);
    g_hash_table_remove_all(draft->own_counts);
    return policy_copy(draft->policy);
}

Policy *draft_finish(Draft *draft, int64_t revision) {
    draft->policy->revision = revision;
    return g_steal_pointer(&draft->policy);
}

static void take_copy(Table table, GHashTable **entries) {
    g_autoptr(GHashTable) shared = *entries;
    *entries = table_new(table, shared);
}

void draft_put(Draft *draft, Table table, const char *name, const void *value) {
    GHashTable **entries = &draft->policy->tables[table];
    if (!draft->owns_table[table])
        take_copy(table, entries);
    draft->owns_table[table] = true;
    table_put(table, *entries, name, value);
    if (table == TABLE_SETTINGS)
        policy_update_sandbox(draft->policy);
}

static Table table_of(const Installed *installed) {
    return installed->tampered ? TABLE_TAMPERED : TABLE_BUNDLES;
}

static void index_shape(Draft *draft, Table table, const Outline *outline, bool arrives) {
    json_t *counts = (json_t *)policy_lookup(draft->policy, table, outline->shape);
    if (!g_hash_table_contains(draft->own_counts, counts)) {
        counts = counts ? json_copy(counts) : json_object();
        g_hash_table_add(draft->own_counts, counts);
    }
    json_int_t count =
        json_integer_value(json_object_get(counts, outline->name)) + (arrives ? 1 : -1);
    if (count > 0)
        json_object_set_new(counts, outline->name, json_integer(count));
    else
        json_object_del(counts, outline->name);
    draft_put(draft, table, outline->shape, json_object_size(counts) > 0 ? counts : NULL);
}

static void index_bundle(Draft *draft, const Installed *installed, bool arrives) {
    for (GStrv kind = installed->kinds; *kind; kind++)
        draft_put(draft, TABLE_KINDS, *kind, arrives ? installed->name : NULL);
    const Package *package = installed->package;
    if (!package)
        return;
    index_shape(draft, TABLE_NAME_SHAPES, &(Outline){package->name, package->name_shape}, arrives);
    for (guint i = 0; i < package->domains->len; i++)
        index_shape(draft, TABLE_HOST_SHAPES, &g_array_index(package->domains, Outline, i),
                    arrives);
}

void draft_put_bundle(Draft *draft, const char *name, const Installed *installed) {
    g_hash_table_remove(draft->own_bundles, name);
    const Installed *current = policy_any_bundle(draft->policy, name);
    g_autoptr(Installed) old = current ? installed_ref(current) : NULL;
    if (old) {
        index_bundle(draft, old, false);
        draft_put(draft, table_of(old), name, NULL);
    }
    if (installed) {
        index_bundle(draft, installed, true);
        draft_put(draft, table_of(installed), name, installed);
    }
}

static GHashTable *writable_rules(Draft *draft, const Installed *current, RuleKind kind) {
    unsigned owned = GPOINTER_TO_UINT(g_hash_table_lookup(draft->own_bundles, current->name));
    g_autoptr(Installed) installed = owned ? installed_ref(current) : installed_copy(current);
    if (!(owned & 1U << kind)) {
        take_copy(TABLE_SETTINGS, &installed->rules[kind]);
        g_hash_table_insert(draft->own_bundles, g_strdup(installed->name),
                            GUINT_TO_POINTER(owned | 1U << kind));
        draft_put(draft, table_of(installed), installed->name, installed);
    }
    return installed->rules[kind];
}

bool draft_put_slot(Draft *draft, const Slot *slot, const Setting *setting) {
    const Installed *installed = policy_any_bundle(draft->policy, slot->bundle);
    if ((slot->bundle && !installed) || setting_equal(policy_slot(draft->policy, slot), setting))
        return false;
    if (installed)
        table_put(TABLE_SETTINGS, writable_rules(draft, installed, slot->kind), slot->name,
                  setting);
    else
        draft_put(draft, TABLE_SETTINGS, slot->name, setting);
    return true;
}

void draft_put_rule(Draft *draft, const char *bundle, RuleKind kind, const char *value,
                    const Setting *rule) {
    draft_put_slot(draft, &(Slot){bundle, kind, value}, rule);
}

typedef struct {
    Draft *draft;
    int64_t now;
} Expiry;

static void expire_setting(const Slot *slot, const Setting *setting, void *data) {
    const Expiry *expiry = data;
    const Setting *standing = setting_at(setting, expiry->now);
    if (standing != setting)
        draft_put_slot(expiry->draft, slot, standing);
}

Policy *draft_expire(const Policy *base, int64_t now) {
    g_autoptr(Draft) draft = draft_new(base);
    policy_each_setting(base, expire_setting, &(Expiry){draft, now});
    return draft_finish(draft, base->revision + 1);
}
