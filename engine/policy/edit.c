#include "engine/policy/edit.h"

#include <string.h>

#include "base/clock.h"
#include "engine/policy/rule.h"
#include "engine/policy/undo.h"

enum { NAME_MAX_LENGTH = 64 };

static bool edit_undo(Edit *edit, const Change *change, Error **error) {
    (void)change;
    return undo_latest(edit->draft, edit->now, error);
}

// The project's policy is made before its first edit, so only the name is left to check.
static bool edit_project_add(Edit *edit, const Change *change, Error **error) {
    (void)edit;
    return edit_check_name("project", change->name, error);
}

static const struct {
    Editor *edit;
    bool can_orphan; // it can take away what a rule or a schedule names
} editors[CHANGE_OP_COUNT] = {
    [CHANGE_INSTALL] = {edit_install, true},
    [CHANGE_REMOVE] = {edit_remove, true},
    [CHANGE_SUSPEND] = {edit_suspend},
    [CHANGE_RESUME] = {edit_resume},
    [CHANGE_WITHHOLD] = {edit_withhold},
    [CHANGE_GRANT] = {edit_grant},
    [CHANGE_DENY] = {edit_deny},
    [CHANGE_REVOKE] = {edit_revoke},
    [CHANGE_PATCH_SET] = {edit_patch_set},
    [CHANGE_PATCH_UNSET] = {edit_patch_unset},
    [CHANGE_PATCH_IMPORT] = {edit_patch_import},
    [CHANGE_UNDO] = {edit_undo},
    [CHANGE_CREDENTIAL_SET] = {edit_credential_set, true},
    [CHANGE_CREDENTIAL_REMOVE] = {edit_credential_remove, true},
    [CHANGE_PIPELINE_ADD] = {edit_pipeline_add},
    [CHANGE_PIPELINE_REMOVE] = {edit_pipeline_remove, true},
    [CHANGE_SCHEDULE_ADD] = {edit_schedule_add},
    [CHANGE_SCHEDULE_REMOVE] = {edit_schedule_remove},
    [CHANGE_PROJECT_ADD] = {edit_project_add},
};

bool edit_expiry(const Edit *edit, const Change *change, int64_t *expires, Error **error) {
    int64_t duration = 0;
    if (change->duration && !duration_parse(change->duration, &duration, error))
        return error_prefix(error, "for");
    *expires = duration ? edit->now + duration : 0;
    return true;
}

bool edit_check_name(const char *noun, const char *name, Error **error) {
    size_t length = strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-");
    if (length > 0 && length <= NAME_MAX_LENGTH && !name[length] && name[0] != '-')
        return true;
    return error_set(error, ERROR_INPUT,
                     "'%s' cannot name a %s: use 1 to %d letters, digits, '_' and '-', without a "
                     "'-' in front",
                     name, noun, NAME_MAX_LENGTH);
}

static void drop_if_orphaned(const Slot *slot, const Setting *setting, void *draft) {
    (void)setting;
    if (slot->bundle && rule_is_orphaned(draft_policy(draft), slot->kind, slot->name))
        draft_put_slot(draft, slot, NULL);
}

// A grant must not wait around for something else to take the name that it holds.
static void drop_orphans(Draft *draft) {
    g_autoptr(Policy) policy = draft_snapshot(draft);
    policy_each_setting(policy, drop_if_orphaned, draft);

    g_autoptr(GPtrArray) schedules = policy_list(policy, TABLE_SCHEDULES);
    for (guint i = 0; i < schedules->len; i++) {
        const Schedule *schedule = schedules->pdata[i];
        if (!edit_can_schedule(policy, schedule->kind))
            draft_put(draft, TABLE_SCHEDULES, schedule->name, NULL);
    }
}

// Left until the end, so that a limit and the key that lifts its range can come in either order.
static bool check_patch(const Policy *before, const Policy *after, Error **error) {
    bool unbounded = sandbox_flag(after->sandbox, SANDBOX_ALLOW_UNBOUNDED_LIMITS);
    for (SandboxKey key = 0; key < SANDBOX_KEY_COUNT; key++) {
        const Setting *old = policy_setting(before, key), *setting = policy_setting(after, key);
        // What only narrows is always accepted, though the engine's flags may have changed since.
        if (!setting || (old && json_is_array(old->value) &&
                         !sandbox_value_widens(key, old->value, setting->value)))
            continue;
        if (old != setting &&
            !platform_check_value(after->platform, key, setting->value, unbounded, error))
            return false;
    }
    return true;
}

bool edit_all(Edit *edit, const GPtrArray *changes, Error **error) {
    g_autoptr(Policy) before = draft_snapshot(edit->draft);
    bool can_orphan = false;
    for (guint i = 0; i < changes->len; i++) {
        const Change *change = changes->pdata[i];
        if (!editors[change->op].edit(edit, change, error))
            return changes->len > 1 && error_prefix(error, "change %u of %u", i + 1, changes->len);
        can_orphan |= editors[change->op].can_orphan;
    }
    if (can_orphan)
        drop_orphans(edit->draft);
    return check_patch(before, draft_policy(edit->draft), error);
}
