// What a caller of the API may do.
#pragma once

#include "base/error.h"

typedef enum {
    ROLE_STRANGER = 1 << 0, // over TLS, and not paired
    ROLE_VIEWER = 1 << 1,
    ROLE_RUNNER = 1 << 2,
    ROLE_OPERATOR = 1 << 3,
} Role;

const char *role_name(Role role);
bool role_parse(const char *name, Role *role, Error **error);
