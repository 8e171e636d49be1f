#include "engine/bundle/pipeline.h"

#include <string.h>

#include "base/text.h"
#include "engine/bundle/schema.h"
#include "engine/bundle/scope.h"
#include "engine/bundle/template.h"

enum {
    NODE_LIMIT = 10000,
    EDGE_LIMIT = 100000,
    IDENTIFIER_BYTES = 128,
    KIND_BYTES = 256,
    DESCRIPTION_BYTES = 16384,
};

static const char *check_kind(const char *text) {
    if (!spelled_with(text, ALNUM "._:-"))
        return "must be letters, digits and . _ : -";
    return strlen(text) > KIND_BYTES ? "is longer than 256 bytes" : NULL;
}

static const char *check_identifier(const char *text) {
    return strlen(text) > IDENTIFIER_BYTES ? "is longer than 128 bytes" : check_kind(text);
}

static const char *check_description(const char *text) {
    return strlen(text) > DESCRIPTION_BYTES ? "is longer than 16384 bytes" : NULL;
}

#define IDENTIFIER .check = check_identifier, .code = "FW_PIPELINE_IDENTIFIER"
#define PINS FIELD_TEXT, FIELD_LIST, IDENTIFIER, .unique = "", .repeat_code = "FW_DUPLICATE_PIN"

static const Field node_fields[] = {
    {"id", FIELD_TEXT, .required = true, IDENTIFIER},
    {"kind", FIELD_TEXT, .required = true, .check = check_kind, .code = "FW_PIPELINE_IDENTIFIER"},
    {"input_pins", PINS},
    {"output_pins", PINS},
    {"config", FIELD_OBJECT, .code = "FW_NODE_CONFIG"},
    {0},
};

static const Field edge_fields[] = {
    {"from_node", FIELD_TEXT, .required = true, IDENTIFIER},
    {"from_pin", FIELD_TEXT, .required = true, IDENTIFIER},
    {"to_node", FIELD_TEXT, .required = true, IDENTIFIER},
    {"to_pin", FIELD_TEXT, .required = true, IDENTIFIER},
    {0},
};

static const Field metadata_fields[] = {{"locked", FIELD_BOOL}, {"settings", FIELD_OBJECT}, {0}};

static const Field spec_fields[] = {
    {"id", FIELD_TEXT, .required = true, IDENTIFIER},
    {"description", FIELD_TEXT, .check = check_description, .code = "FW_PIPELINE_TEXT"},
    {"nodes", FIELD_OBJECT, FIELD_LIST, .required = true, .members = node_fields, .unique = "id",
     .repeat_code = "FW_DUPLICATE_NODE"},
    {"edges", FIELD_OBJECT, FIELD_LIST, .members = edge_fields},
    {"entry_nodes", FIELD_TEXT, FIELD_LIST, .unique = "", .repeat_code = "FW_ENTRY_NODE"},
    {"notes"},
    {"metadata", FIELD_OBJECT, .members = metadata_fields},
    {0},
};

static bool check_document(const json_t *document, Error **error) {
    const json_t *spec = json_object_get(document, "spec");
    const json_t *metadata = json_object_get(document, "metadata");
    size_t nodes = json_array_size(json_object_get(spec, "nodes"));
    size_t edges = json_array_size(json_object_get(spec, "edges"));
    if (nodes > NODE_LIMIT || edges > EDGE_LIMIT)
        return error_set_code(error, ERROR_INPUT, "FW_PIPELINE_LIMIT",
                              "spec: has %zu nodes and %zu edges, and the limits are %d and %d",
                              nodes, edges, NODE_LIMIT, EDGE_LIMIT);
    if (!schema_check_document(document, ZEBFLOW_API_VERSION, "Pipeline", spec_fields, NULL, error))
        return false;
    if (json_member(metadata, "version") || json_member(metadata, "digest") ||
        json_object_size(json_member(metadata, "annotations")))
        return error_set_code(error, ERROR_INPUT, "FW_PIPELINE_METADATA",
                              "metadata: a pipeline's holds only its name");
    if (!g_str_equal(json_member_or_empty(metadata, "name"), json_member_or_empty(spec, "id")))
        return error_set_code(error, ERROR_INPUT, "FW_PIPELINE_ID",
                              "metadata.name: must equal spec.id, '%s'",
                              json_member_or_empty(spec, "id"));
    if (nodes == 0 && (edges || json_array_size(json_object_get(spec, "entry_nodes"))))
        return error_set_code(error, ERROR_INPUT, "FW_EMPTY_GRAPH",
                              "spec.nodes: is empty, yet there are edges or entry nodes");
    return true;
}

typedef struct {
    Pipeline *pipeline;
    GHashTable *ids;   // id -> PipelineNode
    GHashTable *known; // pins and edges, each as its names joined by spaces
    Error **error;
} Builder;

// What differs between the two ends of an edge.
typedef struct {
    const char *node_key, *pin_key, *pins_key, *node_code, *pin_code;
} EdgeEnd;

static const EdgeEnd source_end = {"from_node", "from_pin", "output_pins", "FW_EDGE_FROM_NODE",
                                   "FW_EDGE_FROM_PIN"};
static const EdgeEnd target_end = {"to_node", "to_pin", "input_pins", "FW_EDGE_TO_NODE",
                                   "FW_EDGE_TO_PIN"};

static char *pin_key(const EdgeEnd *end, const char *id, const char *pin) {
    return g_strjoin(" ", end->pins_key, id, pin, NULL);
}

static void add_pins(const Builder *builder, const json_t *node, const EdgeEnd *end) {
    const json_t *pins = json_object_get(node, end->pins_key);
    for (size_t i = 0; i < json_array_size(pins); i++)
        g_hash_table_add(builder->known, pin_key(end, json_member_or_empty(node, "id"),
                                                 json_text(json_array_get(pins, i))));
}

static void add_node(const Builder *builder, const json_t *source) {
    Pipeline *pipeline = builder->pipeline;
    PipelineNode *node = &pipeline->nodes[pipeline->node_count];
    json_t *config = json_member(source, "config");
    const char *kind = json_member_or_empty(source, "kind");
    *node = (PipelineNode){
        .index = pipeline->node_count++,
        .id = json_member_or_empty(source, "id"),
        .kind = kind,
        .native = kind_find(kind),
        .generation = kind_generation(kind),
        .answer_key = kind_answer_key(kind),
        .config = config ? json_incref(config) : json_object(),
        .expressions = template_expressions(config),
        .reads = g_ptr_array_new(),
        .incoming = g_ptr_array_new(),
        .outgoing = g_ptr_array_new(),
    };
    g_hash_table_insert(builder->ids, (char *)node->id, node);
    g_hash_table_add(builder->known, pin_key(&source_end, node->id, "error"));
    add_pins(builder, source, &source_end);
    add_pins(builder, source, &target_end);
}

static const PipelineNode *find_end(const Builder *builder, const json_t *edge,
                                    const EdgeEnd *end) {
    const char *id = json_member_or_empty(edge, end->node_key);
    const char *pin = json_member_or_empty(edge, end->pin_key);
    const PipelineNode *node = g_hash_table_lookup(builder->ids, id);
    g_autofree char *key = pin_key(end, id, pin);
    if (g_hash_table_contains(builder->known, key))
        return node;
    if (node)
        error_set_code(builder->error, ERROR_INPUT, end->pin_code,
                       "spec.edges[%zu].%s: '%s' is not among the %s of node '%s'",
                       builder->pipeline->edge_count, end->pin_key, pin, end->pins_key, id);
    else
        error_set_code(builder->error, ERROR_INPUT, end->node_code,
                       "spec.edges[%zu].%s: there is no node '%s'", builder->pipeline->edge_count,
                       end->node_key, id);
    return NULL;
}

static bool add_edge(const Builder *builder, const json_t *source) {
    Pipeline *pipeline = builder->pipeline;
    Edge *edge = &pipeline->edges[pipeline->edge_count];
    edge->from = find_end(builder, source, &source_end);
    edge->to = find_end(builder, source, &target_end);
    edge->from_pin = json_member_or_empty(source, "from_pin");
    edge->to_pin = json_member_or_empty(source, "to_pin");
    if (!edge->from || !edge->to)
        return false;
    g_autofree char *key =
        g_strjoin(" ", edge->from->id, edge->from_pin, edge->to->id, edge->to_pin, NULL);
    if (!g_hash_table_add(builder->known, g_steal_pointer(&key)))
        return error_set_code(builder->error, ERROR_INPUT, "FW_DUPLICATE_EDGE",
                              "spec.edges[%zu]: repeats an earlier edge", pipeline->edge_count);
    g_ptr_array_add(edge->from->outgoing, edge);
    g_ptr_array_add(edge->to->incoming, edge);
    pipeline->edge_count++;
    return true;
}

static Generation find_generation(const Pipeline *pipeline) {
    for (size_t i = 0; i < pipeline->node_count; i++)
        if (pipeline->nodes[i].native)
            return pipeline->nodes[i].generation;
    return pipeline->node_count ? pipeline->nodes[0].generation : GENERATION_0_11;
}

static bool add_entries(const Builder *builder, const json_t *named) {
    Pipeline *pipeline = builder->pipeline;
    for (size_t i = 0; i < json_array_size(named); i++) {
        const char *id = json_text(json_array_get(named, i));
        PipelineNode *node = g_hash_table_lookup(builder->ids, id);
        if (!node)
            return error_set_code(builder->error, ERROR_INPUT, "FW_ENTRY_NODE",
                                  "spec.entry_nodes[%zu]: there is no node '%s'", i, id);
        g_ptr_array_add(pipeline->entries, node);
    }
    for (size_t i = 0; json_array_size(named) == 0 && i < pipeline->node_count; i++) {
        PipelineNode *node = &pipeline->nodes[i];
        if (pipeline->generation == GENERATION_0_10 ? i == 0 : node->incoming->len == 0)
            g_ptr_array_add(pipeline->entries, node);
    }
    return true;
}

static bool build(Pipeline *pipeline, const json_t *spec, Error **error) {
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const Builder builder = {pipeline, ids, known, error};
    const json_t *nodes = json_object_get(spec, "nodes");
    const json_t *edges = json_object_get(spec, "edges");
    pipeline->nodes = g_new(PipelineNode, json_array_size(nodes));
    pipeline->edges = g_new(Edge, json_array_size(edges));
    for (size_t i = 0; i < json_array_size(nodes); i++)
        add_node(&builder, json_array_get(nodes, i));
    for (size_t i = 0; i < json_array_size(edges); i++)
        if (!add_edge(&builder, json_array_get(edges, i)))
            return false;
    pipeline->generation = find_generation(pipeline);
    return add_entries(&builder, json_object_get(spec, "entry_nodes")) &&
           scope_resolve(pipeline, ids, error);
}

Pipeline *pipeline_from_json(const json_t *document, Error **error) {
    if (!check_document(document, error))
        return NULL;
    const json_t *spec = json_object_get(document, "spec");
    g_autoptr(Pipeline) pipeline = g_atomic_rc_box_new0(Pipeline);
    pipeline->document = json_incref((json_t *)document);
    pipeline->id = json_member_or_empty(spec, "id");
    pipeline->description = json_member_or_empty(spec, "description");
    pipeline->entries = g_ptr_array_new();
    return build(pipeline, spec, error) ? g_steal_pointer(&pipeline) : NULL;
}

Pipeline *pipeline_parse(const void *text, size_t size, const char *name, Error **error) {
    if (size > PIPELINE_SIZE_LIMIT) {
        error_set(error, ERROR_TOO_LARGE, "%s: is larger than a pipeline may be, %s", name,
                  text_size(PIPELINE_SIZE_LIMIT).text);
        return NULL;
    }
    g_autoptr(json_t) document = json_parse(text, size, name, error);
    if (!document)
        return NULL;
    Pipeline *pipeline = pipeline_from_json(document, error);
    if (!pipeline)
        error_prefix(error, "%s", name);
    return pipeline;
}

Pipeline *pipeline_ref(const Pipeline *pipeline) {
    return g_atomic_rc_box_acquire((Pipeline *)pipeline);
}

static void pipeline_clear(void *data) {
    Pipeline *pipeline = data;
    for (size_t i = 0; i < pipeline->node_count; i++) {
        PipelineNode *node = &pipeline->nodes[i];
        g_free(node->answer_key);
        json_decref(node->config);
        g_ptr_array_unref(node->expressions);
        g_ptr_array_unref(node->reads);
        g_ptr_array_unref(node->incoming);
        g_ptr_array_unref(node->outgoing);
    }
    g_free(pipeline->nodes);
    g_free(pipeline->edges);
    g_ptr_array_unref(pipeline->entries);
    json_decref(pipeline->document);
}

void pipeline_unref(Pipeline *pipeline) {
    if (pipeline)
        g_atomic_rc_box_release_full(pipeline, pipeline_clear);
}
