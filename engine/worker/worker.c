#include "engine/worker/worker.h"

#include <errno.h>
#include <event2/buffer.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "engine/loop/sock.h"
#include "engine/worker/child.h"

// The first version of the kernel's struct sched_attr, whose header clashes with <sched.h>.
typedef struct {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t slice_ns, deadline_ns, period_ns;
} Scheduling;

// From Linux 6.12, a task that wakes goes ahead of one that has asked for longer slices.
enum { LONG_SLICE_NS = 100 * 1000 * 1000, LOWEST_NICE = 19 };

struct Worker {
    Child *child;
    Sock *sock;
    struct evbuffer *input;
    int statm;
    Footprint when_ready;
    size_t largest_frame;
    bool killed;
    WorkerListener listener;
};

static void worker_free(Worker *worker) {
    sock_free(worker->sock);
    evbuffer_free(worker->input);
    descriptor_close(worker->statm);
    g_free(worker);
}

static void on_bytes(const char *bytes, size_t count, void *data) {
    Worker *worker = data;
    struct evbuffer *input = worker->input;
    evbuffer_add(input, bytes, count);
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
static int spawn(pid_t *pid, const char *executable, size_t memory_bytes, int channel) {
    g_autofree char *memory = g_strdup_printf("%zu", memory_bytes);
    const char *argv[] = {executable, memory, NULL};
    const char *environment[] = {"Malloc=1", "TZ=UTC", NULL};

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, channel, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, channel, STDOUT_FILENO);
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

Worker *worker_spawn(struct event_base *base, const char *executable, size_t memory_bytes,
                     WorkerListener listener, Error **error) {
    int ends[2] = {-1, -1};
    bool paired = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
    g_auto(Descriptor) ours = ends[0], its = ends[1];
    pid_t pid;
    if (!paired || (errno = spawn(&pid, executable, memory_bytes, its)) != 0) {
        error_set_errno(error, ERROR_FAILED, "cannot start %s", executable);
        return NULL;
    }
    g_autofree Worker *worker = g_new0(Worker, 1);
    if (!(worker->child = child_watch(base, pid, on_ended, worker, error)))
        return NULL;
    evutil_make_socket_nonblocking(ours);
    worker->sock = sock_new(base, g_steal_fd(&ours), on_bytes, worker);
    worker->input = evbuffer_new();
    worker->statm = footprint_open(pid);
    worker->largest_frame = memory_bytes;
    worker->listener = listener;
    sock_set_reading(worker->sock, true);
    return g_steal_pointer(&worker);
}

void worker_send(Worker *worker, WireHeader header, GBytes *const parts[WIRE_PARTS]) {
    for (int i = 0; i < WIRE_PARTS; i++)
        header.length[i] = parts[i] ? g_bytes_get_size(parts[i]) : 0;
    // In one piece, so that the worker wakes once.
    g_autoptr(GString) frame = g_string_new_len((const char *)&header, sizeof header);
    for (int i = 0; i < WIRE_PARTS; i++)
        if (header.length[i] > 0)
            g_string_append_len(frame, g_bytes_get_data(parts[i], NULL), (gssize)header.length[i]);
    sock_send(worker->sock, frame->str, frame->len);
}

Footprint worker_growth(const Worker *worker) {
    Footprint now = footprint_read(worker->statm);
    return (Footprint){.resident = now.resident - worker->when_ready.resident,
                       .data = now.data - worker->when_ready.data};
}

void worker_set_priority(Worker *worker, Priority priority) {
    pid_t pid = child_pid(worker->child);
    Scheduling scheduling = {
        .size = sizeof scheduling,
        .policy = priority == PRIORITY_NORMAL ? SCHED_OTHER : SCHED_BATCH,
        .nice = priority == PRIORITY_LOWEST ? LOWEST_NICE : getpriority(PRIO_PROCESS, (id_t)pid),
        .slice_ns = priority == PRIORITY_NORMAL ? 0 : LONG_SLICE_NS,
    };
    syscall(SYS_sched_setattr, pid, &scheduling, 0);
}

void worker_kill(Worker *worker) {
    worker->killed = true;
    sock_set_reading(worker->sock, false);
    kill(child_pid(worker->child), SIGKILL);
}

void worker_destroy(Worker *worker) {
    child_destroy(worker->child);
    worker_free(worker);
}
