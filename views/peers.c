// The Peers view: who may reach this engine over the network, and who is asking to.
#include "views/ops.h"

enum { NAME, STATE, ROLE, CODE, SINCE };

static const Column columns[] = {
    [NAME] = {"PEER", .min_width = 14}, [STATE] = {"STATE"},
    [ROLE] = {"ROLE", .optional = 1},   [CODE] = {"CODE", .optional = 1},
    [SINCE] = {"SINCE", .optional = 2}, {0},
};

static void arrived(Source *source) {
    VIEW_SET_LIST(source->view, *(const PeerList *)source->reply);
}

static char *id(const void *item) {
    return g_strdup(((const Peer *)item)->id);
}

static void cells(G_GNUC_UNUSED View *view, const void *item, Cells *row) {
    const Peer *peer = item;
    line_add(row->cell[NAME], STYLE_STRONG, peer->name);
    if (peer->state == PEER_PENDING) {
        line_add(row->cell[STATE], STYLE_WARNING, "pending, ");
        add_countdown(row->cell[STATE], peer->expires);
        line_add(row->cell[CODE], STYLE_ACCENT, peer->code);
    } else {
        line_add(row->cell[STATE], STYLE_GOOD, "approved");
    }
    line_add(row->cell[ROLE], STYLE_PLAIN, peer->role);
    add_time(row->cell[SINCE], STYLE_DIM, peer->since);
    row->rank[SINCE] = (double)peer->since;
}

static void detail(G_GNUC_UNUSED View *view, const void *item, Page *page) {
    const Peer *peer = item;
    page_title(page, line_of(STYLE_STRONG, peer->name));
    if (peer->state == PEER_PENDING) {
        page_addf(page, STYLE_WARNING,
                  "Anyone can claim a name. Approve only if the other side shows this code.");
        page_field_text(page, "Code", STYLE_ACCENT, peer->code);
        page_field_text(page, "Roles", STYLE_DIM,
                        "a viewer reads, a runner only runs, an operator changes everything");
    }
    page_field_text(page, "Role", STYLE_PLAIN, peer->role);
    page_field_text(page, "Key", STYLE_DIM, peer->id);
}

static void empty(View *view, Page *page) {
    const Summary *summary = view_summary(view);
    const char *address = summary ? summary->listen : "";
    page_addf(page, STYLE_STRONG, "Nobody is paired with this engine.");
    if (!*address) {
        page_suggest(page, "Let it listen", "cordon engine restart --add --listen HOST:PORT");
        page_suggest(page, "Then, on the other machine", "cordon pair https://HOST:PORT");
        return;
    }
    // An address that stands for every interface is not one to connect to.
    bool everywhere = g_str_has_prefix(address, "0.0.0.0:") || g_str_has_prefix(address, "[::]:");
    g_autofree char *url = everywhere ? g_strconcat("https://HOST", strrchr(address, ':'), NULL)
                                      : g_strconcat("https://", address, NULL);
    g_autofree char *command = command_text((const char *const[]){"cordon", "pair", url, NULL});
    page_addf(page, STYLE_PLAIN, "It listens on %s.", address);
    page_suggest(page, "To pair a console with it", command);
}

static Outcome approve(G_GNUC_UNUSED View *view, const void *item) {
    const Peer *peer = item;
    return peer->state == PEER_PENDING ? OUTCOME_PROMPT_FOR("peer", "approve", peer->code)
                                       : outcome_notice("It is approved already.");
}

static Outcome revoke_peer(G_GNUC_UNUSED View *view, const void *item) {
    const Peer *peer = item;
    if (peer->state == PEER_PENDING)
        return outcome_notice("It has no access, and its request lapses by itself.");
    return outcome_apply(&(Change){CHANGE_PEER_REVOKE, .name = peer->name});
}

static const Verb verbs[] = {
    {"open", "approve", "Approve it, as viewer, runner or operator", approve, .changes = true},
    {"remove", "revoke", "Revoke it, which ends its streams at once", revoke_peer, .changes = true},
    {0},
};

static const ViewOps ops = {
    .source = {.fetch = client_peers, .arrived = arrived, .topics = ON(TOPIC_PEERS)},
    .columns = columns,
    .id = id,
    .cells = cells,
    .detail = detail,
    .empty = empty,
    .noun = "peer",
};

const ViewClass peers_view = {
    "peers",        "Peers",    "Who may reach this engine?", VIEW_LIST, .needs_summary = true,
    .verbs = verbs, .ops = &ops};
