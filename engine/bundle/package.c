#include "engine/bundle/package.h"

#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "engine/bundle/hub.h"
#include "engine/bundle/manifest.h"
#include "engine/bundle/names.h"
#include "engine/bundle/outline.h"
#include "engine/bundle/schema.h"

const char *entry_point_name(EntryPoint entry) {
    static const char *const names[ENTRY_COUNT] = {"run", "on_activate", "on_deactivate"};
    return names[entry];
}

static void node_free(void *data) {
    BundleNode *node = data;
    g_free(node->answer_key);
    g_ptr_array_unref(node->credentials);
    g_free(node);
}

static void function_free(void *data) {
    Function *function = data;
    pipeline_unref(function->pipeline);
    g_free(function);
}

static void package_clear(void *data) {
    Package *package = data;
    g_free(package->digest);
    g_strfreev(package->hosts);
    g_free(package->name_shape);
    g_clear_pointer(&package->domains, g_array_unref);
    program_free(package->program);
    g_ptr_array_unref(package->nodes);
    g_ptr_array_unref(package->functions);
    g_ptr_array_unref(package->modules);
    g_ptr_array_unref(package->credentials);
    g_bytes_unref(package->archive);
    g_clear_pointer(&package->files, g_ptr_array_unref);
    g_ptr_array_unref(package->warnings);
    g_ptr_array_unref(package->effects);
    g_ptr_array_unref(package->not_reviewed);
    json_decref(package->manifest);
    g_hash_table_unref(package->nodes_by_kind);
}

Package *package_ref(const Package *package) {
    return g_atomic_rc_box_acquire((Package *)package);
}

void package_unref(Package *package) {
    if (package)
        g_atomic_rc_box_release_full(package, package_clear);
}

static Package *package_new(GBytes *archive) {
    Package *package = g_atomic_rc_box_new(Package);
    *package = (Package){
        .digest = tree_digest(archive),
        .generation = GENERATION_0_11,
        .nodes = g_ptr_array_new_with_free_func(node_free),
        .functions = g_ptr_array_new_with_free_func(function_free),
        .modules = g_ptr_array_new_with_free_func(g_free),
        .credentials = g_ptr_array_new_with_free_func(g_free),
        .archive = g_bytes_ref(archive),
        .warnings = sentences_new(),
        .effects = sentences_new(),
        .not_reviewed = sentences_new(),
        .nodes_by_kind = g_hash_table_new(g_str_hash, g_str_equal),
    };
    return package;
}

static bool parse_manifest(Package *package, const char *name, Error **error) {
    GBytes *bytes = tree_find(package->files, name);
    if (!bytes)
        return error_set(error, ERROR_INPUT, "holds no %s, so it is not a node bundle", name);
    if (g_bytes_get_size(bytes) > MANIFEST_SIZE_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "%s: is larger than a manifest may be, %s", name,
                         text_size(MANIFEST_SIZE_LIMIT).text);
    package->manifest =
        json_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), name, error);
    const json_t *metadata = json_object_get(package->manifest, "metadata");
    const json_t *spec = json_object_get(package->manifest, "spec");
    package->name = json_member_or_empty(metadata, "name");
    package->version = json_member_or_empty(metadata, "version");
    package->title =
        json_member(spec, "title") ? json_member_or_empty(spec, "title") : package->name;
    package->description = json_member_or_empty(spec, "description");
    package->hosts = schema_strings(spec, "hosts");
    return package->manifest != NULL;
}

static void draw_outlines(Package *package) {
    package->name_shape = outline_of(package->name).shape;
    package->domains = outlines_of_hosts((const char *const *)package->hosts);
}

static bool parse_bundle(Package *package, GHashTable *left_out, Error **error) {
    if (!parse_manifest(package, MANIFEST_FILE, error))
        return false;
    if (!manifest_check(package->manifest, package->warnings, error))
        return error_prefix(error, MANIFEST_FILE);
    draw_outlines(package);
    return manifest_link(package, left_out, error);
}

static bool parse_program(Package *package, Error **error) {
    if (!parse_manifest(package, PROGRAM_FILE, error))
        return false;
    draw_outlines(package);
    package->program = program_new(package->manifest);
    return true;
}

// Its files are then slices of its archive, so that each is in memory once.
static Package *package_from_tree(GPtrArray *tree) {
    g_autoptr(GBytes) archive = tree_pack(tree);
    Package *package = package_new(archive);
    package->files = tree_unpack(archive, NULL);
    return package;
}

static Package *read_folder(const char *folder, Error **error) {
    g_autofree char *manifest = g_build_filename(folder, MANIFEST_FILE, NULL);
    struct stat status;
    // Asked first, so that naming a home folder by mistake does not read all of it.
    if (lstat(manifest, &status) != 0) {
        error_set_errno(error, ERROR_INPUT, "is not a bundle's folder: " MANIFEST_FILE);
        return NULL;
    }
    g_autoptr(GPtrArray) tree = tree_read(folder, error);
    if (!tree)
        return NULL;
    g_autoptr(GHashTable) none = names_new();
    g_autoptr(Package) package = package_from_tree(tree);
    return parse_bundle(package, none, error) ? g_steal_pointer(&package) : NULL;
}

static Package *read_hub(const json_t *document, Error **error) {
    g_autoptr(GHashTable) left_out = names_new();
    g_autoptr(GPtrArray) tree = hub_unpack(document, left_out, error);
    if (!tree)
        return NULL;
    g_autoptr(Package) package = package_from_tree(tree);
    if (!parse_bundle(package, left_out, error))
        return NULL;
    hub_describe(document, package);
    return g_steal_pointer(&package);
}

static Package *read_program(const json_t *manifest, const char *folder, Error **error) {
    g_autoptr(json_t) resolved = program_resolve(manifest, folder, error);
    if (!resolved)
        return NULL;
    char *text = json_format_pretty(resolved);
    g_autoptr(GPtrArray) tree = tree_new();
    tree_add(tree, PROGRAM_FILE, g_bytes_new_take(text, strlen(text)));
    g_autoptr(Package) package = package_from_tree(tree);
    return parse_program(package, error) ? g_steal_pointer(&package) : NULL;
}

static Package *read_document(const json_t *document, const char *path, Error **error) {
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    const char *kind = json_member_or_empty(document, "kind");
    if (g_str_equal(kind, "HubPackage"))
        return read_hub(document, error);
    if (g_str_equal(kind, "Program"))
        return read_program(document, folder, error);
    if (g_str_equal(kind, "NodeBundle") && g_str_equal(name, MANIFEST_FILE))
        return read_folder(folder, error);
    if (g_str_equal(kind, "NodeBundle"))
        error_set(error, ERROR_INPUT,
                  "is a bundle's manifest alone; name a folder that holds it as " MANIFEST_FILE
                  ", with the bundle's other files");
    else if (g_str_equal(kind, "Pipeline"))
        error_set(error, ERROR_INPUT, "is a pipeline, not a package; see 'cordon pipeline add'");
    else
        error_set(error, ERROR_INPUT, "kind: must be \"HubPackage\" or \"Program\", not \"%s\"",
                  kind);
    return NULL;
}

Package *package_read(const char *path, Error **error) {
    struct stat status;
    if (stat(path, &status) != 0) {
        error_set_errno(error, ERROR_INPUT, "%s", path);
        return NULL;
    }
    Package *package = NULL;
    if (S_ISDIR(status.st_mode)) {
        package = read_folder(path, error);
    } else if (S_ISREG(status.st_mode)) {
        g_autoptr(json_t) document = json_parse_file(path, HUB_SIZE_LIMIT, error);
        if (!document)
            return NULL;
        package = read_document(document, path, error);
    } else {
        error_set(error, ERROR_INPUT, "is neither a folder nor a regular file");
    }
    if (!package)
        error_prefix(error, "%s", path);
    return package;
}

Package *package_load(GBytes *archive, const char *digest, Error **error) {
    g_autoptr(Package) package = package_new(archive);
    if (!g_str_equal(package->digest, digest)) {
        error_set(error, ERROR_FAILED, "the stored bytes no longer match their digest, %s", digest);
        return NULL;
    }
    package->files = tree_unpack(archive, error);
    if (!package->files)
        return NULL;
    bool parsed = tree_find(package->files, MANIFEST_FILE) ? parse_bundle(package, NULL, error)
                                                           : parse_program(package, error);
    return parsed ? g_steal_pointer(&package) : NULL;
}

const BundleNode *package_node(const Package *package, const char *kind) {
    return g_hash_table_lookup(package->nodes_by_kind, kind);
}

GStrv package_kinds(const Package *package) {
    GStrv kinds = g_new0(char *, package->nodes->len + 1);
    for (guint i = 0; i < package->nodes->len; i++)
        kinds[i] = g_strdup(((const BundleNode *)package->nodes->pdata[i])->kind);
    return kinds;
}

bool package_owns_kind(const Package *package, const char *kind) {
    bool is_old = kind_generation(kind) == GENERATION_0_10;
    g_autofree char *prefix =
        g_strdelimit(g_strconcat(is_old ? "n.x." : "x.", package->name, ".", NULL), "-", '_');
    if (!g_str_has_prefix(kind, prefix))
        return false;
    const char *verb = strchr(kind + strlen(prefix), '.');
    return is_old || (verb && !strchr(verb + 1, '.'));
}
