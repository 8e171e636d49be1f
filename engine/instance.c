#include "engine/instance.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/socket.h"

#define LONGEST_WAIT (2 * MS_PER_MINUTE)

static int announcement = -1;

static bool engine_answers(void) {
    g_autofree char *path = paths_socket();
    g_auto(Descriptor) fd = socket_connect(path, SOCK_STREAM, NULL);
    return fd >= 0;
}

Claim instance_claim(Error **error) {
    g_autofree char *folder = paths_state(NULL);
    g_autofree char *path = paths_state("engine.pid");
    if (!folder_make_private(folder, error))
        return CLAIM_FAILED;
    g_auto(Descriptor) fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd < 0) {
        error_set_errno(error, ERROR_FAILED, "%s", path);
        return CLAIM_FAILED;
    }
    // A record lock is not inherited, so a child that outlives a killed engine cannot hold it.
    for (int64_t deadline = clock_steady_ms() + LONGEST_WAIT; lockf(fd, F_TLOCK, 0) != 0;
         g_usleep(5000)) {
        if ((errno != EAGAIN && errno != EACCES) || clock_steady_ms() > deadline) {
            error_set_errno(error, ERROR_FAILED, "cannot lock %s", path);
            return CLAIM_FAILED;
        }
        if (engine_answers()) {
            error_set(error, ERROR_CONFLICT,
                      "an engine is already running; stop it first with `cordon engine stop`");
            return CLAIM_TAKEN;
        }
    }
    // The number is a convenience, and a full disk must not keep the engine from starting.
    if (ftruncate(fd, 0) == 0)
        dprintf(fd, "%d\n", getpid());
    g_steal_fd(&fd);
    return CLAIM_WON;
}

G_GNUC_NORETURN static void await_announcement(int fd, pid_t engine) {
    char ready;
    if (TEMP_FAILURE_RETRY(read(fd, &ready, 1)) == 1)
        _exit(0);
    int status = 0;
    waitpid(engine, &status, 0);
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 1);
}

bool instance_detach(Error **error) {
    // What the starting shell had open, such as the end of a pipeline, must not stay open for good.
    close_range(3, ~0U, 0);
    int ends[2];
    pid_t engine = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (engine < 0)
        return error_set_errno(error, ERROR_FAILED, "cannot start the engine");
    close(ends[engine > 0]);
    if (engine > 0)
        await_announcement(ends[0], engine);
    announcement = ends[1];
    paths_anchor();
    return (setsid() >= 0 && chdir("/") == 0) ||
           error_set_errno(error, ERROR_FAILED, "cannot leave the terminal");
}

void instance_announce(void) {
    if (announcement < 0)
        return;
    g_autofree char *path = paths_state("engine.log");
    g_auto(Descriptor) nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    g_auto(Descriptor) log = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    dup2(log >= 0 ? log : nothing, STDERR_FILENO);
    file_write_all(announcement, "", 1);
    close(g_steal_fd(&announcement));
}
