// Child processes of a test. Each dies with the test, and has no terminal.
#pragma once

#include <sys/types.h>

#include "tests/support/testing.h"

typedef struct {
    pid_t pid;  // 0 once it has been waited for
    int status; // the exit status, or 128 and the signal
    int input;  // the child's standard input; -1 once closed
    int out_file, err_file;
    char *out, *err; // as of the last process_read() or process_wait()
    json_t *json;    // `out` once it has ended: one value, or an array of JSON Lines; else NULL
} Process;

// `environment`, which may be NULL, adds NAME=VALUE entries to the test's own.
Process *process_start(const char *const *argv, const char *const *environment);
// Takes in what it has written so far, and returns `out`.
const char *process_read(Process *process);
// Closes its input and waits for its end. Returns the process.
Process *process_wait(Process *process);
// Kills it if it still runs.
void process_free(Process *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Process, process_free)

// The text of /proc/PID/status, as a new string.
char *process_status(pid_t pid);

// Prints both outputs on failure.
#define assert_exit(process, status) check_exit(process, status, __FILE__, __LINE__)
void check_exit(const Process *process, int status, const char *file, int line);
