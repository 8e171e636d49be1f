#include "engine/loop/loop.h"

#include <errno.h>
#include <glib.h>
#include <sys/eventfd.h>
#include <unistd.h>

// More than the cores, so that a few long scans do not hold up a short one.
enum { POOL_THREADS = 16 };

struct Loop {
    struct event_base *base;
    struct event *wake;
    GAsyncQueue *posted; // Job
    GThreadPool *pool;
    unsigned offloaded; // jobs whose `done` has not run
};

typedef struct {
    LoopCall *work; // NULL for a plain post
    LoopCall *done;
    void *data;
} Job;

static void post_job(Loop *loop, Job *job) {
    g_async_queue_push(loop->posted, job);
    eventfd_write(event_get_fd(loop->wake), 1);
}

static void finish_job(Loop *loop, Job *job) {
    if (job->work)
        loop->offloaded--;
    job->done(job->data);
    g_free(job);
}

static void on_wake(evutil_socket_t fd, G_GNUC_UNUSED short what, void *data) {
    Loop *loop = data;
    eventfd_t count = 0;
    eventfd_read(fd, &count);
    // Only those counted, so that a call which posts itself again cannot starve the sockets.
    for (Job *job; count > 0 && (job = g_async_queue_try_pop(loop->posted)); count--)
        finish_job(loop, job);
}

static void work_on(void *item, void *loop) {
    Job *job = item;
    job->work(job->data);
    post_job(loop, job);
}

Loop *loop_new(void) {
    Loop *loop = g_new0(Loop, 1);
    struct event_config *config = event_config_new();
    event_config_set_flag(config, EVENT_BASE_FLAG_IGNORE_ENV);
    loop->base = event_base_new_with_config(config);
    event_config_free(config);
    int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (!loop->base || fd < 0)
        g_error("cannot make an event loop: %s", g_strerror(errno));
    loop->wake = event_new(loop->base, fd, EV_READ | EV_PERSIST, on_wake, loop);
    event_add(loop->wake, NULL);
    loop->posted = g_async_queue_new();
    loop->pool = g_thread_pool_new(work_on, loop, POOL_THREADS, FALSE, NULL);
    return loop;
}

void loop_drain(Loop *loop) {
    while (loop->offloaded > 0 || g_async_queue_length(loop->posted) > 0)
        finish_job(loop, g_async_queue_pop(loop->posted));
}

void loop_free(Loop *loop) {
    loop_drain(loop);
    g_thread_pool_free(loop->pool, FALSE, TRUE);
    g_async_queue_unref(loop->posted);
    int fd = event_get_fd(loop->wake);
    event_free(loop->wake);
    close(fd);
    event_base_free(loop->base);
    g_free(loop);
}

struct event_base *loop_base(const Loop *loop) {
    return loop->base;
}

void loop_post(Loop *loop, LoopCall *call, void *data) {
    post_job(loop, g_memdup2(&(Job){NULL, call, data}, sizeof(Job)));
}

void loop_offload(Loop *loop, LoopCall *work, LoopCall *done, void *data) {
    loop->offloaded++;
    g_thread_pool_push(loop->pool, g_memdup2(&(Job){work, done, data}, sizeof(Job)), NULL);
}

void loop_timer_start(struct event *timer, int64_t ms) {
    ms = MAX(ms, 0);
    event_add(timer, &(struct timeval){.tv_sec = ms / 1000, .tv_usec = ms % 1000 * 1000});
}
