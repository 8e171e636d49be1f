// One thing that an operator asks to change.
#pragma once

#include "engine/policy/policy.h"

typedef enum {
    CHANGE_INSTALL,
    CHANGE_REMOVE,
    CHANGE_SUSPEND,
    CHANGE_RESUME,
    CHANGE_WITHHOLD,
    CHANGE_GRANT,
    CHANGE_DENY,
    CHANGE_REVOKE,
    CHANGE_PATCH_SET,
    CHANGE_PATCH_UNSET,
    CHANGE_PATCH_IMPORT,
    CHANGE_UNDO,
    CHANGE_CREDENTIAL_SET,
    CHANGE_CREDENTIAL_REMOVE,
    CHANGE_PIPELINE_ADD,
    CHANGE_PIPELINE_REMOVE,
    CHANGE_SCHEDULE_ADD,
    CHANGE_SCHEDULE_REMOVE,
    CHANGE_PROJECT_ADD,
    CHANGE_OP_COUNT,
} ChangeOp;

// Fields are as typed, and NULL where absent; docs/api.md says which each op takes.
typedef struct {
    ChangeOp op;
    char *bundle, *kind, *key, *value, *name, *duration, *every, *path, *digest;
    bool platform, any_host;
    json_t *withhold, *hosts, *fields, *secrets, *document, *input, *config;
    Package *package; // for an install: whoever read `path` puts it here
} Change;

// For the fixes that the engine proposes. `value` is NULL for an op that takes a bundle alone.
Change *change_of_bundle(ChangeOp op, const char *bundle, const char *value);
Change *change_of_rule(ChangeOp op, const char *bundle, RuleKind kind, const char *value);
// Sets the key, or unsets it where `value` is NULL.
Change *change_of_key(SandboxKey key, const char *value);
void change_free(Change *change);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Change, change_free)

const char *change_op_name(ChangeOp op);
// What to do instead in an attached Zebflow.
const char *change_op_in_zebflow(ChangeOp op);

enum { CHANGES_LIMIT = 100000 };

// An array that owns its changes.
GPtrArray *changes_new(void);
// Checks the shape only; whether a change can be made is for preview.h.
GPtrArray *changes_from_json(const json_t *array, Error **error);
// For the fixes that the engine proposes, so it writes the text fields alone.
json_t *changes_to_json(const GPtrArray *changes);
