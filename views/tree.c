// Why a capability is derived: from function to node, and on into nested bundles.
#include <string.h>

#include "views/bundle.h"

// Each GNode holds a label.
typedef struct {
    const char *bundle; // on the first step into a nested one
    const char *name, *kind;
} Label;

static bool same_label(const Label *left, const Label *right) {
    return strcmp(left->bundle, right->bundle) == 0 && strcmp(left->name, right->name) == 0 &&
           strcmp(left->kind, right->kind) == 0;
}

static GNode *child_labelled(GNode *parent, Label label) {
    if (!*label.bundle && !*label.name && !*label.kind)
        return parent;
    for (GNode *child = parent->children; child; child = child->next)
        if (same_label(child->data, &label))
            return child;
    return g_node_append_data(parent, g_memdup2(&label, sizeof label));
}

static void insert_reason(GNode *root, const Reason *reason, const char *owner) {
    GNode *node = root;
    for (size_t i = 0; i < reason->path.count; i++) {
        const Step *step = &reason->path.items[i];
        const char *bundle = strcmp(step->bundle, owner) == 0 ? "" : step->bundle;
        node = child_labelled(node, (Label){bundle, step->function, ""});
        node = child_labelled(node, (Label){"", step->node, step->kind});
    }
}

static void add_label(Line *line, const Label *label) {
    if (*label->bundle)
        line_addf(line, STYLE_STRONG, "%s: ", label->bundle);
    line_add(line, STYLE_PLAIN, label->name);
    if (*label->kind)
        line_addf(line, STYLE_DIM, *label->name ? " (%s)" : "%s", label->kind);
}

static bool shares_parents_line(const GNode *node) {
    return node && !node->next && !*((const Label *)node->data)->bundle;
}

static void write_children(const GNode *parent, const char *indent, Page *page) {
    for (const GNode *child = parent->children; child; child = child->next) {
        Line *prefix = line_of(STYLE_DIM, indent), *line = line_new();
        line_add(prefix, STYLE_DIM, child->next ? glyphs()->branch : glyphs()->last_branch);
        const GNode *last = child;
        add_label(line, last->data);
        while (shares_parents_line(last->children)) {
            last = last->children;
            line_add(line, STYLE_PLAIN, " > ");
            add_label(line, last->data);
        }
        page_hang(page, prefix, line);
        g_autofree char *deeper = g_strconcat(indent, child->next ? glyphs()->trunk : "  ", NULL);
        write_children(last, deeper, page);
    }
}

static gboolean free_label(GNode *node, G_GNUC_UNUSED void *data) {
    g_free(node->data);
    return FALSE;
}

void write_reason_tree(ReasonList reasons, Capability capability, const char *owner, Page *page) {
    GNode *root = g_node_new(NULL);
    for (size_t i = 0; i < reasons.count; i++)
        if (reasons.items[i].capability == capability)
            insert_reason(root, &reasons.items[i], owner);
    write_children(root, "  ", page);
    g_node_traverse(root, G_PRE_ORDER, G_TRAVERSE_ALL, -1, free_label, NULL);
    g_node_destroy(root);
}
