// Pairing, the list of peers, and approving or revoking one.
#include "engine/api/peers.h"

#include <string.h>

#include "base/clock.h"
#include "engine/api/areas.h"
#include "engine/api/remote.h"
#include "engine/api/server.h"
#include "engine/peers/peers.h"

#define TOKEN_PREFIX "peer:"

// An approval, or with ROLE_STRANGER a revocation.
typedef struct {
    const Peer *peer;
    Role role;
} PeerChange;

static const char *const role_powers[] = {
    [ROLE_VIEWER] = "see every project's bundles, policy and refusals",
    [ROLE_RUNNER] = "run every project's bundles and pipelines",
    [ROLE_OPERATOR] =
        "change every project's policy, install from this machine's files, and run code",
};

static void reply_standing(Request *request, const char *key) {
    Peers *peers = request_engine(request)->peers;
    const Peer *approved = peers_approved(peers, key);
    const char *state = peers_pending(peers, key) ? "pending" : approved ? "approved" : "unknown";
    reply_json(request, json_pack("{ss ss?}", "state", state, "role",
                                  approved ? role_name(approved->role) : NULL));
}

static void answer_pairing(Request *request, bool asking) {
    g_autoptr(Error) error = NULL;
    g_autofree char *key = remote_key(request);
    if (!key) {
        reply_problem(request, ERROR_INPUT, "pairing needs TLS; this socket's owner needs none");
        return;
    }
    if (asking) {
        const json_t *body = request_body(request, (const char *const[]){"name", NULL}, &error);
        const char *name = json_member_text(body, "name");
        g_autofree char *code = remote_pairing_code(request);
        if (!body ||
            !peers_ask(request_engine(request)->peers, key, name ? name : "", code, &error)) {
            reply_error(request, error);
            return;
        }
    }
    reply_standing(request, key);
}

static void post_pair(Request *request) {
    answer_pairing(request, true);
}

static void get_pair(Request *request) {
    answer_pairing(request, false);
}

static void get_peers(Request *request) {
    g_autoptr(GPtrArray) peers = peers_list(request_engine(request)->peers);
    json_t *list = json_array();
    for (guint i = 0; i < peers->len; i++) {
        const Peer *peer = peers->pdata[i];
        int64_t expires = peer->code ? clock_wall_ms() + peer->gives_up - clock_steady_ms() : 0;
        json_array_append_new(
            list, json_pack("{ss ss ss ss? ss? so so}", "id", peer->key, "name", peer->name,
                            "state", peer->code ? "pending" : "approved", "role",
                            peer->code ? NULL : role_name(peer->role), "code", peer->code, "since",
                            json_of_time(peer->since), "expires", json_of_time(expires)));
    }
    reply_json(request, list);
}

static bool read_change(Peers *peers, const json_t *given, PeerChange *change, Error **error) {
    const char *op = json_member_text(given, "op"), *name = json_member_text(given, "name");
    const char *code = json_member_text(given, "value"), *role = json_member_text(given, "kind");
    *change = (PeerChange){.role = ROLE_STRANGER};
    if (g_strcmp0(op, "peer_revoke") == 0 && name)
        return json_check_keys(given, (const char *const[]){"op", "name", NULL}, error) &&
               (change->peer = peers_named(peers, name, error)) != NULL;
    if (g_strcmp0(op, "peer_approve") != 0 || !code || !role)
        return error_set(error, ERROR_INPUT,
                         "peer_approve takes value (the code) and kind (the role), and peer_revoke "
                         "takes name");
    if (!json_check_keys(given, (const char *const[]){"op", "value", "kind", NULL}, error) ||
        !role_parse(role, &change->role, error) ||
        !(change->peer = peers_pending_with_code(peers, code, error)))
        return false;
    const Peer *namesake = peers_named(peers, change->peer->name, NULL);
    return !namesake || strcmp(namesake->key, change->peer->key) == 0 ||
           error_set(error, ERROR_INPUT,
                     "a peer with another key is already named %s; revoke it, or pair with --name",
                     namesake->name);
}

// The token only names the change and the revision that it was previewed at. It need not be secret:
// whoever may apply it may also preview it.
static char *token_for(const Engine *engine, const json_t *given) {
    g_autoptr(json_t) bound = json_pack("[IIO]", (json_int_t)engine->started,
                                        (json_int_t)peers_revision(engine->peers), given);
    g_autofree char *text = json_format(bound);
    g_autofree char *encoded = g_base64_encode((const guchar *)text, strlen(text));
    return g_strconcat(TOKEN_PREFIX, encoded, NULL);
}

static json_t *preview_of(const Request *request, const json_t *given, const PeerChange *change) {
    const Engine *engine = request_engine(request);
    const Peer *known = peers_approved(engine->peers, change->peer->key);
    const char *name = change->peer->name;
    bool widens = change->role != ROLE_STRANGER;
    const char *after = widens ? role_name(change->role) : "not paired";
    g_autofree char *token = token_for(engine, given);
    json_t *summary = widens ? json_sprintf("approve the peer %s as %s; its code is %s", name,
                                            after, change->peer->code)
                             : json_sprintf("revoke the peer %s", name);
    return json_pack(
        "{ss ss sI s[{ss so ss ss sn so}] sb ss? s[o*] s[] s[] s[] s[] s[] sn}", "token", token,
        "project", request_project(request), "revision", (json_int_t)peers_revision(engine->peers),
        "changes", "op", json_member_text(given, "op"), "subject", json_sprintf("peer %s", name),
        "before", known ? role_name(known->role) : "not paired", "after", after, "until", "summary",
        summary, "widens", widens, "confirm", widens ? after : NULL, "opens",
        widens ? json_sprintf("%s can %s", name, role_powers[change->role]) : NULL, "breaks",
        "stops", "gaps_opened", "gaps_closed", "reviews", "replay");
}

bool peers_answer_preview(Request *request, const json_t *changes) {
    const json_t *given = NULL;
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const char *op = json_member_text(json_array_get(changes, i), "op");
        if (op && g_str_has_prefix(op, "peer_"))
            given = json_array_get(changes, i);
    }
    if (!given)
        return false;
    g_autoptr(Error) error = NULL;
    PeerChange change;
    if (request_role(request) != ROLE_OPERATOR)
        reply_problem(request, ERROR_REFUSED, "only an operator may see or change peers");
    else if (json_array_size(changes) > 1)
        reply_problem(request, ERROR_INPUT, "a change to a peer is confirmed by itself");
    else if (!read_change(request_engine(request)->peers, given, &change, &error))
        reply_error(request, error);
    else
        reply_json(request, preview_of(request, given, &change));
    return true;
}

static void on_recorded(const Error *error, void *data) {
    Request *request = data;
    if (error)
        reply_error(request, error);
    else
        reply_json(request, json_pack("{sI}", "revision",
                                      (json_int_t)peers_revision(request_engine(request)->peers)));
}

bool peers_answer_apply(Request *request, const char *token) {
    if (!token || !g_str_has_prefix(token, TOKEN_PREFIX))
        return false;
    const Engine *engine = request_engine(request);
    size_t size;
    g_autofree guchar *text = g_base64_decode(token + strlen(TOKEN_PREFIX), &size);
    g_autoptr(json_t) bound = json_parse(text, size, "", NULL);
    const json_t *given = json_array_get(bound, 2);
    g_autofree char *current = given ? token_for(engine, given) : NULL;
    g_autoptr(Error) error = NULL;
    PeerChange change = {0};
    if (g_strcmp0(current, token) != 0)
        error_set_code(&error, ERROR_CONFLICT, "stale_token",
                       "the peers changed after this preview; nothing was changed");
    if (error || !read_change(engine->peers, given, &change, &error))
        reply_error(request, error);
    else if (change.role == ROLE_STRANGER)
        peers_revoke(engine->peers, change.peer, request_actor(request), on_recorded, request);
    else
        peers_approve(engine->peers, change.peer, change.role, request_actor(request), on_recorded,
                      request);
    return true;
}

static void on_peers_changed(void *data) {
    Engine *engine = data;
    if (engine->server)
        server_recheck_peers(engine->server);
    events_publish(engine->events, TOPIC_PEERS, "default");
}

static void summarize(Engine *engine, G_GNUC_UNUSED const char *project, json_t *summary) {
    g_autoptr(GPtrArray) peers = peers_list(engine->peers);
    if (peers->len > 0 && ((Peer *)peers->pdata[0])->code)
        json_array_append_new(json_object_get(summary, "notices"),
                              json_string("a pairing awaits approval; see :peers"));
}

static bool start(Engine *engine, Error **error) {
    engine->peers = peers_open(engine->store, on_peers_changed, engine, error);
    return engine->peers != NULL;
}

static void stop(Engine *engine) {
    store_wait(engine->store);
    loop_drain(engine->loop);
    g_clear_pointer(&engine->peers, peers_close);
}

enum { ANYONE = ROLE_STRANGER | ROLE_VIEWER | ROLE_RUNNER };

const Area peers_area = {
    .routes = (const Route[]){{"POST", "/v1/pair", ANYONE, post_pair},
                              {"GET", "/v1/pair", ANYONE, get_pair},
                              {"GET", "/v1/peers", 0, get_peers},
                              {0}},
    .start = start,
    .stop = stop,
    .summarize = summarize,
};
