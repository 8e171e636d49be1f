// A package's files: read from a folder, and packed into the bytes that Zebflow's digest is of.
#pragma once

#include "base/error.h"

enum { TREE_FILE_LIMIT = 4096, TREE_SIZE_LIMIT = 256 << 20 };

typedef struct {
    char *path; // relative, with / between segments
    GBytes *bytes;
} PackageFile;

// A tree is an array of PackageFile.
GPtrArray *tree_new(void);
// Takes the reference to `bytes`.
void tree_add(GPtrArray *tree, const char *path, GBytes *bytes);

// Every file beneath the folder. A link or a special file is an error, which names it.
GPtrArray *tree_read(const char *folder, Error **error);

// The paths of what lies directly in a folder, sorted; none if it cannot be read.
GStrv tree_list_folder(const char *folder);

// Sorts the tree and packs it: for each file, its path and then its content, each after its length
// in 64 bits, little-endian.
GBytes *tree_pack(GPtrArray *tree);
// The files share the archive's memory.
GPtrArray *tree_unpack(GBytes *archive, Error **error);
// "sha256:...", as a new string.
char *tree_digest(GBytes *archive);

// In a sorted tree; NULL where there is no such file.
GBytes *tree_find(const GPtrArray *tree, const char *path);
// A relative path without its empty and "." segments, as a new string.
char *tree_normalize(const char *path);
