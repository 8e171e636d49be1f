#include "client/local.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/paths.h"
#include "base/socket.h"
#include "client/client_private.h"
#include "client/shapes.h"

#define OUTPUT_LIMIT (64 << 20)

// A process whose end is awaited.
typedef struct {
    Client *client;
    pid_t child; // 0 for a process that is not ours to reap
    Descriptor process, out, err;
    Wait *wait;
    Error *error;
    OnExit done;
    void *data;
} Job;

static void job_drop(void *data) {
    Job *job = data;
    client_cancel(job->client, job);
    g_clear_pointer(&job->wait, wait_cancel);
    g_clear_pointer(&job->error, error_free);
    descriptor_close(job->process);
    descriptor_close(job->out);
    descriptor_close(job->err);
    g_free(job);
}

static Job *job_new(Client *client, OnExit done, void *data) {
    Job *job = g_new(Job, 1);
    *job = (Job){client, .process = -1, .out = -1, .err = -1, .done = done, .data = data};
    client_add_task(client, data, job, job_drop);
    return job;
}

static char *read_output(int fd) {
    g_autoptr(GBytes) bytes = lseek(fd, 0, SEEK_SET) == 0
                                  ? file_read_descriptor(fd, "cordond", OUTPUT_LIMIT, NULL)
                                  : NULL;
    return g_strchomp(
        g_strdup(bytes && g_bytes_get_size(bytes) ? g_bytes_get_data(bytes, NULL) : ""));
}

static void explain_exit(const Job *job, int status, Error **error) {
    g_autofree char *said = read_output(job->err);
    const char *cause = g_str_has_prefix(said, "cordond: ") ? said + strlen("cordond: ") : said;
    bool bad_input = WIFEXITED(status) && WEXITSTATUS(status) == error_exit_status(ERROR_INPUT);
    error_set(error, bad_input ? ERROR_INPUT : ERROR_FAILED, "%s",
              *cause ? cause : "cordond failed without saying why");
}

static void on_job_ended(void *data) {
    Job *job = data;
    job->wait = NULL;
    g_autoptr(Error) error = g_steal_pointer(&job->error);
    int status = 0;
    if (job->child && waitpid(job->child, &status, 0) > 0 && status != 0)
        explain_exit(job, status, &error);
    g_autofree char *output = read_output(job->out);
    Job ended = *job;
    client_drop_task(job->client, job);
    ended.done(ended.data, output, error);
}

static void job_await(Job *job) {
    ClientLoop *loop = client_loop(job->client);
    job->wait = job->process >= 0 && !job->error
                    ? client_loop_when_readable(loop, job->process, on_job_ended, job)
                    : client_loop_after(loop, 0, on_job_ended, job);
}

static Descriptor open_process(pid_t pid) {
    return syscall(SYS_pidfd_open, pid, 0);
}

// Returns an error number. The console blocks signals, which the engine must not inherit.
static int spawn(Job *job, char *const *argv) {
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, job->out, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, job->err, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

    int result = posix_spawnp(&job->child, argv[0], &files, &attributes, argv, environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return result;
}

void local_run_cordond(Client *client, const char *const *flags, OnExit done, void *data) {
    g_autofree char *program = paths_program("cordond");
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, program);
    g_strv_builder_addv(words, (const char **)flags);
    g_auto(GStrv) argv = g_strv_builder_end(words);

    Job *job = job_new(client, done, data);
    job->out = memfd_create("stdout", MFD_CLOEXEC);
    job->err = memfd_create("stderr", MFD_CLOEXEC);
    errno = spawn(job, argv);
    if (errno)
        error_set_errno(&job->error, ERROR_UNREACHABLE, "cannot start %s", program);
    else
        job->process = open_process(job->child);
    job_await(job);
}

void local_start_engine(Client *client, const char *const *flags, OnExit done, void *data) {
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, "--daemon");
    if (flags && *flags) {
        g_strv_builder_add(words, "--save");
        g_strv_builder_addv(words, (const char **)flags);
    }
    g_auto(GStrv) all = g_strv_builder_end(words);
    local_run_cordond(client, (const char *const *)all, done, data);
}

static Descriptor connect_locally(const Client *client) {
    return client_is_remote(client) ? -1
                                    : socket_connect(client_location(client), SOCK_STREAM, NULL);
}

bool local_engine_answers(const Client *client) {
    g_auto(Descriptor) fd = connect_locally(client);
    return fd >= 0;
}

static void on_shutdown(void *data, const void *reply G_GNUC_UNUSED, const Error *error) {
    Job *job = data;
    job->error = error ? error_copy(error) : NULL;
    job_await(job);
}

void local_stop_engine(Client *client, OnExit done, void *data) {
    Job *job = job_new(client, done, data);
    g_auto(Descriptor) fd = connect_locally(client);
    struct ucred peer = {0};
    if (fd >= 0 && socket_peer_is_owner(fd, &peer))
        job->process = open_process(peer.pid);
    client_shutdown(client, on_shutdown, job);
}

Verification *verification_decode(const char *output) {
    return model_decode(&verification_shape, output, NULL);
}
