// A Zebflow project's trace capture level, which decides whether its bundles' refusals are logged.
#pragma once

#include <stddef.h>

// The level that this text of zebflow.yaml sets, or Zebflow's default, as a new string. NULL if the
// text is not YAML.
char *capture_level(const char *yaml, size_t size);

// What to tell the operator of `project` about its settings file, as a new string. NULL when
// everything is captured.
char *capture_notice(const char *path, const char *project);
