// The order of a pipeline's nodes, and which of them may read each other's answers.
#pragma once

#include "engine/bundle/pipeline.h"

// Fills in each node's `reads`. In 0.11 it also refuses a cycle, and a read of a node that is not
// upstream. `ids` maps an id to its PipelineNode.
bool scope_resolve(Pipeline *pipeline, GHashTable *ids, Error **error);
