#include "engine/gate/filter.h"

#include <errno.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/file.h"

// Keyrings are shared with the engine's session; io_uring makes calls that no filter sees; the rest
// are doors into the kernel that ordinary programs never use.
static const int absent_calls[] = {
    SCMP_SYS(add_key), SCMP_SYS(keyctl),          SCMP_SYS(request_key), SCMP_SYS(io_uring_setup),
    SCMP_SYS(bpf),     SCMP_SYS(perf_event_open), SCMP_SYS(userfaultfd), SCMP_SYS(syslog),
};

// A vsock reaches a virtual machine's host from any namespace. The ioctls type into a terminal.
static const struct {
    int call;
    unsigned argument;
    uint32_t value;
} refused_uses[] = {
    {SCMP_SYS(socket), 0, AF_VSOCK},
    {SCMP_SYS(ioctl), 1, TIOCSTI},
    {SCMP_SYS(ioctl), 1, TIOCLINUX},
};

static bool add_rules(scmp_filter_ctx filter) {
    int failed = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(absent_calls); i++)
        failed |= seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), absent_calls[i], 0);
    // The kernel ignores the upper half of these arguments, so the comparison must too.
    for (size_t i = 0; i < G_N_ELEMENTS(refused_uses); i++)
        failed |= seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), refused_uses[i].call, 1,
                                   SCMP_CMP(refused_uses[i].argument, SCMP_CMP_MASKED_EQ,
                                            UINT32_MAX, refused_uses[i].value));
    return !failed;
}

int filter_open(void) {
    g_auto(Descriptor) fd = descriptor_of_bytes("", 0);
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    bool written = fd >= 0 && filter && add_rules(filter) && seccomp_export_bpf(filter, fd) == 0 &&
                   lseek(fd, 0, SEEK_SET) == 0;
    seccomp_release(filter);
    return written ? g_steal_fd(&fd) : -1;
}
