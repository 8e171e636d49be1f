#include "base/paths.h"

#include <glib.h>

#define HOME_VARIABLE "CORDON_HOME"

void paths_anchor(void) {
    const char *home = g_getenv(HOME_VARIABLE);
    g_autofree char *absolute = home && *home ? g_canonicalize_filename(home, NULL) : NULL;
    if (absolute)
        g_setenv(HOME_VARIABLE, absolute, TRUE);
}

static char *within(const char *xdg_folder, const char *name) {
    const char *home = g_getenv(HOME_VARIABLE);
    g_autofree char *path = home && *home ? g_build_filename(home, name, NULL)
                                          : g_build_filename(xdg_folder, "cordon", name, NULL);
    return g_canonicalize_filename(path, NULL);
}

char *paths_state(const char *name) {
    return within(g_get_user_state_dir(), name);
}

char *paths_config(const char *name) {
    return within(g_get_user_config_dir(), name);
}

// The socket lives with the state. XDG_RUNTIME_DIR is unset under cron and sudo and is removed at
// logout, and either would hide a running engine from its own user.
char *paths_socket(void) {
    return paths_state("engine.sock");
}

// The first of `folders`, relative to this program, that holds `name`; else the first.
static char *near_program(const char *const *folders, const char *name) {
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *here = g_path_get_dirname(self ? self : ".");
    for (const char *const *folder = folders; *folder; folder++) {
        g_autofree char *path = g_build_filename(here, *folder, name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_canonicalize_filename(path, NULL);
    }
    return g_build_filename(here, folders[0], name, NULL);
}

char *paths_program(const char *name) {
    return near_program((const char *const[]){"", "../libexec/cordon", NULL}, name);
}

char *paths_share(const char *name) {
    return near_program((const char *const[]){"../share/cordon", "../share", "../../share", NULL},
                        name);
}
