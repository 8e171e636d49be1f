#include "engine/bundle/scope.h"

#include <string.h>

#include "engine/bundle/schema.h"

#define WORD_CHARACTERS ALNUM "_$"
#define SPACES " \t\r\n"

typedef struct {
    PipelineNode *node;
    GHashTable *ids;
    GHashTable *seen; // the nodes already in node->reads
    bool strict;      // an unknown id is an error
    Error **error;
} Reader;

static bool not_upstream(const PipelineNode *node, const char *id, Error **error) {
    return error_set_code(error, ERROR_INPUT, "FW_NODES_SCOPE_UPSTREAM",
                          "node '%s' reads $nodes.%s, which is not upstream of it", node->id, id);
}

static bool note_read(const Reader *reader, const char *start, size_t length) {
    g_autofree char *id = g_strndup(start, length);
    PipelineNode *target = g_hash_table_lookup(reader->ids, id);
    if (target && g_hash_table_add(reader->seen, target))
        g_ptr_array_add(reader->node->reads, target);
    return target || !reader->strict || not_upstream(reader->node, id, reader->error);
}

// `text` is what follows the opening bracket.
static bool read_subscript(const Reader *reader, const char *text) {
    const char *quote = text + strspn(text, SPACES);
    if (*quote && strchr("'\"`", *quote)) {
        const char *end = quote + 1 + strspn(quote + 1, ALNUM "._:-");
        if (*end == *quote && end[1 + strspn(end + 1, SPACES)] == ']')
            return note_read(reader, quote + 1, (size_t)(end - quote - 1));
    }
    return error_set_code(reader->error, ERROR_INPUT, "FW_NODES_SCOPE_DYNAMIC",
                          "node '%s' indexes $nodes by a computed value; use a literal id",
                          reader->node->id);
}

// `text` is what follows the name of the table.
static bool read_access(const Reader *reader, const char *text) {
    if (g_str_has_prefix(text, "?."))
        text += text[2] == '[' ? 2 : 1;
    if (*text == '[')
        return read_subscript(reader, text + 1);
    size_t length = *text == '.' ? strspn(text + 1, WORD_CHARACTERS) : 0;
    return length == 0 || note_read(reader, text + 1, length);
}

static bool read_code(const Reader *reader, const char *code) {
    static const char *const tables[] = {"$nodes", "ctx.nodes", "ctx?.nodes"};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        for (const char *at = strstr(code, tables[i]); at; at = strstr(at + 1, tables[i])) {
            bool starts_word = at == code || !strchr(WORD_CHARACTERS, at[-1]);
            if (starts_word && !read_access(reader, at + strlen(tables[i])))
                return false;
        }
    }
    return true;
}

static bool find_reads(PipelineNode *node, GHashTable *ids, bool strict, Error **error) {
    static const struct {
        Operation operation;
        const char *key;
    } bare_code[] = {
        {OPERATION_SCRIPT, "source"},    {OPERATION_SCRIPT, "source_expr"},
        {OPERATION_IF, "expression"},    {OPERATION_IF, "when"},
        {OPERATION_MATCH, "expression"}, {OPERATION_MATCH, "from"},
    };
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    const Reader reader = {node, ids, seen, strict, error};
    for (guint i = 0; i < node->expressions->len; i++)
        if (!read_code(&reader, node->expressions->pdata[i]))
            return false;
    for (size_t i = 0; node->native && i < G_N_ELEMENTS(bare_code); i++)
        if (node->native->operation == bare_code[i].operation &&
            !read_code(&reader, json_member_or_empty(node->config, bare_code[i].key)))
            return false;
    return true;
}

static bool is_retry(const Edge *edge) {
    return g_str_equal(edge->from->kind, "logic.retry") && g_str_equal(edge->from_pin, "retry");
}

// Every node that still waits has a source that does too, so going back ends up on a cycle.
static const PipelineNode *find_on_cycle(const Pipeline *pipeline, const size_t *waiting) {
    g_autofree bool *visited = g_new0(bool, pipeline->node_count);
    const PipelineNode *node = pipeline->nodes;
    while (waiting[node->index] == 0)
        node++;
    while (!visited[node->index]) {
        visited[node->index] = true;
        Edge **edge = (Edge **)node->incoming->pdata;
        while (is_retry(*edge) || waiting[(*edge)->from->index] == 0)
            edge++;
        node = (*edge)->from;
    }
    return node;
}

// The nodes, each after all its sources.
static GPtrArray *sort_nodes(const Pipeline *pipeline, Error **error) {
    g_autofree size_t *waiting = g_new0(size_t, pipeline->node_count);
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    for (size_t i = 0; i < pipeline->edge_count; i++)
        waiting[pipeline->edges[i].to->index] += !is_retry(&pipeline->edges[i]);
    for (size_t i = 0; i < pipeline->node_count; i++)
        if (waiting[i] == 0)
            g_ptr_array_add(order, &pipeline->nodes[i]);
    for (guint i = 0; i < order->len; i++) {
        const PipelineNode *node = order->pdata[i];
        for (guint j = 0; j < node->outgoing->len; j++) {
            const Edge *edge = node->outgoing->pdata[j];
            if (!is_retry(edge) && --waiting[edge->to->index] == 0)
                g_ptr_array_add(order, (PipelineNode *)edge->to);
        }
    }
    if (order->len == pipeline->node_count)
        return g_steal_pointer(&order);
    error_set_code(error, ERROR_INPUT, "FW_PIPELINE_CYCLE",
                   "spec.edges: they form a cycle through node '%s'",
                   find_on_cycle(pipeline, waiting)->id);
    return NULL;
}

// Each node has a row of bits, one for each node upstream of it.
static bool check_reads(const GPtrArray *order, Error **error) {
    const size_t words = order->len / 64 + 1;
    g_autofree guint64 *upstream = g_new0(guint64, words * order->len);
    for (guint i = 0; i < order->len; i++) {
        const PipelineNode *node = order->pdata[i];
        guint64 *row = upstream + words * node->index;
        for (guint j = 0; j < node->incoming->len; j++) {
            size_t source = ((const Edge *)node->incoming->pdata[j])->from->index;
            for (size_t word = 0; word < words; word++)
                row[word] |= upstream[words * source + word];
            row[source / 64] |= UINT64_C(1) << source % 64;
        }
        for (guint j = 0; j < node->reads->len; j++) {
            const PipelineNode *read = node->reads->pdata[j];
            if (!(row[read->index / 64] >> read->index % 64 & 1))
                return not_upstream(node, read->id, error);
        }
    }
    return true;
}

bool scope_resolve(Pipeline *pipeline, GHashTable *ids, Error **error) {
    bool ordered = pipeline->generation == GENERATION_0_11;
    for (size_t i = 0; i < pipeline->node_count; i++)
        if (!find_reads(&pipeline->nodes[i], ids, ordered, error))
            return false;
    if (!ordered)
        return true;
    g_autoptr(GPtrArray) order = sort_nodes(pipeline, error);
    return order && check_reads(order, error);
}
