// Ties a bundle's manifest to its files, and its nodes to what they run.
#include <string.h>

#include "base/text.h"
#include "engine/bundle/manifest.h"
#include "engine/bundle/schema.h"

enum { MODULE_SIZE_LIMIT = 32 << 20 };

typedef struct {
    Package *package;
    GHashTable *left_out;
    GHashTable *functions, *modules, *credentials; // by name
    GHashTable *pipelines;                         // by their bytes, which functions may share
    GHashTable *bound;                             // the functions and modules that a node runs
    Error **error;
} Linker;

// `bytes` stays NULL for a file that was left out.
static bool find_file(const Linker *linker, const char *path, GBytes **bytes) {
    g_autofree char *normal = tree_normalize(path);
    *bytes = tree_find(linker->package->files, normal);
    return *bytes || (linker->left_out && g_hash_table_contains(linker->left_out, normal)) ||
           error_set(linker->error, ERROR_INPUT, "the file '%s' is not in the package", path);
}

static bool link_icon(const Linker *linker, const json_t *owner) {
    GBytes *bytes;
    const char *path = json_member_or_empty(owner, "icon");
    return !*path || !linker->left_out || find_file(linker, path, &bytes) ||
           error_prefix(linker->error, "icon");
}

static bool link_function(const Linker *linker, const char *name, const char *path) {
    Function *function = g_new(Function, 1);
    *function = (Function){.name = name, .path = path};
    g_ptr_array_add(linker->package->functions, function);
    g_hash_table_insert(linker->functions, (char *)name, function);
    GBytes *bytes;
    if (!find_file(linker, path, &bytes))
        return error_prefix(linker->error, MANIFEST_FILE ": spec.functions.%s", name);
    if (!bytes)
        return true;
    const Pipeline *parsed = g_hash_table_lookup(linker->pipelines, bytes);
    function->pipeline = parsed ? pipeline_ref(parsed)
                                : pipeline_parse(g_bytes_get_data(bytes, NULL),
                                                 g_bytes_get_size(bytes), path, linker->error);
    g_hash_table_insert(linker->pipelines, bytes, function->pipeline);
    return function->pipeline != NULL;
}

static bool link_module(const Linker *linker, const char *name, const char *path) {
    Module *module = g_new(Module, 1);
    *module = (Module){.name = name, .path = path};
    g_ptr_array_add(linker->package->modules, module);
    g_hash_table_insert(linker->modules, (char *)name, module);
    if (!find_file(linker, path, &module->bytes))
        return error_prefix(linker->error, MANIFEST_FILE ": spec.modules.%s", name);
    return !module->bytes || g_bytes_get_size(module->bytes) <= MODULE_SIZE_LIMIT ||
           error_set(linker->error, ERROR_TOO_LARGE, "%s: is larger than a module may be, %s", path,
                     text_size(MODULE_SIZE_LIMIT).text);
}

static bool link_files(const Linker *linker, const json_t *spec) {
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(spec, "functions"), name, value)
        if (!link_function(linker, name, json_text(value)))
            return false;
    json_object_foreach (json_object_get(spec, "modules"), name, value)
        if (!link_module(linker, name, json_member_or_empty(value, "path")))
            return false;
    return true;
}

static void link_credential(const Linker *linker, const json_t *source) {
    CredentialType *type = g_new(CredentialType, 1);
    *type = (CredentialType){
        .kind = json_member_or_empty(source, "kind"),
        .title = json_member_or_empty(source, "title"),
        .config_key = json_member_or_empty(source, "config_key"),
        .fields = json_member(source, "fields"),
        .placeholders = json_member(source, "placeholders"),
    };
    g_ptr_array_add(linker->package->credentials, type);
    g_hash_table_insert(linker->credentials, (char *)type->kind, type);
}

static void *find_declared(const Linker *linker, GHashTable *declared, const char *list,
                           const char *name) {
    void *found = g_hash_table_lookup(declared, name);
    if (found)
        g_hash_table_add(linker->bound, found);
    else
        error_set(linker->error, ERROR_INPUT, "'%s' is not declared in spec.%s", name, list);
    return found;
}

static bool link_binding(const Linker *linker, const json_t *source, Binding *binding) {
    const char *function = json_member_text(source, "function");
    const char *module = json_member_text(source, "module");
    binding->export_name = json_member_text(source, "export");
    if (function && !module && !binding->export_name)
        binding->function = find_declared(linker, linker->functions, "functions", function);
    else if (!function && module && binding->export_name)
        binding->module = find_declared(linker, linker->modules, "modules", module);
    else
        error_set(linker->error, ERROR_INPUT, "must be either {function} or {module, export}");
    return binding->function || binding->module;
}

static bool link_node_uses(const Linker *linker, const json_t *source, BundleNode *node) {
    for (EntryPoint entry = 0; entry < ENTRY_COUNT; entry++) {
        const json_t *owner = entry == ENTRY_RUN ? source : json_object_get(source, "lifecycle");
        const json_t *binding = json_member(owner, entry_point_name(entry));
        if (binding && !link_binding(linker, binding, &node->entries[entry]))
            return error_prefix(linker->error, "%s", entry_point_name(entry));
    }
    const json_t *kinds = json_object_get(source, "uses_credentials");
    for (size_t i = 0; i < json_array_size(kinds); i++) {
        const char *kind = json_text(json_array_get(kinds, i));
        CredentialType *type = find_declared(linker, linker->credentials, "credentials", kind);
        if (!type)
            return error_prefix(linker->error, "uses_credentials");
        g_ptr_array_add(node->credentials, type);
    }
    return true;
}

static bool link_node(const Linker *linker, const json_t *source) {
    const json_t *definition = json_object_get(source, "definition");
    const json_t *trigger = json_object_get(source, "trigger");
    const char *kind = json_member_or_empty(source, "kind");
    BundleNode *node = g_new(BundleNode, 1);
    *node = (BundleNode){
        .kind = kind,
        .title = json_member_or_empty(source, "title"),
        .description = json_member_or_empty(source, "description"),
        .generation = kind_generation(kind),
        .answer_key = kind_answer_key(kind),
        .credentials = g_ptr_array_new(),
        .trigger = json_member_text(trigger, "type"),
        .secret_header = json_member(trigger, "secret_header"),
        .properties = json_member(json_object_get(definition, "config_schema"), "properties"),
        .flags = json_member(definition, "dsl_flags"),
        .profiles = json_member(definition, "profiles"),
    };
    g_ptr_array_add(linker->package->nodes, node);
    g_hash_table_insert(linker->package->nodes_by_kind, (char *)kind, node);
    linker->package->needs_platform |= kind_is_platform(kind);
    return link_node_uses(linker, source, node) && link_icon(linker, source) &&
           manifest_check_node(source, node->credentials, linker->error);
}

static bool check_bound(const Linker *linker, const json_t *spec, const char *list,
                        GHashTable *declared) {
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(spec, list), name, value)
        if (!g_hash_table_contains(linker->bound, g_hash_table_lookup(declared, name)))
            return error_set(linker->error, ERROR_INPUT, "spec.%s.%s: no node or hook runs it",
                             list, name);
    return true;
}

static bool link_spec(const Linker *linker, const json_t *spec) {
    const json_t *credentials = json_object_get(spec, "credentials");
    const json_t *nodes = json_object_get(spec, "nodes");
    for (size_t i = 0; i < json_array_size(credentials); i++)
        link_credential(linker, json_array_get(credentials, i));
    for (size_t i = 0; i < json_array_size(nodes); i++)
        if (!link_node(linker, json_array_get(nodes, i)))
            return error_prefix(linker->error, "spec.nodes[%zu]", i);
    linker->package->generation =
        kind_generation(json_member_or_empty(json_array_get(nodes, 0), "kind"));
    return (link_icon(linker, spec) || error_prefix(linker->error, "spec")) &&
           check_bound(linker, spec, "functions", linker->functions) &&
           check_bound(linker, spec, "modules", linker->modules);
}

bool manifest_link(Package *package, GHashTable *left_out, Error **error) {
    g_autoptr(GHashTable) functions = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) modules = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) credentials = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) pipelines = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) bound = g_hash_table_new(NULL, NULL);
    const Linker linker = {package,     left_out,  functions, modules,
                           credentials, pipelines, bound,     error};
    const json_t *spec = json_object_get(package->manifest, "spec");
    return link_files(&linker, spec) &&
           (link_spec(&linker, spec) || error_prefix(error, MANIFEST_FILE));
}
