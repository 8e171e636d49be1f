// One connection from a program to the proxy: plain HTTP requests in turn, or a tunnel.
#pragma once

#include "engine/gate/guest.h"

typedef struct Link Link;

// The link is over. Free it.
typedef void LinkEnded(Link *link, void *data);

// Takes `fd`.
Link *link_new(Guest *guest, int fd, LinkEnded *ended, void *data);
void link_free(Link *link);

// Cuts what the policy in force no longer admits. This may end the link.
void link_review(Link *link);

// {host, port, opened, sent, received}; NULL while it leads nowhere.
json_t *link_to_json(const Link *link);
