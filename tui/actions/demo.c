#include "tui/actions/demo.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/paths.h"
#include "base/socket.h"
#include "tui/actions/invocation.h"

static void *serve_origin(void *listener) {
    static const char reply[] = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n"
                                "Content-Length: 11\r\nConnection: close\r\n\r\n{\"ok\":true}";
    for (int fd; (fd = accept4(GPOINTER_TO_INT(listener), NULL, NULL, SOCK_CLOEXEC)) >= 0;
         close(fd)) {
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 1},
                   sizeof(struct timeval));
        // Closing with some of the request unread would reset the connection.
        char request[4096];
        for (bool first = true; read(fd, request, sizeof request) > 0; first = false)
            if (first)
                send(fd, reply, strlen(reply), MSG_NOSIGNAL);
    }
    return NULL;
}

static pid_t start_child(const char *const *argv) {
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        execv(argv[0], (char *const *)argv);
        _exit(127);
    }
    return child;
}

// The exit status. Where the child suspends itself this process does too, for the shell to see.
static int await_child(pid_t child) {
    int status = 0;
    while (child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, WUNTRACED)) == child) {
        if (!WIFSTOPPED(status))
            return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
        raise(SIGTSTP);
        kill(child, SIGCONT);
    }
    return 1;
}

static bool write_engine_config(const char *origin, Error **error) {
    g_autofree char *list_path = paths_share("demo/hosts");
    g_autofree char *list = file_read_text(list_path, 4096, error);
    if (!list)
        return false;
    g_auto(GStrv) hosts = g_strsplit(g_strstrip(list), "\n", -1);
    g_autoptr(GString) config = g_string_new("allow-private-net = on\n");
    for (GStrv host = hosts; *host; host++)
        g_string_append_printf(config, "resolve = %s=%s\n", *host, origin);
    g_autofree char *path = paths_config("cordond.conf");
    return file_write_private(path, config->str, config->len, error);
}

static bool set_up(const char *program, Error **error) {
    int port, listener = socket_listen_loopback(&port, error);
    if (listener < 0)
        return false;
    g_thread_unref(g_thread_new("origin", serve_origin, GINT_TO_POINTER(listener)));
    g_autofree char *origin = g_strdup_printf("127.0.0.1:%d", port);
    g_setenv("ORIGIN", origin, TRUE);
    g_setenv("CORDON", program, TRUE);
    g_autofree char *script = paths_share("demo/setup");
    return write_engine_config(origin, error) &&
           (await_child(start_child((const char *const[]){"/bin/sh", script, NULL})) == 0 ||
            error_set(error, ERROR_FAILED, "the demo could not be set up by %s", script));
}

// The keeper makes all that the demo needs, and outlives it, however it ends, to remove all that.
G_GNUC_NORETURN static void keep(const char *home, const char *program, int lifeline) {
    setsid();
    g_autoptr(Error) error = NULL;
    const char *trouble = set_up(program, &error) ? "" : error->message;
    send(lifeline, trouble, strlen(trouble) + 1, MSG_NOSIGNAL);
    char nothing;
    TEMP_FAILURE_RETRY(read(lifeline, &nothing, 1));
    if (freopen("/dev/null", "w", stdout) && freopen("/dev/null", "w", stderr))
        await_child(start_child((const char *const[]){program, "engine", "stop", NULL}));
    _exit(folder_remove(home) ? EXIT_SUCCESS : EXIT_FAILURE);
}

static bool await_keeper(int lifeline, Error **error) {
    char trouble[PATH_MAX] = "the demo could not be set up";
    TEMP_FAILURE_RETRY(read(lifeline, trouble, sizeof trouble - 1));
    return !*trouble || error_set(error, ERROR_FAILED, "%s", trouble);
}

// Nothing of the user's own set-up may point the demo at a real engine or collector.
static void isolate_environment(const char *home) {
    g_auto(GStrv) names = g_listenv();
    for (GStrv name = names; *name; name++)
        if (g_str_has_prefix(*name, "CORDON_") || g_str_has_prefix(*name, "OTEL_"))
            g_unsetenv(*name);
    g_unsetenv("CORDONRC");
    g_setenv("CORDON_HOME", home, TRUE);
}

void demo_run(Invocation *invocation) {
    g_autofree char *program = paths_program("cordon");
    g_autofree char *home = g_dir_make_tmp("cordon-demo-XXXXXX", NULL);
    int lifeline[2];
    if (!home || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, lifeline) != 0) {
        invocation_fail(invocation, ERROR_FAILED, "cannot make a folder in %s: %s", g_get_tmp_dir(),
                        g_strerror(errno));
        return;
    }
    isolate_environment(home);
    pid_t keeper = fork();
    close(lifeline[keeper == 0]);
    if (keeper == 0)
        keep(home, program, lifeline[0]);

    g_autoptr(Error) error = NULL;
    const char *mode = invocation_frontend(invocation)->read_only ? "--read-only" : NULL;
    int status = await_keeper(lifeline[1], &error)
                     ? await_child(start_child((const char *const[]){program, mode, NULL}))
                     : 1;
    close(lifeline[1]);
    await_child(keeper);
    if (!invocation_failed(invocation, error))
        invocation_exit(invocation, status);
}
