// Whole files in and out, and descriptors that close themselves.
#pragma once

#include "base/error.h"

// `g_auto(Descriptor) fd = open(...)` closes at the end of the scope; g_steal_fd hands it over.
typedef int Descriptor;
void descriptor_close(Descriptor fd);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Descriptor, descriptor_close, -1)

// Reads to the end, refusing more than `limit` bytes. A NUL that is not counted follows the data.
// Errors start with `name` or `path`.
GBytes *file_read_descriptor(int fd, const char *name, size_t limit, Error **error);
GBytes *file_read(const char *path, size_t limit, Error **error);
// A UTF-8 text file without its byte-order mark.
char *file_read_text(const char *path, size_t limit, Error **error);

// Replaces the file atomically and durably, readable by its owner alone, making folders as needed.
bool file_write_private(const char *path, const void *data, size_t size, Error **error);
// Blocks until all of it is written. On failure errno says why.
bool file_write_all(int fd, const void *data, size_t size);

// Makes the folder and its parents, for the owner alone.
bool folder_make_private(const char *path, Error **error);
// Removes a folder with all that it holds, following no link.
bool folder_remove(const char *path);
