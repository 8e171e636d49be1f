#include "engine/bundle/diff.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/file.h"

enum { PROCESSOR_SECONDS = 10, AFTER_FILENO = 3, EXIT_DIFFERENT = 1 };

#define HEADER "--- a\n+++ b\n"

static int descriptor_of(GBytes *bytes) {
    return descriptor_of_bytes(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

// Returns an errno value. The arguments are fixed: nothing of a package is among them.
static int spawn_diff(pid_t *pid, int before, int after, int out) {
    const char *argv[] = {"diff",      "--unified", "--text",    "--label=a",
                          "--label=b", "-",         "/dev/fd/3", NULL};
    const char *environment[] = {"LC_ALL=C", NULL};
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, before, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, out, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, after, AFTER_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, AFTER_FILENO + 1);
    int failure = posix_spawnp(pid, argv[0], &files, NULL, (char **)argv, (char **)environment);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

static bool run_diff(int before, int after, int out, Error **error) {
    pid_t pid;
    errno = spawn_diff(&pid, before, after, out);
    if (errno)
        return error_set_errno(error, ERROR_FAILED, "cannot run diff, of the package diffutils");
    // Its files are in memory, so only computing can hold it up.
    prlimit(pid, RLIMIT_CPU, &(struct rlimit){PROCESSOR_SECONDS, PROCESSOR_SECONDS}, NULL);
    int status = 0;
    if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
        return error_set_errno(error, ERROR_FAILED, "cannot wait for diff");
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
        return error_set(error, ERROR_TOO_LARGE, "takes over %d s to compare", PROCESSOR_SECONDS);
    return (WIFEXITED(status) && WEXITSTATUS(status) <= EXIT_DIFFERENT) ||
           error_set(error, ERROR_FAILED, "diff failed; the engine's log has its message");
}

GBytes *diff_unified(GBytes *before, GBytes *after, Error **error) {
    g_auto(Descriptor) from = descriptor_of(before);
    g_auto(Descriptor) to = descriptor_of(after);
    g_auto(Descriptor) out = descriptor_of_bytes("", 0);
    if (from < 0 || to < 0 || out < 0) {
        error_set_errno(error, ERROR_FAILED, "cannot make the files for diff");
        return NULL;
    }
    if (!run_diff(from, to, out, error))
        return NULL;
    lseek(out, (off_t)strlen(HEADER), SEEK_SET);
    return file_read_descriptor(out, "the output of diff", G_MAXINT, error);
}
