#include "engine/zebflow/zebflow.h"

#include <errno.h>
#include <unistd.h>

#include "engine/bundle/names.h"
#include "engine/store/commit.h"

struct Zebflow {
    MirrorHost host;
    char *users;
    Watch *projects_watch;
    GHashTable *mirrors; // owner/project -> Mirror
};

static bool find_cursor(const char *project, const char *key, const char *value, void *data,
                        Error **error) {
    (void)key, (void)error;
    g_hash_table_insert(data, g_strdup(project), g_strdup(value));
    return true;
}

// Watches the folder before listing it, so that no new entry is missed.
static GStrv list_subfolders(Zebflow *zebflow, const char *path) {
    watch_add(zebflow->projects_watch, path, zebflow);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        if (name[0] != '.' && g_utf8_validate(name, -1, NULL) &&
            g_file_test(inner, G_FILE_TEST_IS_DIR))
            g_strv_builder_add(names, name);
    }
    return g_strv_builder_end(names);
}

static GHashTable *list_projects(Zebflow *zebflow) {
    GHashTable *projects = names_new();
    g_auto(GStrv) owners = list_subfolders(zebflow, zebflow->users);
    for (char **owner = owners; *owner; owner++) {
        g_autofree char *folder = g_build_filename(zebflow->users, *owner, NULL);
        g_auto(GStrv) names = list_subfolders(zebflow, folder);
        for (char **name = names; *name; name++)
            g_hash_table_add(projects, g_build_filename(*owner, *name, NULL));
    }
    return projects;
}

static gboolean is_gone(void *project, G_GNUC_UNUSED void *mirror, void *projects) {
    return !g_hash_table_contains(projects, project);
}

static void follow_projects(void *data) {
    Zebflow *zebflow = data;
    g_autoptr(GHashTable) projects = list_projects(zebflow);
    g_hash_table_foreach_remove(zebflow->mirrors, is_gone, projects);
    g_autoptr(GHashTable) cursors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    store_each_row(zebflow->host.store, MIRROR_CURSORS, find_cursor, cursors, NULL);
    g_autofree const char **names = names_sorted(projects);
    for (const char **name = names; *name; name++) {
        if (g_hash_table_contains(zebflow->mirrors, *name))
            continue;
        g_autofree char *root = g_build_filename(zebflow->users, *name, NULL);
        LogCursor cursor = log_cursor_parse(g_hash_table_lookup(cursors, *name));
        g_hash_table_insert(zebflow->mirrors, g_strdup(*name),
                            mirror_open(&zebflow->host, *name, root, cursor));
    }
}

static bool check_folder(const char *folder, const char *users, Error **error) {
    g_autofree char *marker = g_build_filename(folder, "platform", "layout.json", NULL);
    if (access(users, R_OK | X_OK) == 0 || (errno == ENOENT && access(marker, F_OK) == 0))
        return true;
    return error_set_errno(error, ERROR_INPUT,
                           "--zebflow: %s is not a Zebflow data directory that can be read: users/",
                           folder);
}

static void close_mirror(void *mirror) {
    mirror_close(mirror);
}

Zebflow *zebflow_attach(const char *folder, const MirrorHost *host, Error **error) {
    g_autofree char *users = g_build_filename(folder, "users", NULL);
    if (!check_folder(folder, users, error))
        return NULL;
    Zebflow *zebflow = g_new(Zebflow, 1);
    *zebflow = (Zebflow){
        .host = *host,
        .users = g_steal_pointer(&users),
        .projects_watch = watch_new(host->loop, follow_projects),
        .mirrors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, close_mirror),
    };
    zebflow->host.watch = watch_new(host->loop, mirror_notice_change);
    watch_add(zebflow->projects_watch, folder, zebflow);
    follow_projects(zebflow);
    loop_drain(host->loop);
    return zebflow;
}

void zebflow_detach(Zebflow *zebflow) {
    g_hash_table_unref(zebflow->mirrors);
    watch_free(zebflow->host.watch);
    watch_free(zebflow->projects_watch);
    g_free(zebflow->users);
    g_free(zebflow);
}

const Mirror *zebflow_mirror(const Zebflow *zebflow, const char *project) {
    return g_hash_table_lookup(zebflow->mirrors, project);
}
