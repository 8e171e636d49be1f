#include "client/loop_curl.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>

#include "base/clock.h"
#include "base/file.h"

// Bounds one dispatch, so that a busy stream leaves time for the keyboard.
#define DISPATCH_BUDGET_MS 4

struct ClientLoop {
    Descriptor epoll, alarm;
    GQueue timers;       // of Wait, soonest first
    GHashTable *readers; // descriptor to Wait
    CURLM *multi;        // NULL until the first transfer
    Wait *curl_timer;
};

struct Wait {
    ClientLoop *loop;
    int fd; // -1 for a timer
    int64_t due;
    OnReady ready;
    void *data;
};

static void set_alarm(ClientLoop *loop) {
    const Wait *next = g_queue_peek_head(&loop->timers);
    int64_t due = next ? next->due : 0; // zero disarms it
    struct itimerspec when = {.it_value = {due / MS_PER_SECOND, due % MS_PER_SECOND * 1000000}};
    timerfd_settime(loop->alarm, TFD_TIMER_ABSTIME, &when, NULL);
}

static void watch_descriptor(ClientLoop *loop, int operation, int fd, uint32_t events) {
    epoll_ctl(loop->epoll, operation, fd, &(struct epoll_event){events, {.fd = fd}});
}

// Never equal, so that timers due together fire in the order in which they were set.
static int compare_due(const void *queued, const void *added, void *unused G_GNUC_UNUSED) {
    return ((const Wait *)queued)->due <= ((const Wait *)added)->due ? -1 : 1;
}

Wait *client_loop_after(ClientLoop *loop, int64_t delay_ms, OnReady ready, void *data) {
    Wait *wait = g_new(Wait, 1);
    *wait = (Wait){loop, -1, clock_steady_ms() + delay_ms, ready, data};
    g_queue_insert_sorted(&loop->timers, wait, compare_due, NULL);
    set_alarm(loop);
    return wait;
}

Wait *client_loop_when_readable(ClientLoop *loop, int fd, OnReady ready, void *data) {
    Wait *wait = g_new(Wait, 1);
    *wait = (Wait){loop, fd, 0, ready, data};
    g_hash_table_insert(loop->readers, GINT_TO_POINTER(fd), wait);
    watch_descriptor(loop, EPOLL_CTL_ADD, fd, EPOLLIN);
    return wait;
}

void wait_cancel(Wait *wait) {
    ClientLoop *loop = wait->loop;
    if (wait->fd < 0) {
        g_queue_remove(&loop->timers, wait);
        set_alarm(loop);
    } else {
        g_hash_table_remove(loop->readers, GINT_TO_POINTER(wait->fd));
        watch_descriptor(loop, EPOLL_CTL_DEL, wait->fd, 0);
    }
    g_free(wait);
}

static void wait_fire(Wait *wait) {
    Wait fired = *wait;
    wait_cancel(wait);
    fired.ready(fired.data);
}

static void drive_curl(ClientLoop *loop, curl_socket_t fd, int events) {
    int count = 0;
    libcurl()->multi_socket_action(loop->multi, fd, events, &count);
    for (CURLMsg *message; (message = libcurl()->multi_info_read(loop->multi, &count));) {
        void *private = NULL;
        libcurl()->easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &private);
        const Completion *completion = private;
        completion->ended(completion->data, message->data.result);
    }
}

static void on_curl_timeout(void *data) {
    ClientLoop *loop = data;
    loop->curl_timer = NULL;
    drive_curl(loop, CURL_SOCKET_TIMEOUT, 0);
}

static int set_curl_timer(CURLM *multi G_GNUC_UNUSED, long delay_ms, void *data) {
    ClientLoop *loop = data;
    g_clear_pointer(&loop->curl_timer, wait_cancel);
    // Our clock counts whole milliseconds, and curl ignores a timeout that comes a little early.
    if (delay_ms >= 0)
        loop->curl_timer =
            client_loop_after(loop, delay_ms + (delay_ms > 0), on_curl_timeout, loop);
    return 0;
}

static int set_curl_socket(CURL *easy G_GNUC_UNUSED, curl_socket_t fd, int what, void *data,
                           void *known) {
    ClientLoop *loop = data;
    if (what == CURL_POLL_REMOVE) {
        watch_descriptor(loop, EPOLL_CTL_DEL, fd, 0);
        return 0;
    }
    uint32_t events = (what & CURL_POLL_IN ? EPOLLIN : 0) | (what & CURL_POLL_OUT ? EPOLLOUT : 0);
    watch_descriptor(loop, known ? EPOLL_CTL_MOD : EPOLL_CTL_ADD, fd, events);
    libcurl()->multi_assign(loop->multi, fd, loop);
    return 0;
}

ClientLoop *client_loop_new(Error **error) {
    g_autoptr(ClientLoop) loop = g_new0(ClientLoop, 1);
    loop->readers = g_hash_table_new(NULL, NULL);
    loop->epoll = epoll_create1(EPOLL_CLOEXEC);
    loop->alarm = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (loop->epoll < 0 || loop->alarm < 0) {
        error_set_errno(error, ERROR_FAILED, "cannot set up the event loop");
        return NULL;
    }
    watch_descriptor(loop, EPOLL_CTL_ADD, loop->alarm, EPOLLIN);
    return g_steal_pointer(&loop);
}

void client_loop_free(ClientLoop *loop) {
    if (loop->multi)
        libcurl()->multi_cleanup(loop->multi);
    g_queue_clear_full(&loop->timers, g_free);
    g_hash_table_unref(loop->readers);
    descriptor_close(loop->alarm);
    descriptor_close(loop->epoll);
    g_free(loop);
}

int client_loop_fd(const ClientLoop *loop) {
    return loop->epoll;
}

static void start_curl(ClientLoop *loop) {
    loop->multi = libcurl()->multi_init();
    libcurl()->multi_setopt(loop->multi, CURLMOPT_SOCKETFUNCTION, set_curl_socket);
    libcurl()->multi_setopt(loop->multi, CURLMOPT_SOCKETDATA, loop);
    libcurl()->multi_setopt(loop->multi, CURLMOPT_TIMERFUNCTION, set_curl_timer);
    libcurl()->multi_setopt(loop->multi, CURLMOPT_TIMERDATA, loop);
}

void client_loop_add(ClientLoop *loop, CURL *easy) {
    if (!loop->multi)
        start_curl(loop);
    libcurl()->multi_add_handle(loop->multi, easy);
}

void client_loop_remove(ClientLoop *loop, CURL *easy) {
    libcurl()->multi_remove_handle(loop->multi, easy);
}

// One event at a time, since a callback may cancel whatever else was ready.
static bool dispatch_one(ClientLoop *loop) {
    struct epoll_event event;
    if (epoll_wait(loop->epoll, &event, 1, 0) != 1)
        return false;
    Wait *wait = event.data.fd == loop->alarm
                     ? g_queue_peek_head(&loop->timers)
                     : g_hash_table_lookup(loop->readers, GINT_TO_POINTER(event.data.fd));
    if (wait)
        wait_fire(wait);
    else
        drive_curl(loop, event.data.fd,
                   (event.events & ~EPOLLOUT ? CURL_CSELECT_IN : 0) |
                       (event.events & EPOLLOUT ? CURL_CSELECT_OUT : 0));
    return true;
}

void client_loop_dispatch(ClientLoop *loop) {
    int64_t deadline = clock_steady_ms() + DISPATCH_BUDGET_MS;
    while (dispatch_one(loop) && clock_steady_ms() < deadline)
        continue;
}

void client_loop_run(ClientLoop *loop, const bool *finished) {
    while (!*finished)
        if (!dispatch_one(loop))
            poll(&(struct pollfd){loop->epoll, POLLIN}, 1, -1);
}
