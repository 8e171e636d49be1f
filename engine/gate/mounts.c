#include "engine/gate/mounts.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/paths.h"
#include "engine/policy/path.h"

// Of /etc, only what runtimes need: the rest can hold the machine's or its owner's secrets.
static const char system_paths[] =
    "/{usr,bin,sbin,lib,lib32,lib64,libx32,etc/{alternatives,ld.so.cache,localtime,passwd,group,"
    "os-release,protocols,services,mime.types,terminfo,fonts,java-*,ssl/{certs,cert.pem,openssl.cnf},"
    "ca-certificates,pki/{ca-trust,tls/certs}}}";

static char *(*const engine_paths[])(const char *name) = {paths_state, paths_config};

enum { MOST_HOPS = 16 };

// At one path, a later kind goes over an earlier one.
typedef enum { MOUNT_EMPTY, MOUNT_LINK, MOUNT_READ, MOUNT_WRITE, MOUNT_COVER } MountKind;

typedef struct {
    MountKind kind;
    char *path;
    char *target; // of a link
} Mount;

void options_add_words(GString *options, const char *const *words) {
    for (; *words; words++)
        g_string_append_len(options, *words, (gssize)strlen(*words) + 1);
}

void options_add_descriptor(GString *options, const char *option, PlanDescriptor fd) {
    g_string_append_printf(options, "%s%c%d%c", option, '\0', fd, '\0');
}

static void mount_clear(void *data) {
    Mount *mount = data;
    g_free(mount->path);
    g_free(mount->target);
}

static void add(GArray *mounts, MountKind kind, const char *path, const char *target) {
    Mount mount = {kind, g_strdup(path), g_strdup(target)};
    g_array_append_val(mounts, mount);
}

static bool is_shown(const GArray *mounts, const char *path) {
    for (guint i = 0; i < mounts->len; i++) {
        const Mount *mount = &g_array_index(mounts, Mount, i);
        if (mount->kind != MOUNT_EMPTY && path_is_within(path, mount->path))
            return true;
    }
    return false;
}

// A folder must exist to be hidden, and a program that can write might otherwise make it first.
static GStrv engine_folders(const Plan *plan) {
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(engine_paths); i++) {
        g_autofree char *named = engine_paths[i](NULL);
        if (plan->write->len > 0)
            folder_make_private(named, NULL);
        g_autofree char *real = realpath(named, NULL);
        if (real)
            g_strv_builder_add(folders, real);
    }
    return g_strv_builder_end(folders);
}

static bool check_listed(const Plan *plan, const char *path, GStrv hidden, Error **error) {
    g_autofree char *real = realpath(path, NULL);
    if (!real)
        return error_set_errno(error, ERROR_FAILED, "cannot show %s to the sandbox", path);
    if (!g_str_equal(real, path))
        return error_set(error, ERROR_REFUSED,
                         "%s now leads through a link to %s, which was not reviewed", path, real);
    if (g_str_equal(path, "/") || path_is_within(path, "/proc"))
        return error_set(error, ERROR_REFUSED,
                         "%s cannot be shown to a sandbox; list what is needed of it", path);
    if (plan->own_files && path_is_within(path, plan->own_files))
        return true;
    for (; *hidden; hidden++)
        if (path_is_within(path, *hidden))
            return error_set(error, ERROR_REFUSED,
                             "%s lies within the engine's own folder, which no sandbox may see",
                             path);
    return true;
}

static bool add_listed(GArray *mounts, const Plan *plan, MountKind kind, GStrv hidden,
                       Error **error) {
    const GPtrArray *paths = kind == MOUNT_READ ? plan->read : plan->write;
    for (guint i = 0; i < paths->len; i++) {
        if (!check_listed(plan, paths->pdata[i], hidden, error))
            return false;
        add(mounts, kind, paths->pdata[i], NULL);
    }
    return true;
}

static void add_system(GArray *mounts) {
    glob_t found = {0};
    glob(system_paths, GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        g_autofree char *target = g_file_read_link(path, NULL);
        if (!is_shown(mounts, path))
            add(mounts, target ? MOUNT_LINK : MOUNT_READ, path, target);
    }
    globfree(&found);
}

// An interpreter is often reached by a chain of links, any of which may stand outside what is
// shown.
static void add_link_chain(GArray *mounts, const char *start) {
    g_autofree char *real = realpath(start, NULL), *path = g_strdup(start);
    for (int hop = 0; real && hop < MOST_HOPS; hop++) {
        g_autofree char *target = g_file_read_link(path, NULL);
        if (!is_shown(mounts, path) && !g_str_equal(path, real)) {
            add(mounts, MOUNT_LINK, path, real);
            return;
        }
        if (!target)
            return;
        g_autofree char *folder = g_path_get_dirname(path);
        g_free(path);
        path = g_canonicalize_filename(target, folder);
    }
}

static int compare_mounts(const void *left, const void *right) {
    const Mount *a = left, *b = right;
    int order = strcmp(a->path, b->path);
    return order ? order : (int)a->kind - (int)b->kind;
}

// The mount that decides what is seen at `path`.
static const Mount *find_topmost(const GArray *mounts, const char *path) {
    const Mount *topmost = NULL;
    for (guint i = 0; i < mounts->len; i++) {
        const Mount *mount = &g_array_index(mounts, Mount, i);
        if (path_is_within(path, mount->path) && (!topmost || compare_mounts(mount, topmost) > 0))
            topmost = mount;
    }
    return topmost;
}

// The writable folders above it become mounts, which cannot be moved aside to make way for a copy.
static void hide(GArray *mounts, const char *folder) {
    add(mounts, MOUNT_EMPTY, folder, NULL);
    g_autofree char *above = g_strdup(folder);
    for (char *slash; (slash = strrchr(above, '/')) != above;) {
        *slash = '\0';
        const Mount *mount = find_topmost(mounts, above);
        if (mount && mount->kind == MOUNT_WRITE && !g_str_equal(mount->path, above))
            add(mounts, MOUNT_WRITE, above, NULL);
    }
}

// The first link on the way to `path` that the sandbox could point elsewhere, or NULL.
static char *find_writable_link(const GArray *mounts, const char *path, int hops) {
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_str_equal(folder, path) || hops == MOST_HOPS)
        return NULL;
    char *above = find_writable_link(mounts, folder, hops);
    g_autofree char *target = g_file_read_link(path, NULL), *real = realpath(folder, NULL);
    if (above || !target || !real)
        return above;
    const Mount *mount = find_topmost(mounts, real);
    if (mount && mount->kind == MOUNT_WRITE)
        return g_strdup(path);
    g_autofree char *next = g_canonicalize_filename(target, real);
    return find_writable_link(mounts, next, hops + 1);
}

// No mount can pin a link, so a program could lead the engine to settings or state of its own.
static bool check_links(const GArray *mounts, Error **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(engine_paths); i++) {
        g_autofree char *folder = engine_paths[i](NULL);
        g_autofree char *link = find_writable_link(mounts, folder, 0);
        if (link)
            return error_set(error, ERROR_REFUSED,
                             "a write path holds the link %s, which leads to the engine's own "
                             "folder; list narrower paths",
                             link);
    }
    return true;
}

static void cover_socket(GArray *mounts, const char *bound) {
    g_autofree char *path = realpath(bound, NULL);
    const Mount *mount = path ? find_topmost(mounts, path) : NULL;
    struct stat status;
    if (mount && mount->kind == MOUNT_READ && stat(path, &status) == 0 && S_ISSOCK(status.st_mode))
        add(mounts, MOUNT_COVER, path, NULL);
}

// A read-only mount does not stop connect(). The kernel's list spares a walk through every folder.
static void cover_sockets(GArray *mounts) {
    g_autofree char *table = NULL;
    g_file_get_contents("/proc/net/unix", &table, NULL, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (char *rest = table, *line; (line = strsep(&rest, "\n"));) {
        char *bound = strstr(line, " /");
        if (bound && g_hash_table_add(seen, bound + 1))
            cover_socket(mounts, bound + 1);
    }
}

static void write_mount(GString *options, const Mount *mount) {
    if (mount->kind == MOUNT_EMPTY)
        OPTIONS_ADD(options, "--tmpfs", mount->path);
    else if (mount->kind == MOUNT_LINK)
        OPTIONS_ADD(options, "--symlink", mount->target, mount->path);
    else if (mount->kind == MOUNT_COVER)
        OPTIONS_ADD(options, "--ro-bind", "/dev/null", mount->path);
    else
        OPTIONS_ADD(options, mount->kind == MOUNT_READ ? "--ro-bind" : "--bind", mount->path,
                    mount->path);
}

// A plain file costs less than a mount, but cannot cover a file that is shown.
static void add_own_file(GString *options, const GArray *mounts, PlanDescriptor fd,
                         const char *path) {
    options_add_descriptor(options, is_shown(mounts, path) ? "--ro-bind-data" : "--file", fd);
    OPTIONS_ADD(options, path);
}

bool mounts_add(GString *options, const Plan *plan, Error **error) {
    g_auto(GStrv) hidden = engine_folders(plan);
    g_autoptr(GArray) mounts = g_array_new(false, false, sizeof(Mount));
    g_array_set_clear_func(mounts, mount_clear);
    if (!add_listed(mounts, plan, MOUNT_READ, hidden, error) ||
        !add_listed(mounts, plan, MOUNT_WRITE, hidden, error))
        return false;
    add_system(mounts);
    for (guint i = 0; i < plan->links->len; i++)
        add_link_chain(mounts, plan->links->pdata[i]);
    for (char **folder = hidden; *folder; folder++)
        if (is_shown(mounts, *folder))
            hide(mounts, *folder);
    if (plan->write->len > 0 && !check_links(mounts, error))
        return false;
    add(mounts, MOUNT_EMPTY, "/tmp", NULL);
    add(mounts, MOUNT_EMPTY, MOUNTS_HOME, NULL);
    cover_sockets(mounts);

    // A folder sorts before what lies within it, so nothing is covered by its parent.
    g_array_sort(mounts, compare_mounts);
    OPTIONS_ADD(options, "--proc", "/proc", "--dev", "/dev");
    for (guint i = 0; i < mounts->len; i++)
        write_mount(options, &g_array_index(mounts, Mount, i));
    add_own_file(options, mounts, PLAN_FD_HOSTS, "/etc/hosts");
    add_own_file(options, mounts, PLAN_FD_RESOLVER, "/etc/resolv.conf");
    OPTIONS_ADD(options, "--dir", plan->folder, "--remount-ro", "/");
    return true;
}
