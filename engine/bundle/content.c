#include "engine/bundle/content.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "engine/bundle/diff.h"
#include "engine/bundle/survey.h"

enum {
    TEXT_SIZE_LIMIT = PIPELINE_SIZE_LIMIT,
    TEXT_LINE_LIMIT = 100000,
    CHANGES_SIZE_LIMIT = 64 << 20,
    CHANGES_SECONDS = 15,
};

const char *content_sort_name(ContentSort sort) {
    return sort == CONTENT_SCRIPT ? "script" : "file";
}

static void index_scripts(const Package *package, GTree *index) {
    g_autoptr(json_t) scripts = json_object();
    survey_list_scripts(package, scripts);
    const char *name;
    json_t *source;
    json_object_foreach (scripts, name, source)
        g_tree_insert(index, g_strdup(name),
                      g_bytes_new_static(json_string_value(source), json_string_length(source)));
}

static void index_files(const Package *package, GTree *index) {
    for (guint i = 0; i < package->files->len; i++) {
        const PackageFile *file = package->files->pdata[i];
        g_tree_insert(index, g_strdup(file->path), g_bytes_ref(file->bytes));
    }
}

static int compare_names(const void *left, const void *right, G_GNUC_UNUSED void *data) {
    return strcmp(left, right);
}

// From names to bytes, which are the package's own. Without a package it is empty.
static GTree *index_of(const Package *package, ContentSort sort) {
    GTree *index = g_tree_new_full(compare_names, NULL, g_free, (GDestroyNotify)g_bytes_unref);
    if (package)
        (sort == CONTENT_SCRIPT ? index_scripts : index_files)(package, index);
    return index;
}

// One script or file in two versions; NULL in a version that lacks it.
typedef struct {
    ContentSort sort;
    const char *name;
    GBytes *before, *after;
} Versions;

// NULL where the two are the same.
static const char *change_of(const Versions *versions) {
    if (!versions->before || !versions->after)
        return versions->after ? "added" : "removed";
    return g_bytes_equal(versions->before, versions->after) ? NULL : "changed";
}

// Why these bytes are not shown, or NULL. A script is text even where it holds a NUL.
static const char *omission_of(GBytes *bytes, ContentSort sort) {
    size_t size = 0, lines = 0;
    const char *text = bytes ? g_bytes_get_data(bytes, &size) : NULL;
    if (size == 0)
        return NULL;
    if (sort == CONTENT_FILE && !g_utf8_validate_len(text, size, NULL))
        return "binary";
    if (size > TEXT_SIZE_LIMIT)
        return "too_large";
    for (size_t i = 0; i < size; i++)
        lines += text[i] == '\n' || i == size - 1;
    return lines > TEXT_LINE_LIMIT ? "too_large" : NULL;
}

static json_t *size_json(GBytes *bytes) {
    return bytes ? json_integer((json_int_t)g_bytes_get_size(bytes)) : json_null();
}

static json_t *text_json(GBytes *bytes) {
    return bytes ? json_of_bytes(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes))
                 : json_null();
}

// Sets `diff`, or else `omitted`.
static bool compare(const Versions *versions, GBytes **diff, const char **omitted, Error **error) {
    *omitted = omission_of(versions->before, versions->sort);
    if (*omitted)
        return true;
    g_autoptr(GBytes) nothing = g_bytes_new_static("", 0);
    g_autoptr(Error) failure = NULL;
    *diff = diff_unified(versions->before ? versions->before : nothing,
                         versions->after ? versions->after : nothing, &failure);
    if (failure && failure->kind != ERROR_TOO_LARGE)
        return error_set(error, failure->kind, "%s: %s", versions->name, failure->message);
    *omitted = failure ? "too_large" : NULL;
    return true;
}

static json_t *content_json(const Versions *versions, const char *change, Error **error) {
    const char *omitted = omission_of(versions->after, versions->sort);
    GBytes *text = omitted ? NULL : versions->after;
    g_autoptr(GBytes) diff = NULL;
    if (change && !omitted && !compare(versions, &diff, &omitted, error))
        return NULL;
    return json_pack("{ss ss ss? so so so so ss?}", "what", content_sort_name(versions->sort),
                     "name", versions->name, "change", change, "size", size_json(versions->after),
                     "from_size", size_json(versions->before), "text", text_json(text), "diff",
                     text_json(diff), "omitted", omitted);
}

json_t *content_read(const Package *package, const Package *previous, ContentSort sort,
                     const char *name, Error **error) {
    g_autoptr(GTree) before = index_of(previous, sort);
    g_autoptr(GTree) after = index_of(package, sort);
    Versions versions = {sort, name, g_tree_lookup(before, name), g_tree_lookup(after, name)};
    if (versions.before || versions.after)
        return content_json(&versions, previous ? change_of(&versions) : NULL, error);
    error_set(error, ERROR_NOT_FOUND, "%s has no %s '%s'", package->name, content_sort_name(sort),
              name);
    return NULL;
}

typedef struct {
    json_t *contents;
    size_t size;
    int64_t deadline;
} Changes;

static bool add_change(Changes *changes, const Versions *versions, Error **error) {
    const char *change = change_of(versions);
    if (!change)
        return true;
    json_t *content = content_json(versions, change, error);
    if (!content)
        return false;
    if (json_member(content, "diff"))
        json_object_set_new(content, "text", json_null());
    changes->size += json_string_length(json_object_get(content, "diff")) +
                     json_string_length(json_object_get(content, "text"));
    json_array_append_new(changes->contents, content);
    return (changes->size <= CHANGES_SIZE_LIMIT && clock_steady_ms() <= changes->deadline) ||
           error_set(error, ERROR_TOO_LARGE,
                     "the whole diff takes more than %s or %d s; read its files one at a time",
                     text_size(CHANGES_SIZE_LIMIT).text, CHANGES_SECONDS);
}

static bool add_changes(Changes *changes, ContentSort sort, GTree *before, GTree *after,
                        Error **error) {
    for (GTreeNode *node = g_tree_node_first(after); node; node = g_tree_node_next(node)) {
        const char *name = g_tree_node_key(node);
        Versions kept = {sort, name, g_tree_lookup(before, name), g_tree_node_value(node)};
        if (!add_change(changes, &kept, error))
            return false;
    }
    for (GTreeNode *node = g_tree_node_first(before); node; node = g_tree_node_next(node)) {
        Versions gone = {sort, g_tree_node_key(node), g_tree_node_value(node)};
        if (!g_tree_lookup(after, gone.name) && !add_change(changes, &gone, error))
            return false;
    }
    return true;
}

json_t *content_changes(const Package *package, const Package *previous, Error **error) {
    g_autoptr(json_t) contents = json_array();
    Changes changes = {contents, .deadline = clock_steady_ms() + CHANGES_SECONDS * MS_PER_SECOND};
    for (ContentSort sort = 0; sort < CONTENT_SORT_COUNT; sort++) {
        g_autoptr(GTree) before = index_of(previous, sort);
        g_autoptr(GTree) after = index_of(package, sort);
        if (!add_changes(&changes, sort, before, after, error))
            return NULL;
    }
    return g_steal_pointer(&contents);
}
