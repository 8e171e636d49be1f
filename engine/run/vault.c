#include "engine/run/vault.h"

#include <string.h>
#include <sys/random.h>

#include "base/file.h"

// A handle is the prefix, a tag of the credential's id, and a keyed digest. Its letters, digits and
// hyphens come through every encoding of a URL or JSON unchanged.
#define PREFIX "cordon-secret-"

enum {
    KEY_BYTES = 32,
    PREFIX_LENGTH = sizeof PREFIX - 1,
    TAG_DIGITS = 8,
    DIGEST_DIGITS = 24,
    HANDLE_LENGTH = PREFIX_LENGTH + TAG_DIGITS + DIGEST_DIGITS,
};

struct Vault {
    GBytes *key;
    Redactor *redactor;
    GHashTable *known; // handle -> Secret, for those that were looked up in `known_in`
    Policy *known_in;
};

typedef struct {
    const Credential *credential;
    const char *value;
} Secret;

static GBytes *read_key(const char *path, Error **error) {
    g_autoptr(GBytes) key = file_read(path, KEY_BYTES, error);
    if (key && g_bytes_get_size(key) == KEY_BYTES)
        return g_steal_pointer(&key);
    error_set(error, ERROR_INPUT,
              "%s: not a key of %d bytes; restore it, or remove it, which voids stored handles",
              path, KEY_BYTES);
    return NULL;
}

GBytes *vault_key_load(const char *path, Error **error) {
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return read_key(path, error);
    char key[KEY_BYTES];
    if (getrandom(key, sizeof key, 0) != sizeof key) {
        error_set_errno(error, ERROR_FAILED, "cannot make %s", path);
        return NULL;
    }
    return file_write_private(path, key, sizeof key, error) ? g_bytes_new(key, sizeof key) : NULL;
}

Vault *vault_new(GBytes *key) {
    Vault *vault = g_new(Vault, 1);
    *vault = (Vault){g_bytes_ref(key), redactor_new(),
                     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return vault;
}

void vault_free(Vault *vault) {
    g_bytes_unref(vault->key);
    redactor_free(vault->redactor);
    g_hash_table_unref(vault->known);
    g_clear_pointer(&vault->known_in, policy_unref);
    g_free(vault);
}

Redactor *vault_redactor(const Vault *vault) {
    return vault->redactor;
}

static bool is_url(const char *text) {
    return g_str_has_prefix(text, "https://") || g_str_has_prefix(text, "http://");
}

void vault_protect(Vault *vault, const Credential *credential) {
    GHashTableIter each;
    void *secret;
    g_hash_table_iter_init(&each, credential->secrets);
    while (g_hash_table_iter_next(&each, NULL, &secret)) {
        redactor_add(vault->redactor, secret);
        // Of a secret that is a whole URL, an origin sees and echoes only the path.
        const char *path = is_url(secret) ? strchr(strstr(secret, "//") + 2, '/') : NULL;
        if (path && path[1])
            redactor_add(vault->redactor, path);
    }
}

char *vault_handle(const Vault *vault, const char *project, const Credential *credential,
                   const char *field) {
    g_autofree char *name = g_strjoin("\n", project, credential->id, field, NULL);
    size_t key_size;
    const guchar *key = g_bytes_get_data(vault->key, &key_size);
    g_autofree char *digest = g_compute_hmac_for_string(G_CHECKSUM_SHA256, key, key_size, name, -1);
    return g_strdup_printf(PREFIX "%0*x%.*s", TAG_DIGITS, g_str_hash(credential->id), DIGEST_DIGITS,
                           digest);
}

static void learn_handles(Vault *vault, const Policy *policy, const Credential *credential) {
    GHashTableIter each;
    void *field, *value;
    g_hash_table_iter_init(&each, credential->secrets);
    while (g_hash_table_iter_next(&each, &field, &value))
        g_hash_table_insert(vault->known, vault_handle(vault, policy->project, credential, field),
                            g_memdup2(&(Secret){credential, value}, sizeof(Secret)));
}

static const Secret *look_up(Vault *vault, const Policy *policy, const char *handle) {
    if (vault->known_in != policy) {
        g_hash_table_remove_all(vault->known);
        g_clear_pointer(&vault->known_in, policy_unref);
        vault->known_in = policy_ref(policy);
    }
    if (!g_hash_table_contains(vault->known, handle)) {
        g_autofree char *tag = g_strndup(handle + PREFIX_LENGTH, TAG_DIGITS);
        guint64 hash = g_ascii_strtoull(tag, NULL, 16);
        GHashTableIter each;
        void *id, *credential;
        g_hash_table_iter_init(&each, policy->tables[TABLE_CREDENTIALS]);
        while (g_hash_table_iter_next(&each, &id, &credential))
            if (g_str_hash(id) == hash)
                learn_handles(vault, policy, credential);
    }
    return g_hash_table_lookup(vault->known, handle);
}

// NULL where `text`, of `size` bytes, does not start with the handle of a secret.
static const char *take_secret(Filling *filling, const char *text, size_t size) {
    if (size < HANDLE_LENGTH || memcmp(text, PREFIX, PREFIX_LENGTH) != 0)
        return NULL;
    g_autofree char *handle = g_strndup(text, HANDLE_LENGTH);
    if (strspn(handle + PREFIX_LENGTH, "0123456789abcdef") != TAG_DIGITS + DIGEST_DIGITS)
        return NULL;
    const Secret *secret = look_up(filling->vault, filling->policy, handle);
    if (!secret) {
        error_set(&filling->error, ERROR_FAILED,
                  "the request holds the handle of a secret that project '%s' does not have",
                  filling->policy->project);
        return NULL;
    }
    const char *id = secret->credential->id;
    if (!g_ptr_array_find_with_equal_func(filling->carried, id, g_str_equal, NULL)) {
        g_ptr_array_add(filling->carried, g_strdup(id));
        vault_protect(filling->vault, secret->credential);
    }
    return secret->value;
}

static void append_quoted(GString *out, const char *secret, Quoting quoting) {
    if (quoting == QUOTING_NONE) {
        g_string_append(out, secret);
    } else if (quoting == QUOTING_JSON) {
        g_autoptr(GString) quoted = g_string_new(NULL);
        json_append_string(quoted, secret, -1);
        g_string_append_len(out, quoted->str + 1, (gssize)quoted->len - 2);
    } else {
        const char *plain = quoting == QUOTING_PATH ? G_URI_RESERVED_CHARS_ALLOWED_IN_PATH : NULL;
        g_string_append_uri_escaped(out, secret, plain, FALSE);
    }
}

void vault_fill(Filling *filling, GString *out, const char *text, size_t size, Quoting quoting) {
    const char *end = text + size, *found;
    while (!filling->error && (found = memmem(text, (size_t)(end - text), PREFIX, PREFIX_LENGTH))) {
        const char *secret = take_secret(filling, found, (size_t)(end - found));
        const char *kept_end = secret ? found : found + PREFIX_LENGTH;
        g_string_append_len(out, text, kept_end - text);
        if (secret)
            append_quoted(out, secret, quoting);
        text = secret ? found + HANDLE_LENGTH : kept_end;
    }
    g_string_append_len(out, text, end - text);
}

const char *vault_leading_url(Filling *filling, const char *text, const char **rest) {
    const char *secret = take_secret(filling, text, strlen(text));
    if (!secret || !is_url(secret))
        return NULL;
    *rest = text + HANDLE_LENGTH;
    return secret;
}
