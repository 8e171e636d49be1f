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

static bool chain_continues(const LedgerChain *saved, const LedgerHead *head) {
    for (size_t i = 0; i < head->chains.count; i++) {
        const LedgerChain *chain = &head->chains.items[i];
        if (g_str_equal(chain->name, saved->name))
            return chain->seq > saved->seq ||
                   (chain->seq == saved->seq && g_str_equal(chain->hash, saved->hash));
    }
    return false;
}

static bool head_continues(const char *saved_json, const LedgerHead *head) {
    g_autoptr(json_t) json = json_parse(saved_json, strlen(saved_json), "head", NULL);
    const LedgerHead *saved = model_decode(&ledger_head_shape, json, NULL);
    bool continues = saved && g_str_equal(saved->key, head->key);
    for (size_t i = 0; continues && i < saved->chains.count; i++)
        continues = chain_continues(&saved->chains.items[i], head);
    model_unref(saved);
    return continues;
}

// Best effort: `ledger verify` reports what goes wrong here, where somebody is looking.
static void on_head(void *data, const void *head, const Error *error) {
    g_autoptr(Error) unreadable = NULL;
    g_autofree char *saved = head_load(data, &unreadable);
    if (error || unreadable || (saved && !head_continues(saved, head)))
        return;
    g_autofree char *json = model_json(head);
    head_save(data, json, NULL);
}

void head_remember(Client *client) {
    client_ledger_head(client, on_head, client);
}
