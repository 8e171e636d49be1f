#include "engine/run/beneath.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

enum { MAX_PATH_BYTES = 1024 };

char *beneath_normalize(const char *path, Error **error) {
    if (strlen(path) > MAX_PATH_BYTES) {
        error_set(error, ERROR_FAILED, "a path may have at most %d bytes", MAX_PATH_BYTES);
        return NULL;
    }
    g_auto(GStrv) segments = g_strsplit(path, "/", -1);
    if (*path == '/' || g_strv_contains((const char *const *)segments, "..")) {
        error_set(error, ERROR_REFUSED, "path '%s' %s", path,
                  *path == '/' ? "is absolute" : "has a '..' segment");
        return NULL;
    }
    GString *normal = g_string_new(NULL);
    for (char **segment = segments; *segment; segment++)
        if (**segment && !g_str_equal(*segment, "."))
            g_string_append_printf(normal, "%s%s", normal->len ? "/" : "", *segment);
    return g_string_free(normal, FALSE);
}

// Reports errno.
static bool fail(const Place *place, Error **error) {
    switch (errno) {
    case EXDEV:
        return error_set(error, ERROR_REFUSED, "path '%s' leads out of its folder", place->path);
    case ELOOP:
        return error_set(error, ERROR_REFUSED, "path '%s' goes through a symbolic link",
                         place->path);
    case ENOENT:
    case ENOTDIR:
        return error_set_errno(error, ERROR_NOT_FOUND, "path '%s'", place->path);
    default:
        return error_set_errno(error, errno == EEXIST ? ERROR_CONFLICT : ERROR_FAILED, "path '%s'",
                               place->path);
    }
}

// `path` is the place's, or a folder on the way to it.
static int open_beneath(const Place *place, const char *path, int flags, Error **error) {
    g_auto(Descriptor) root = open(place->root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct open_how how = {
        .flags = (unsigned)flags | O_CLOEXEC,
        .resolve = RESOLVE_BENEATH | (place->follow ? RESOLVE_NO_MAGICLINKS : RESOLVE_NO_SYMLINKS),
    };
    int fd = root < 0 ? -1 : (int)syscall(SYS_openat2, root, *path ? path : ".", &how, sizeof how);
    if (fd < 0)
        fail(place, error);
    return fd;
}

static int open_parent(const Place *place, Error **error) {
    if (!*place->path) {
        error_set(error, ERROR_REFUSED, "the path names the whole folder");
        return -1;
    }
    g_autofree char *parent = g_path_get_dirname(place->path);
    return open_beneath(place, parent, O_PATH | O_DIRECTORY, error);
}

static const char *last_segment(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *content_type_of(const char *path) {
    static const char *const types[][2] = {
        {".json", "application/json"}, {".txt", "text/plain"},    {".md", "text/markdown"},
        {".csv", "text/csv"},          {".html", "text/html"},    {".xml", "application/xml"},
        {".pdf", "application/pdf"},   {".png", "image/png"},     {".jpg", "image/jpeg"},
        {".jpeg", "image/jpeg"},       {".svg", "image/svg+xml"},
    };
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < G_N_ELEMENTS(types); i++)
        if (g_ascii_strcasecmp(extension, types[i][0]) == 0)
            return types[i][1];
    return "application/octet-stream";
}

static json_t *entry_of(const char *path, const struct stat *status) {
    bool folder = S_ISDIR(status->st_mode);
    int64_t modified = status->st_mtim.tv_sec * MS_PER_SECOND + status->st_mtim.tv_nsec / 1000000;
    return json_pack("{sosIsossss?}", "path", json_of_text(path), "size",
                     (json_int_t)(folder ? 0 : status->st_size), "modified", json_of_time(modified),
                     "kind", folder ? "folder" : "file", "content_type",
                     folder ? NULL : content_type_of(path));
}

json_t *beneath_describe(const Place *place, Error **error) {
    g_auto(Descriptor) fd = open_beneath(place, place->path, O_PATH, error);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0) {
        fail(place, error);
        return NULL;
    }
    return entry_of(place->path, &status);
}

GBytes *beneath_read(const Place *place, int64_t limit, int64_t *size, Error **error) {
    // Without O_NONBLOCK, opening a FIFO would wait for a writer.
    g_auto(Descriptor) fd =
        open_beneath(place, place->path, O_RDONLY | O_NONBLOCK | O_NOCTTY, error);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        error_set(error, ERROR_REFUSED, "path '%s' is not a regular file", place->path);
        return NULL;
    }
    *size = status.st_size;
    if (*size <= limit)
        return file_read_descriptor(fd, place->path, (size_t)limit, error);
    error_set(error, ERROR_TOO_LARGE, "path '%s' is too large", place->path);
    return NULL;
}

static bool make_parents(const Place *place, Error **error) {
    if (!folder_make_private(place->root, error))
        return false;
    for (const char *slash = place->path; (slash = strchr(slash, '/')); slash++) {
        g_autofree char *folder = g_strndup(place->path, (size_t)(slash - place->path));
        g_autofree char *outer = g_path_get_dirname(folder);
        g_auto(Descriptor) fd = open_beneath(place, outer, O_PATH | O_DIRECTORY, error);
        if (fd < 0 || (mkdirat(fd, last_segment(folder), 0700) != 0 && errno != EEXIST))
            return fail(place, error);
    }
    return true;
}

bool beneath_write(const Place *place, GBytes *content, OnConflict on_conflict, Error **error) {
    g_auto(Descriptor) folder = make_parents(place, error) ? open_parent(place, error) : -1;
    if (folder < 0)
        return false;
    g_autofree char *draft = g_strdup_printf(".cordon-%08x%08x", g_random_int(), g_random_int());
    g_auto(Descriptor) fd = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    unsigned flags = on_conflict == CONFLICT_OVERWRITE ? 0 : RENAME_NOREPLACE;
    if (fd >= 0 && file_write_all(fd, g_bytes_get_data(content, NULL), g_bytes_get_size(content)) &&
        fdatasync(fd) == 0 &&
        renameat2(folder, draft, folder, last_segment(place->path), flags) == 0)
        return true;
    bool skipped = errno == EEXIST && on_conflict == CONFLICT_SKIP;
    if (!skipped)
        fail(place, error);
    unlinkat(folder, draft, 0);
    return skipped;
}

static int is_child(const struct dirent *item) {
    return !g_str_equal(item->d_name, ".") && !g_str_equal(item->d_name, "..");
}

static int compare_names(const struct dirent **left, const struct dirent **right) {
    return strcmp((*left)->d_name, (*right)->d_name);
}

json_t *beneath_list(const Place *place, Error **error) {
    g_auto(Descriptor) fd = open_beneath(place, place->path, O_RDONLY | O_DIRECTORY, error);
    g_autofree struct dirent **items = NULL;
    int count = fd < 0 ? -1 : scandirat(fd, ".", &items, is_child, compare_names);
    if (count < 0) {
        fail(place, error);
        return NULL;
    }
    json_t *entries = json_array();
    for (int i = 0; i < count; i++) {
        g_autofree struct dirent *item = items[i];
        g_autofree char *path = g_build_filename(place->path, item->d_name, NULL);
        struct stat status;
        if (fstatat(fd, item->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            json_array_append_new(entries, entry_of(path, &status));
    }
    return entries;
}

bool beneath_delete(const Place *place, bool recursive, Error **error) {
    g_auto(Descriptor) folder = open_parent(place, error);
    if (folder < 0)
        return false;
    const char *name = last_segment(place->path);
    if (unlinkat(folder, name, 0) == 0)
        return true;
    if (errno != EISDIR)
        return fail(place, error);
    g_autofree char *by_descriptor = g_strdup_printf("/proc/self/fd/%d/%s", folder, name);
    bool removed = recursive ? folder_remove(by_descriptor) : !unlinkat(folder, name, AT_REMOVEDIR);
    return removed || fail(place, error);
}
