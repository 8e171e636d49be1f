#include "client/changes.h"

#include "base/text.h"
#include "client/shapes.h"

struct Changes {
    GPtrArray *items;      // of Change, each a block of the model
    GHashTable *by_target; // the same, by target_of()
};

static const char *const commands[] = {
    [CHANGE_INSTALL] = "install",
    [CHANGE_REMOVE] = "remove",
    [CHANGE_SUSPEND] = "suspend",
    [CHANGE_RESUME] = "resume",
    [CHANGE_WITHHOLD] = "withhold",
    [CHANGE_GRANT] = "grant",
    [CHANGE_DENY] = "deny",
    [CHANGE_REVOKE] = "revoke",
    [CHANGE_PATCH_SET] = "patch set",
    [CHANGE_PATCH_UNSET] = "patch unset",
    [CHANGE_PATCH_IMPORT] = "patch import",
    [CHANGE_UNDO] = "patch undo",
    [CHANGE_CREDENTIAL_SET] = "credential set",
    [CHANGE_CREDENTIAL_REMOVE] = "credential remove",
    [CHANGE_PIPELINE_ADD] = "pipeline add",
    [CHANGE_PIPELINE_REMOVE] = "pipeline remove",
    [CHANGE_SCHEDULE_ADD] = "schedule add",
    [CHANGE_SCHEDULE_REMOVE] = "schedule remove",
    [CHANGE_PROJECT_ADD] = "project add",
    [CHANGE_PEER_APPROVE] = "peer approve",
    [CHANGE_PEER_REVOKE] = "peer revoke",
};

static void change_unref(void *change) {
    model_unref(change);
}

Changes *changes_new(void) {
    Changes *changes = g_new(Changes, 1);
    changes->items = g_ptr_array_new_with_free_func(change_unref);
    changes->by_target = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return changes;
}

void changes_free(Changes *changes) {
    g_hash_table_unref(changes->by_target);
    g_ptr_array_unref(changes->items);
    g_free(changes);
}

static char *encode(const Change *change) {
    g_autoptr(json_t) json = model_encode(&change_shape, change);
    return json_format(json);
}

// The same text for two changes of which only the later should count.
static char *target_of(const Change *change) {
    Change target = change->key ? (Change){CHANGE_PATCH_SET, .key = change->key} : *change;
    target.duration = NULL;
    return encode(&target);
}

const Change *changes_find(const Changes *changes, const Change *like, size_t *index) {
    g_autofree char *target = target_of(like);
    const Change *found = g_hash_table_lookup(changes->by_target, target);
    guint place = 0;
    if (found && index && g_ptr_array_find(changes->items, found, &place))
        *index = place;
    return found;
}

void changes_add(Changes *changes, const Change *change) {
    g_autofree char *text = encode(change);
    Change *copy = model_decode(&change_shape, text, NULL);
    size_t earlier = 0;
    if (changes_find(changes, copy, &earlier))
        changes_remove(changes, earlier);
    g_ptr_array_add(changes->items, copy);
    if (copy->op != CHANGE_UNDO) // each undo goes one step further back
        g_hash_table_insert(changes->by_target, target_of(copy), copy);
}

void changes_add_all(Changes *changes, const Changes *others) {
    for (size_t i = 0; i < changes_count(others); i++)
        changes_add(changes, changes_get(others, i));
}

size_t changes_count(const Changes *changes) {
    return changes->items->len;
}

const Change *changes_get(const Changes *changes, size_t index) {
    return changes->items->pdata[index];
}

void changes_remove(Changes *changes, size_t index) {
    g_autofree char *target = target_of(changes_get(changes, index));
    g_hash_table_remove(changes->by_target, target);
    g_ptr_array_remove_index(changes->items, index);
}

static void add_word(GString *line, const char *option, const char *value) {
    if (!value)
        return;
    g_autofree char *word = text_shell_word(value);
    if (option)
        g_string_append_printf(line, " --%s", option);
    g_string_append_printf(line, " %s", word);
}

static void add_words(GString *line, const char *option, Strings values) {
    for (size_t i = 0; i < values.count; i++)
        add_word(line, option, values.items[i]);
}

char *change_command(const Change *change) {
    GString *line = g_string_new(commands[change->op]);
    add_word(line, NULL, change->path);
    add_word(line, NULL, change->bundle);
    add_word(line, NULL, change->name);
    add_word(line, NULL, change->key);
    if (change->op == CHANGE_PEER_APPROVE) {
        add_word(line, NULL, change->value);
        add_word(line, NULL, change->kind);
    } else {
        add_word(line, change->op == CHANGE_CREDENTIAL_SET ? "kind" : NULL, change->kind);
        add_word(line, NULL, change->value);
    }
    add_word(line, "every", change->every);
    add_word(line, "digest", change->digest);
    add_words(line, "withhold", change->withhold);
    add_words(line, "host", change->hosts);
    if (change->platform)
        g_string_append(line, " --platform");
    if (change->any_host)
        g_string_append(line, " --any-host");
    add_word(line, "for", change->duration);
    return g_string_free(line, false);
}
