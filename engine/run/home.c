#include "engine/run/home.h"

#include "base/file.h"
#include "base/paths.h"
#include "engine/store/kv.h"

char *home_name(const Installed *bundle) {
    return g_strdup_printf("%s@%" G_GINT64_FORMAT, bundle->name, bundle->consent.since);
}

char *home_project_folder(const char *project) {
    g_autofree char *projects = paths_state("projects");
    return g_build_filename(projects, project, NULL);
}

char *home_folder(const char *project_folder, const char *name) {
    return g_build_filename(project_folder, "bundles", name, NULL);
}

static void remove_folder(void *path) {
    folder_remove(path);
}

static void remove_home(Loop *loop, Store *store, const char *project, const Installed *bundle) {
    g_autofree char *name = home_name(bundle);
    g_autofree char *project_folder = home_project_folder(project);
    store_kv_discard(store, project, name);
    loop_offload(loop, remove_folder, g_free, home_folder(project_folder, name));
}

void home_sweep(Loop *loop, Store *store, const Policy *before, const Policy *after) {
    static const Table tables[] = {TABLE_BUNDLES, TABLE_TAMPERED};
    if (!before || after->regime != REGIME_CORDON)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        if (before->tables[tables[i]] == after->tables[tables[i]])
            continue;
        GHashTableIter each;
        g_hash_table_iter_init(&each, before->tables[tables[i]]);
        for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
            const Installed *bundle = value, *now = policy_any_bundle(after, bundle->name);
            if (!now || now->consent.since != bundle->consent.since)
                remove_home(loop, store, after->project, bundle);
        }
    }
}
