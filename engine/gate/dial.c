#include "engine/gate/dial.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "base/file.h"

// An address that has another behind it gets little time, since one family is often unroutable.
enum { NEXT_ADDRESS_SECONDS = 3, LAST_ADDRESS_SECONDS = 30 };

struct Dial {
    Guest *guest;
    const Target *target;
    DialDone *done;
    SockEvent *heard;
    void *data;
    Lookup *lookup;
    GArray *addresses; // those not yet tried
    int fd;            // the socket that is connecting, or -1
    struct event *event;
    Dialled result;
};

void dial_cancel(Dial *dial) {
    g_clear_pointer(&dial->lookup, lookup_cancel);
    event_free(dial->event);
    descriptor_close(dial->fd);
    g_clear_pointer(&dial->result.refusal, refusal_free);
    g_array_unref(dial->addresses);
    g_free(dial);
}

static void deliver(Dial *dial) {
    Dial finished = *dial;
    g_autoptr(Refusal) refusal = g_steal_pointer(&dial->result.refusal);
    dial_cancel(dial);
    // A refused address matters only where the host has no other.
    finished.result.refusal = !finished.result.sock && !finished.result.failure ? refusal : NULL;
    finished.done(&finished.result, finished.data);
}

static int start_connecting(const Address *address) {
    struct sockaddr_storage to;
    socklen_t length = address_to_socket(address, &to);
    g_auto(Descriptor) fd = socket(to.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) != 0 ||
        (connect(fd, (struct sockaddr *)&to, length) != 0 && errno != EINPROGRESS))
        return -errno;
    return g_steal_fd(&fd);
}

static void on_event(evutil_socket_t fd, short what, void *data);

static void watch(Dial *dial, short what) {
    event_assign(dial->event, guest_base(dial->guest), dial->fd, what, on_event, dial);
}

static bool try_address(Dial *dial, const Address *address) {
    Dialled *result = &dial->result;
    g_autoptr(Refusal) refusal = guest_check(dial->guest, dial->target, address);
    if (refusal) {
        if (!result->refusal)
            result->refusal = g_steal_pointer(&refusal);
        return false;
    }
    int fd = start_connecting(address);
    if (fd < 0) {
        result->failure = g_strerror(-fd);
        return false;
    }
    dial->fd = fd;
    result->address = *address;
    watch(dial, EV_READ | EV_WRITE | EV_PERSIST);
    int seconds = dial->addresses->len > 0 ? NEXT_ADDRESS_SECONDS : LAST_ADDRESS_SECONDS;
    event_add(dial->event, &(struct timeval){.tv_sec = seconds});
    return true;
}

static void try_next(Dial *dial) {
    while (dial->addresses->len > 0) {
        Address address = g_array_index(dial->addresses, Address, 0);
        g_array_remove_index(dial->addresses, 0);
        if (try_address(dial, &address))
            return;
    }
    watch(dial, 0);
    event_active(dial->event, 0, 0);
}

// Reading begins before the dial's own event goes, so that the socket never leaves the poll set.
static void succeed(Dial *dial) {
    dial->result.sock =
        sock_new(guest_base(dial->guest), g_steal_fd(&dial->fd), dial->heard, dial->data);
    sock_set_reading(dial->result.sock, true);
    deliver(dial);
}

// A socket that failed to connect is readable too.
static int failure_of(int fd, short what) {
    int failure = what & EV_TIMEOUT ? ETIMEDOUT : 0;
    if (what & EV_READ)
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){sizeof failure});
    return failure;
}

static void on_event(evutil_socket_t fd, short what, void *data) {
    Dial *dial = data;
    int failure = failure_of(fd, what);
    if (fd < 0) {
        deliver(dial);
    } else if (failure == 0) {
        succeed(dial);
    } else {
        event_del(dial->event);
        close(g_steal_fd(&dial->fd));
        dial->result.failure = g_strerror(failure);
        try_next(dial);
    }
}

static void on_lookup(const GArray *addresses, const char *failure, void *data) {
    Dial *dial = data;
    dial->lookup = NULL;
    if (addresses->len == 0)
        dial->result.failure = failure;
    g_array_append_vals(dial->addresses, addresses->data, addresses->len);
    try_next(dial);
}

Dial *dial_start(Guest *guest, const Target *target, DialDone *done, SockEvent *heard, void *data) {
    Dial *dial = g_new(Dial, 1);
    *dial = (Dial){guest,
                   target,
                   done,
                   heard,
                   data,
                   .fd = -1,
                   .addresses = g_array_new(false, false, sizeof(Address)),
                   .event = event_new(guest_base(guest), -1, 0, on_event, dial)};
    Address known;
    if (egress_known_address(guest_policy(guest), target, &known)) {
        g_array_append_val(dial->addresses, known);
        try_next(dial);
    } else {
        dial->lookup =
            lookup_start(guest->services->resolver, target->host, target->port, on_lookup, dial);
    }
    return dial;
}
