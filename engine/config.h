// The engine's settings: the config file, with the command line over it.
#pragma once

#include <stdint.h>

#include "base/error.h"

// Paths are absolute. Text is NULL, and lists are empty, where nothing was set.
typedef struct {
    bool allow_private_net;
    GPtrArray *resolve; // "HOST=ADDR:PORT", which the policy validates
    char *ca_file;
    char *platform_patch;
    char *zebflow;
    char *listen;
    int64_t keep_refusals; // 0 leaves it to the store
} Config;
