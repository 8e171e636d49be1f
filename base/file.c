#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

void descriptor_close(Descriptor fd) {
    int saved = errno;
    if (fd >= 0)
        close(fd);
    errno = saved;
}

static GBytes *too_large(const char *name, size_t limit, Error **error) {
    error_set(error, ERROR_TOO_LARGE, "%s: larger than the limit of %s", name,
              text_size(limit).text);
    return NULL;
}

GBytes *file_read_descriptor(int fd, const char *name, size_t limit, Error **error) {
    struct stat status;
    size_t expected = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
    if (expected > limit)
        return too_large(name, limit, error);
    size_t size = 0, room = expected + 1;
    g_autofree char *data = g_malloc(room + 1);
    for (ssize_t count; (count = TEMP_FAILURE_RETRY(read(fd, data + size, room - size))) != 0;) {
        if (count < 0) {
            error_set_errno(error, errno == EISDIR ? ERROR_INPUT : ERROR_FAILED, "%s", name);
            return NULL;
        }
        size += count;
        if (size > limit)
            return too_large(name, limit, error);
        if (size == room) {
            room = MAX(room * 2, 4096);
            data = g_realloc(data, room + 1);
        }
    }
    data[size] = '\0';
    return g_bytes_new_take(g_steal_pointer(&data), size);
}

GBytes *file_read(const char *path, size_t limit, Error **error) {
    g_auto(Descriptor) fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0) {
        error_set_errno(error, errno == ENOENT ? ERROR_NOT_FOUND : ERROR_INPUT, "%s", path);
        return NULL;
    }
    return file_read_descriptor(fd, path, limit, error);
}

char *file_read_text(const char *path, size_t limit, Error **error) {
    g_autoptr(GBytes) bytes = file_read(path, limit, error);
    if (!bytes)
        return NULL;
    size_t size;
    const char *text = g_bytes_get_data(bytes, &size);
    if (!g_utf8_validate_len(text, size, NULL)) {
        error_set(error, ERROR_INPUT, "%s: not UTF-8 text; save it as UTF-8", path);
        return NULL;
    }
    return g_strdup(g_str_has_prefix(text, BYTE_ORDER_MARK) ? text + strlen(BYTE_ORDER_MARK)
                                                            : text);
}

bool file_write_private(const char *path, const void *data, size_t size, Error **error) {
    g_autofree char *folder = g_path_get_dirname(path);
    if (!folder_make_private(folder, error))
        return false;
    g_autoptr(GError) cause = NULL;
    return g_file_set_contents_full(path, data, (gssize)size,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    0600, &cause) ||
           error_set(error, ERROR_FAILED, "%s", cause->message);
}

bool file_write_all(int fd, const void *data, size_t size) {
    for (const char *next = data; size > 0;) {
        ssize_t count = TEMP_FAILURE_RETRY(write(fd, next, size));
        if (count < 0)
            return false;
        next += count;
        size -= count;
    }
    return true;
}

bool folder_make_private(const char *path, Error **error) {
    return g_mkdir_with_parents(path, 0700) == 0 ||
           error_set_errno(error, ERROR_FAILED, "cannot make the folder %s", path);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *walk) {
    return remove(path);
}

bool folder_remove(const char *path) {
    return nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0;
}
