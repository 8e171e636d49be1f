#include "engine/net/address.h"

#include <arpa/inet.h>
#include <string.h>

#include "engine/net/host.h"

enum { IPV4_OFFSET = 12, IPV4_SIZE = 4 };

typedef struct {
    uint16_t groups[8];
    unsigned bits;
    AddressScope scope;
    unsigned ipv4_at; // the byte at which an embedded IPv4 address starts; 0 for none
} Block;

#define IPV4(a, b, c, d, bits) {0, 0, 0, 0, 0, 0xffff, (a) << 8 | (b), (c) << 8 | (d)}, 96 + (bits)

// IANA's special-purpose registries. The first block that matches decides.
static const Block blocks[] = {
    {IPV4(0, 0, 0, 0, 8), ADDRESS_NO_HOST},
    {IPV4(10, 0, 0, 0, 8), ADDRESS_PRIVATE},
    {IPV4(100, 64, 0, 0, 10), ADDRESS_PRIVATE},
    {IPV4(127, 0, 0, 0, 8), ADDRESS_PRIVATE},
    {IPV4(169, 254, 0, 0, 16), ADDRESS_LINK_LOCAL},
    {IPV4(172, 16, 0, 0, 12), ADDRESS_PRIVATE},
    {IPV4(192, 0, 0, 9, 32), ADDRESS_PUBLIC},
    {IPV4(192, 0, 0, 10, 32), ADDRESS_PUBLIC},
    {IPV4(192, 0, 0, 0, 24), ADDRESS_PRIVATE},
    {IPV4(192, 0, 2, 0, 24), ADDRESS_PRIVATE},
    {IPV4(192, 88, 99, 0, 24), ADDRESS_PRIVATE},
    {IPV4(192, 168, 0, 0, 16), ADDRESS_PRIVATE},
    {IPV4(198, 18, 0, 0, 15), ADDRESS_PRIVATE},
    {IPV4(198, 51, 100, 0, 24), ADDRESS_PRIVATE},
    {IPV4(203, 0, 113, 0, 24), ADDRESS_PRIVATE},
    {IPV4(224, 0, 0, 0, 4), ADDRESS_NO_HOST},
    {IPV4(255, 255, 255, 255, 32), ADDRESS_NO_HOST},
    {IPV4(240, 0, 0, 0, 4), ADDRESS_PRIVATE},
    {IPV4(0, 0, 0, 0, 0), ADDRESS_PUBLIC},

    {{0, 0, 0, 0, 0, 0, 0, 1}, 128, ADDRESS_PRIVATE},
    {{0}, 96, ADDRESS_PRIVATE, IPV4_OFFSET},           // IPv4-compatible, and ::
    {{0x64, 0xff9b}, 96, ADDRESS_PUBLIC, IPV4_OFFSET}, // NAT64
    {{0x2002}, 16, ADDRESS_PUBLIC, 2},                 // 6to4
    {{0x2001, 1, 0, 0, 0, 0, 0, 1}, 128, ADDRESS_PUBLIC},
    {{0x2001, 1, 0, 0, 0, 0, 0, 2}, 127, ADDRESS_PUBLIC},
    {{0x2001, 3}, 32, ADDRESS_PUBLIC},
    {{0x2001, 4, 0x112}, 48, ADDRESS_PUBLIC},
    {{0x2001, 0x20}, 27, ADDRESS_PUBLIC},
    {{0x2001}, 23, ADDRESS_PRIVATE},
    {{0x2001, 0xdb8}, 32, ADDRESS_PRIVATE},
    {{0x3fff}, 20, ADDRESS_PRIVATE},
    {{0x2000}, 3, ADDRESS_PUBLIC},
    {{0xfe80}, 10, ADDRESS_LINK_LOCAL},
    {{0xff00}, 8, ADDRESS_NO_HOST},
    {{0}, 0, ADDRESS_PRIVATE},
};

static bool block_contains(const Block *block, const struct in6_addr *ip) {
    for (unsigned i = 0; i * 16 < block->bits; i++) {
        unsigned ignored = 16 - MIN(16, block->bits - i * 16);
        if ((ntohs(ip->s6_addr16[i]) ^ block->groups[i]) >> ignored)
            return false;
    }
    return true;
}

static const Block *block_of(const struct in6_addr *ip) {
    const Block *block = blocks;
    while (!block_contains(block, ip))
        block++;
    return block;
}

// All that Zebflow's own guard refuses.
static const Block zebflow_blocks[] = {
    {IPV4(0, 0, 0, 0, 8)},
    {IPV4(10, 0, 0, 0, 8)},
    {IPV4(100, 64, 0, 0, 10)},
    {IPV4(127, 0, 0, 0, 8)},
    {IPV4(169, 254, 0, 0, 16)},
    {IPV4(172, 16, 0, 0, 12)},
    {IPV4(192, 168, 0, 0, 16)},
    {IPV4(224, 0, 0, 0, 4)},
    {IPV4(255, 255, 255, 255, 32)},
    {{0}, 127},
    {{0xfc00}, 7},
    {{0xfe80}, 10},
    {{0xff00}, 8},
};

bool address_blocked_in_zebflow(const Address *address) {
    for (size_t i = 0; i < G_N_ELEMENTS(zebflow_blocks); i++)
        if (block_contains(&zebflow_blocks[i], &address->ip))
            return true;
    return false;
}

static struct in6_addr map_ipv4(const void *ipv4) {
    struct in6_addr ip = {.s6_addr = {[10] = 0xff, [11] = 0xff}};
    memcpy(ip.s6_addr + IPV4_OFFSET, ipv4, IPV4_SIZE);
    return ip;
}

AddressScope address_scope(const Address *address) {
    const Block *block = block_of(&address->ip);
    if (!block->ipv4_at)
        return block->scope;
    struct in6_addr embedded = map_ipv4(address->ip.s6_addr + block->ipv4_at);
    AddressScope scope = block_of(&embedded)->scope;
    return scope == ADDRESS_PUBLIC ? block->scope : scope;
}

bool address_from_socket(const struct sockaddr *socket_address, Address *address) {
    if (socket_address->sa_family == AF_INET) {
        const struct sockaddr_in *ipv4 = (const void *)socket_address;
        *address = (Address){map_ipv4(&ipv4->sin_addr), ntohs(ipv4->sin_port)};
        return true;
    }
    if (socket_address->sa_family == AF_INET6) {
        const struct sockaddr_in6 *ipv6 = (const void *)socket_address;
        *address = (Address){ipv6->sin6_addr, ntohs(ipv6->sin6_port)};
        return true;
    }
    return false;
}

socklen_t address_to_socket(const Address *address, struct sockaddr_storage *socket_address) {
    if (IN6_IS_ADDR_V4MAPPED(&address->ip)) {
        struct sockaddr_in ipv4 = {.sin_family = AF_INET, .sin_port = htons(address->port)};
        memcpy(&ipv4.sin_addr, address->ip.s6_addr + IPV4_OFFSET, IPV4_SIZE);
        memcpy(socket_address, &ipv4, sizeof ipv4);
        return sizeof ipv4;
    }
    struct sockaddr_in6 ipv6 = {
        .sin6_family = AF_INET6, .sin6_port = htons(address->port), .sin6_addr = address->ip};
    memcpy(socket_address, &ipv6, sizeof ipv6);
    return sizeof ipv6;
}

bool address_from_host(const char *host, uint16_t port, Address *address) {
    address->port = port;
    if (host[0] == '[') {
        g_autofree char *bare = g_strndup(host + 1, strcspn(host + 1, "]"));
        return strlen(bare) + 2 == strlen(host) && inet_pton(AF_INET6, bare, &address->ip) == 1;
    }
    struct in_addr ipv4;
    if (!inet_aton(host, &ipv4))
        return false;
    address->ip = map_ipv4(&ipv4);
    return true;
}

char *address_host(const Address *address) {
    char text[INET6_ADDRSTRLEN];
    if (IN6_IS_ADDR_V4MAPPED(&address->ip))
        return g_strdup(inet_ntop(AF_INET, address->ip.s6_addr + IPV4_OFFSET, text, sizeof text));
    return g_strconcat("[", inet_ntop(AF_INET6, &address->ip, text, sizeof text), "]", NULL);
}

char *address_format(const Address *address) {
    g_autofree char *host = address_host(address);
    return g_strdup_printf("%s:%u", host, address->port);
}

static bool refuse_address(const char *text, const char *why, Error **error) {
    return error_set(error, ERROR_INPUT,
                     "'%s' %s: write one address and one port, as in 10.0.0.5:8080 or "
                     "[fd00::5]:8080",
                     text, why);
}

bool address_parse(const char *text, Address *address, Error **error) {
    g_autofree char *host = g_strstrip(g_strdup(text));
    if (strstr(host, "://"))
        return refuse_address(text, "is a URL", error);
    if (strpbrk(host, "/*"))
        return refuse_address(text, "is a range", error);

    char *colon = strrchr(host, ':');
    if (!colon || (host[0] == '[' ? colon[-1] != ']' : colon != strchr(host, ':')))
        return refuse_address(text, "has no port", error);
    guint64 port;
    if (!g_ascii_string_to_unsigned(colon + 1, 10, 1, UINT16_MAX, &port, NULL))
        return refuse_address(text, "has no port from 1 to 65535", error);

    *colon = '\0';
    g_autofree char *folded = host_fold(host, NULL);
    if (!folded || !address_from_host(folded, port, address))
        return refuse_address(text, folded ? "is a name" : "is not an address", error);
    return true;
}

const char *address_never_opens(const Address *address) {
    static const char *const reasons[] = {
        [ADDRESS_LINK_LOCAL] = "link-local addresses never open",
        [ADDRESS_NO_HOST] = "unspecified, multicast and broadcast addresses never open",
    };
    return reasons[address_scope(address)];
}

char *address_rule_fold(const char *text, Error **error) {
    Address address;
    if (!address_parse(text, &address, error))
        return NULL;
    const char *why = address_scope(&address) == ADDRESS_PUBLIC
                          ? "it is a public address, which needs no private rule"
                          : address_never_opens(&address);
    if (!why)
        return address_format(&address);
    error_set(error, ERROR_INPUT, "a rule for '%s' cannot work: %s", text, why);
    return NULL;
}
