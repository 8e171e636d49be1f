#include "tests/support/process.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

// Output goes to a file in memory, so that a child never blocks on a test that is not reading.
static int output_file(void) {
    int fd = memfd_create("output", MFD_CLOEXEC);
    assert_int_equal(fcntl(fd, F_SETFL, O_APPEND), 0);
    return fd;
}

Process *process_start(const char *const *argv, const char *const *environment) {
    g_auto(GStrv) variables = g_get_environ();
    for (; environment && *environment; environment++) {
        g_auto(GStrv) parts = g_strsplit(*environment, "=", 2);
        variables = g_environ_setenv(variables, parts[0], parts[1], TRUE);
    }
    signal(SIGPIPE, SIG_IGN);
    int input[2];
    assert_int_equal(pipe2(input, O_CLOEXEC), 0);
    Process *process = g_new(Process, 1);
    *process = (Process){.input = input[1], .out_file = output_file(), .err_file = output_file()};
    process->pid = fork();
    if (process->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        signal(SIGPIPE, SIG_DFL);
        setsid();
        dup2(input[0], STDIN_FILENO);
        dup2(process->out_file, STDOUT_FILENO);
        dup2(process->err_file, STDERR_FILENO);
        execvpe(argv[0], (char *const *)argv, variables);
        _exit(127);
    }
    close(input[0]);
    assert_true(process->pid > 0);
    return process;
}

static void read_output(int fd, char **text) {
    struct stat status;
    assert_int_equal(fstat(fd, &status), 0);
    *text = g_realloc(*text, status.st_size + 1);
    assert_int_equal(pread(fd, *text, status.st_size, 0), status.st_size);
    (*text)[status.st_size] = '\0';
}

const char *process_read(Process *process) {
    read_output(process->out_file, &process->out);
    read_output(process->err_file, &process->err);
    return process->out;
}

static json_t *parse_output(const char *text) {
    json_t *whole = json_parse(text, strlen(text), "", NULL);
    if (whole || *text != '{')
        return whole;
    g_autoptr(json_t) lines = json_array();
    for (size_t length; *text; text += length + (text[length] == '\n')) {
        length = strcspn(text, "\n");
        if (json_array_append_new(lines, json_parse(text, length, "", NULL)) != 0)
            return NULL;
    }
    return g_steal_pointer(&lines);
}

Process *process_wait(Process *process) {
    if (process->input >= 0)
        close(g_steal_fd(&process->input));
    g_auto(Descriptor) handle = pidfd_open(process->pid, 0);
    if (TEMP_FAILURE_RETRY(poll(&(struct pollfd){handle, POLLIN}, 1, 2 * PATIENCE_MS)) != 1)
        kill(process->pid, SIGKILL);
    int status = 0;
    assert_int_equal(waitpid(process->pid, &status, 0), process->pid);
    process->pid = 0;
    process->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    process->json = parse_output(process_read(process));
    return process;
}

void process_free(Process *process) {
    if (process->pid > 0) {
        kill(process->pid, SIGKILL);
        process_wait(process);
    }
    close(process->out_file);
    close(process->err_file);
    g_free(process->out);
    g_free(process->err);
    json_decref(process->json);
    g_free(process);
}

char *process_status(pid_t pid) {
    g_autofree char *path = g_strdup_printf("/proc/%d/status", pid);
    char *status = file_read_text(path, 1 << 20, NULL);
    assert_non_null(status);
    return status;
}

void check_exit(const Process *process, int status, const char *file, int line) {
    if (process->pid == 0 && process->status == status)
        return;
    fprintf(stderr, "expected exit %d, got %d\nstdout: %s\nstderr: %s\n", status, process->status,
            process->out, process->err);
    _fail(file, line);
}
