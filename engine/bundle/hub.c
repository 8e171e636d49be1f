#include "engine/bundle/hub.h"

#include <string.h>

#include "base/text.h"
#include "engine/bundle/names.h"
#include "engine/bundle/schema.h"

enum { CONTENT_SIZE_LIMIT = 18 << 20, DESCRIPTION_BYTES = 64 << 10, SHA256_DIGITS = 64 };

static const char *check_asset_kind(const char *text) {
    return g_str_equal(text, "node_bundle") ? NULL
                                            : "is not node_bundle, the one kind cordon reads";
}

static const char *check_description(const char *text) {
    return strlen(text) > DESCRIPTION_BYTES ? "is longer than 64 KiB" : NULL;
}

static const char *check_encoding(const char *text) {
    static const char *const encodings[] = {"", "text", "base64", NULL};
    return g_strv_contains(encodings, text) ? NULL : "must be text or base64";
}

static const char *check_sha256(const char *text) {
    return strlen(text) == SHA256_DIGITS && spelled_with(text, "0123456789abcdef")
               ? NULL
               : "must be 64 lower-case hex digits";
}

#define PATH FIELD_TEXT, .required = true, .check = check_relative_path

static const Field artifact_fields[] = {
    {"sha256", FIELD_TEXT, .required = true, .check = check_sha256},
    {"media_type", FIELD_TEXT, .check = check_label},
    {0},
};

static const Field file_fields[] = {
    {"rel_path", PATH},
    {"kind", FIELD_TEXT, .required = true, .check = check_label},
    {"size_bytes", FIELD_COUNT, .required = true},
    {"reason", FIELD_TEXT, .check = check_one_line},
    {"encoding", FIELD_TEXT, .check = check_encoding},
    {"content"},
    {"artifact", FIELD_OBJECT, .members = artifact_fields},
    {0},
};

static const Field data_fields[] = {
    {"engine", FIELD_TEXT, .required = true, .check = check_label},
    {"path", PATH},
    {"statement_count", FIELD_COUNT},
    {"size_bytes", FIELD_COUNT},
    {0},
};

static const Field initialization_fields[] = {
    {"include_sekejap_schema", FIELD_BOOL},
    {"include_sqlite_schema", FIELD_BOOL},
    {"libraries", FIELD_TEXT, FIELD_LIST, .check = check_label, .most = 256, .unique = ""},
    {"initial_data", FIELD_OBJECT, FIELD_LIST, .members = data_fields, .most = 256},
    {0},
};

static const Field spec_fields[] = {
    {"asset_kind", FIELD_TEXT, .required = true, .check = check_asset_kind},
    {"title", FIELD_TEXT, .check = check_one_line},
    {"description", FIELD_TEXT, .check = check_description},
    {"files", FIELD_OBJECT, FIELD_LIST, .required = true, .members = file_fields, .most = 8192},
    {"active_pipelines", FIELD_TEXT, FIELD_LIST, .check = check_relative_path, .most = 1024},
    {"project_initialization", FIELD_OBJECT, .members = initialization_fields},
    {"layout"},
    // What an earlier revision of the format kept for the hub's shop window.
    {"summary"},
    {"description_md"},
    {"image_url"},
    {"gallery"},
    {"media"},
    {0},
};

// That revision also had two open families of keys, which say who published it and from where.
static json_t *without_provenance(const json_t *document) {
    json_t *copy = json_copy((json_t *)document);
    json_t *spec = json_copy(json_object_get(document, "spec"));
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(document, "spec"), key, value)
        if (g_str_has_prefix(key, "publisher_") || g_str_has_prefix(key, "source_"))
            json_object_del(spec, key);
    json_object_set_new(copy, "spec", spec);
    return copy;
}

// GLib's decoder skips what it does not understand, so the text is checked first.
static GBytes *decode_base64(const char *text, size_t length) {
    size_t digits = strspn(text, ALNUM "+/");
    size_t padding = strspn(text + digits, "=");
    if (length % 4 != 0 || padding > 2 || digits + padding != length)
        return NULL;
    size_t size;
    guchar *data = g_base64_decode(text, &size);
    return g_bytes_new_take(data, size);
}

static bool unpack_content(const json_t *file, GPtrArray *tree, Error **error) {
    const json_t *content = json_object_get(file, "content");
    const char *text = json_string_value(content);
    size_t length = json_string_length(content);
    if (!text)
        return error_set(error, ERROR_INPUT, "content: must be a string");
    GBytes *bytes = g_str_equal(json_member_or_empty(file, "encoding"), "base64")
                        ? decode_base64(text, length)
                        : g_bytes_new(text, length);
    if (!bytes)
        return error_set(error, ERROR_INPUT, "content: is not padded, standard base64");
    tree_add(tree, json_member_or_empty(file, "rel_path"), bytes);
    size_t size = g_bytes_get_size(bytes);
    json_int_t stated = json_integer_value(json_object_get(file, "size_bytes"));
    if (size > CONTENT_SIZE_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "content: is larger than %s",
                         text_size(CONTENT_SIZE_LIMIT).text);
    return (size_t)stated == size ||
           error_set(error, ERROR_INPUT, "size_bytes: is %lld, but the content has %zu", stated,
                     size);
}

static bool unpack_file(const json_t *file, GHashTable *paths, GPtrArray *tree,
                        GHashTable *left_out, Error **error) {
    char *path = tree_normalize(json_member_or_empty(file, "rel_path"));
    bool carried = json_member(file, "content");
    bool referred = json_member(file, "artifact");
    if (!g_hash_table_add(paths, path))
        return error_set(error, ERROR_INPUT, "rel_path: is listed twice");
    if (carried == referred)
        return error_set(error, ERROR_INPUT, "must have either content or artifact");
    if (g_hash_table_size(paths) > TREE_FILE_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "a bundle holds at most %d files",
                         TREE_FILE_LIMIT);
    if (carried)
        return unpack_content(file, tree, error);
    names_add(left_out, path);
    return !*json_member_or_empty(file, "encoding") ||
           error_set(error, ERROR_INPUT, "encoding: an artifact has none");
}

GPtrArray *hub_unpack(const json_t *document, GHashTable *left_out, Error **error) {
    g_autoptr(json_t) current = without_provenance(document);
    if (!schema_check_document(current, ZEBFLOW_API_VERSION, "HubPackage", spec_fields, NULL,
                               error))
        return NULL;
    if (!json_member(json_object_get(document, "metadata"), "version")) {
        error_set(error, ERROR_INPUT, "metadata.version: is missing");
        return NULL;
    }
    g_autoptr(GHashTable) paths = names_new();
    g_autoptr(GPtrArray) tree = tree_new();
    const json_t *files = json_object_get(json_object_get(document, "spec"), "files");
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *file = json_array_get(files, i);
        if (!unpack_file(file, paths, tree, left_out, error)) {
            error_prefix(error, "spec.files[%zu] (%s)", i, json_member_or_empty(file, "rel_path"));
            return NULL;
        }
    }
    return g_steal_pointer(&tree);
}

static void describe_pipeline(Package *package, const char *path) {
    package->activates_pipelines = true;
    GBytes *bytes = tree_find(package->files, path);
    g_autoptr(Error) error = NULL;
    g_autoptr(Pipeline) pipeline =
        bytes ? pipeline_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), path, &error)
              : NULL;
    if (!pipeline) {
        sentence_add(package->effects, "activates the pipeline %s", path);
        if (error)
            sentence_add(package->not_reviewed, "%s", error->message);
        else
            sentence_add(package->not_reviewed, "%s: the package activates it without carrying it",
                         path);
        return;
    }
    g_autoptr(GHashTable) kinds = names_new();
    for (size_t i = 0; i < pipeline->node_count; i++)
        names_add(kinds, pipeline->nodes[i].kind);
    g_autofree char *listed = names_phrase(kinds);
    sentence_add(package->effects,
                 "activates the pipeline %s as the project's own, with no host list; it uses %s",
                 path, listed);
}

static void describe_initialization(Package *package, const json_t *initialization) {
    if (json_is_true(json_object_get(initialization, "include_sekejap_schema")))
        sentence_add(package->effects, "applies a Sekejap schema to the project's database");
    if (json_is_true(json_object_get(initialization, "include_sqlite_schema")))
        sentence_add(package->effects, "applies a SQLite schema to the project's database");
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(initialization, "libraries"), i, item) {
        sentence_add(package->effects, "adds the library %s", json_text(item));
        sentence_add(package->not_reviewed, "%s: the library is not in the package",
                     json_text(item));
    }
    json_array_foreach (json_object_get(initialization, "initial_data"), i, item) {
        const char *path = json_member_or_empty(item, "path");
        sentence_add(package->effects,
                     "loads initial data into %s from %s (%lld statements, it says)",
                     json_member_or_empty(item, "engine"), path,
                     json_integer_value(json_object_get(item, "statement_count")));
        sentence_add(package->not_reviewed, "%s: %s", path,
                     tree_find(package->files, path) ? "its statements are not analysed"
                                                     : "the initial data is not in the package");
    }
}

void hub_describe(const json_t *document, Package *package) {
    const json_t *spec = json_object_get(document, "spec");
    g_autoptr(GHashTable) described = names_new();
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(spec, "files"), i, item) {
        const json_t *artifact = json_member(item, "artifact");
        if (artifact)
            sentence_add(
                package->not_reviewed,
                "%s: the package holds only its digest, sha256:%s, and not its %s",
                json_member_or_empty(item, "rel_path"), json_member_or_empty(artifact, "sha256"),
                text_size((guint64)json_integer_value(json_object_get(item, "size_bytes"))).text);
    }
    json_array_foreach (json_object_get(spec, "active_pipelines"), i, item)
        if (g_hash_table_add(described, tree_normalize(json_text(item))))
            describe_pipeline(package, json_text(item));
    describe_initialization(package, json_object_get(spec, "project_initialization"));
}
