// Changes to the project's sandbox patch.
#include "engine/policy/edit.h"

static void put(Edit *edit, SandboxKey key, const json_t *value, int64_t expires) {
    const Setting *current = policy_setting(draft_policy(edit->draft), key);
    g_autoptr(Setting) setting = value ? setting_replace(current, value, expires) : NULL;
    draft_put_slot(edit->draft, &(Slot){.name = sandbox_option(key)->name}, setting);
}

bool edit_patch_set(Edit *edit, const Change *change, Error **error) {
    SandboxKey key;
    int64_t expires;
    if (!sandbox_key_parse(change->key, &key, error) || !edit_expiry(edit, change, &expires, error))
        return false;
    g_autoptr(json_t) typed = json_of_text(change->value);
    g_autoptr(json_t) value = sandbox_value_parse(key, typed, error);
    if (value)
        put(edit, key, value, expires);
    return value != NULL;
}

bool edit_patch_unset(Edit *edit, const Change *change, Error **error) {
    SandboxKey key;
    if (!sandbox_key_parse(change->key, &key, error))
        return false;
    put(edit, key, NULL, 0);
    return true;
}

// A value that the document repeats keeps its expiry, so that an export imported again makes
// nothing permanent.
static void import_key(Edit *edit, SandboxKey key, const json_t *value) {
    const Setting *current = policy_setting(draft_policy(edit->draft), key);
    g_auto(Patch) exported = {0};
    policy_patch(draft_policy(edit->draft), &exported);
    if (!current || !(json_equal(current->value, value) || json_equal(exported.values[key], value)))
        put(edit, key, value, 0);
}

// The document replaces the whole patch.
bool edit_patch_import(Edit *edit, const Change *change, Error **error) {
    g_auto(Patch) patch = {0};
    if (!patch_from_json(change->document, &patch, error))
        return false;
    // First, since it decides what the limits that are set amount to.
    import_key(edit, SANDBOX_ALLOW_UNBOUNDED_LIMITS, patch.values[SANDBOX_ALLOW_UNBOUNDED_LIMITS]);
    for (SandboxKey key = 0; key < SANDBOX_KEY_COUNT; key++)
        import_key(edit, key, patch.values[key]);
    return true;
}
