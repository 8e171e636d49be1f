// Listening and connecting: Unix sockets that only their owner can use, and TCP.
#pragma once

#include <sys/socket.h>

#include "base/error.h"

// Replaces a stale socket at `path`. The descriptor does not block; -1 on failure.
int socket_listen_private(const char *path, int type, Error **error);
// The descriptor blocks; -1 on failure.
int socket_connect(const char *path, int type, Error **error);
// True where the other end runs as this user or as root. Fills `peer` either way.
bool socket_peer_is_owner(int fd, struct ucred *peer);

// Errors call the address `name`. The descriptor does not block; -1 on failure.
int socket_listen_tcp(const struct sockaddr *address, socklen_t size, const char *name,
                      Error **error);
// A TCP listener on 127.0.0.1, on a port that the kernel picks. It blocks; -1 on failure.
int socket_listen_loopback(int *port, Error **error);
