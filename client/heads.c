#include "client/heads.h"

#include "base/file.h"
#include "base/paths.h"
#include "client/client_private.h"
#include "client/shapes.h"

#define HEAD_LIMIT (1 << 20)

static char *head_path(const Client *client) {
    g_autofree char *name =
        client_address(client) ? g_uri_escape_string(client_location(client), ":", false) : NULL;
    g_autofree char *file = g_strdup_printf("heads/%s.json", name ? name : "local");
    return paths_state(file);
}

char *head_load(const Client *client, Error **error) {
    g_autofree char *path = head_path(client);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return NULL;
    g_autoptr(json_t) head = json_parse_file(path, HEAD_LIMIT, error);
    return head ? json_format(head) : NULL;
}

bool head_save(const Client *client, const char *json, Error **error) {
    g_autofree char *path = head_path(client);
    return file_write_private(path, json, strlen(json), error);
}

static const LedgerHead *load_decoded(const Client *client, Error **error) {
    g_autofree char *text = head_load(client, error);
    return text ? model_decode(&ledger_head_shape, text, error) : NULL;
}

static LedgerChain chain_named(const LedgerHead *head, const char *name) {
    for (size_t i = 0; head && i < head->chains.count; i++)
        if (g_str_equal(head->chains.items[i].name, name))
            return head->chains.items[i];
    return (LedgerChain){0};
}

// Of the refusals only the length can be compared, since pruning moves their hashes.
static bool continues(const LedgerHead *saved, const LedgerHead *head) {
    LedgerChain chain = chain_named(saved, "changes");
    return g_str_equal(saved->key, head->key) &&
           (chain.seq == 0 || g_str_equal(chain.hash, head->hash_at)) &&
           chain_named(head, "refusals").seq >= chain_named(saved, "refusals").seq;
}

// Best effort: `ledger verify` reports what goes wrong here, where somebody is looking.
static void on_head(void *data, const void *head, const Error *error) {
    g_autoptr(Error) unreadable = NULL;
    const LedgerHead *saved = load_decoded(data, &unreadable);
    if (!error && !unreadable && (!saved || continues(saved, head))) {
        g_autoptr(json_t) signed_part = model_parse(head);
        json_object_del(signed_part, "hash_at");
        g_autofree char *json = json_format(signed_part);
        head_save(data, json, NULL);
    }
    model_unref(saved);
}

void head_remember(Client *client) {
    const LedgerHead *saved = load_decoded(client, NULL);
    client_ledger_head_at(client, chain_named(saved, "changes").seq, on_head, client);
    model_unref(saved);
}
