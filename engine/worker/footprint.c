#include "engine/worker/footprint.h"

#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

enum { STATM_RESIDENT = 1, STATM_DATA = 5, STATM_FIELDS = 7 };

int footprint_open(pid_t pid) {
    g_autofree char *path = g_strdup_printf("/proc/%d/statm", pid);
    return open(path, O_RDONLY | O_CLOEXEC);
}

Footprint footprint_read(int fd) {
    char text[STATM_FIELDS * sizeof "18446744073709551615"] = "";
    if (pread(fd, text, sizeof text - 1, 0) < 0)
        return (Footprint){0};
    int64_t bytes[STATM_FIELDS];
    char *rest = text;
    for (int i = 0; i < STATM_FIELDS; i++)
        bytes[i] = g_ascii_strtoll(rest, &rest, 10) * getpagesize();
    return (Footprint){.resident = bytes[STATM_RESIDENT], .data = bytes[STATM_DATA]};
}
