#include "engine/run/graph.h"

#include "engine/run/nodes.h"

// A 0.10 graph may have cycles, and so can multiply its deliveries without end.
enum { MAX_WAITING_DELIVERIES = 100000 };

typedef struct {
    const PipelineNode *node;
    json_t *payload;
} Delivery;

typedef struct {
    Outcome outcome; // the latest; all NULL until the node has run
    guint awaited;   // 0.11: incoming edges that have neither delivered nor been skipped
    bool is_entry;
} NodeState;

typedef struct Graph Graph;

// How a generation moves payloads along edges.
typedef struct {
    void (*begin)(Graph *graph); // may be NULL
    void (*route)(Graph *graph, const PipelineNode *from);
    const Outcome *(*value)(Graph *graph); // NULL once it has failed the task
} Flow;

struct Graph {
    Task *task;
    Pipeline *pipeline;
    const Flow *flow;
    GraphDone *done;
    NodeState *states; // by node index
    GQueue waiting;    // Delivery
    Outcome start;     // the input, which is the value of a graph in which nothing ran
    const Outcome *latest;
    int64_t held; // of its scope's memory budget
};

static void deliver(Graph *graph, const PipelineNode *node, json_t *payload) {
    g_queue_push_tail(&graph->waiting, g_memdup2(&(Delivery){node, payload}, sizeof(Delivery)));
}

static void delivery_free(void *data) {
    Delivery *delivery = data;
    json_decref(delivery->payload);
    g_free(delivery);
}

// NULL unless the edge's source has run and left on the edge's pin.
static json_t *carried_by(const Graph *graph, const Edge *edge) {
    const Outcome *outcome = &graph->states[edge->from->index].outcome;
    return g_strcmp0(outcome->pin, edge->from_pin) == 0 ? outcome->payload : NULL;
}

static void route_each_arrival(Graph *graph, const PipelineNode *from) {
    for (guint i = 0; i < from->outgoing->len; i++) {
        const Edge *edge = from->outgoing->pdata[i];
        json_t *payload = carried_by(graph, edge);
        if (payload)
            deliver(graph, edge->to, json_incref(payload));
    }
    if (graph->waiting.length > MAX_WAITING_DELIVERIES)
        task_fail_code(graph->task, "FW_PIPELINE_LIMIT",
                       "pipeline '%s' has over %d payloads waiting for a node", graph->pipeline->id,
                       MAX_WAITING_DELIVERIES);
}

static const Outcome *latest_value(Graph *graph) {
    return graph->latest;
}

static int compare_sources(const void *left, const void *right) {
    size_t a = (*(const Edge *const *)left)->from->index;
    size_t b = (*(const Edge *const *)right)->from->index;
    return (a > b) - (a < b);
}

// A shallow merge, in which the later source wins. NULL where every edge was skipped.
static json_t *join(const Graph *graph, const PipelineNode *node) {
    g_autoptr(GPtrArray) arrived = g_ptr_array_new();
    for (guint i = 0; i < node->incoming->len; i++)
        if (carried_by(graph, node->incoming->pdata[i]))
            g_ptr_array_add(arrived, node->incoming->pdata[i]);
    if (arrived->len <= 1)
        return arrived->len ? json_incref(carried_by(graph, arrived->pdata[0])) : NULL;
    g_ptr_array_sort(arrived, compare_sources);
    json_t *merged = json_object();
    for (guint i = 0; i < arrived->len; i++)
        json_object_update(merged, carried_by(graph, arrived->pdata[i]));
    return merged;
}

// `from` has run or been skipped. A node whose edges were all skipped is skipped in its turn.
static void route_when_joined(Graph *graph, const PipelineNode *from) {
    g_autoptr(GPtrArray) settled = g_ptr_array_new();
    g_ptr_array_add(settled, (void *)from);
    for (guint next = 0; next < settled->len; next++) {
        const GPtrArray *edges = ((const PipelineNode *)settled->pdata[next])->outgoing;
        for (guint i = 0; i < edges->len; i++) {
            const PipelineNode *to = ((const Edge *)edges->pdata[i])->to;
            NodeState *state = &graph->states[to->index];
            if (state->is_entry || --state->awaited > 0)
                continue;
            json_t *payload = join(graph, to);
            if (payload)
                deliver(graph, to, payload);
            else
                g_ptr_array_add(settled, (void *)to);
        }
    }
}

static void begin_joins(Graph *graph) {
    const Pipeline *pipeline = graph->pipeline;
    for (size_t i = 0; i < pipeline->node_count; i++)
        if (!graph->states[i].is_entry)
            graph->states[i].awaited = pipeline->nodes[i].incoming->len;
    for (size_t i = 0; i < pipeline->node_count; i++)
        if (!graph->states[i].is_entry && pipeline->nodes[i].incoming->len == 0)
            route_when_joined(graph, &pipeline->nodes[i]);
}

static const Outcome *last_sink_value(Graph *graph) {
    const Outcome *value = graph->latest;
    for (size_t i = 0; i < graph->pipeline->node_count; i++) {
        const PipelineNode *node = &graph->pipeline->nodes[i];
        if (graph->states[i].awaited > 0) {
            task_fail_code(graph->task, "FW_NODE_UNSUPPORTED",
                           "node '%s' waits on a retry edge, which cordon cannot run", node->id);
            return NULL;
        }
        if (graph->states[i].outcome.pin && node->outgoing->len == 0)
            value = &graph->states[i].outcome;
    }
    return value;
}

static const Flow flows[GENERATION_COUNT] = {
    [GENERATION_0_10] = {NULL, route_each_arrival, latest_value},
    [GENERATION_0_11] = {begin_joins, route_when_joined, last_sink_value},
};

static bool has_error_edge(const PipelineNode *node) {
    for (guint i = 0; i < node->outgoing->len; i++)
        if (g_str_equal(((const Edge *)node->outgoing->pdata[i])->from_pin, "error"))
            return true;
    return false;
}

static json_t *outputs_read_by(const Graph *graph, const PipelineNode *node) {
    json_t *outputs = json_object();
    for (guint i = 0; i < node->reads->len; i++) {
        const PipelineNode *source = node->reads->pdata[i];
        json_t *payload = graph->states[source->index].outcome.payload;
        if (payload)
            json_object_set(outputs, source->id, payload);
    }
    return outputs;
}

static void advance(Graph *graph);

static void on_node_done(const Task *task, void *data) {
    Graph *graph = data;
    const PipelineNode *node = task->node;
    if (task->outcome.error && !task->error_is_a_pin && !has_error_edge(node)) {
        graph->done(graph->task, &task->outcome);
        return;
    }
    if (task->outcome.payload != task->input &&
        (!limit_check_value(graph->task, task->outcome.payload) ||
         !limit_hold_value(graph->task, task->outcome.answer, &graph->held)))
        return;
    Outcome *outcome = &graph->states[node->index].outcome;
    outcome_clear(outcome);
    *outcome = outcome_copy(&task->outcome);
    graph->latest = outcome;
    graph->flow->route(graph, node);
    if (!graph->task->ended)
        advance(graph);
}

static void advance(Graph *graph) {
    Delivery *delivery = g_queue_pop_head(&graph->waiting);
    if (!delivery) {
        const Outcome *value = graph->flow->value(graph);
        if (value)
            graph->done(graph->task, value);
        return;
    }
    Task *task = task_new(graph->task->run, graph->task, delivery->node, delivery->payload,
                          on_node_done, graph);
    task->pipeline = graph->pipeline->id;
    task->trigger = json_incref(graph->start.payload);
    task->nodes = outputs_read_by(graph, delivery->node);
    delivery_free(delivery);
    node_start(task);
}

static void graph_free(void *data) {
    Graph *graph = data;
    for (size_t i = 0; i < graph->pipeline->node_count; i++)
        outcome_clear(&graph->states[i].outcome);
    g_free(graph->states);
    graph->task->scope->budget->memory_bytes -= graph->held;
    g_queue_clear_full(&graph->waiting, delivery_free);
    outcome_clear(&graph->start);
    pipeline_unref(graph->pipeline);
    g_free(graph);
}

void graph_start(Task *task, const Pipeline *pipeline, json_t *input, GraphDone *done) {
    Graph *graph = g_new(Graph, 1);
    *graph = (Graph){
        .task = task,
        .pipeline = pipeline_ref(pipeline),
        .flow = &flows[pipeline->generation],
        .done = done,
        .states = g_new0(NodeState, pipeline->node_count),
        .start = {g_strdup("out"), json_incref(input)},
        .latest = &graph->start,
    };
    task_hold(task, graph, graph_free);
    for (guint i = 0; i < pipeline->entries->len; i++) {
        const PipelineNode *entry = pipeline->entries->pdata[i];
        graph->states[entry->index].is_entry = true;
        deliver(graph, entry, json_incref(input));
    }
    if (graph->flow->begin)
        graph->flow->begin(graph);
    advance(graph);
}

json_t *graph_result(const Outcome *outcome, Generation caller) {
    if (caller == GENERATION_0_10 || !json_is_object(outcome->payload))
        return json_incref(outcome->payload);
    if (outcome->answer)
        return json_incref(outcome->answer);
    json_t *rest = json_copy(outcome->payload);
    json_object_del(rest, "function");
    return rest;
}
