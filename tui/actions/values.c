#include "tui/actions/values.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/json_weight.h"
#include "base/text.h"
#include "tui/actions/arguments.h"

#define JSON_LIMIT (64 << 20)

const char *value_path(Invocation *invocation, const char *text) {
    if (!text)
        return NULL;
    g_autofree char *path =
        invocation_frontend(invocation)->is_shell ? g_strdup(text) : expand_home(text);
    // After a symbolic link, only the kernel knows where ".." leads.
    char *resolved = strstr(path, "..") ? realpath(path, NULL) : NULL;
    return invocation_keep(invocation, resolved ? resolved : g_canonicalize_filename(path, NULL),
                           g_free);
}

const char *value_engine_path(Invocation *invocation, const char *text, Error **error) {
    if (text && !*text)
        error_set(error, ERROR_INPUT, "the path is empty");
    if (!client_is_remote(invocation_client(invocation)))
        return value_path(invocation, text);
    if (text && !g_path_is_absolute(text))
        error_set(error, ERROR_INPUT,
                  "%s: a remote engine opens this on its own machine, so give its full path there",
                  text);
    return text;
}

static json_t *parse_standard_input(Invocation *invocation, Error **error) {
    if (!invocation_frontend(invocation)->is_shell) {
        error_set(error, ERROR_INPUT, "'-' reads standard input, which works in a shell only");
        return NULL;
    }
    g_autoptr(GBytes) bytes =
        file_read_descriptor(STDIN_FILENO, "standard input", JSON_LIMIT, error);
    return bytes ? json_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
                              "standard input", error)
                 : NULL;
}

// What only just parses would no longer do so inside a request.
static const char *keep_json(Invocation *invocation, const json_t *json, const char *name,
                             Error **error) {
    if (json_weigh(json, G_MAXINT64).too_deep) {
        error_set(error, ERROR_INPUT, "%s: nested more than %d levels deep", name,
                  WEIGHT_MAX_DEPTH);
        return NULL;
    }
    return json ? invocation_keep(invocation, json_format(json), g_free) : NULL;
}

static const char *input_name(const char *file) {
    return g_str_equal(file, "-") ? "standard input" : file;
}

const char *value_json_file(Invocation *invocation, const char *file, Error **error) {
    if (!file)
        return NULL;
    g_autoptr(json_t) json = g_str_equal(file, "-")
                                 ? parse_standard_input(invocation, error)
                                 : json_parse_file(value_path(invocation, file), JSON_LIMIT, error);
    return keep_json(invocation, json, input_name(file), error);
}

const char *value_json_option(Invocation *invocation, const char *option, Error **error) {
    const char *text = invocation_option(invocation, option);
    if (!text)
        return NULL;
    if (*text == '@' || g_str_equal(text, "-"))
        return value_json_file(invocation, text + (*text == '@'), error);
    g_autofree char *name = g_strconcat("--", option, NULL);
    g_autoptr(json_t) json = json_parse(text, strlen(text), name, error);
    return keep_json(invocation, json, name, error);
}

static char *option_stripped(const Invocation *invocation, const char *option) {
    const char *text = invocation_option(invocation, option);
    return text ? g_strstrip(g_strdup(text)) : NULL;
}

int value_choice(Invocation *invocation, const char *option, const char *const *names,
                 Error **error) {
    g_autofree char *text = option_stripped(invocation, option);
    if (!text)
        return 0;
    for (int i = 0; names[i]; i++)
        if (g_ascii_strcasecmp(text, names[i]) == 0)
            return i;
    g_autofree char *choices = g_strjoinv(", ", (char **)names);
    error_set(error, ERROR_INPUT, "--%s: '%s' is not one of: %s", option, text, choices);
    return 0;
}

int64_t value_count(Invocation *invocation, const char *option, Error **error) {
    g_autofree char *text = option_stripped(invocation, option);
    gint64 count = 0;
    if (text && !g_ascii_string_to_signed(text, 10, 1, G_MAXINT64, &count, NULL))
        error_set(error, ERROR_INPUT, "--%s: '%s' is not a whole number above zero", option, text);
    return count;
}

int64_t value_time(Invocation *invocation, const char *option, Error **error) {
    g_autofree char *text = option_stripped(invocation, option);
    int64_t ms = 0;
    if (!text || timestamp_parse(text, &ms, NULL))
        return ms;
    if (duration_parse(text, &ms, NULL))
        return clock_wall_ms() - ms;
    error_set(error, ERROR_INPUT,
              "--%s: '%s' is neither a time such as 2027-01-31T09:00 nor an age such as 24h",
              option, text);
    return 0;
}

Strings value_list(Invocation *invocation, const char *option) {
    g_autofree char *joined = g_strjoinv(",", (char **)invocation_values(invocation, option).items);
    GStrv items = invocation_keep(invocation, text_split_list(joined), (GDestroyNotify)g_strfreev);
    return (Strings){(const char *const *)items, g_strv_length(items)};
}

static const char *keep_stripped(Invocation *invocation, char *text) {
    return g_strstrip(invocation_keep(invocation, text, g_free));
}

PairList value_pairs(Invocation *invocation, const char *option, Error **error) {
    Strings words = invocation_values(invocation, option);
    Pair *pairs = invocation_keep(invocation, g_new(Pair, words.count), g_free);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i], *end = word + strcspn(word, "=");
        pairs[i] = (Pair){keep_stripped(invocation, g_strndup(word, end - word)),
                          keep_stripped(invocation, g_strdup(*end ? end + 1 : ""))};
        if (!*end || !*pairs[i].name)
            error_set(error, ERROR_INPUT, "--%s takes NAME=VALUE", option);
        else if (!g_hash_table_add(names, (void *)pairs[i].name))
            error_set(error, ERROR_INPUT, "--%s: '%s' is given twice", option, pairs[i].name);
    }
    return (PairList){pairs, words.count};
}

bool add_document(ChangeOp op, Invocation *invocation, Changes *changes, Error **error) {
    const char *file = invocation_operand(invocation, 0);
    const char *document = value_json_file(invocation, file, error);
    if (!document)
        return false;
    invocation_blame(invocation, input_name(file));
    changes_add(changes, &(Change){op, .document = document});
    return true;
}

bool add_named(ChangeOp op, Invocation *invocation, Changes *changes) {
    changes_add(changes, &(Change){op, .name = invocation_operand(invocation, 0)});
    return true;
}
