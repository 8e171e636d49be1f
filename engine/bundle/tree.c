#include "engine/bundle/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"

enum { FOLDER_LIMIT = 4096, DEPTH_LIMIT = 64 };

static void file_free(void *data) {
    PackageFile *file = data;
    g_free(file->path);
    g_bytes_unref(file->bytes);
    g_free(file);
}

GPtrArray *tree_new(void) {
    return g_ptr_array_new_with_free_func(file_free);
}

void tree_add(GPtrArray *tree, const char *path, GBytes *bytes) {
    PackageFile *file = g_new(PackageFile, 1);
    *file = (PackageFile){tree_normalize(path), bytes};
    g_ptr_array_add(tree, file);
}

char *tree_normalize(const char *path) {
    g_autofree char *rooted = g_canonicalize_filename(path, "/");
    return g_strdup(rooted + 1);
}

typedef struct {
    GPtrArray *tree;
    size_t bytes, folders, depth;
    Error **error;
} Walk;

static bool walk_folder(Walk *walk, int fd, const char *prefix);

static bool walk_file(Walk *walk, int fd, const char *path, size_t size) {
    if (walk->tree->len == TREE_FILE_LIMIT)
        return error_set(walk->error, ERROR_TOO_LARGE, "a bundle holds at most %d files",
                         TREE_FILE_LIMIT);
    size_t room = TREE_SIZE_LIMIT - walk->bytes;
    if (size > room)
        return error_set(walk->error, ERROR_TOO_LARGE, "%s: takes the bundle past its limit of %s",
                         path, text_size(TREE_SIZE_LIMIT).text);
    GBytes *bytes = file_read_descriptor(fd, path, room, walk->error);
    if (!bytes)
        return false;
    walk->bytes += g_bytes_get_size(bytes);
    tree_add(walk->tree, path, bytes);
    return true;
}

static bool walk_entry(Walk *walk, int folder, const char *name, const char *path) {
    struct stat status;
    if (!g_utf8_validate(name, -1, NULL))
        return error_set(walk->error, ERROR_INPUT, "%s: the file's name is not UTF-8", path);
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return error_set_errno(walk->error, ERROR_INPUT, "%s", path);
    if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode))
        return error_set(walk->error, ERROR_INPUT, "%s: is %s; a bundle holds only regular files",
                         path, S_ISLNK(status.st_mode) ? "a symlink" : "a special file");
    // The flags hold even if the entry is replaced after the check.
    g_auto(Descriptor) fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return error_set_errno(walk->error, ERROR_INPUT, "%s", path);
    if (S_ISREG(status.st_mode))
        return walk_file(walk, fd, path, (size_t)status.st_size);
    if (++walk->folders > FOLDER_LIMIT || walk->depth > DEPTH_LIMIT)
        return error_set(walk->error, ERROR_TOO_LARGE, "a bundle holds at most %d folders, %d deep",
                         FOLDER_LIMIT, DEPTH_LIMIT);
    return walk_folder(walk, fd, path);
}

static bool walk_folder(Walk *walk, int fd, const char *prefix) {
    struct dirent **entries;
    int count = scandirat(fd, ".", &entries, NULL, NULL);
    if (count < 0)
        return error_set_errno(walk->error, ERROR_INPUT, "cannot list '%s'", prefix);
    bool ok = true;
    walk->depth++;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (ok && !g_str_equal(name, ".") && !g_str_equal(name, "..")) {
            g_autofree char *path = g_build_filename(prefix, name, NULL);
            ok = walk_entry(walk, fd, name, path);
        }
        free(entries[i]);
    }
    walk->depth--;
    free(entries);
    return ok;
}

GPtrArray *tree_read(const char *folder, Error **error) {
    g_auto(Descriptor) fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0) {
        error_set_errno(error, ERROR_INPUT, "cannot open the folder");
        return NULL;
    }
    g_autoptr(GPtrArray) tree = tree_new();
    return walk_folder(&(Walk){.tree = tree, .error = error}, fd, "") ? g_steal_pointer(&tree)
                                                                      : NULL;
}

GStrv tree_list_folder(const char *folder) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    GPtrArray *paths = g_ptr_array_new();
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, text_compare_elements);
    g_ptr_array_add(paths, NULL);
    return (GStrv)g_ptr_array_free(paths, false);
}

// Segment by segment: the end of a path sorts first, then the end of a segment.
static int rank(char character) {
    return character == '/' ? 1 : (unsigned char)character * 2;
}

static int compare_files(const void *left, const void *right) {
    const char *a = (*(const PackageFile *const *)left)->path;
    const char *b = (*(const PackageFile *const *)right)->path;
    for (; *a && *a == *b; a++)
        b++;
    return rank(*a) - rank(*b);
}

static void pack_part(GByteArray *archive, const void *data, size_t size) {
    guint64 length = GUINT64_TO_LE(size);
    g_byte_array_append(archive, (const guint8 *)&length, sizeof length);
    g_byte_array_append(archive, data, (guint)size);
}

GBytes *tree_pack(GPtrArray *tree) {
    g_ptr_array_sort(tree, compare_files);
    GByteArray *archive = g_byte_array_new();
    for (guint i = 0; i < tree->len; i++) {
        const PackageFile *file = tree->pdata[i];
        pack_part(archive, file->path, strlen(file->path));
        pack_part(archive, g_bytes_get_data(file->bytes, NULL), g_bytes_get_size(file->bytes));
    }
    return g_byte_array_free_to_bytes(archive);
}

static GBytes *unpack_part(GBytes *archive, size_t *offset) {
    guint64 length;
    const void *header = g_bytes_get_region(archive, sizeof length, *offset, 1);
    if (!header)
        return NULL;
    memcpy(&length, header, sizeof length);
    length = GUINT64_FROM_LE(length);
    size_t start = *offset + sizeof length;
    if (length > g_bytes_get_size(archive) - start)
        return NULL;
    *offset = start + length;
    return g_bytes_new_from_bytes(archive, start, length);
}

GPtrArray *tree_unpack(GBytes *archive, Error **error) {
    g_autoptr(GPtrArray) tree = tree_new();
    for (size_t offset = 0; offset < g_bytes_get_size(archive);) {
        g_autoptr(GBytes) name = unpack_part(archive, &offset);
        GBytes *content = name && g_bytes_get_size(name) ? unpack_part(archive, &offset) : NULL;
        if (!content) {
            error_set(error, ERROR_FAILED, "the stored package is damaged");
            return NULL;
        }
        g_autofree char *path = g_strndup(g_bytes_get_data(name, NULL), g_bytes_get_size(name));
        tree_add(tree, path, content);
    }
    return g_steal_pointer(&tree);
}

char *tree_digest(GBytes *archive) {
    g_autofree char *hex = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, archive);
    return g_strconcat("sha256:", hex, NULL);
}

GBytes *tree_find(const GPtrArray *tree, const char *path) {
    if (tree->len == 0)
        return NULL;
    g_autofree char *normal = tree_normalize(path);
    const PackageFile *wanted = &(PackageFile){.path = normal};
    PackageFile **found = bsearch(&wanted, tree->pdata, tree->len, sizeof(void *), compare_files);
    return found ? (*found)->bytes : NULL;
}
