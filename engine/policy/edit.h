// Checks an operator's changes and makes them in a draft. A failed edit spoils the draft.
#pragma once

#include "engine/policy/change.h"
#include "engine/policy/draft.h"

typedef struct {
    Draft *draft;
    int64_t now;
    const char *actor;
    json_t *reviews; // receives the Review of each package that is installed
} Edit;

bool edit_all(Edit *edit, const GPtrArray *changes, Error **error);

// When a change ends; 0 if it names no duration.
bool edit_expiry(const Edit *edit, const Change *change, int64_t *expires, Error **error);
// Checks a name that will stand in paths, keys and command lines.
bool edit_check_name(const char *noun, const char *name, Error **error);

// One for each op.
typedef bool Editor(Edit *edit, const Change *change, Error **error);
Editor edit_install, edit_remove;
Editor edit_suspend, edit_resume, edit_withhold, edit_grant, edit_deny, edit_revoke;
Editor edit_patch_set, edit_patch_unset, edit_patch_import;
Editor edit_credential_set, edit_credential_remove, edit_pipeline_add, edit_pipeline_remove;
Editor edit_schedule_add, edit_schedule_remove;

// Whether a schedule of this kind or pipeline would have something to run.
bool edit_can_schedule(const Policy *policy, const char *kind);
