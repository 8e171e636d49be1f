// A Zebflow instance's data directory, attached read-only: a mirror for each of its projects.
#pragma once

#include "engine/zebflow/mirror.h"

typedef struct Zebflow Zebflow;

// Returns once the projects' bundles have been read. It copies `host`, and makes the watch.
Zebflow *zebflow_attach(const char *folder, const MirrorHost *host, Error **error);
void zebflow_detach(Zebflow *zebflow);

// NULL unless `project` is one of Zebflow's.
const Mirror *zebflow_mirror(const Zebflow *zebflow, const char *project);
