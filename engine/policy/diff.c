#include "engine/policy/diff.h"

#include <string.h>

static const void *find(GHashTable *entries, const char *name) {
    return entries ? g_hash_table_lookup(entries, name) : NULL;
}

// Appends a copy of `pattern` for each name whose value is not the very same in both tables.
static void compare(GArray *out, Difference pattern, GHashTable *before, GHashTable *after) {
    if (before == after)
        return;
    GHashTable *sides[] = {after, before};
    for (size_t side = 0; side < G_N_ELEMENTS(sides); side++) {
        if (!sides[side])
            continue;
        GHashTableIter iterator;
        g_hash_table_iter_init(&iterator, sides[side]);
        for (void *name, *value; g_hash_table_iter_next(&iterator, &name, &value);) {
            pattern.slot.name = name;
            pattern.before = side ? value : find(before, name);
            pattern.after = side ? find(after, name) : value;
            bool same = pattern.table == TABLE_SETTINGS
                            ? setting_equal(pattern.before, pattern.after)
                            : pattern.before == pattern.after;
            if (!same && (side == 0 || !pattern.after))
                g_array_append_val(out, pattern);
        }
    }
}

static void compare_bundle(GArray *out, const char *name, const Installed *before,
                           const Installed *after) {
    // A copy made to change a rule shares the original's declared hosts; a new consent does not.
    if (!before || !after || before->declared != after->declared) {
        Difference difference = {TABLE_BUNDLES, {.name = name}, before, after};
        g_array_append_val(out, difference);
    }
    for (RuleKind kind = 0; kind < RULE_KIND_COUNT; kind++)
        compare(out, (Difference){TABLE_SETTINGS, {name, kind}},
                before ? before->rules[kind] : NULL, after ? after->rules[kind] : NULL);
}

static void compare_bundles(GArray *out, const Policy *before, const Policy *after) {
    g_autoptr(GArray) moved = g_array_new(FALSE, FALSE, sizeof(Difference));
    for (Table table = TABLE_BUNDLES; table <= TABLE_TAMPERED; table++)
        compare(moved, (Difference){table}, before->tables[table], after->tables[table]);
    for (guint i = 0; i < moved->len; i++) {
        const Difference *difference = &g_array_index(moved, Difference, i);
        const char *name = difference->slot.name;
        const Installed *now = policy_any_bundle(after, name);
        // One that went from one table to the other is met twice.
        if (difference->after == now)
            compare_bundle(out, name, policy_any_bundle(before, name), now);
    }
}

static int order(const void *left_element, const void *right_element) {
    const Difference *left = left_element, *right = right_element;
    if (left->table != right->table)
        return (int)left->table - (int)right->table;
    int by_bundle = g_strcmp0(left->slot.bundle, right->slot.bundle);
    if (by_bundle)
        return by_bundle;
    if (left->slot.kind != right->slot.kind)
        return (int)left->slot.kind - (int)right->slot.kind;
    return strcmp(left->slot.name, right->slot.name);
}

GArray *diff_policies(const Policy *before, const Policy *after) {
    GArray *differences = g_array_new(FALSE, FALSE, sizeof(Difference));
    compare_bundles(differences, before, after);
    for (Table table = TABLE_SETTINGS; table < TABLE_COUNT; table++)
        compare(differences, (Difference){table}, before->tables[table], after->tables[table]);
    g_array_sort(differences, order);
    return differences;
}

json_t *slot_to_json(const Slot *slot, const Setting *setting) {
    return json_pack("{s:s*, s:s*, s:s, s:o}", "bundle", slot->bundle, "kind",
                     slot->bundle ? rule_kind_name(slot->kind) : NULL, "name", slot->name,
                     "setting", setting_to_json(setting));
}

bool slot_from_json(json_t *json, Slot *slot, Setting **setting) {
    const char *kind = json_member_text(json, "kind");
    *slot = (Slot){json_member_text(json, "bundle"), .name = json_member_text(json, "name")};
    *setting = setting_from_json(json_object_get(json, "setting"));
    return slot->name && (!slot->bundle || (kind && rule_kind_parse(kind, &slot->kind, NULL)));
}
