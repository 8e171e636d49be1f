#include "engine/gate/link.h"

#include <string.h>

#include "base/clock.h"
#include "engine/gate/dial.h"
#include "engine/gate/hello.h"
#include "engine/gate/turn.h"
#include "engine/net/host.h"

// Reading from the program pauses beyond this. No real ClientHello comes near it.
enum { INBOX_BYTES = 64 << 10 };

typedef enum {
    PHASE_HEAD, // between requests; the last one's upstream may still be open
    PHASE_DIALLING,
    PHASE_BODY,
    PHASE_RESPONSE,
    PHASE_HELLO, // a tunnel that has carried nothing out yet
    PHASE_TUNNEL,
    PHASE_CLOSING, // input is discarded, since closing with it unread would lose the last reply
    PHASE_OVER,
} Phase;

struct Link {
    Guest *guest;
    Phase phase;
    Sock *client, *upstream;
    GString *inbox; // from the program, and not yet dealt with
    Turn turn;
    Target *target;
    Dial *dial;
    Address address;
    Hello *hello;
    size_t hello_read; // how much of the inbox it has seen
    int64_t opened, sent, received;
    LinkEnded *ended;
    void *data;
};

static void advance(Link *link);

static void drop_upstream(Link *link) {
    if (link->upstream)
        guest_announce(link->guest);
    g_clear_pointer(&link->dial, dial_cancel);
    g_clear_pointer(&link->upstream, sock_free);
}

static void close_gently(Link *link) {
    drop_upstream(link);
    link->phase = PHASE_CLOSING;
}

// A reply without a length ends where its connection does, so a cut must not look like a close.
static void close_abruptly(Link *link) {
    sock_abort(link->client);
    link->phase = PHASE_OVER;
}

static void end_turn(Link *link) {
    const Turn *turn = &link->turn;
    if (turn->keep_alive && turn->request_read && !turn_is_tunnel(turn)) {
        turn_reset(&link->turn);
        link->phase = PHASE_HEAD;
    } else {
        close_gently(link);
    }
}

static void answer(Link *link, enum http_status status, const char *code, const char *message) {
    Turn *turn = &link->turn;
    turn->keep_alive &= turn->request_read && !turn_is_tunnel(turn);
    bool bodiless = turn->request.method == HTTP_HEAD;
    g_autofree char *reply = g_strdup_printf(
        "HTTP/1.1 %d %s\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Length: %zu\r\n"
        "Proxy-Status: cordon; error=%s\r\nConnection: %s\r\n\r\n%s%s",
        status, http_status_str(status), strlen(message) + 1, code,
        turn->keep_alive ? "keep-alive" : "close", bodiless ? "" : message, bodiless ? "" : "\n");
    sock_send(link->client, reply, strlen(reply));
    end_turn(link);
}

static void refuse(Link *link, Refusal *refusal) {
    drop_upstream(link);
    guest_record(link->guest, refusal);
    answer(link, HTTP_STATUS_FORBIDDEN, "http_request_denied", refusal->message);
}

static void send_upstream(Link *link, const char *bytes, size_t size) {
    link->sent += (int64_t)size;
    sock_send(link->upstream, bytes, size);
}

static void forward_inbox(Link *link, size_t size) {
    send_upstream(link, link->inbox->str, size);
    g_string_erase(link->inbox, 0, (gssize)size);
}

static void begin_upstream(Link *link) {
    static const char established[] = "HTTP/1.1 200 Connection established\r\n\r\n";
    guest_count(link->guest, link->target, &link->address);
    if (turn_is_tunnel(&link->turn)) {
        sock_send(link->client, established, sizeof established - 1);
        link->hello = hello_new();
        link->phase = PHASE_HELLO;
    } else {
        g_autoptr(GString) head = turn_forward_head(&link->turn, link->target);
        send_upstream(link, head->str, head->len);
        link->phase = link->turn.request_read ? PHASE_RESPONSE : PHASE_BODY;
    }
}

static void relay_response(Link *link, const char *bytes, size_t size) {
    Turn *turn = &link->turn;
    size_t used = turn_read_response(turn, bytes, size);
    bool upgraded = turn->response_read && turn_is_upgraded(turn);
    // What cannot be framed is the program's to make sense of; the connection carries no more.
    sock_send(link->client, bytes, upgraded || turn->malformed ? size : used);
    if (upgraded) {
        link->phase = PHASE_TUNNEL;
    } else if (turn->malformed) {
        close_gently(link);
    } else if (turn->response_read) {
        if (used < size)
            drop_upstream(link);
        end_turn(link);
    }
}

static void on_upstream(const char *bytes, size_t size, void *data) {
    Link *link = data;
    bool ended = sock_has_ended(link->upstream);
    link->received += (int64_t)size;
    if (link->phase == PHASE_HELLO || link->phase == PHASE_TUNNEL)
        sock_send(link->client, bytes, size);
    else if (link->phase == PHASE_HEAD && (ended || size > 0))
        drop_upstream(link);
    else if (ended && sock_is_broken(link->upstream))
        close_abruptly(link);
    else if (ended)
        close_gently(link);
    else
        relay_response(link, bytes, size);
    advance(link);
}

static void on_dialled(const Dialled *result, void *data) {
    Link *link = data;
    link->dial = NULL;
    if (result->sock) {
        link->upstream = result->sock;
        link->address = result->address;
        link->opened = clock_wall_ms();
        link->sent = link->received = 0;
        guest_announce(link->guest);
        // The policy may have changed while it connected.
        g_autoptr(Refusal) refusal = guest_check(link->guest, link->target, &link->address);
        if (refusal)
            refuse(link, refusal);
        else
            begin_upstream(link);
    } else if (result->refusal) {
        refuse(link, result->refusal);
    } else {
        g_autofree char *message =
            g_strdup_printf("cordon cannot reach %s: %s", link->target->host, result->failure);
        answer(link, HTTP_STATUS_BAD_GATEWAY, "destination_unavailable", message);
    }
    advance(link);
}

// Takes `target`, keeping the upstream connection only if it leads there.
static void aim(Link *link, Target *target) {
    if (link->upstream && (turn_is_tunnel(&link->turn) || target->port != link->target->port ||
                           !g_str_equal(target->host, link->target->host)))
        drop_upstream(link);
    g_clear_pointer(&link->target, target_free);
    link->target = target;
}

static void route_request(Link *link) {
    Guest *guest = link->guest;
    g_autoptr(Error) why = NULL;
    Target *target = turn_target(&link->turn, &why);
    if (target)
        aim(link, target);
    g_autoptr(Refusal) refusal =
        target ? guest_check(guest, target, link->upstream ? &link->address : NULL)
               : egress_refuse_invalid(guest_policy(guest), &guest->egress, why);
    if (refusal) {
        refuse(link, refusal);
    } else if (link->upstream) {
        begin_upstream(link);
    } else {
        link->phase = PHASE_DIALLING;
        link->dial = dial_start(guest, target, on_dialled, on_upstream, link);
    }
}

static void take_head(Link *link) {
    Turn *turn = &link->turn;
    g_string_erase(link->inbox, 0,
                   (gssize)turn_read_head(turn, link->inbox->str, link->inbox->len));
    if (turn->malformed)
        answer(link, HTTP_STATUS_BAD_REQUEST, "http_request_error",
               "cordon's proxy takes HTTP/1 requests and CONNECT tunnels");
    else if (turn->head_read)
        route_request(link);
}

static void take_body(Link *link) {
    Turn *turn = &link->turn;
    forward_inbox(link, turn_read_body(turn, link->inbox->str, link->inbox->len));
    if (turn->malformed)
        link->phase = PHASE_OVER;
    else if (turn->request_read)
        link->phase = PHASE_RESPONSE;
}

static Refusal *check_server_name(const Link *link, HelloState state) {
    const Target *target = link->target;
    const char *name = hello_name(link->hello);
    if (state == HELLO_UNNAMED)
        return NULL;
    if (state != HELLO_NAMED)
        return guest_refusal(link->guest, REFUSAL_SERVER_NAME, target->host, target->port, NULL,
                             "began TLS in a tunnel to '%s' with a server name that cannot be read",
                             target->host);
    g_autofree char *folded = host_fold(name, NULL);
    if (g_strcmp0(folded, target->host) == 0)
        return NULL;
    return guest_refusal(link->guest, REFUSAL_SERVER_NAME, target->host, target->port, name,
                         "asked for the TLS server name '%s' in a tunnel to '%s'", name,
                         target->host);
}

static void take_hello(Link *link) {
    const GString *inbox = link->inbox;
    HelloState state =
        hello_read(link->hello, inbox->str + link->hello_read, inbox->len - link->hello_read);
    link->hello_read = inbox->len;
    if (state == HELLO_INCOMPLETE && inbox->len < INBOX_BYTES)
        return;
    g_autoptr(Refusal) refusal = check_server_name(link, state);
    g_clear_pointer(&link->hello, hello_free);
    link->hello_read = 0;
    link->phase = refusal ? PHASE_OVER : PHASE_TUNNEL;
    if (refusal)
        guest_record(link->guest, refusal);
}

// False when nothing more can be done with the inbox for now.
static bool take_input(Link *link) {
    if (link->inbox->len == link->hello_read)
        return false;
    if (link->phase == PHASE_HEAD && sock_is_flushed(link->client))
        take_head(link);
    else if (link->phase == PHASE_BODY)
        take_body(link);
    else if (link->phase == PHASE_HELLO)
        take_hello(link);
    else if (link->phase == PHASE_TUNNEL)
        forward_inbox(link, link->inbox->len);
    else if (link->phase == PHASE_CLOSING)
        g_string_truncate(link->inbox, 0);
    else
        return false;
    return true;
}

static bool is_over(const Link *link, bool client_done, bool upstream_done) {
    if (link->phase == PHASE_OVER || sock_is_broken(link->client))
        return true;
    if (link->upstream && !sock_is_flushed(link->upstream))
        return false;
    if (upstream_done && sock_is_broken(link->upstream))
        return sock_is_flushed(link->client);
    bool nothing_due = upstream_done || link->phase == PHASE_HEAD || link->phase == PHASE_CLOSING;
    return client_done && nothing_due && sock_is_flushed(link->client);
}

// Every event ends here. It passes each side's end on to the other, and reads from a side only
// while the other keeps up.
static void advance(Link *link) {
    while (take_input(link))
        continue;
    bool client_done = sock_has_ended(link->client) && link->inbox->len == link->hello_read;
    bool upstream_done = link->upstream && sock_has_ended(link->upstream);
    if (is_over(link, client_done, upstream_done)) {
        link->ended(link, link->data);
        return;
    }
    if (upstream_done || link->phase == PHASE_CLOSING)
        sock_finish(link->client);
    if (link->upstream && client_done)
        sock_finish(link->upstream);
    if (link->upstream)
        sock_set_reading(link->upstream, sock_is_flushed(link->client));
    sock_set_reading(link->client, link->inbox->len < INBOX_BYTES &&
                                       (!link->upstream || sock_is_flushed(link->upstream)));
}

static void on_client(const char *bytes, size_t size, void *data) {
    Link *link = data;
    if (link->phase == PHASE_TUNNEL)
        send_upstream(link, bytes, size);
    else
        g_string_append_len(link->inbox, bytes, (gssize)size);
    advance(link);
}

Link *link_new(Guest *guest, int fd, LinkEnded *ended, void *data) {
    Link *link = g_new(Link, 1);
    *link = (Link){guest, .client = sock_new(guest_base(guest), fd, on_client, link),
                   .inbox = g_string_new(NULL), .ended = ended, .data = data};
    turn_init(&link->turn);
    sock_set_reading(link->client, true);
    return link;
}

void link_free(Link *link) {
    drop_upstream(link);
    sock_free(link->client);
    g_clear_pointer(&link->target, target_free);
    g_clear_pointer(&link->hello, hello_free);
    turn_clear(&link->turn);
    g_string_free(link->inbox, true);
    g_free(link);
}

void link_review(Link *link) {
    g_autoptr(Refusal) refusal =
        link->upstream ? guest_check(link->guest, link->target, &link->address) : NULL;
    if (!refusal)
        return;
    sock_abort(link->upstream);
    drop_upstream(link);
    if (link->phase != PHASE_HEAD) {
        guest_record(link->guest, refusal);
        close_abruptly(link);
    }
    advance(link);
}

json_t *link_to_json(const Link *link) {
    if (!link->upstream)
        return NULL;
    g_autofree char *host = redact_text(link->guest->secrets, link->target->host);
    return json_pack("{ss si so sI sI}", "host", host, "port", link->target->port, "opened",
                     json_of_time(link->opened), "sent", (json_int_t)link->sent, "received",
                     (json_int_t)link->received);
}
