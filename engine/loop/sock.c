#include "engine/loop/sock.h"

#include <errno.h>
#include <event2/buffer.h>
#include <sys/socket.h>
#include <unistd.h>

enum { READ_BYTES = 64 << 10 };

struct Sock {
    int fd;
    struct event *readable, *writable;
    struct evbuffer *unsent;
    bool reading, finishing, ended, broken;
    SockEvent *event;
    void *data;
};

static void on_readable(evutil_socket_t fd, short what G_GNUC_UNUSED, void *data) {
    Sock *sock = data;
    // Not on the stack, where stack-clash protection would touch each of its pages on every call.
    static _Thread_local char bytes[READ_BYTES];
    ssize_t size = recv(fd, bytes, sizeof bytes, 0);
    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    if (size <= 0) {
        sock->ended = true;
        sock->broken |= size < 0;
        sock_set_reading(sock, false);
    }
    sock->event(bytes, MAX(size, 0), sock->data);
}

// Sends the first `size` of the `due` bytes, and returns how many of those need no more sending.
static size_t try_sending(Sock *sock, const char *bytes, size_t size, size_t due) {
    ssize_t sent = send(sock->fd, bytes, size, MSG_NOSIGNAL);
    sock->broken |= sent < 0 && errno != EAGAIN && errno != EINTR;
    if (sock->broken)
        return due;
    if (sent < (ssize_t)due)
        event_add(sock->writable, NULL);
    return MAX(sent, 0);
}

static void on_writable(evutil_socket_t fd, short what G_GNUC_UNUSED, void *data) {
    Sock *sock = data;
    struct evbuffer_iovec first = {0};
    evbuffer_peek(sock->unsent, -1, NULL, &first, 1);
    evbuffer_drain(sock->unsent, try_sending(sock, first.iov_base, first.iov_len,
                                             evbuffer_get_length(sock->unsent)));
    if (!sock_is_flushed(sock))
        return;
    if (sock->finishing)
        shutdown(fd, SHUT_WR);
    sock->event("", 0, sock->data);
}

Sock *sock_new(struct event_base *base, int fd, SockEvent *event, void *data) {
    Sock *sock = g_new(Sock, 1);
    *sock = (Sock){fd,
                   event_new(base, fd, EV_READ | EV_PERSIST, on_readable, sock),
                   event_new(base, fd, EV_WRITE, on_writable, sock),
                   evbuffer_new(),
                   .event = event,
                   .data = data};
    return sock;
}

void sock_free(Sock *sock) {
    event_free(sock->readable);
    event_free(sock->writable);
    close(sock->fd);
    evbuffer_free(sock->unsent);
    g_free(sock);
}

void sock_set_reading(Sock *sock, bool reading) {
    reading &= !sock->ended;
    if (reading && !sock->reading)
        event_add(sock->readable, NULL);
    else if (!reading && sock->reading)
        event_del(sock->readable);
    sock->reading = reading;
}

void sock_send(Sock *sock, const char *bytes, size_t size) {
    if (size == 0 || sock->broken)
        return;
    size_t sent = sock_is_flushed(sock) ? try_sending(sock, bytes, size, size) : 0;
    if (sent < size)
        evbuffer_add(sock->unsent, bytes + sent, size - sent);
}

void sock_finish(Sock *sock) {
    if (!sock->finishing && sock_is_flushed(sock))
        shutdown(sock->fd, SHUT_WR);
    sock->finishing = true;
}

void sock_abort(Sock *sock) {
    setsockopt(sock->fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
               sizeof(struct linger));
}

bool sock_is_flushed(const Sock *sock) {
    return evbuffer_get_length(sock->unsent) == 0;
}

bool sock_has_ended(const Sock *sock) {
    return sock->ended;
}

bool sock_is_broken(const Sock *sock) {
    return sock->broken;
}
