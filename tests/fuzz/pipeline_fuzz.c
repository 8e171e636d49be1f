// Pipeline documents, and the expressions in their nodes.
#include "engine/bundle/pipeline.h"
#include "engine/bundle/template.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(Pipeline) pipeline = pipeline_parse(data, size, "input", NULL);
    for (size_t i = 0; pipeline && i < pipeline->node_count; i++) {
        g_autoptr(json_t) values = json_of_strings(pipeline->nodes[i].expressions);
        json_decref(template_expand(pipeline->nodes[i].config, values));
    }
    return 0;
}
