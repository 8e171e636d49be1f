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

void config_init(Config *config);
void config_clear(Config *config);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Config, config_clear)

// Reads the config file, where there is one.
bool config_load(Config *config, Error **error);
// Applies the flag at argv[*index], and moves the index past it and its value.
bool config_take_flag(Config *config, char *const *argv, int *index, Error **error);
// Each setting that is not at its default, as it is typed in a shell: "--listen 0.0.0.0:7443".
GStrv config_flags(const Config *config);
// Makes the file say what `config` says. Lines that no longer hold stay, as comments, and are
// returned as flags. NULL on failure.
GStrv config_save(const Config *config, Error **error);

void config_print_flags(void);
