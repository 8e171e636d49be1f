// The nodes that get, put, list and delete files.
#include "engine/run/files.h"
#include "engine/run/nodes.h"

typedef enum { ENCODING_TEXT, ENCODING_BASE64 } Encoding;

static const char *const encodings[] = {"text", "base64", NULL};
static const char *const conflict_words[] = {"error", "skip", "overwrite", NULL};

// Takes `value`, which 0.10 wraps in `fs`.
static void answer(Task *task, json_t *value) {
    task_answer(task, node_is_0_10(task) ? json_pack("{so}", "fs", value) : value);
}

static void answer_entry(Task *task, const char *operation, const FileResult *result) {
    if (node_is_0_10(task))
        answer(task, json_pack("{sssssO}", "operation", operation, "path", result->path, "object",
                               result->entry));
    else
        answer(task, json_incref(result->entry));
}

// A path as text, or the entry that an earlier node gave for a file.
static const char *path_under(Task *task, const char *key, const char *standard) {
    const char *path = json_member_text(node_value(task, key), "path");
    return path ? path : node_text(task, key, standard);
}

// It adds nothing where the content is not UTF-8.
static void attach_text(json_t *entry, GBytes *content) {
    size_t size;
    const char *bytes = g_bytes_get_data(content, &size);
    json_object_set_new(entry, "content", json_stringn(size ? bytes : "", size));
}

static void attach_base64(json_t *entry, GBytes *content) {
    g_autofree char *encoded =
        g_base64_encode(g_bytes_get_data(content, NULL), g_bytes_get_size(content));
    json_object_set_new(entry, "base64", json_string_nocheck(encoded));
}

static void on_got(Task *task, const FileResult *result, void *data G_GNUC_UNUSED) {
    if (!files_succeeded(task, result))
        return;
    if (json_member(result->entry, "content") || json_member(result->entry, "base64"))
        answer_entry(task, "get", result);
    else
        task_fault(task, "ENCODING", "path '%s' is not UTF-8; get it with encoding base64",
                   result->path);
}

void file_get_node_start(Task *task) {
    const char *path = path_under(task, node_word(task, "path", "from"), NULL);
    int encoding = path ? node_choice(task, "encoding", encodings) : -1;
    FileRequest request = {FILE_READ, path,
                           .attach = encoding == ENCODING_BASE64 ? attach_base64 : attach_text};
    if (encoding >= 0)
        files_start(task, &request, on_got, NULL);
}

static void on_put(Task *task, const FileResult *result, void *data G_GNUC_UNUSED) {
    if (files_succeeded(task, result))
        answer_entry(task, "put", result);
}

static char *destination(Task *task) {
    const char *path = node_text(task, "path", "");
    if (!path || *path)
        return g_strdup(path);
    const char *folder = node_text(task, "folder", node_word(task, "files", "uploads"));
    const char *name = node_text(task, "filename", NULL);
    return folder && name ? g_build_filename(folder, name, NULL) : NULL;
}

static void put(Task *task, GBytes *content) {
    g_autofree char *path = destination(task);
    int on_conflict = path ? node_choice(task, "on_conflict", conflict_words) : -1;
    if (on_conflict >= 0)
        files_start(task, &(FileRequest){FILE_WRITE, path, content, (OnConflict)on_conflict},
                    on_put, NULL);
}

static void on_source_read(Task *task, const FileResult *result, void *data G_GNUC_UNUSED) {
    if (files_succeeded(task, result))
        put(task, result->content);
}

static GBytes *given_content(Task *task) {
    const json_t *text = node_value(task, "text"), *base64 = node_value(task, "base64");
    const char *from_key = json_member_text(task->config, "from_key");
    if (!text && !base64 && from_key)
        text = json_at(task->input, from_key);
    if (!text && !base64) {
        task_fault(
            task, "CONFIG", "config needs %s for the file's content",
            node_word(task, "text, base64 or a from_key that the payload has", "text or from"));
        return NULL;
    }
    int encoding = text ? node_choice(task, "encoding", encodings) : ENCODING_BASE64;
    return encoding < 0 ? NULL
                        : files_decode(task, text ? text : base64, encoding == ENCODING_BASE64);
}

void file_put_node_start(Task *task) {
    if (!node_is_0_10(task) && node_value(task, "from")) {
        const char *source = path_under(task, "from", NULL);
        if (source)
            files_start(task, &(FileRequest){FILE_READ, source}, on_source_read, NULL);
        return;
    }
    g_autoptr(GBytes) content = given_content(task);
    if (content)
        put(task, content);
}

static bool is_missing(const FileResult *result) {
    return result->error && result->error->kind == ERROR_NOT_FOUND;
}

static void on_listed(Task *task, const FileResult *result, void *data G_GNUC_UNUSED) {
    if (!is_missing(result) && !files_succeeded(task, result))
        return;
    g_autoptr(json_t) entries = result->entry ? json_incref(result->entry) : json_array();
    answer(task, json_pack("{sssOsI}", "path", result->path, node_word(task, "entries", "items"),
                           entries, "count", (json_int_t)json_array_size(entries)));
}

void file_list_node_start(Task *task) {
    const char *older_key = node_value(task, "path") ? "path" : "prefix";
    const char *path = path_under(task, node_word(task, older_key, "from"), "");
    if (path)
        files_start(task, &(FileRequest){FILE_LIST, path}, on_listed, NULL);
}

static void on_deleted(Task *task, const FileResult *result, void *data G_GNUC_UNUSED) {
    if (is_missing(result) || files_succeeded(task, result))
        answer(task, json_pack("{sssb}", node_word(task, "path", "ref"), result->path, "deleted",
                               !result->error));
}

void file_delete_node_start(Task *task) {
    const char *path = path_under(task, node_word(task, "path", "from"), NULL);
    bool recursive = node_is_0_10(task) || json_is_true(node_value(task, "recursive"));
    if (path)
        files_start(task, &(FileRequest){FILE_DELETE, path, .recursive = recursive}, on_deleted,
                    NULL);
}
