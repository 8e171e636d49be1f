#include "engine/zebflow/snapshot.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "engine/bundle/derive.h"
#include "engine/bundle/manifest.h"
#include "engine/bundle/names.h"
#include "engine/bundle/schema.h"
#include "engine/policy/draft.h"
#include "engine/zebflow/capture.h"

enum { LOCK_SIZE_LIMIT = 16 << 20, WATCHED_DEPTH = 8 };

#define LOCK_FILE "repo/zeb.lock"
#define SETTINGS_FILE "repo/zebflow.yaml"

// What a lock's entries are relative to: today, and in early 0.10.
static const char *const hubs[] = {"data/hub", "data"};

static void stamp_path(const char *path, int depth, GChecksum *stamp, GPtrArray *folders) {
    struct stat status;
    // A bundle's own folder may be a link; nothing inside it may.
    if (fstatat(AT_FDCWD, path, &status, depth > 1 ? AT_SYMLINK_NOFOLLOW : 0) != 0)
        return;
    const int64_t facts[] = {(int64_t)status.st_ino, status.st_size, status.st_ctim.tv_sec,
                             status.st_ctim.tv_nsec};
    g_checksum_update(stamp, (const guchar *)facts, sizeof facts);
    if (!S_ISDIR(status.st_mode) || depth > WATCHED_DEPTH)
        return;
    g_ptr_array_add(folders, g_strdup(path));
    g_auto(GStrv) entries = tree_list_folder(path);
    for (char **entry = entries; *entry; entry++)
        stamp_path(*entry, depth + 1, stamp, folders);
}

Sources sources_find(const char *root) {
    static const char *const parents[] = {"", "repo", "data", "data/hub"};
    static const char *const sources[] = {LOCK_FILE, SETTINGS_FILE, "data/hub/nodes", "data/nodes"};
    g_autoptr(GChecksum) stamp = g_checksum_new(G_CHECKSUM_SHA256);
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(parents); i++)
        g_ptr_array_add(folders, g_build_filename(root, parents[i], NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        g_autofree char *path = g_build_filename(root, sources[i], NULL);
        stamp_path(path, 0, stamp, folders);
    }
    return (Sources){folders, g_strdup(g_checksum_get_string(stamp))};
}

void sources_clear(Sources *sources) {
    g_clear_pointer(&sources->folders, g_ptr_array_unref);
    g_clear_pointer(&sources->stamp, g_free);
}

typedef struct {
    const char *root;
    Draft *draft;
    GHashTable *read;     // the folders read so far
    GHashTable *drifted;  // names
    GHashTable *unlocked; // names
    GPtrArray *notices;
} Reader;

static int64_t modified_at(const char *folder) {
    g_autofree char *path = g_build_filename(folder, MANIFEST_FILE, NULL);
    struct stat status;
    return stat(path, &status) == 0 ? status.st_mtime * MS_PER_SECOND : 0;
}

static void put_bundle(const Reader *reader, const Installed *installed) {
    if (policy_any_bundle(draft_policy(reader->draft), installed->name))
        sentence_add(reader->notices, "Two of Zebflow's bundles are named %s; the first is shown.",
                     installed->name);
    else
        draft_put_bundle(reader->draft, installed->name, installed);
}

static void put_unreadable(const Reader *reader, const char *id, const json_t *locked,
                           const Error *error) {
    sentence_add(reader->notices, "The bundle %s cannot be read: %s", id, error->message);
    g_auto(GStrv) kinds = schema_strings(locked, "definitions");
    const Consent consent = {.actor = (char *)"Zebflow", .drifted = true};
    g_autoptr(Installed) installed = installed_new_tampered(
        id, json_member_or_empty(locked, "version"), json_member_or_empty(locked, "integrity"),
        (const char *const *)kinds, &consent);
    if (locked)
        put_bundle(reader, installed);
}

// `locked` is the lock's record of it, or NULL.
static void read_bundle(const Reader *reader, const char *folder, const char *id,
                        const json_t *locked) {
    names_add(reader->read, folder);
    g_autoptr(Error) error = NULL;
    g_autoptr(Package) package = package_read(folder, &error);
    if (!package) {
        put_unreadable(reader, id, locked, error);
        return;
    }
    const Consent consent = {
        .time = modified_at(folder),
        .actor = (char *)"Zebflow",
        .drifted =
            g_ascii_strcasecmp(json_member_or_empty(locked, "integrity"), package->digest) != 0,
    };
    if (consent.drifted)
        names_add(locked ? reader->drifted : reader->unlocked, package->name);
    g_autoptr(Installed) installed = installed_new(package, &consent);
    put_bundle(reader, installed);
}

static char *find_folder(const char *root, const char *entry) {
    g_autofree char *normal = tree_normalize(entry);
    g_autofree char *inner = g_path_get_dirname(normal);
    for (size_t i = 0; i < G_N_ELEMENTS(hubs); i++) {
        g_autofree char *folder = g_build_filename(root, hubs[i], inner, NULL);
        if (g_file_test(folder, G_FILE_TEST_IS_DIR))
            return g_steal_pointer(&folder);
    }
    return g_build_filename(root, hubs[0], inner, NULL);
}

static void read_locked(const Reader *reader) {
    g_autofree char *path = g_build_filename(reader->root, LOCK_FILE, NULL);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return;
    g_autoptr(Error) error = NULL;
    g_autoptr(json_t) lock = json_parse_file(path, LOCK_SIZE_LIMIT, &error);
    if (!lock)
        sentence_add(reader->notices, "Zebflow's lock cannot be read: %s", error->message);
    const json_t *nodes = json_object_get(json_object_get(lock, "spec"), "nodes");
    const char *id;
    json_t *locked;
    json_object_foreach (json_object_get(nodes, "bundles"), id, locked) {
        const char *entry = json_member_or_empty(locked, "entry");
        const char *complaint = check_relative_path(entry);
        g_autofree char *folder = complaint ? NULL : find_folder(reader->root, entry);
        if (folder)
            read_bundle(reader, folder, id, locked);
        else
            sentence_add(reader->notices, "In zeb.lock, the entry of %s %s.", id, complaint);
    }
}

static void read_unlocked(const Reader *reader, const char *hub) {
    g_autofree char *nodes = g_build_filename(reader->root, hub, "nodes", NULL);
    g_auto(GStrv) folders = tree_list_folder(nodes);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *id = g_filename_display_basename(*folder);
        if (id[0] != '.' && !g_hash_table_contains(reader->read, *folder) &&
            g_file_test(*folder, G_FILE_TEST_IS_DIR))
            read_bundle(reader, *folder, id, NULL);
    }
}

// Derivation needs every bundle in place, since one may compose another.
static Policy *add_capabilities(const Policy *found) {
    g_autoptr(Draft) draft = draft_new(found);
    g_autoptr(GPtrArray) bundles = policy_list(found, TABLE_BUNDLES);
    g_autoptr(Setting) granted = setting_replace(NULL, json_true(), 0);
    for (guint i = 0; i < bundles->len; i++) {
        g_autoptr(Installed) installed = installed_copy(bundles->pdata[i]);
        g_autoptr(Derivation) derived = derive(installed->package, policy_package_of_kind, found);
        installed->consent.capabilities = derived->capabilities | derivation_curated(derived);
        draft_put_bundle(draft, installed->name, installed);
        if (!installed->package->hosts[0])
            draft_put_rule(draft, installed->name, RULE_HOST, RULE_ANY, granted);
    }
    return draft_finish(draft, found->revision);
}

Snapshot snapshot_read(const char *root, const Policy *before) {
    g_autoptr(Policy) empty = policy_new(before->project, REGIME_ZEBFLOW, before->platform);
    g_autoptr(Draft) draft = draft_new(empty);
    g_autoptr(GHashTable) read = names_new();
    g_autoptr(GHashTable) drifted = names_new();
    g_autoptr(GHashTable) unlocked = names_new();
    const Reader reader = {root, draft, read, drifted, unlocked, sentences_new()};
    read_locked(&reader);
    for (size_t i = 0; i < G_N_ELEMENTS(hubs); i++)
        read_unlocked(&reader, hubs[i]);
    sentence_add_names(reader.notices, "The files of ", drifted,
                       " have drifted from the digest in zeb.lock.");
    sentence_add_names(reader.notices, "zeb.lock has no digest for ", unlocked, ".");

    g_autofree char *settings = g_build_filename(root, SETTINGS_FILE, NULL);
    char *hidden = capture_notice(settings, before->project);
    if (hidden)
        g_ptr_array_add(reader.notices, hidden);
    g_autoptr(Policy) found = draft_finish(draft, before->revision + 1);
    return (Snapshot){add_capabilities(found), reader.notices};
}

void snapshot_clear(Snapshot *snapshot) {
    g_clear_pointer(&snapshot->policy, policy_unref);
    g_clear_pointer(&snapshot->notices, g_ptr_array_unref);
}
