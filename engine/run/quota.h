// Keeps a bundle's folder within its limit. These block, and one folder's must not overlap.
#pragma once

#include "engine/run/beneath.h"

// Each file and folder counts as one or more whole blocks.
enum { QUOTA_BYTES = 1 << 30, QUOTA_BLOCK_BYTES = 4096 };

// All zero at first.
typedef struct {
    bool measured;
    int64_t used;
} Quota;

// As beneath_write(), and ERROR_LIMIT where there is no room.
bool quota_write(Quota *quota, const Place *place, GBytes *content, OnConflict on_conflict,
                 Error **error);
bool quota_delete(Quota *quota, const Place *place, bool recursive, Error **error);
