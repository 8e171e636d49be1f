#include "engine/peers/role.h"

static const char *const names[] = {"stranger", "viewer", "runner", "operator"};

const char *role_name(Role role) {
    return names[g_bit_nth_lsf(role, -1)];
}

bool role_parse(const char *name, Role *role, Error **error) {
    for (*role = ROLE_VIEWER; *role <= ROLE_OPERATOR; *role <<= 1)
        if (g_ascii_strcasecmp(name, role_name(*role)) == 0)
            return true;
    return error_set(error, ERROR_INPUT, "'%s' is not a role; use viewer, runner or operator",
                     name);
}
