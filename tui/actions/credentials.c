// Credentials. A secret comes from a prompt or standard input, so that it is in no process list and
// no history.
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "tui/actions/groups.h"
#include "tui/actions/values.h"

#define SECRETS_LIMIT (1 << 20)

typedef struct {
    PairList fields;
    Strings secret_names;
    Pair *secrets; // room for all; `given` of them are filled
    size_t given;
} Draft;

static bool check_secret_names(const Invocation *invocation, const Draft *draft, Error **error) {
    for (const char *const *word = invocation_values(invocation, "secret").items; *word; word++)
        if (strchr(*word, '='))
            return error_set(
                error, ERROR_INPUT,
                "--secret takes a field's name alone; its value comes from a prompt or "
                "standard input, where other users cannot see it");
    const char *const *names = draft->secret_names.items;
    for (size_t i = 0; names[i]; i++)
        if (g_strv_contains(names + i + 1, names[i]))
            return error_set(error, ERROR_INPUT, "--secret: '%s' is given twice", names[i]);
    for (size_t i = 0; i < draft->fields.count; i++)
        if (g_strv_contains(names, draft->fields.items[i].name))
            return error_set(error, ERROR_INPUT, "'%s' is given as both --field and --secret",
                             draft->fields.items[i].name);
    return true;
}

static bool add_secret(Invocation *invocation, const char *value, Error **error) {
    Draft *draft = invocation_state(invocation);
    Pair pair = {draft->secret_names.items[draft->given],
                 invocation_keep(invocation, g_strstrip(g_strdup(value)), g_free)};
    if (!*pair.value)
        return error_set(error, ERROR_INPUT, "the secret '%s' is empty", pair.name);
    if (!g_utf8_validate(pair.value, -1, NULL))
        return error_set(error, ERROR_INPUT, "the secret '%s' is not UTF-8 text", pair.name);
    draft->secrets[draft->given++] = pair;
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
                             .fields = draft->fields,
                             .secrets = {draft->secrets, draft->given},
                         });
    invocation_propose(invocation, changes);
}

static void on_secret(Invocation *invocation, const char *value);

static void ask_or_propose(Invocation *invocation) {
    const Draft *draft = invocation_state(invocation);
    const char *next = draft->secret_names.items[draft->given];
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
    g_autoptr(Error) error = NULL;
    Strings names = value_list(invocation, "secret");
    Draft *draft = invocation_keep(invocation, g_new(Draft, 1), g_free);
    *draft = (Draft){value_pairs(invocation, "field", &error), names,
                     invocation_keep(invocation, g_new(Pair, names.count), g_free)};
    invocation_set_state(invocation, draft);
    bool piped =
        names.count > 0 && invocation_frontend(invocation)->is_shell && !isatty(STDIN_FILENO);
    if (!error && check_secret_names(invocation, draft, &error) &&
        (!piped || read_piped_secrets(invocation, names.count, &error)))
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
        .examples = "credential set crm --kind crm_api --host api.crm.test --secret token\n"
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
