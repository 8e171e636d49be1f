#include "engine/worker/child.h"

#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

struct Child {
    pid_t pid;
    struct event *exit;
    ChildEnded *ended;
    void *data;
};

static void child_free(Child *child) {
    int pidfd = event_get_fd(child->exit);
    event_free(child->exit);
    close(pidfd);
    g_free(child);
}

static void on_exit_event(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    Child child = *(Child *)data;
    child_free(data);
    int status = 0;
    struct rusage usage = {0};
    wait4(child.pid, &status, 0, &usage);
    child.ended(status, &usage, child.data);
}

static void kill_and_reap(pid_t pid) {
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
}

Child *child_watch(struct event_base *base, pid_t pid, ChildEnded *ended, void *data,
                   Error **error) {
    int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (pidfd < 0) {
        error_set_errno(error, ERROR_FAILED, "cannot watch process %d", pid);
        kill_and_reap(pid);
        return NULL;
    }
    Child *child = g_new(Child, 1);
    *child = (Child){pid, event_new(base, pidfd, EV_READ, on_exit_event, child), ended, data};
    event_add(child->exit, NULL);
    return child;
}

pid_t child_pid(const Child *child) {
    return child->pid;
}

void child_destroy(Child *child) {
    kill_and_reap(child->pid);
    child_free(child);
}
