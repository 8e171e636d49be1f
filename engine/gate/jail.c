#include "engine/gate/jail.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/file.h"
#include "base/json.h"
#include "engine/gate/filter.h"

enum { REPORT_FD = PLAN_FD_END, FD_COUNT, CANNOT_RUN = 126, INFO_BYTES = 1024 };

// From the forked child, so the pointer is good in both processes.
typedef struct {
    const char *failed; // NULL when the sockets come with it
    int cause;
} Report;

// Made before fork(): the child of a process with threads may not allocate.
typedef struct {
    int fds[FD_COUNT];
    GPtrArray *argv;
    char *uid_map, *gid_map;
    mode_t umask;
} Launch;

static void launch_clear(Launch *launch) {
    descriptors_close(launch->fds + STDIO_COUNT, FD_COUNT - STDIO_COUNT);
    g_ptr_array_unref(launch->argv);
    g_free(launch->uid_map);
    g_free(launch->gid_map);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Launch, launch_clear)

// By way of higher numbers, since one descriptor may stand in another's place.
static bool place_descriptors(int fds[FD_COUNT]) {
    for (int i = 0; i < FD_COUNT; i++)
        if ((fds[i] = fcntl(fds[i], F_DUPFD, FD_COUNT)) < 0)
            return false;
    for (int i = 0; i < FD_COUNT; i++)
        if (dup3(fds[i], i, i == REPORT_FD ? O_CLOEXEC : 0) < 0)
            return false;
    closefrom(FD_COUNT);
    return true;
}

static void reset_signals(void) {
    sigset_t none;
    sigemptyset(&none);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static bool write_setting(const char *path, const char *text) {
    g_auto(Descriptor) fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && file_write_all(fd, text, strlen(text));
}

static const char *enter_namespaces(const Launch *launch, int sockets[NETWORK_SOCKET_COUNT]) {
    if (unshare(CLONE_NEWUSER) != 0 || !write_setting("/proc/self/setgroups", "deny") ||
        !write_setting("/proc/self/uid_map", launch->uid_map) ||
        !write_setting("/proc/self/gid_map", launch->gid_map))
        return "make a user namespace";
    return unshare(CLONE_NEWNET) == 0 ? network_set_up(sockets) : "make a network namespace";
}

// On the command's standard error, as a shell would. Unlike strerror(), this cannot allocate.
static void say_why_not(int cause) {
    const char *parts[] = {"cordon: cannot start the command: ", strerrordesc_np(cause), "\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        file_write_all(STDERR_FILENO, parts[i], strlen(parts[i]));
}

G_GNUC_NORETURN static void become_jail(Launch *launch) {
    reset_signals();
    if (setsid() < 0 || !place_descriptors(launch->fds))
        _exit(CANNOT_RUN);
    int sockets[NETWORK_SOCKET_COUNT];
    Report report = {enter_namespaces(launch, sockets)};
    report.cause = errno;
    size_t count = report.failed ? 0 : NETWORK_SOCKET_COUNT - (sockets[NETWORK_RESETS_6] < 0);
    if (descriptors_send(REPORT_FD, &report, sizeof report, sockets, count) && !report.failed) {
        umask(launch->umask);
        char **argv = (char **)launch->argv->pdata;
        execve(argv[0], argv, (char *[]){NULL});
        say_why_not(errno);
    }
    _exit(CANNOT_RUN);
}

// Takes `bubblewrap`.
static Launch launch_new(char *bubblewrap, const Plan *plan, const GString *options,
                         const int stdio[STDIO_COUNT]) {
    static const char hosts[] = "127.0.0.1 localhost\n::1 localhost\n";
    static const char resolver[] = "nameserver 127.0.0.1\n";
    Launch launch = {
        .fds = {stdio[0], stdio[1],
                stdio[2], [PLAN_FD_OPTIONS] = descriptor_of_bytes(options->str, options->len),
                [PLAN_FD_INFO] = descriptor_of_bytes("", 0), [PLAN_FD_SECCOMP] = filter_open(),
                [PLAN_FD_HOSTS] = descriptor_of_bytes(hosts, sizeof hosts - 1),
                [PLAN_FD_RESOLVER] = descriptor_of_bytes(resolver, sizeof resolver - 1),
                [REPORT_FD] = -1},
        .argv = g_ptr_array_new_with_free_func(g_free),
        .uid_map = g_strdup_printf("%u %u 1", geteuid(), geteuid()),
        .gid_map = g_strdup_printf("%u %u 1", getegid(), getegid()),
        .umask = plan->umask,
    };
    g_ptr_array_add(launch.argv, bubblewrap);
    g_ptr_array_add(launch.argv, g_strdup("--args"));
    g_ptr_array_add(launch.argv, g_strdup_printf("%d", PLAN_FD_OPTIONS));
    g_ptr_array_add(launch.argv, g_strdup("--"));
    for (guint i = 0; i < plan->argv->len; i++)
        g_ptr_array_add(launch.argv, g_strdup(plan->argv->pdata[i]));
    g_ptr_array_add(launch.argv, NULL);
    return launch;
}

// With signals blocked, so that the child cannot run one of the engine's handlers.
static pid_t fork_jail(Launch *launch) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t pid = fork();
    if (pid == 0)
        become_jail(launch);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return pid;
}

bool jail_start(Jail *jail, const Plan *plan, const int stdio[STDIO_COUNT], Error **error) {
    g_autoptr(GString) options = plan_options(plan, error);
    if (!options)
        return false;
    char *bubblewrap = g_find_program_in_path("bwrap");
    if (!bubblewrap)
        return error_set(error, ERROR_FAILED, "bubblewrap (bwrap) is not in the engine's PATH");
    g_auto(Launch) launch = launch_new(bubblewrap, plan, options, stdio);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return error_set_errno(error, ERROR_FAILED, "cannot start a sandbox");
    g_auto(Descriptor) report = ends[0];
    launch.fds[REPORT_FD] = ends[1];
    pid_t pid = fork_jail(&launch);
    if (pid < 0)
        return error_set_errno(error, ERROR_FAILED, "cannot start a sandbox");
    *jail = (Jail){pid, g_steal_fd(&report), g_steal_fd(&launch.fds[PLAN_FD_INFO])};
    return true;
}

void jail_clear(Jail *jail) {
    close(jail->report);
    close(jail->info);
}

bool jail_take_sockets(const Jail *jail, int sockets[NETWORK_SOCKET_COUNT], Error **error) {
    G_STATIC_ASSERT((int)NETWORK_SOCKET_COUNT == DESCRIPTORS_MOST);
    Report report;
    bool reported =
        descriptors_receive(jail->report, &report, sizeof report, sockets) == sizeof report;
    if (reported && report.failed)
        return error_set(error, ERROR_FAILED, "cannot %s: %s", report.failed,
                         g_strerror(report.cause));
    if (reported && sockets[NETWORK_RESETS_4] >= 0)
        return true;
    descriptors_close(sockets, NETWORK_SOCKET_COUNT);
    return error_set(error, ERROR_FAILED, "the sandbox ended while it was being set up");
}

// The first process inside, which leads the command's process group; 0 until there is one.
static pid_t inner_pid(const Jail *jail) {
    char text[INFO_BYTES];
    ssize_t size = pread(jail->info, text, sizeof text, 0);
    g_autoptr(json_t) info = json_parse(text, MAX(size, 0), "bubblewrap", NULL);
    return (pid_t)json_integer_value(json_object_get(info, "child-pid"));
}

bool jail_signal(const Jail *jail, int signal_number) {
    pid_t inner = inner_pid(jail);
    return inner > 0 && killpg(inner, signal_number) == 0;
}

// Early in its start, the first process inside does not yet die with bubblewrap: it is then still
// in bubblewrap's group, or leads its own.
void jail_kill(const Jail *jail) {
    kill(jail->pid, SIGKILL);
    killpg(jail->pid, SIGKILL);
    jail_signal(jail, SIGKILL);
}
