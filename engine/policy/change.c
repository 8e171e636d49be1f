#include "engine/policy/change.h"

#include <stddef.h>
#include <string.h>

#include "base/text.h"

typedef enum { FIELD_TEXT, FIELD_FLAG, FIELD_LIST, FIELD_TEXTS_BY_NAME, FIELD_ANY } FieldType;

typedef struct {
    const char *name;
    FieldType type;
    size_t offset;
} Field;

static const Field fields[] = {
    {"bundle", FIELD_TEXT, offsetof(Change, bundle)},
    {"kind", FIELD_TEXT, offsetof(Change, kind)},
    {"key", FIELD_TEXT, offsetof(Change, key)},
    {"value", FIELD_TEXT, offsetof(Change, value)},
    {"name", FIELD_TEXT, offsetof(Change, name)},
    {"for", FIELD_TEXT, offsetof(Change, duration)},
    {"every", FIELD_TEXT, offsetof(Change, every)},
    {"path", FIELD_TEXT, offsetof(Change, path)},
    {"digest", FIELD_TEXT, offsetof(Change, digest)},
    {"platform", FIELD_FLAG, offsetof(Change, platform)},
    {"any_host", FIELD_FLAG, offsetof(Change, any_host)},
    {"withhold", FIELD_LIST, offsetof(Change, withhold)},
    {"hosts", FIELD_LIST, offsetof(Change, hosts)},
    {"fields", FIELD_TEXTS_BY_NAME, offsetof(Change, fields)},
    {"secrets", FIELD_TEXTS_BY_NAME, offsetof(Change, secrets)},
    {"document", FIELD_ANY, offsetof(Change, document)},
    {"input", FIELD_ANY, offsetof(Change, input)},
    {"config", FIELD_ANY, offsetof(Change, config)},
    {0},
};

enum { FIELDS_OF_AN_OP = 5 };

static const struct {
    const char *name;
    size_t required; // this many of `fields`, from the first
    const char *fields[FIELDS_OF_AN_OP + 1];
} ops[CHANGE_OP_COUNT] = {
    [CHANGE_INSTALL] = {"install", 1, {"path", "digest", "platform", "any_host", "withhold"}},
    [CHANGE_REMOVE] = {"remove", 1, {"bundle"}},
    [CHANGE_SUSPEND] = {"suspend", 1, {"bundle", "for"}},
    [CHANGE_RESUME] = {"resume", 1, {"bundle"}},
    [CHANGE_WITHHOLD] = {"withhold", 2, {"bundle", "value", "for"}},
    [CHANGE_GRANT] = {"grant", 3, {"bundle", "kind", "value", "for"}},
    [CHANGE_DENY] = {"deny", 3, {"bundle", "kind", "value", "for"}},
    [CHANGE_REVOKE] = {"revoke", 3, {"bundle", "kind", "value"}},
    [CHANGE_PATCH_SET] = {"patch_set", 2, {"key", "value", "for"}},
    [CHANGE_PATCH_UNSET] = {"patch_unset", 1, {"key"}},
    [CHANGE_PATCH_IMPORT] = {"patch_import", 1, {"document"}},
    [CHANGE_UNDO] = {"undo"},
    [CHANGE_CREDENTIAL_SET] = {"credential_set", 1, {"name", "kind", "hosts", "fields", "secrets"}},
    [CHANGE_CREDENTIAL_REMOVE] = {"credential_remove", 1, {"name"}},
    [CHANGE_PIPELINE_ADD] = {"pipeline_add", 1, {"document"}},
    [CHANGE_PIPELINE_REMOVE] = {"pipeline_remove", 1, {"name"}},
    [CHANGE_SCHEDULE_ADD] = {"schedule_add", 2, {"kind", "every", "input", "config", "name"}},
    [CHANGE_SCHEDULE_REMOVE] = {"schedule_remove", 1, {"name"}},
    [CHANGE_PROJECT_ADD] = {"project_add", 1, {"name"}},
};

#define MEMBER(type, change, field) G_STRUCT_MEMBER(type, change, (field)->offset)

Change *change_of_bundle(ChangeOp op, const char *bundle, const char *value) {
    Change *change = g_new(Change, 1);
    *change = (Change){.op = op, .bundle = g_strdup(bundle), .value = g_strdup(value)};
    return change;
}

Change *change_of_rule(ChangeOp op, const char *bundle, RuleKind kind, const char *value) {
    Change *change = change_of_bundle(op, bundle, value);
    change->kind = g_strdup(rule_kind_name(kind));
    return change;
}

Change *change_of_key(SandboxKey key, const char *value) {
    Change *change = change_of_bundle(value ? CHANGE_PATCH_SET : CHANGE_PATCH_UNSET, NULL, value);
    change->key = g_strdup(sandbox_option(key)->name);
    return change;
}

void change_free(Change *change) {
    if (!change)
        return;
    for (const Field *field = fields; field->name; field++) {
        if (field->type == FIELD_TEXT)
            g_free(MEMBER(char *, change, field));
        else if (field->type != FIELD_FLAG)
            json_decref(MEMBER(json_t *, change, field));
    }
    g_clear_pointer(&change->package, package_unref);
    g_free(change);
}

const char *change_op_name(ChangeOp op) {
    return ops[op].name;
}

const char *change_op_in_zebflow(ChangeOp op) {
    switch (op) {
    case CHANGE_INSTALL:
        return "judge the package with 'cordon review --for zebflow', then install it in Zebflow";
    case CHANGE_REMOVE:
        return "uninstall the bundle in Zebflow";
    case CHANGE_SUSPEND:
    case CHANGE_RESUME:
    case CHANGE_WITHHOLD:
        return "an installed bundle cannot be restrained in Zebflow, so uninstall it or deactivate the pipelines that use it";
    case CHANGE_GRANT:
    case CHANGE_DENY:
    case CHANGE_REVOKE:
        return "there are no grants in Zebflow, so change the bundle's spec.hosts and install it again";
    case CHANGE_PATCH_SET:
    case CHANGE_PATCH_UNSET:
    case CHANGE_PATCH_IMPORT:
    case CHANGE_UNDO:
        return "no setting in Zebflow takes a sandbox patch, but --dry-run previews one and 'cordon patch export --set' writes it";
    default:
        return "its credentials, pipelines and schedules are managed in Zebflow";
    }
}

GPtrArray *changes_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)change_free);
}

static bool is_list_of_texts(const json_t *value) {
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!json_text(json_array_get(value, i)))
            return false;
    return json_is_array(value);
}

static bool is_object_of_texts(json_t *value) {
    const char *name;
    json_t *member;
    json_object_foreach (value, name, member)
        if (!json_text(member))
            return false;
    return json_is_object(value);
}

// What the field should have been; NULL if it is that.
static const char *type_fault(FieldType type, json_t *value) {
    switch (type) {
    case FIELD_TEXT:
        return json_text(value) ? NULL : "text";
    case FIELD_FLAG:
        return json_is_boolean(value) ? NULL : "true or false";
    case FIELD_LIST:
        return is_list_of_texts(value) ? NULL : "a list of texts";
    case FIELD_TEXTS_BY_NAME:
        return is_object_of_texts(value) ? NULL : "an object of texts";
    case FIELD_ANY:
        break;
    }
    return NULL;
}

static bool read_field(Change *change, const Field *field, json_t *value, Error **error) {
    const char *expected = type_fault(field->type, value);
    if (expected)
        return error_set(error, ERROR_INPUT, "'%s' must be %s", field->name, expected);
    if (field->type == FIELD_FLAG)
        MEMBER(bool, change, field) = json_is_true(value);
    else if (field->type != FIELD_TEXT)
        MEMBER(json_t *, change, field) = json_incref(value);
    else if (field->offset == offsetof(Change, path))
        change->path = g_strdup(json_text(value));
    else
        MEMBER(char *, change, field) = g_strstrip(g_strdup(json_text(value)));
    return true;
}

static bool read_op(const json_t *object, ChangeOp *op, Error **error) {
    const char *name = json_member_text(object, "op");
    if (!name)
        return error_set(error, ERROR_INPUT, "a change is an object with an 'op'");
    const char *names[CHANGE_OP_COUNT + 1] = {0};
    for (*op = 0; *op < CHANGE_OP_COUNT; (*op)++) {
        names[*op] = ops[*op].name;
        if (strcmp(name, names[*op]) == 0)
            return true;
    }
    g_autofree char *hint = text_hint(name, names);
    return error_set(error, ERROR_INPUT, "there is no op '%s'%s", name, hint);
}

static bool read_fields(Change *change, const json_t *object, Error **error) {
    const char *known[FIELDS_OF_AN_OP + 2] = {"op"};
    memcpy(known + 1, ops[change->op].fields, sizeof ops[change->op].fields);
    if (!json_check_keys(object, known, error))
        return false;
    for (size_t i = 1; i <= ops[change->op].required; i++)
        if (!json_member(object, known[i]))
            return error_set(error, ERROR_INPUT, "%s needs '%s'", ops[change->op].name, known[i]);
    for (const Field *field = fields; field->name; field++) {
        json_t *value = json_member(object, field->name);
        if (value && !read_field(change, field, value, error))
            return false;
    }
    return true;
}

GPtrArray *changes_from_json(const json_t *array, Error **error) {
    if (!json_is_array(array) || json_array_size(array) > CHANGES_LIMIT) {
        error_set(error, ERROR_INPUT, "changes: expected a list of at most %d", CHANGES_LIMIT);
        return NULL;
    }
    g_autoptr(GPtrArray) changes = changes_new();
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *object = json_array_get(array, i);
        Change *change = g_new0(Change, 1);
        g_ptr_array_add(changes, change);
        if (!read_op(object, &change->op, error) || !read_fields(change, object, error)) {
            error_prefix(error, "changes[%zu]", i);
            return NULL;
        }
    }
    return g_steal_pointer(&changes);
}

json_t *changes_to_json(const GPtrArray *changes) {
    json_t *array = json_array();
    for (guint i = 0; i < changes->len; i++) {
        const Change *change = changes->pdata[i];
        json_t *object = json_pack("{s:s}", "op", ops[change->op].name);
        for (const Field *field = fields; field->name; field++)
            if (field->type == FIELD_TEXT && MEMBER(char *, change, field))
                json_object_set_new(object, field->name,
                                    json_of_text(MEMBER(char *, change, field)));
        json_array_append_new(array, object);
    }
    return array;
}
