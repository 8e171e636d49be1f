// A sandbox's network: a namespace that leads nowhere, with the engine's sockets inside it.
//
// Every address is routed to the namespace's own loopback. A connection made without the proxy is
// therefore reset there, and the reset tells the engine where it was aimed.
#pragma once

#define NETWORK_PROXY_HOST "127.0.0.1"
#define NETWORK_PROXY_PORT 3128

typedef enum {
    NETWORK_PROXY,
    NETWORK_DNS,
    NETWORK_RESETS_4, // raw: an IPv4 header, then a TCP header
    NETWORK_RESETS_6, // raw: a TCP header; -1 where the kernel has no IPv6
    NETWORK_SOCKET_COUNT,
} NetworkSocket;

// Sets up the namespace that the caller has just entered. Safe after fork(). Returns NULL, or what
// could not be done, with errno set.
const char *network_set_up(int sockets[NETWORK_SOCKET_COUNT]);
