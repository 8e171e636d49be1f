#include "base/socket.h"

#include <netinet/in.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/file.h"

static bool address_of(const char *path, struct sockaddr_un *address, Error **error) {
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    return g_strlcpy(address->sun_path, path, sizeof address->sun_path) <
               sizeof address->sun_path ||
           error_set(error, ERROR_INPUT,
                     "%s: a socket's path may be %zu bytes at most; "
                     "set CORDON_HOME to a shorter folder",
                     path, sizeof address->sun_path - 1);
}

int socket_listen_private(const char *path, int type, Error **error) {
    struct sockaddr_un address;
    if (!address_of(path, &address, error))
        return -1;
    unlink(path);
    g_auto(Descriptor) fd = socket(AF_UNIX, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    // Nobody can connect before listen(), so the mode is right from the first client on.
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) != 0 ||
        chmod(path, 0600) != 0 || listen(fd, SOMAXCONN) != 0) {
        error_set_errno(error, ERROR_FAILED, "cannot listen on %s", path);
        return -1;
    }
    return g_steal_fd(&fd);
}

int socket_connect(const char *path, int type, Error **error) {
    struct sockaddr_un address;
    if (!address_of(path, &address, error))
        return -1;
    g_auto(Descriptor) fd = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) != 0) {
        error_set_errno(error, ERROR_UNREACHABLE, "cannot reach the engine at %s", path);
        return -1;
    }
    return g_steal_fd(&fd);
}

bool socket_peer_is_owner(int fd, struct ucred *peer) {
    *peer = (struct ucred){.uid = (uid_t)-1};
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, peer, &(socklen_t){sizeof *peer}) == 0 &&
           (peer->uid == geteuid() || peer->uid == 0);
}

int socket_listen_tcp(const struct sockaddr *address, socklen_t size, const char *name,
                      Error **error) {
    g_auto(Descriptor) fd =
        socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int)) != 0 ||
        bind(fd, address, size) != 0 || listen(fd, SOMAXCONN) != 0) {
        error_set_errno(error, ERROR_FAILED, "cannot listen on %s", name);
        return -1;
    }
    return g_steal_fd(&fd);
}

int socket_listen_loopback(int *port, Error **error) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    g_auto(Descriptor) fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0) {
        error_set_errno(error, ERROR_FAILED, "cannot listen on 127.0.0.1");
        return -1;
    }
    *port = ntohs(address.sin_port);
    return g_steal_fd(&fd);
}
