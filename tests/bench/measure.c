#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>

#include "base/file.h"
#include "tests/bench/bench.h"

static double read_clock(clockid_t clock) {
    struct timespec time;
    assert_int_equal(clock_gettime(clock, &time), 0);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

double now_ms(void) {
    return read_clock(CLOCK_MONOTONIC);
}

void samples_add(Samples *samples, double value) {
    assert_true(samples->count < G_N_ELEMENTS(samples->values));
    samples->values[samples->count++] = value;
}

static int compare_values(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

double samples_percentile(Samples *samples, double percent) {
    qsort(samples->values, samples->count, sizeof(double), compare_values);
    return samples
        ->values[MIN((size_t)((double)samples->count * percent / 100), samples->count - 1)];
}

double samples_median(Samples *samples) {
    return samples_percentile(samples, 50);
}

double command_once_ms(const char *const *argv, const char *const *environment) {
    double began = now_ms();
    g_autoptr(Process) process = process_start(argv, environment);
    // Not process_wait(), which would add the time that it takes to parse the output.
    waitid(P_PID, process->pid, &(siginfo_t){0}, WEXITED | WNOWAIT);
    double took = now_ms() - began;
    assert_exit(process_wait(process), 0);
    return took;
}

double command_ms(const char *const *argv, const char *const *environment, int runs) {
    Samples times = {0};
    command_once_ms(argv, environment);
    for (int run = 0; run < runs; run++)
        samples_add(&times, command_once_ms(argv, environment));
    return samples_median(&times);
}

double keys_p99_ms(Screen *screen) {
    Samples times = {0};
    int row = screen_wait_for_pattern(screen, "^>");
    for (int key = 0; key < 200; key++, g_usleep(20000)) {
        row += key % 2 ? 1 : -1;
        g_autofree char *moved = g_strdup_printf("\\A((?!>).*\\n){%d}>.*\\n(?!>)", row);
        TIME_SHOWING(&times, screen_type(screen, key % 2 ? "j" : "k"), screen, moved);
    }
    return samples_percentile(&times, 99);
}

double cpu_ms(pid_t pid) {
    clockid_t clock;
    assert_int_equal(clock_getcpuclockid(pid, &clock), 0);
    return read_clock(clock);
}

double memory_mib(pid_t pid, const char *field) {
    g_autofree char *path = g_strdup_printf("/proc/%d/status", pid);
    g_autofree char *status = file_read_text(path, 1 << 20, NULL);
    assert_contains(status, field);
    return strtod(strstr(status, field) + strlen(field) + 1, NULL) / 1024;
}

int descriptor_count(pid_t pid) {
    g_autofree char *path = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    int count = 0;
    while (g_dir_read_name(folder))
        count++;
    return count;
}

void use_core(int core) {
    cpu_set_t cores;
    CPU_ZERO(&cores);
    for (int i = 0; i < CPU_SETSIZE; i++)
        if (core < 0 || i == core)
            CPU_SET(i, &cores);
    sched_setaffinity(0, sizeof cores, &cores);
}

Screen *console_start(const TestEngine *engine) {
    g_autofree char *program = built_program("cordon");
    return screen_start(&(ScreenOptions){(const char *const[]){program, NULL},
                                         (const char *const *)engine->environment->pdata, 160, 45});
}

double shown_ms(Screen *screen, const char *pattern) {
    return (double)screen_time_pattern(screen, pattern) / 1e3;
}
