// The engines that the operator can name: those in cordonrc, and the local one.
#pragma once

#include "client/client.h"
#include "tui/rc.h"

#define LOCAL_ENGINE "local"

// A Pair of name and address for each, starting with `current` unless that is NULL. The array
// borrows their text.
GArray *engines_list(const Rc *rc, const Client *current);
// NULL, with an error that suggests the nearest name, where the list has no such engine.
const Pair *engines_find(const GArray *engines, const char *name, Error **error);

// A client for a name or an address, as --engine takes them.
Client *engines_open(ClientLoop *loop, const Rc *rc, const char *name, Error **error);
// Whether cordonrc makes this one engine read-only.
bool engine_is_read_only(const Rc *rc, const Client *client);
