#include "engine/policy/undo.h"

#include <inttypes.h>

#include "engine/bundle/names.h"
#include "engine/policy/diff.h"
#include "engine/policy/rule.h"

enum { UNDO_DEPTH = 100 };

static json_t *replaced_slot(const Policy *base, const Difference *difference) {
    json_t *entry = slot_to_json(&difference->slot, difference->before);
    const Installed *installed = policy_any_bundle(base, difference->slot.bundle);
    if (installed)
        json_object_update_new(entry, json_pack("{s:s, s:I}", "digest", installed->digest, "since",
                                                (json_int_t)installed->consent.since));
    return entry;
}

// Rules that came or went with their bundle belong to that consent, which cannot be undone.
static json_t *replaced_settings(const Policy *base, const GArray *differences) {
    g_autoptr(GHashTable) consents = g_hash_table_new(g_str_hash, g_str_equal);
    json_t *replaced = json_array();
    for (guint i = 0; i < differences->len; i++) {
        const Difference *difference = &g_array_index(differences, Difference, i);
        const Slot *slot = &difference->slot;
        if (difference->table == TABLE_BUNDLES)
            g_hash_table_add(consents, (char *)slot->name);
        else if (difference->table == TABLE_SETTINGS &&
                 !(slot->bundle && g_hash_table_contains(consents, slot->bundle)))
            json_array_append_new(replaced, replaced_slot(base, difference));
    }
    return replaced;
}

void undo_remember(Draft *draft, const Policy *base) {
    g_autoptr(GArray) differences = diff_policies(base, draft_policy(draft));
    g_autoptr(json_t) replaced = replaced_settings(base, differences);
    if (json_array_size(replaced) == 0)
        return;
    // Padded, so that the order of names is the order of revisions.
    g_autofree char *name = g_strdup_printf("%019" PRId64, base->revision + 1);
    draft_put(draft, TABLE_UNDO, name, replaced);
    if (g_hash_table_size(base->tables[TABLE_UNDO]) >= UNDO_DEPTH) {
        g_autofree const char **names = names_sorted(base->tables[TABLE_UNDO]);
        draft_put(draft, TABLE_UNDO, names[0], NULL);
    }
}

// An undo must not bring back a grant that an upgrade or a removal would have taken since. Cuts
// `*rule` down to what would be left of it, and returns false if the slot is best left alone.
static bool drop_outlived(const Policy *policy, const Slot *slot, const json_t *entry,
                          Setting **rule) {
    const Installed *installed = policy_any_bundle(policy, slot->bundle);
    if (!installed)
        return true;
    if (json_integer_value(json_object_get(entry, "since")) != installed->consent.since)
        return false;
    if (!*rule)
        return true;
    if (g_strcmp0(json_member_text(entry, "digest"), installed->digest) != 0) {
        g_autoptr(Setting) whole = *rule;
        *rule = rule_after_upgrade(slot->kind, slot->name, whole, installed->consent.capabilities);
    }
    return *rule && !rule_is_orphaned(policy, slot->kind, slot->name);
}

// The engine's flags, or the range of a key, may no longer allow what was once set.
static bool can_work(const Policy *policy, const Slot *slot, const Setting *setting) {
    SandboxKey key;
    if (!setting || slot->bundle)
        return !setting || slot->kind != RULE_PRIVATE || policy->platform->allow_private_net;
    return !sandbox_key_parse(slot->name, &key, NULL) ||
           !sandbox_value_widens(key, sandbox_value(policy->sandbox, key), setting->value) ||
           platform_check_value(policy->platform, key, setting->value,
                                sandbox_flag(policy->sandbox, SANDBOX_ALLOW_UNBOUNDED_LIMITS),
                                NULL);
}

// Whether that changed anything: a grant may have expired, or its bundle gone.
static bool restore(Draft *draft, const json_t *replaced, int64_t now) {
    bool changed = false;
    for (size_t i = 0; i < json_array_size(replaced); i++) {
        Slot slot;
        g_autoptr(Setting) stored = NULL;
        json_t *entry = json_array_get(replaced, i);
        if (!slot_from_json(entry, &slot, &stored))
            continue;
        g_autoptr(Setting) setting = setting_ref(setting_at(stored, now));
        if (drop_outlived(draft_policy(draft), &slot, entry, &setting) &&
            can_work(draft_policy(draft), &slot, setting))
            changed |= draft_put_slot(draft, &slot, setting);
    }
    return changed;
}

bool undo_latest(Draft *draft, int64_t now, Error **error) {
    g_autoptr(Policy) policy = draft_snapshot(draft);
    g_autofree const char **names = names_sorted(policy->tables[TABLE_UNDO]);
    for (guint i = g_strv_length((GStrv)names); i-- > 0;) {
        draft_put(draft, TABLE_UNDO, names[i], NULL);
        if (restore(draft, policy_lookup(policy, TABLE_UNDO, names[i]), now))
            return true;
    }
    return error_set(error, ERROR_INPUT,
                     "project '%s' has no change to its sandbox or its grants left to undo",
                     policy->project);
}
