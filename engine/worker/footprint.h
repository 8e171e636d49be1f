// How much memory a process holds, cheaply enough to ask after every call.
#pragma once

#include <stdint.h>
#include <sys/types.h>

typedef struct {
    int64_t resident; // bytes in memory
    int64_t data;     // bytes mapped writable, touched or not: what RLIMIT_DATA counts
} Footprint;

// A descriptor for footprint_read, which the caller closes; -1 on failure.
int footprint_open(pid_t pid);

// Zero once the process has gone.
Footprint footprint_read(int fd);
