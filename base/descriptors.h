// Open files as things to pass to another process.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum { DESCRIPTORS_MOST = 4 };

// One message on a Unix socket, with up to DESCRIPTORS_MOST descriptors. Safe after fork().
bool descriptors_send(int socket, const void *data, size_t size, const int *fds, size_t count);
// As recv(2). Places in `fds` for which none came are set to -1.
ssize_t descriptors_receive(int socket, void *data, size_t size, int fds[DESCRIPTORS_MOST]);
// Closes each that is open, and sets it to -1.
void descriptors_close(int *fds, size_t count);

// A file in memory that holds `data`, to be read from its start; -1 on failure.
int descriptor_of_bytes(const void *data, size_t size);
// A pipe whose ends close on exec.
bool descriptors_pipe(int *reader, int *writer);
