#include "engine/bundle/derive.h"

// Finds kinds as they would be found with `root` installed.
typedef struct {
    const Package *root;
    PackageLookup *lookup;
    const void *data;
} Resolver;

static const Package *find_provider(const Resolver *resolver, const PipelineNode *node) {
    if (node->native)
        return NULL;
    if (package_node(resolver->root, node->kind))
        return resolver->root;
    const Package *found = resolver->lookup ? resolver->lookup(node->kind, resolver->data) : NULL;
    return found && !g_str_equal(found->name, resolver->root->name) ? found : NULL;
}

typedef struct {
    Resolver resolver;
    Derivation *derivation;
    GHashTable *seen; // pipelines and packages
} Search;

static void add_steps(const Search *search, const Package *package, const BundleNode *node,
                      const Step *outer) {
    if (package != search->resolver.root && g_hash_table_add(search->seen, (Package *)package))
        g_ptr_array_add(search->derivation->nested, (Package *)package);
    for (EntryPoint entry = 0; entry < ENTRY_COUNT; entry++) {
        const Function *function = node->entries[entry].function;
        if (!function || !function->pipeline || !g_hash_table_add(search->seen, function->pipeline))
            continue;
        for (size_t i = 0; i < function->pipeline->node_count; i++) {
            const PipelineNode *inner = &function->pipeline->nodes[i];
            Step *step = g_new(Step, 1);
            *step =
                (Step){package, function, inner, find_provider(&search->resolver, inner), outer};
            g_ptr_array_add(search->derivation->steps, step);
        }
    }
}

// Breadth first, so that each node is reached by its shortest way.
static Derivation *derive_from(const Resolver *resolver, const BundleNode *const *nodes,
                               size_t count) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Derivation *derivation = g_new(Derivation, 1);
    *derivation = (Derivation){0, g_ptr_array_new_with_free_func(g_free), g_ptr_array_new()};
    const Search search = {*resolver, derivation, seen};
    for (size_t i = 0; i < count; i++)
        add_steps(&search, resolver->root, nodes[i], NULL);
    for (guint i = 0; i < derivation->steps->len; i++) {
        const Step *step = derivation->steps->pdata[i];
        derivation->capabilities |= step_capabilities(step);
        if (step->provider)
            add_steps(&search, step->provider, package_node(step->provider, step->node->kind),
                      step);
    }
    return derivation;
}

// Every program is handed the gate, so that one without hosts can be granted them later.
static CapabilitySet program_capabilities(const Program *program) {
    CapabilitySet set = CAPABILITY_BIT(CAPABILITY_PROCESS) | CAPABILITY_BIT(CAPABILITY_NETWORK);
    if (program->read[0] || program->write[0])
        set |= CAPABILITY_BIT(CAPABILITY_FILESYSTEM);
    if (program->secrets->len)
        set |= CAPABILITY_BIT(CAPABILITY_CREDENTIAL);
    return set;
}

Derivation *derive(const Package *package, PackageLookup *lookup, const void *data) {
    Derivation *derivation =
        derive_from(&(Resolver){package, lookup, data},
                    (const BundleNode *const *)package->nodes->pdata, package->nodes->len);
    if (package->program)
        derivation->capabilities = program_capabilities(package->program);
    return derivation;
}

Derivation *derive_node(const Package *package, const BundleNode *node, PackageLookup *lookup,
                        const void *data) {
    return derive_from(&(Resolver){package, lookup, data}, &node, 1);
}

void derivation_free(Derivation *derivation) {
    if (!derivation)
        return;
    g_ptr_array_unref(derivation->steps);
    g_ptr_array_unref(derivation->nested);
    g_free(derivation);
}

CapabilitySet derivation_curated(const Derivation *derivation) {
    CapabilitySet set = 0;
    for (guint i = 0; i < derivation->steps->len; i++)
        set |= kind_curated_capabilities(((const Step *)derivation->steps->pdata[i])->node->kind);
    return set;
}

CapabilitySet step_capabilities(const Step *step) {
    return step->node->native ? step->node->native->capabilities : 0;
}

char *step_describe(const Step *step) {
    GString *text = g_string_new(NULL);
    g_string_printf(text, " (%s)", step->node->kind);
    for (; step; step = step->outer) {
        g_autofree char *place = g_strdup_printf(
            "%s%s%s%s > %s", step->outer ? " > " : "", step->outer ? step->package->name : "",
            step->outer ? ": " : "", step->function->name, step->node->id);
        g_string_prepend(text, place);
    }
    return g_string_free(text, false);
}

// A kind on the way down, and how many nodes of its function have been looked into.
typedef struct {
    const BundleNode *node;
    size_t next;
} Visit;

static const Pipeline *pipeline_run_by(const BundleNode *node) {
    const Function *function = node->entries[ENTRY_RUN].function;
    return function ? function->pipeline : NULL;
}

static char *describe_cycle(const GArray *stack, const BundleNode *again) {
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < stack->len; i++) {
        const BundleNode *node = g_array_index(stack, Visit, i).node;
        if (text->len || pipeline_run_by(node) == pipeline_run_by(again))
            g_string_append_printf(text, "%s -> ", node->kind);
    }
    return g_string_free(g_string_append(text, again->kind), false);
}

typedef struct {
    GArray *stack;              // Visit; a chain of bundles can be longer than recursion allows
    GHashTable *entered, *left; // pipelines
} Descent;

// Returns the cycle, if entering `node` closes one.
static char *descend(const Descent *descent, const BundleNode *node) {
    const Pipeline *pipeline = pipeline_run_by(node);
    if (!pipeline || g_hash_table_contains(descent->left, pipeline))
        return NULL;
    if (!g_hash_table_add(descent->entered, (Pipeline *)pipeline))
        return describe_cycle(descent->stack, node);
    g_array_append_vals(descent->stack, &(Visit){.node = node}, 1);
    return NULL;
}

static char *advance(const Descent *descent, const Resolver *resolver) {
    Visit *visit = &g_array_index(descent->stack, Visit, descent->stack->len - 1);
    const Pipeline *pipeline = pipeline_run_by(visit->node);
    if (visit->next == pipeline->node_count) {
        g_hash_table_add(descent->left, (Pipeline *)pipeline);
        g_array_set_size(descent->stack, descent->stack->len - 1);
        return NULL;
    }
    const PipelineNode *inner = &pipeline->nodes[visit->next++];
    const Package *provider = find_provider(resolver, inner);
    return provider ? descend(descent, package_node(provider, inner->kind)) : NULL;
}

char *derive_cycle(const Package *package, PackageLookup *lookup, const void *data) {
    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(Visit));
    g_autoptr(GHashTable) entered = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) left = g_hash_table_new(NULL, NULL);
    const Descent descent = {stack, entered, left};
    const Resolver resolver = {package, lookup, data};
    char *cycle = NULL;
    for (guint i = 0; !cycle && i < package->nodes->len; i++) {
        cycle = descend(&descent, package->nodes->pdata[i]);
        while (!cycle && stack->len)
            cycle = advance(&descent, &resolver);
    }
    return cycle;
}
