#include "engine/loop/listener.h"

#include <errno.h>
#include <glib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "engine/loop/loop.h"

enum { REST_MS = 100 };

struct Listener {
    struct event *readable, *rest;
    Accepted *accepted;
    void *data;
};

static void on_readable(evutil_socket_t fd, short what G_GNUC_UNUSED, void *data) {
    Listener *listener = data;
    int connection = accept4(fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (connection >= 0) {
        listener->accepted(connection, listener->data);
    } else if (errno != EAGAIN && errno != ECONNABORTED) {
        listener_set_accepting(listener, false);
        loop_timer_start(listener->rest, REST_MS);
    }
}

static void on_rested(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    listener_set_accepting(data, true);
}

Listener *listener_new(struct event_base *base, int fd, Accepted *accepted, void *data) {
    Listener *listener = g_new(Listener, 1);
    *listener = (Listener){event_new(base, fd, EV_READ | EV_PERSIST, on_readable, listener),
                           evtimer_new(base, on_rested, listener), accepted, data};
    listener_set_accepting(listener, true);
    return listener;
}

void listener_free(Listener *listener) {
    int fd = event_get_fd(listener->readable);
    event_free(listener->readable);
    event_free(listener->rest);
    close(fd);
    g_free(listener);
}

void listener_set_accepting(Listener *listener, bool accepting) {
    if (accepting)
        event_add(listener->readable, NULL);
    else
        event_del(listener->readable);
}
