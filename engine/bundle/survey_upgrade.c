// How a package differs from the version that it would replace.
#include "engine/bundle/survey.h"

// Puts what a package has of one sort into `items`: each name, with a value that differs when the
// thing does.
typedef void Inventory(const Package *package, json_t *items);

static void put_names(json_t *items, char *const *names) {
    for (; *names; names++)
        json_object_set_new(items, *names, json_true());
}

static void list_hosts(const Package *package, json_t *items) {
    put_names(items, package->hosts);
}

static void list_credentials(const Package *package, json_t *items) {
    for (guint i = 0; i < package->credentials->len; i++) {
        const CredentialType *type = package->credentials->pdata[i];
        json_object_set_new(items, type->kind, json_object());
        // Each field that it reads stands alone, so that one more is seen to widen.
        const char *placeholder;
        json_t *field;
        json_object_foreach ((json_t *)type->placeholders, placeholder, field) {
            g_autofree char *name = g_strdup_printf("%s.%s", type->kind, json_text(field));
            json_object_set_new(items, name, json_true());
        }
    }
    for (guint i = 0; package->program && i < package->program->secrets->len; i++) {
        const ProgramSecret *secret = package->program->secrets->pdata[i];
        g_autofree char *name = g_strdup_printf("%s.%s", secret->credential, secret->field);
        json_object_set_new(items, name, json_true());
    }
}

static void list_nodes(const Package *package, json_t *items) {
    size_t i;
    json_t *node;
    json_array_foreach (json_object_get(json_object_get(package->manifest, "spec"), "nodes"), i,
                        node)
        json_object_set(items, json_member_text(node, "kind"), node);
}

void survey_list_scripts(const Package *package, json_t *items) {
    g_autoptr(Derivation) own = derive(package, NULL, NULL);
    for (guint i = 0; i < own->steps->len; i++) {
        const Step *step = own->steps->pdata[i];
        g_autofree char *name = g_strdup_printf("%s > %s", step->function->name, step->node->id);
        if (survey_script(step->node))
            json_object_set(items, name, survey_script(step->node));
    }
}

static void list_files(const Package *package, json_t *items) {
    for (guint i = 0; i < package->files->len; i++) {
        const PackageFile *file = package->files->pdata[i];
        g_autofree char *digest = tree_digest(file->bytes);
        json_object_set_new(items, file->path, json_string(digest));
    }
}

static void list_command(const Package *package, json_t *items) {
    if (!package->program)
        return;
    g_autofree char *line = g_strjoinv(" ", package->program->command);
    json_object_set_new(items, line, json_of_text(package->program->interpreter));
}

static void list_read(const Package *package, json_t *items) {
    if (!package->program)
        return;
    put_names(items, package->program->read);
    put_names(items, package->program->runtime);
}

static void list_write(const Package *package, json_t *items) {
    if (package->program)
        put_names(items, package->program->write);
}

static void list_variables(const Package *package, json_t *items) {
    if (package->program)
        put_names(items, package->program->env);
}

static const struct {
    const char *what;
    Inventory *list;
    bool widens; // when one is added
} sorts[] = {
    {"host", list_hosts, true},  {"credential", list_credentials, true}, {"read", list_read, true},
    {"write", list_write, true}, {"env", list_variables, true},          {"command", list_command},
    {"node", list_nodes},        {"script", survey_list_scripts},        {"file", list_files},
};

static void add_change(json_t *changes, const char *what, const char *change, const char *value) {
    json_array_append_new(changes,
                          json_pack("{ss ss ss}", "what", what, "change", change, "value", value));
}

// Returns whether anything was added.
static bool compare(json_t *changes, const char *what, json_t *before, json_t *after) {
    bool added = false;
    const char *name;
    json_t *value;
    json_object_foreach (after, name, value) {
        const json_t *old = json_object_get(before, name);
        added |= !old;
        if (!json_equal(old, value))
            add_change(changes, what, old ? "changed" : "added", name);
    }
    json_object_foreach (before, name, value)
        if (!json_object_get(after, name))
            add_change(changes, what, "removed", name);
    return added;
}

static bool compare_capabilities(json_t *changes, CapabilitySet before, CapabilitySet after) {
    for (Capability each = 0; each < CAPABILITY_COUNT; each++)
        if (capability_in(before ^ after, each))
            add_change(changes, "capability", capability_in(after, each) ? "added" : "removed",
                       capability_name(each));
    return (after & ~before) != 0;
}

// In Zebflow, dropping the list lifts the limit.
static bool opens_any_host(const Survey *survey) {
    return survey->context->regime == REGIME_ZEBFLOW && !survey->package->hosts[0] &&
           survey->context->previous->hosts[0] &&
           capability_in(survey->capabilities, CAPABILITY_NETWORK);
}

json_t *survey_upgrade(const Survey *survey) {
    const Package *previous = survey->context->previous;
    if (!previous || g_str_equal(previous->digest, survey->package->digest))
        return json_null();
    json_t *changes = json_array();
    bool widens = compare_capabilities(changes, survey->context->consented, survey->capabilities);
    if (opens_any_host(survey)) {
        add_change(changes, "host", "added", "any public host");
        widens = true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(sorts); i++) {
        g_autoptr(json_t) before = json_object();
        g_autoptr(json_t) after = json_object();
        sorts[i].list(previous, before);
        sorts[i].list(survey->package, after);
        widens |= compare(changes, sorts[i].what, before, after) && sorts[i].widens;
    }
    return json_pack("{ss ss sb so s[] s[]}", "from_version", previous->version, "from_digest",
                     previous->digest, "widens", widens, "changes", changes, "grants_kept",
                     "grants_dropped");
}
