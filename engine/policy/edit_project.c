// Changes to what the project itself owns: credentials, pipelines and schedules.
#include "base/clock.h"
#include "engine/net/host.h"
#include "engine/policy/edit.h"

enum { SHORTEST_INTERVAL_MS = 100, FIELD_SIZE_LIMIT = 64 << 10 };

static bool remove_entry(Edit *edit, Table table, const char *name, Error **error) {
    if (!policy_require(draft_policy(edit->draft), table, name, error))
        return false;
    draft_put(edit->draft, table, name, NULL);
    return true;
}

static bool set_hosts(Credential *credential, const json_t *hosts, Error **error) {
    if (json_array_size(hosts) > 0)
        g_hash_table_remove_all(credential->hosts);
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        char *pattern = host_pattern_fold(json_text(json_array_get(hosts, i)), error);
        if (!pattern)
            return error_prefix(error, "host");
        g_hash_table_add(credential->hosts, pattern);
    }
    return g_hash_table_size(credential->hosts) > 0 ||
           error_set(error, ERROR_INPUT, "name the hosts that it belongs to, with --host");
}

static bool set_fields(Credential *credential, json_t *fields, Error **error) {
    const char *name;
    json_t *value;
    json_object_foreach (fields, name, value) {
        if (!edit_check_name("field", name, error))
            return false;
        if (json_string_length(value) > FIELD_SIZE_LIMIT)
            return error_set(error, ERROR_TOO_LARGE, "the field '%s' is over 64 KiB", name);
        g_hash_table_remove(credential->secrets, name);
        g_hash_table_insert(credential->fields, g_strdup(name), g_strdup(json_text(value)));
    }
    return true;
}

static bool set_secrets(Credential *credential, const Change *change, Error **error) {
    if (!set_fields(credential, change->secrets, error))
        return false;
    const char *name;
    json_t *value;
    json_object_foreach (change->secrets, name, value) {
        if (json_object_get(change->fields, name))
            return error_set(error, ERROR_INPUT, "'%s' is both a field and a secret", name);
        if (json_string_length(value) == 0)
            return error_set(error, ERROR_INPUT, "the secret '%s' is empty", name);
        g_hash_table_remove(credential->fields, name);
        g_hash_table_insert(credential->secrets, g_strdup(name), g_strdup(json_text(value)));
    }
    return true;
}

// What the change leaves out stays as it was, so that a secret can be rotated, or hosts changed,
// without typing the rest again.
bool edit_credential_set(Edit *edit, const Change *change, Error **error) {
    if (!edit_check_name("credential", change->name, error))
        return false;
    const Credential *old = policy_credential(draft_policy(edit->draft), change->name);
    const char *kind = change->kind || !old ? change->kind : old->kind;
    if (!kind || !*kind)
        return error_set(error, ERROR_INPUT, "credential '%s' needs a --kind", change->name);

    g_autoptr(Credential) credential =
        old ? credential_copy(old, kind) : credential_new(change->name, kind);
    if (!set_hosts(credential, change->hosts, error) ||
        !set_fields(credential, change->fields, error) || !set_secrets(credential, change, error))
        return error_prefix(error, "credential '%s'", change->name);

    // A secret always counts as a change: otherwise a preview could confirm a guess at it.
    g_autoptr(json_t) was = old ? credential_to_json(old) : NULL;
    g_autoptr(json_t) is = credential_to_json(credential);
    if (json_object_size(change->secrets) > 0 || !json_equal(was, is))
        draft_put(edit->draft, TABLE_CREDENTIALS, change->name, credential);
    return true;
}

bool edit_credential_remove(Edit *edit, const Change *change, Error **error) {
    return remove_entry(edit, TABLE_CREDENTIALS, change->name, error);
}

bool edit_pipeline_add(Edit *edit, const Change *change, Error **error) {
    g_autoptr(Pipeline) pipeline = pipeline_from_json(change->document, error);
    if (!pipeline)
        return false;
    const Pipeline *old = policy_pipeline(draft_policy(edit->draft), pipeline->id);
    if (!old || !json_equal(old->document, pipeline->document))
        draft_put(edit->draft, TABLE_PIPELINES, pipeline->id, pipeline);
    return true;
}

bool edit_pipeline_remove(Edit *edit, const Change *change, Error **error) {
    return remove_entry(edit, TABLE_PIPELINES, change->name, error);
}

bool edit_can_schedule(const Policy *policy, const char *kind) {
    return policy_lookup(policy, TABLE_KINDS, kind) || policy_pipeline(policy, kind) ||
           kind_find(kind);
}

static char *free_schedule_name(const Policy *policy, const char *kind) {
    char *name = g_strdup(kind);
    for (unsigned number = 2; policy_lookup(policy, TABLE_SCHEDULES, name); number++) {
        g_free(name);
        name = g_strdup_printf("%s-%u", kind, number);
    }
    return name;
}

bool edit_schedule_add(Edit *edit, const Change *change, Error **error) {
    const Policy *policy = draft_policy(edit->draft);
    if (!edit_can_schedule(policy, change->kind))
        return policy_require(policy, TABLE_KINDS, change->kind, error) != NULL;
    const NodeKind *native = kind_find(change->kind);
    if (native && native->operation == OPERATION_UNSUPPORTED)
        return error_set(error, ERROR_INPUT, "this engine cannot run the kind %s", change->kind);
    int64_t every;
    if (!duration_parse(change->every, &every, error))
        return error_prefix(error, "every");
    if (every < SHORTEST_INTERVAL_MS)
        return error_set(error, ERROR_INPUT, "every: the shortest is %dms", SHORTEST_INTERVAL_MS);
    if (change->config && !json_is_object(change->config))
        return error_set(error, ERROR_INPUT, "config: expected a JSON object");
    if (change->name && !edit_check_name("schedule", change->name, error))
        return false;

    g_autofree char *name =
        change->name ? g_strdup(change->name) : free_schedule_name(policy, change->kind);
    g_autoptr(Schedule) schedule =
        schedule_new(name, change->kind, every, change->input, change->config);
    draft_put(edit->draft, TABLE_SCHEDULES, name, schedule);
    return true;
}

bool edit_schedule_remove(Edit *edit, const Change *change, Error **error) {
    return remove_entry(edit, TABLE_SCHEDULES, change->name, error);
}
