// Credentials. A secret comes from a prompt or standard input, so that it is in no process list and
// no history.
#include <unistd.h>

#include "base/file.h"
#include "tui/actions/groups.h"
#include "tui/actions/values.h"

#define SECRETS_LIMIT (1 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct {
    GArray *fields, *secrets; // of Pair
    Strings secret_names;
} Draft;

static void draft_free(void *data) {
    Draft *draft = data;
    g_array_unref(draft->fields);
    g_array_unref(draft->secrets);
    g_free(draft);
}

static PairList pairs_of(const GArray *array) {
    return (PairList){(const Pair *)array->data, array->len};
}

static const char *keep_stripped(Invocation *invocation, const char *text, size_t length) {
    return g_strstrip(invocation_keep(invocation, g_strndup(text, length), g_free));
}

static bool is_taken(const Draft *draft, const char *name) {
    PairList fields = pairs_of(draft->fields);
    for (size_t i = 0; i < fields.count; i++)
        if (g_str_equal(fields.items[i].name, name))
            return true;
    return g_strv_contains(draft->secret_names.items, name);
}

static bool read_fields(Invocation *invocation, Draft *draft, Error **error) {
    for (const char *const *field = invocation_values(invocation, "field").items; *field; field++) {
        const char *equals = strchr(*field, '=');
        if (!equals || equals == *field)
            return error_set(error, ERROR_INPUT, "--field takes NAME=VALUE");
        Pair pair = {keep_stripped(invocation, *field, equals - *field),
                     keep_stripped(invocation, equals + 1, strlen(equals + 1))};
        if (is_taken(draft, pair.name))
            return error_set(error, ERROR_INPUT, "the field '%s' is given twice", pair.name);
        g_array_append_val(draft->fields, pair);
    }
    return true;
}

static bool check_secret_names(const Invocation *invocation, Strings names, Error **error) {
    for (const char *const *word = invocation_values(invocation, "secret").items; *word; word++)
        if (strchr(*word, '='))
            return error_set(
                error, ERROR_INPUT,
                "--secret takes a field's name alone; its value comes from a prompt or "
                "standard input, where other users cannot see it");
    for (size_t i = 0; i < names.count; i++)
        if (g_strv_contains(names.items + i + 1, names.items[i]))
            return error_set(error, ERROR_INPUT, "the field '%s' is given twice", names.items[i]);
    return true;
}

static bool add_secret(Invocation *invocation, const char *value, Error **error) {
    Draft *draft = invocation_state(invocation);
    Pair pair = {draft->secret_names.items[draft->secrets->len],
                 keep_stripped(invocation, value, strlen(value))};
    if (!*pair.value)
        return error_set(error, ERROR_INPUT, "the secret '%s' is empty", pair.name);
    if (!g_utf8_validate(pair.value, -1, NULL))
        return error_set(error, ERROR_INPUT, "the secret '%s' is not UTF-8 text", pair.name);
    g_array_append_val(draft->secrets, pair);
    return true;
}

// One secret is the whole input, which may be a key of many lines; several are a line each.
static bool read_piped_secrets(Invocation *invocation, size_t count, Error **error) {
    g_autoptr(GBytes) bytes =
        file_read_descriptor(STDIN_FILENO, "standard input", SECRETS_LIMIT, error);
    if (!bytes)
        return false;
    gsize size = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    if (size > 0 && !g_utf8_validate_len(data, size, NULL))
        return error_set(error, ERROR_INPUT, "standard input is not UTF-8 text");
    g_autoptr(GString) text = g_string_new_len(data, size);
    if (g_str_has_prefix(text->str, BYTE_ORDER_MARK))
        g_string_erase(text, 0, strlen(BYTE_ORDER_MARK));
    g_string_replace(text, "\r\n", "\n", 0);
    if (count == 1)
        return add_secret(invocation, text->str, error);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text->str), "\n", -1);
    if (g_strv_length(lines) != count)
        return error_set(error, ERROR_INPUT,
                         "%zu secrets need a line each on standard input, which has %u", count,
                         g_strv_length(lines));
    for (char **line = lines; *line; line++)
        if (!add_secret(invocation, *line, error))
            return false;
    return true;
}

static void propose(Invocation *invocation, const Draft *draft) {
    g_autoptr(Changes) changes = changes_new();
    changes_add(changes, &(Change){
                             CHANGE_CREDENTIAL_SET,
                             .name = invocation_operand(invocation, 0),
                             .kind = invocation_option(invocation, "kind"),
                             .hosts = value_list(invocation, "host"),
                             .fields = pairs_of(draft->fields),
                             .secrets = pairs_of(draft->secrets),
                         });
    invocation_propose(invocation, changes);
}

static void on_secret(Invocation *invocation, const char *value);

static void ask_or_propose(Invocation *invocation) {
    const Draft *draft = invocation_state(invocation);
    const char *next = draft->secret_names.items[draft->secrets->len];
    if (next)
        invocation_ask_secret(invocation, next, on_secret);
    else
        propose(invocation, draft);
}

static void on_secret(Invocation *invocation, const char *value) {
    g_autoptr(Error) error = NULL;
    if (add_secret(invocation, value, &error))
        ask_or_propose(invocation);
    else
        invocation_finish(invocation, error);
}

static void credential_set(Invocation *invocation) {
    Draft *draft = invocation_keep(invocation, g_new(Draft, 1), draft_free);
    *draft = (Draft){g_array_new(false, false, sizeof(Pair)),
                     g_array_new(false, false, sizeof(Pair)), value_list(invocation, "secret")};
    invocation_set_state(invocation, draft);
    size_t secrets = draft->secret_names.count;
    bool piped = secrets > 0 && invocation_frontend(invocation)->is_shell && !isatty(STDIN_FILENO);

    g_autoptr(Error) error = NULL;
    if (check_secret_names(invocation, draft->secret_names, &error) &&
        read_fields(invocation, draft, &error) &&
        (!piped || read_piped_secrets(invocation, secrets, &error)))
        ask_or_propose(invocation);
    else
        invocation_finish(invocation, error);
}

static bool credential_remove(Invocation *invocation, Changes *changes,
                              Error **error G_GNUC_UNUSED) {
    return add_named(CHANGE_CREDENTIAL_REMOVE, invocation, changes);
}

const Action credential_actions[] = {
    {
        "credential set",
        "ID",
        "store a credential, bound to the hosts that it belongs to",
        .details =
            "A new credential needs --kind and --host; an existing one keeps what is left out. "
            "Each secret is asked for without echo. From a pipe, one secret is the whole "
            "input and several are a line each; space around a value is dropped.",
        .examples = "credential set crm --kind api --host api.crm.test --secret token\n"
                    "credential set crm --secret token\n"
                    "credential set ai --kind openai --host api.openai.com --field model=small "
                    "--secret api_key",
        .options = OPTIONS({"kind", "KIND", "the kind that the bundle asks for"},
                           {"host", "HOST", "where its secrets may be sent", .repeats = true},
                           {"field", "NAME=VALUE", "a field that is no secret", .repeats = true},
                           {"secret", "NAME", "a secret field", .repeats = true}),
        .traits = ACTION_PREVIEWS,
        .run = credential_set,
    },
    {
        "credential list",
        "",
        "list the credentials, without their secrets",
        .examples = "credential list",
        .view = "credentials",
        .fetch = client_credentials,
    },
    {
        "credential remove",
        "ID",
        "delete a credential",
        .examples = "credential remove crm",
        .build = credential_remove,
    },
    {NULL},
};
