// IP addresses, and which of them are public.
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

#include "base/error.h"

// IPv4 is held in its IPv4-mapped form, so that each address has one representation.
typedef struct {
    struct in6_addr ip;
    uint16_t port;
} Address;

typedef enum {
    ADDRESS_PUBLIC,
    ADDRESS_PRIVATE,    // the operator can open it, one port at a time
    ADDRESS_LINK_LOCAL, // never opens
    ADDRESS_NO_HOST,    // unspecified, multicast or broadcast; never opens
} AddressScope;

// An IPv6 address that embeds an IPv4 one takes that one's scope, if it is not public.
AddressScope address_scope(const Address *address);
// Zebflow refuses fewer addresses than are private.
bool address_blocked_in_zebflow(const Address *address);
// Why no rule can open the address; NULL if it is public or a rule can.
const char *address_never_opens(const Address *address);

// False if `host`, which is folded, is a name.
bool address_from_host(const char *host, uint16_t port, Address *address);
// False for a family other than AF_INET and AF_INET6.
bool address_from_socket(const struct sockaddr *socket_address, Address *address);
// Returns the length of what it wrote.
socklen_t address_to_socket(const Address *address, struct sockaddr_storage *socket_address);

// "10.0.0.5" or "[fd00::5]"; the caller frees it.
char *address_host(const Address *address);
// "10.0.0.5:80" or "[fd00::5]:80"; the caller frees it.
char *address_format(const Address *address);
// Reads ADDR:PORT. A name, a range or a missing port is an error that says so.
bool address_parse(const char *text, Address *address, Error **error);
// The one spelling of a rule that opens a private ADDR:PORT; NULL if no such rule could work.
char *address_rule_fold(const char *text, Error **error);
