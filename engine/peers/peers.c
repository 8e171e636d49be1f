#include "engine/peers/peers.h"

#include <string.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"
#include "engine/store/commit.h"

#define PENDING_MS (10 * MS_PER_MINUTE)
#define TABLE "peer"
// Peers belong to the engine; their records stand in the history of the project that always exists.
#define PROJECT "default"
enum { MOST_PENDING = 32, LONGEST_NAME = 64 };

struct Peers {
    Store *store;
    GHashTable *approved, *pending; // key -> Peer
    GQueue approving;               // Approval, until it is recorded
    int64_t revision;
    LoopCall *changed;
    void *data;
};

static Peer *peer_new(const char *key, const char *name, Role role) {
    Peer *peer = g_new(Peer, 1);
    *peer = (Peer){
        .key = g_strdup(key), .name = g_strdup(name), .role = role, .since = clock_wall_ms()};
    return peer;
}

static void peer_free(void *data) {
    Peer *peer = data;
    g_free(peer->key);
    g_free(peer->name);
    g_free(peer->code);
    g_free(peer);
}

static bool load_peer(G_GNUC_UNUSED const char *project, const char *key, const char *value,
                      void *data, Error **error) {
    Peers *peers = data;
    g_autoptr(json_t) row = json_parse(value, strlen(value), "a stored peer", error);
    const char *name, *role_text;
    json_int_t since;
    Role role;
    if (json_unpack(row, "{ss ss sI}", "name", &name, "role", &role_text, "since", &since) != 0 ||
        !role_parse(role_text, &role, error))
        return error_set(error, ERROR_FAILED, "the stored peer %s is damaged", key);
    Peer *peer = peer_new(key, name, role);
    peer->since = since;
    g_hash_table_replace(peers->approved, peer->key, peer);
    return true;
}

Peers *peers_open(Store *store, LoopCall *changed, void *data, Error **error) {
    Peers *peers = g_new(Peers, 1);
    *peers = (Peers){.store = store,
                     .approved = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, peer_free),
                     .pending = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, peer_free),
                     .changed = changed,
                     .data = data};
    if (!store_each_row(store, TABLE, load_peer, peers, error))
        g_clear_pointer(&peers, peers_close);
    return peers;
}

void peers_close(Peers *peers) {
    g_hash_table_unref(peers->approved);
    g_hash_table_unref(peers->pending);
    g_free(peers);
}

int64_t peers_revision(const Peers *peers) {
    return peers->revision;
}

const Peer *peers_approved(const Peers *peers, const char *key) {
    return g_hash_table_lookup(peers->approved, key);
}

static gboolean has_name(G_GNUC_UNUSED void *key, void *peer, void *name) {
    return g_ascii_strcasecmp(((Peer *)peer)->name, name) == 0;
}

const Peer *peers_named(const Peers *peers, const char *name, Error **error) {
    const Peer *peer = g_hash_table_find(peers->approved, has_name, (void *)name);
    if (!peer)
        error_set(error, ERROR_NOT_FOUND, "no paired peer is named '%s'", name);
    return peer;
}

static gboolean has_given_up(G_GNUC_UNUSED void *key, void *peer, G_GNUC_UNUSED void *data) {
    return ((Peer *)peer)->gives_up <= clock_steady_ms();
}

static GHashTable *still_pending(Peers *peers) {
    g_hash_table_foreach_remove(peers->pending, has_given_up, NULL);
    return peers->pending;
}

const Peer *peers_pending(Peers *peers, const char *key) {
    return g_hash_table_lookup(still_pending(peers), key);
}

static gboolean has_code(G_GNUC_UNUSED void *key, void *peer, void *typed) {
    const char *left = ((Peer *)peer)->code, *right = typed;
    for (;; left++, right++) {
        left += strspn(left, "- ");
        right += strspn(right, "- ");
        if (*left != g_ascii_toupper(*right) || !*left)
            return !*left && !*right;
    }
}

const Peer *peers_pending_with_code(Peers *peers, const char *code, Error **error) {
    const Peer *peer = g_hash_table_find(still_pending(peers), has_code, (void *)code);
    if (!peer)
        error_set(error, ERROR_NOT_FOUND,
                  "no pending pairing has the code %s. It may have expired; if the two ends show "
                  "different codes, something is between them",
                  code);
    return peer;
}

static void collect(G_GNUC_UNUSED void *key, void *peer, void *list) {
    g_ptr_array_add(list, peer);
}

static int compare_peers(const void *a, const void *b) {
    const Peer *left = *(const Peer *const *)a, *right = *(const Peer *const *)b;
    return !left->code != !right->code ? !left->code - !right->code
                                       : strcmp(left->name, right->name);
}

GPtrArray *peers_list(Peers *peers) {
    GPtrArray *list = g_ptr_array_new();
    g_hash_table_foreach(still_pending(peers), collect, list);
    g_hash_table_foreach(peers->approved, collect, list);
    g_ptr_array_sort(list, compare_peers);
    return list;
}

bool peers_ask(Peers *peers, const char *key, const char *name, const char *code, Error **error) {
    if (!*name || strlen(name) > LONGEST_NAME ||
        name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._@-")])
        return error_set(error, ERROR_INPUT, "name: use 1 to %d letters, digits and . _ @ -",
                         LONGEST_NAME);
    if (!peers_pending(peers, key) && g_hash_table_size(peers->pending) >= MOST_PENDING)
        return error_set(error, ERROR_LIMIT,
                         "%d pairings are already pending; try again when they expire, within %s",
                         MOST_PENDING, duration_format(PENDING_MS).text);
    Peer *peer = peer_new(key, name, ROLE_STRANGER);
    peer->code = g_strdup(code);
    peer->gives_up = clock_steady_ms() + PENDING_MS;
    g_hash_table_replace(peers->pending, peer->key, peer);
    peers->changed(peers->data);
    return true;
}

static Commit *commit_for(const Peer *peer, bool approve, const char *actor) {
    g_autoptr(json_t) row = json_pack("{ss ss ss sI}", "key", peer->key, "name", peer->name, "role",
                                      role_name(peer->role), "since", (json_int_t)peer->since);
    g_autofree char *detail = json_format(row);
    g_autofree char *summary = g_strdup_printf(
        "%s the peer %s as %s", approve ? "approve" : "revoke", peer->name, role_name(peer->role));
    Commit *commit = commit_new();
    if (approve)
        commit_put(commit, TABLE, PROJECT, peer->key, detail);
    else
        commit_delete(commit, TABLE, PROJECT, peer->key);
    commit_record(commit, &(Record){.actor = actor,
                                    .op = approve ? "peer_approve" : "peer_revoke",
                                    .summary = summary,
                                    .detail = detail});
    return commit;
}

typedef struct {
    Peers *peers;
    Peer *peer;
    StoreDone *done;
    void *data;
    bool revoked; // while it was on its way to the disk
} Approval;

static void on_approval_recorded(const Error *error, void *data) {
    g_autofree Approval *approval = data;
    Peers *peers = approval->peers;
    g_queue_remove(&peers->approving, approval);
    if (error || approval->revoked) {
        peer_free(approval->peer);
    } else {
        g_hash_table_remove(peers->pending, approval->peer->key);
        g_hash_table_replace(peers->approved, approval->peer->key, approval->peer);
        peers->revision++;
        peers->changed(peers->data);
    }
    approval->done(error, approval->data);
}

void peers_approve(Peers *peers, const Peer *pending, Role role, const char *actor, StoreDone *done,
                   void *data) {
    Approval *approval = g_new(Approval, 1);
    *approval = (Approval){peers, peer_new(pending->key, pending->name, role), done, data};
    g_queue_push_tail(&peers->approving, approval);
    peers->revision++;
    store_commit(peers->store, commit_for(approval->peer, true, actor), COMMIT_OR_DROP,
                 on_approval_recorded, approval);
}

void peers_revoke(Peers *peers, const Peer *approved, const char *actor, StoreDone *done,
                  void *data) {
    store_commit(peers->store, commit_for(approved, false, actor), COMMIT_OR_RETRY, done, data);
    for (const GList *link = peers->approving.head; link; link = link->next) {
        Approval *approval = link->data;
        approval->revoked |= g_str_equal(approval->peer->key, approved->key);
    }
    g_hash_table_remove(peers->approved, approved->key);
    peers->revision++;
    peers->changed(peers->data);
}
