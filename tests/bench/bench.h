// What the benchmarks share: clocks, samples, counters of other processes, and the report.
#pragma once

#include "tests/support/bundle.h"
#include "tests/support/screen.h"

void bench_watch(void);
void bench_store(void);
void bench_script(void);
void bench_gate(void);
void bench_exec(void);
void bench_scale(void);
void bench_soak(void);
// This program is also the load: `bench load MODE HOST PORT MS [PER_SECOND]`.
int load_main(char *const *arguments);

double now_ms(void);

typedef struct {
    double values[4096];
    size_t count;
} Samples;

void samples_add(Samples *samples, double value);
double samples_percentile(Samples *samples, double percent);
double samples_median(Samples *samples);
// Runs the statement and adds the milliseconds that it took.
#define TIME(samples, statement)                     \
    do {                                             \
        double timed_from = now_ms();                \
        statement;                                   \
        samples_add(samples, now_ms() - timed_from); \
    } while (0)

// Waits for the screen to match, which it must not do already, and returns the now_ms() when it
// did.
double shown_ms(Screen *screen, const char *pattern);
// As TIME, from the start of the statement until the screen matches.
#define TIME_SHOWING(samples, statement, screen, pattern)             \
    do {                                                              \
        double timed_from = now_ms();                                 \
        statement;                                                    \
        samples_add(samples, shown_ms(screen, pattern) - timed_from); \
    } while (0)

// The time that a command takes, which must succeed.
double command_once_ms(const char *const *argv, const char *const *environment);
// The median of that, after one run to warm up.
double command_ms(const char *const *argv, const char *const *environment, int runs);

// The console, on a terminal of 160 by 45.
Screen *console_start(const TestEngine *engine);

// Moves the selection up a row and back for four seconds, and returns the p99 from key to screen.
double keys_p99_ms(Screen *screen);

// Of all of a process's threads, including those that have ended.
double cpu_ms(pid_t pid);
// A field of /proc/PID/status, such as "VmHWM", in MiB.
double memory_mib(pid_t pid, const char *field);
int descriptor_count(pid_t pid);
// Confines this process, and what it starts from now on, to one core; -1 lifts that.
void use_core(int core);

typedef struct {
    const char *work, *unit;
    double cordon;
    const char *peer_name;
    double peer;
    double target; // how many times better cordon should be
    bool more_is_better;
} Comparison;

void report_comparison(Comparison row);
// A figure without a peer; `most` is its target, or 0 for none.
void report_figure(const char *work, const char *unit, double value, double most);
int report_misses(void);
