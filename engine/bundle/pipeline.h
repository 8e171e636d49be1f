// A validated graph of nodes: a bundle's function, or a project's own pipeline.
#pragma once

#include "engine/bundle/kind.h"

enum { PIPELINE_SIZE_LIMIT = 16 << 20 };

typedef struct PipelineNode PipelineNode;

typedef struct {
    const PipelineNode *from, *to;
    const char *from_pin, *to_pin;
} Edge;

struct PipelineNode {
    size_t index; // in Pipeline.nodes
    const char *id;
    const char *kind;
    const NodeKind *native; // NULL for a bundle's kind, or an unknown one
    Generation generation;
    char *answer_key;               // see kind_answer_key()
    json_t *config;                 // an object, not to be changed
    GPtrArray *expressions;         // see template_expressions()
    GPtrArray *reads;               // the PipelineNodes that it names through $nodes or ctx.nodes
    GPtrArray *incoming, *outgoing; // Edge, in the document's order
};

// Immutable and reference-counted, so any thread may read one.
typedef struct {
    const char *id;
    const char *description; // "" where there is none
    Generation generation;   // of its first native node, else of its first node
    PipelineNode *nodes;
    size_t node_count;
    Edge *edges;
    size_t edge_count;
    GPtrArray *entries; // PipelineNode: `entry_nodes`, or the generation's default
    json_t *document;
} Pipeline;

// Keeps a reference to `document`, which must not change afterwards. Errors name the field, and
// carry Zebflow's code where it has one.
Pipeline *pipeline_from_json(const json_t *document, Error **error);
// Errors start with `name`.
Pipeline *pipeline_parse(const void *text, size_t size, const char *name, Error **error);

Pipeline *pipeline_ref(const Pipeline *pipeline);
void pipeline_unref(Pipeline *pipeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pipeline, pipeline_unref)
