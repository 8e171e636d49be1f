#include "engine/run/quota.h"

#include <fts.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

static int64_t in_blocks(int64_t size) {
    return MAX((size + QUOTA_BLOCK_BYTES - 1) / QUOTA_BLOCK_BYTES, 1) * QUOTA_BLOCK_BYTES;
}

// What is at `path` and beneath it; 0 where there is nothing.
static int64_t measure(char *path) {
    int64_t bytes = 0;
    FTS *walk = fts_open((char *const[]){path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));)
        if (entry->fts_info == FTS_D)
            bytes += QUOTA_BLOCK_BYTES;
        else if (entry->fts_info == FTS_F)
            bytes += in_blocks(entry->fts_statp->st_size);
    if (walk)
        fts_close(walk);
    return bytes;
}

// What is at the place, less the folders that are missing on the way to it. A write or a delete
// changes the whole folder's size by as much as it changes this.
static int64_t footprint(const Place *place) {
    g_autofree char *path = g_strjoin("/", place->root, place->path, NULL);
    int64_t bytes = measure(path);
    for (char *slash; (slash = strrchr(path + strlen(place->root) + 1, '/'));) {
        *slash = '\0';
        if (access(path, F_OK) == 0)
            break;
        bytes -= QUOTA_BLOCK_BYTES;
    }
    return bytes;
}

// It measures again before it says no, since the operator may have deleted files.
static bool has_room(Quota *quota, const Place *place, int64_t growth) {
    if (!quota->measured || quota->used + growth > QUOTA_BYTES) {
        int64_t with_root = measure(place->root);
        *quota = (Quota){true, MAX(with_root - QUOTA_BLOCK_BYTES, 0)};
    }
    return quota->used + growth <= QUOTA_BYTES;
}

bool quota_write(Quota *quota, const Place *place, GBytes *content, OnConflict on_conflict,
                 Error **error) {
    int64_t before = footprint(place);
    int64_t growth = in_blocks((int64_t)g_bytes_get_size(content)) - before;
    bool stays = before > 0 && on_conflict != CONFLICT_OVERWRITE;
    if (!stays && growth > 0 && !has_room(quota, place, growth))
        return error_set(error, ERROR_LIMIT,
                         "path '%s': a bundle's folder may hold %s, and has no room for %s more",
                         place->path, text_size(QUOTA_BYTES).text, text_size((guint64)growth).text);
    bool written = beneath_write(place, content, on_conflict, error);
    quota->used += footprint(place) - before;
    return written;
}

bool quota_delete(Quota *quota, const Place *place, bool recursive, Error **error) {
    int64_t before = footprint(place);
    bool deleted = beneath_delete(place, recursive, error);
    quota->used += footprint(place) - before;
    return deleted;
}
