#include "engine/worker/worker.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/file.h"
#include "engine/worker/child.h"

enum { LOWEST_PRIORITY = 19 };

struct Worker {
    Child *child;
    struct bufferevent *to, *from;
    int statm;
    Footprint when_ready;
    size_t largest_frame;
    bool killed;
    WorkerListener listener;
};

static void worker_free(Worker *worker) {
    bufferevent_free(worker->to);
    bufferevent_free(worker->from);
    descriptor_close(worker->statm);
    g_free(worker);
}

static void on_readable(struct bufferevent *from, void *data) {
    Worker *worker = data;
    struct evbuffer *input = bufferevent_get_input(from);
    WireHeader header;
    while (!worker->killed && evbuffer_copyout(input, &header, sizeof header) == sizeof header) {
        if (header.length[0] > worker->largest_frame) {
            worker_kill(worker);
            return;
        }
        size_t size = sizeof header + header.length[0];
        if (evbuffer_get_length(input) < size)
            return;
        if (header.kind == WIRE_READY && worker->when_ready.data == 0)
            worker->when_ready = footprint_read(worker->statm);
        const char *frame = (const char *)evbuffer_pullup(input, (ev_ssize_t)size);
        worker->listener.frame(&header, frame + sizeof header, worker->listener.data);
        evbuffer_drain(input, size);
    }
}

static void on_ended(int status, const struct rusage *usage, void *data) {
    Worker *worker = data;
    WorkerListener listener = worker->listener;
    int64_t peak_growth = usage->ru_maxrss * 1024 - worker->when_ready.resident;
    worker_free(worker);
    listener.ended(status, peak_growth, listener.data);
}

// Returns an errno value. Malloc=1 keeps typed arrays and WASM memory where RLIMIT_DATA counts
// them, and any other variable could change JavaScriptCore's options.
static int spawn(pid_t *pid, const char *executable, size_t memory_bytes, int input, int output) {
    g_autofree char *memory = g_strdup_printf("%zu", memory_bytes);
    const char *argv[] = {executable, memory, NULL};
    const char *environment[] = {"Malloc=1", "TZ=UTC", NULL};

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETPGROUP);

    int failure =
        posix_spawn(pid, executable, &files, &attributes, (char **)argv, (char **)environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

static struct bufferevent *buffer_pipe(struct event_base *base, int fd) {
    evutil_make_socket_nonblocking(fd);
    return bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE);
}

Worker *worker_spawn(struct event_base *base, const char *executable, size_t memory_bytes,
                     WorkerListener listener, Error **error) {
    g_auto(Descriptor) its_input = -1, its_output = -1, to = -1, from = -1;
    pid_t pid;
    if (!descriptors_pipe(&its_input, &to) || !descriptors_pipe(&from, &its_output) ||
        (errno = spawn(&pid, executable, memory_bytes, its_input, its_output)) != 0) {
        error_set_errno(error, ERROR_FAILED, "cannot start %s", executable);
        return NULL;
    }
    g_autofree Worker *worker = g_new0(Worker, 1);
    if (!(worker->child = child_watch(base, pid, on_ended, worker, error)))
        return NULL;
    worker->to = buffer_pipe(base, g_steal_fd(&to));
    worker->from = buffer_pipe(base, g_steal_fd(&from));
    worker->statm = footprint_open(pid);
    worker->largest_frame = memory_bytes;
    worker->listener = listener;
    bufferevent_setcb(worker->from, on_readable, NULL, NULL, worker);
    bufferevent_enable(worker->from, EV_READ);
    return g_steal_pointer(&worker);
}

void worker_send(Worker *worker, WireHeader header, GBytes *const parts[WIRE_PARTS]) {
    for (int i = 0; i < WIRE_PARTS; i++)
        header.length[i] = parts[i] ? g_bytes_get_size(parts[i]) : 0;
    bufferevent_write(worker->to, &header, sizeof header);
    for (int i = 0; i < WIRE_PARTS; i++)
        if (header.length[i] > 0)
            bufferevent_write(worker->to, g_bytes_get_data(parts[i], NULL), header.length[i]);
}

Footprint worker_growth(const Worker *worker) {
    Footprint now = footprint_read(worker->statm);
    return (Footprint){.resident = now.resident - worker->when_ready.resident,
                       .data = now.data - worker->when_ready.data};
}

void worker_lower_priority(Worker *worker) {
    setpriority(PRIO_PROCESS, (id_t)child_pid(worker->child), LOWEST_PRIORITY);
}

void worker_kill(Worker *worker) {
    worker->killed = true;
    bufferevent_disable(worker->from, EV_READ);
    kill(child_pid(worker->child), SIGKILL);
}

void worker_destroy(Worker *worker) {
    child_destroy(worker->child);
    worker_free(worker);
}
