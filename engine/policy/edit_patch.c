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

// The document replaces the whole patch. A value that it repeats keeps its expiry, so that an
// export imported again makes nothing permanent.
bool edit_patch_import(Edit *edit, const Change *change, Error **error) {
    g_auto(Patch) patch = {0};
    if (!patch_from_json(change->document, &patch, error))
        return false;
    for (SandboxKey key = 0; key < SANDBOX_KEY_COUNT; key++) {
        const Setting *current = policy_setting(draft_policy(edit->draft), key);
        if (!current || !json_equal(current->value, patch.values[key]))
            put(edit, key, patch.values[key], 0);
    }
    return true;
}
