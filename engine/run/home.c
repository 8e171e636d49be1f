#include "engine/run/home.h"

#include "base/file.h"
#include "base/paths.h"
#include "engine/store/kv.h"

struct Homes {
    Loop *loop;
    Store *store;
    GHashTable *by_folder; // of Home
};

Homes *homes_new(Loop *loop, Store *store) {
    Homes *homes = g_new(Homes, 1);
    *homes = (Homes){loop, store, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return homes;
}

void homes_free(Homes *homes) {
    g_hash_table_unref(homes->by_folder);
    g_free(homes);
}

Home *home_at(Homes *homes, const char *folder) {
    Home *home = g_hash_table_lookup(homes->by_folder, folder);
    if (!home) {
        home = g_memdup2(&(Home){{homes->loop}}, sizeof(Home));
        g_hash_table_insert(homes->by_folder, g_strdup(folder), home);
    }
    return home;
}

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

static void remove_home(Homes *homes, const char *project, const Installed *bundle) {
    g_autofree char *name = home_name(bundle);
    g_autofree char *project_folder = home_project_folder(project);
    store_kv_discard(homes->store, project, name);
    char *folder = home_folder(project_folder, name);
    lane_offload(&home_at(homes, folder)->changes, remove_folder, g_free, folder);
}

void homes_sweep(Homes *homes, const Policy *before, const Policy *after) {
    static const Table tables[] = {TABLE_BUNDLES, TABLE_TAMPERED};
    if (!before || after->regime != REGIME_CORDON)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        if (before->tables[tables[i]] == after->tables[tables[i]])
            continue;
        GHashTableIter each;
        g_hash_table_iter_init(&each, before->tables[tables[i]]);
        for (void *name, *value; g_hash_table_iter_next(&each, &name, &value);) {
            const Installed *bundle = value, *now = policy_any_bundle(after, name);
            if (!now || (now != bundle && now->consent.since != bundle->consent.since))
                remove_home(homes, after->project, bundle);
        }
    }
}
