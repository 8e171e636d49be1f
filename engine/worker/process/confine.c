#include "engine/worker/process/confine.h"

#include <errno.h>
#include <glib.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/resource.h>
#include <unistd.h>

#include "engine/worker/footprint.h"

static const int allowed_calls[] = {
    SCMP_SYS(brk),
    SCMP_SYS(clock_gettime),
    SCMP_SYS(clock_nanosleep),
    SCMP_SYS(close),
    SCMP_SYS(eventfd2),
    SCMP_SYS(exit),
    SCMP_SYS(exit_group),
    SCMP_SYS(futex),
    SCMP_SYS(getpid),
    SCMP_SYS(getrandom),
    SCMP_SYS(getrusage),
    SCMP_SYS(gettid),
    SCMP_SYS(gettimeofday),
    SCMP_SYS(lseek),
    SCMP_SYS(madvise),
    SCMP_SYS(mmap),
    SCMP_SYS(mprotect),
    SCMP_SYS(mremap),
    SCMP_SYS(munmap),
    SCMP_SYS(poll),
    SCMP_SYS(ppoll),
    SCMP_SYS(pread64),
    SCMP_SYS(read),
    SCMP_SYS(restart_syscall),
    SCMP_SYS(rseq),
    SCMP_SYS(rt_sigaction),
    SCMP_SYS(rt_sigprocmask),
    SCMP_SYS(rt_sigreturn),
    SCMP_SYS(rt_sigsuspend),
    SCMP_SYS(sched_getaffinity),
    SCMP_SYS(sched_yield),
    SCMP_SYS(set_robust_list),
    SCMP_SYS(setitimer),
    SCMP_SYS(sigaltstack),
    SCMP_SYS(sysinfo),
    SCMP_SYS(write),
};

// The C library tries these for time zones and thread set-up, and copes when they fail.
static const struct {
    int call, error;
} failing_calls[] = {
    {SCMP_SYS(clone3), ENOSYS},    {SCMP_SYS(fstat), EPERM},
    {SCMP_SYS(newfstatat), EPERM}, {SCMP_SYS(openat), EPERM},
    {SCMP_SYS(prctl), EPERM},      {SCMP_SYS(readlink), EPERM},
    {SCMP_SYS(readlinkat), EPERM}, {SCMP_SYS(sched_setscheduler), EPERM},
};

static bool add_rules(scmp_filter_ctx filter) {
    int failed = seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(allowed_calls); i++)
        failed |= seccomp_rule_add(filter, SCMP_ACT_ALLOW, allowed_calls[i], 0);
    for (size_t i = 0; i < G_N_ELEMENTS(failing_calls); i++)
        failed |= seccomp_rule_add(filter, SCMP_ACT_ERRNO(failing_calls[i].error),
                                   failing_calls[i].call, 0);
    // Threads but no processes, and signals only to itself.
    failed |= seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(clone), 1,
                               SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD));
    failed |= seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(tgkill), 1,
                               SCMP_A0(SCMP_CMP_EQ, (scmp_datum_t)getpid(), 0));
    return !failed;
}

static bool filter_system_calls(void) {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_KILL_PROCESS);
    bool loaded = filter && add_rules(filter) && seccomp_load(filter) == 0;
    seccomp_release(filter);
    return loaded;
}

#ifdef __SANITIZE_ADDRESS__
const char *__asan_default_options(void);

// The leak check needs ptrace, and freed blocks in quarantine would count against the cap.
const char *__asan_default_options(void) {
    return "detect_leaks=0:quarantine_size_mb=4:allocator_may_return_null=1";
}

// The sanitizer cannot map its own memory under RLIMIT_DATA, so only the pool's watch applies.
static bool cap_memory(size_t bytes G_GNUC_UNUSED) {
    return true;
}
#else
static bool cap_memory(size_t bytes) {
    int statm = footprint_open(getpid());
    rlim_t cap = footprint_read(statm).data + bytes;
    return close(statm) == 0 && setrlimit(RLIMIT_DATA, &(struct rlimit){cap, cap}) == 0;
}
#endif

bool confine_worker(size_t memory_bytes) {
    return setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0 && cap_memory(memory_bytes) &&
           filter_system_calls();
}
