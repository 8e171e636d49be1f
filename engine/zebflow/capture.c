#include "engine/zebflow/capture.h"

#include <yaml.h>

#include "base/file.h"

enum { SETTINGS_SIZE_LIMIT = 256 << 10 };

static const char *scalar_text(const yaml_node_t *node) {
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

static yaml_node_t *find_member(yaml_document_t *document, const yaml_node_t *node,
                                const char *key) {
    if (!node || node->type != YAML_MAPPING_NODE)
        return NULL;
    const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
    for (; pair < node->data.mapping.pairs.top; pair++)
        if (g_str_equal(scalar_text(yaml_document_get_node(document, pair->key)), key))
            return yaml_document_get_node(document, pair->value);
    return NULL;
}

// `trace_capture` is found at any depth, since no contract fixes the sections around it.
static char *find_level(yaml_document_t *document) {
    for (const yaml_node_t *node = document->nodes.start; node < document->nodes.top; node++) {
        const yaml_node_t *capture = find_member(document, node, "trace_capture");
        const char *level = scalar_text(find_member(document, capture, "level"));
        if (*level)
            return g_ascii_strdown(level, -1);
    }
    return g_strdup("on-error");
}

char *capture_level(const char *yaml, size_t size) {
    yaml_parser_t parser;
    yaml_document_t document;
    char *level = NULL;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)(size ? yaml : ""), size);
    if (yaml_parser_load(&parser, &document)) {
        level = find_level(&document);
        yaml_document_delete(&document);
    }
    yaml_parser_delete(&parser);
    return level;
}

static char *read_level(const char *path) {
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return capture_level("", 0);
    g_autoptr(GBytes) bytes = file_read(path, SETTINGS_SIZE_LIMIT, NULL);
    return bytes ? capture_level(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) : NULL;
}

char *capture_notice(const char *path, const char *project) {
    g_autofree char *level = read_level(path);
    if (g_strcmp0(level, "full") == 0)
        return NULL;
    g_autofree char *cause =
        level ? g_strdup_printf("Zebflow's capture level is %s, which hides", level)
              : g_strdup("zebflow.yaml cannot be read, and its capture level may hide");
    return g_strdup_printf(
        "%s most refusals of bundles. To see them, set trace_capture.level to "
        "full (PUT /api/projects/%s/settings/logging), which stores every payload.",
        cause, project);
}
