#include "engine/bundle/review.h"

#include "base/text.h"
#include "engine/bundle/schema.h"
#include "engine/bundle/survey.h"

enum { REASONS_PER_CAPABILITY = 1024 };

static json_t *step_json(const char *bundle, const char *function, const char *node,
                         const char *kind) {
    return json_pack("{ss ss ss ss}", "bundle", bundle, "function", function, "node", node, "kind",
                     kind);
}

static void add_reason(json_t *reasons, Capability capability, json_t *path) {
    json_array_append_new(
        reasons, json_pack("{ss so}", "capability", capability_name(capability), "path", path));
}

static json_t *path_json(const Step *step) {
    json_t *path = json_array();
    for (; step; step = step->outer)
        json_array_insert_new(
            path, 0,
            step_json(step->package->name, step->function->name, step->node->id, step->node->kind));
    return path;
}

static void add_program_reason(json_t *reasons, const Package *package, Capability capability,
                               const char *field, const char *what) {
    add_reason(reasons, capability,
               json_pack("[o]", step_json(package->name, "spec", field, what)));
}

static void add_program_reasons(json_t *reasons, const Package *package) {
    const Program *program = package->program;
    add_program_reason(reasons, package, CAPABILITY_NETWORK, "hosts", "through the gate");
    for (char **path = program->read; *path; path++)
        add_program_reason(reasons, package, CAPABILITY_FILESYSTEM, "read", *path);
    for (char **path = program->write; *path; path++)
        add_program_reason(reasons, package, CAPABILITY_FILESYSTEM, "write", *path);
    for (guint i = 0; i < program->secrets->len; i++)
        add_program_reason(reasons, package, CAPABILITY_CREDENTIAL, "secrets",
                           ((const ProgramSecret *)program->secrets->pdata[i])->variable);
    add_program_reason(reasons, package, CAPABILITY_PROCESS, "command", program->interpreter);
}

json_t *review_reasons(const Package *package, const Derivation *derivation) {
    json_t *reasons = json_array();
    if (package->program)
        add_program_reasons(reasons, package);
    for (Capability capability = 0; capability < CAPABILITY_COUNT; capability++) {
        size_t limit = json_array_size(reasons) + REASONS_PER_CAPABILITY;
        for (guint i = 0; i < derivation->steps->len && json_array_size(reasons) < limit; i++)
            if (capability_in(step_capabilities(derivation->steps->pdata[i]), capability))
                add_reason(reasons, capability, path_json(derivation->steps->pdata[i]));
    }
    return reasons;
}

static json_t *example_value(const BundleNode *node, const json_t *flag) {
    const char *key = json_member_or_empty(flag, "config_key");
    const char *type = json_member_or_empty(json_object_get(node->properties, key), "type");
    json_t *choice = json_array_get(json_object_get(flag, "choices"), 0);
    if (choice)
        return json_incref(choice);
    if (g_str_equal(type, "number") || g_str_equal(type, "integer"))
        return json_integer(1);
    if (g_str_equal(type, "boolean"))
        return json_true();
    if (g_str_equal(type, "object"))
        return json_object();
    g_autofree char *placeholder = g_ascii_strup(key, -1);
    return g_str_equal(type, "array") ? json_pack("[s]", placeholder) : json_string(placeholder);
}

// A command line with each setting that the node requires.
static char *example_command(const BundleNode *node, const char *project) {
    g_autoptr(json_t) config = json_object();
    for (guint i = 0; i < node->credentials->len; i++)
        json_object_set_new(config,
                            ((const CredentialType *)node->credentials->pdata[i])->config_key,
                            json_string("CREDENTIAL_ID"));
    for (size_t i = 0; i < json_array_size(node->flags); i++) {
        const json_t *flag = json_array_get(node->flags, i);
        if (json_is_true(json_object_get(flag, "required")))
            json_object_set_new(config, json_member_or_empty(flag, "config_key"),
                                example_value(node, flag));
    }
    GString *line = g_string_new(NULL);
    g_string_printf(line, "cordon run %s", node->kind);
    if (project && !g_str_equal(project, "default")) {
        g_autofree char *word = text_shell_word(project);
        g_string_append_printf(line, " --project %s", word);
    }
    if (json_object_size(config)) {
        g_autofree char *text = json_format(config);
        g_autofree char *word = text_shell_word(text);
        g_string_append_printf(line, " --config %s", word);
    }
    return g_string_free(line, false);
}

static json_t *node_json(const Package *package, const BundleNode *node,
                         const ReviewContext *context) {
    g_autoptr(Derivation) derived =
        derive_node(package, node, context->lookup, context->lookup_data);
    g_autofree char *example = example_command(node, context->project);
    json_t *hooks = json_array();
    for (EntryPoint entry = ENTRY_ACTIVATE; entry < ENTRY_COUNT; entry++)
        if (node->entries[entry].function || node->entries[entry].module)
            json_array_append_new(hooks, json_string(entry_point_name(entry)));
    return json_pack("{ss ss sb so so so}", "kind", node->kind, "title", node->title, "trigger",
                     node->trigger != NULL, "hooks", hooks, "capabilities",
                     capabilities_json(derived->capabilities), "example", json_of_text(example));
}

json_t *review_nodes(const Package *package, const ReviewContext *context) {
    json_t *nodes = json_array();
    for (guint i = 0; i < package->nodes->len; i++)
        json_array_append_new(nodes, node_json(package, package->nodes->pdata[i], context));
    return nodes;
}

// The fields that it asks for, and those that its placeholders read.
static json_t *credential_fields(const CredentialType *type) {
    g_autoptr(GHashTable) fields = names_new();
    for (size_t i = 0; i < json_array_size(type->fields); i++)
        names_add(fields, json_member_or_empty(json_array_get(type->fields, i), "key"));
    const char *placeholder;
    json_t *field;
    json_object_foreach ((json_t *)type->placeholders, placeholder, field)
        names_add(fields, json_text(field));
    return names_json(fields);
}

json_t *review_credentials(const Package *package) {
    json_t *credentials = json_array();
    for (guint i = 0; i < package->credentials->len; i++) {
        const CredentialType *type = package->credentials->pdata[i];
        json_array_append_new(credentials,
                              json_pack("{ss ss so}", "kind", type->kind, "title", type->title,
                                        "fields", credential_fields(type)));
    }
    return credentials;
}

static json_t *files_json(const Package *package) {
    json_t *files = json_array();
    for (guint i = 0; i < package->files->len; i++) {
        const PackageFile *file = package->files->pdata[i];
        json_array_append_new(files, json_pack("{ss sI}", "path", file->path, "size",
                                               (json_int_t)g_bytes_get_size(file->bytes)));
    }
    return files;
}

static json_t *scripts_json(const Survey *survey) {
    json_t *scripts = json_array();
    for (guint i = 0; i < survey->derivation->steps->len; i++) {
        const Step *step = survey->derivation->steps->pdata[i];
        const json_t *script = survey_script(step->node);
        if (step->outer || !script)
            continue;
        // A NUL would end the text early for a reader, and hide the code after it.
        g_autoptr(GString) source =
            g_string_new_len(json_string_value(script), (gssize)json_string_length(script));
        for (size_t at = 0; at < source->len; at++)
            if (source->str[at] == '\0')
                source->str[at] = '\x1a';
        json_array_append_new(scripts, json_pack("{ss ss ss}", "function", step->function->name,
                                                 "node", step->node->id, "source", source->str));
    }
    return scripts;
}

static json_t *strings_json(char *const *strings) {
    return json_of_strv((const char *const *)strings);
}

static json_t *program_json(const Program *program) {
    if (!program)
        return json_null();
    json_t *secrets = json_array();
    for (guint i = 0; i < program->secrets->len; i++) {
        const ProgramSecret *secret = program->secrets->pdata[i];
        json_array_append_new(
            secrets, json_sprintf("%s=%s.%s", secret->variable, secret->credential, secret->field));
    }
    g_autoptr(GHashTable) readable = names_of(program->read);
    for (char **path = program->runtime; *path; path++)
        names_add(readable, *path);
    return json_pack("{so ss so so so so}", "command", strings_json(program->command),
                     "interpreter", program->interpreter, "read", names_json(readable), "write",
                     strings_json(program->write), "env", strings_json(program->env), "secrets",
                     secrets);
}

json_t *review_package(const Package *package, const ReviewContext *context) {
    g_autoptr(Survey) survey = survey_new(package, context);
    json_t *host_notes = survey_names(survey);
    survey_findings(survey);
    g_autofree char *verdict = survey_verdict(survey);
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"name", json_string(package->name)},
        {"version", json_string(package->version)},
        {"digest", json_string(package->digest)},
        {"type", json_string(package->program ? "program" : "bundle")},
        {"title", json_string(package->title)},
        {"description", json_string(package->description)},
        {"generation",
         json_of_text(package->program ? NULL : generation_name(package->generation))},
        {"path", json_of_text(context->path)},
        {"verdict", json_of_text(verdict)},
        {"unusual", json_of_strings(survey->unusual)},
        {"risk", json_string(survey_risk(survey))},
        {"capabilities", capabilities_json(survey->capabilities)},
        {"reasons", review_reasons(package, survey->derivation)},
        {"hosts", strings_json(package->hosts)},
        {"host_notes", host_notes},
        {"undeclared_urls", names_json(survey->undeclared_urls)},
        {"credentials", review_credentials(package)},
        {"nodes", review_nodes(package, context)},
        {"composes", names_json(survey->composes)},
        {"unknown_kinds", names_json(survey->unknown)},
        {"unsupported_kinds", names_json(survey->unsupported)},
        {"files", files_json(package)},
        {"scripts", scripts_json(survey)},
        {"effects", json_of_strings(package->effects)},
        {"not_reviewed", json_of_strings(survey->not_reviewed)},
        {"program", program_json(package->program)},
        {"upgrade", survey_upgrade(survey)},
        {"unchanged", json_boolean(context->previous &&
                                   g_str_equal(context->previous->digest, package->digest))},
        {"needs_platform", json_boolean(package->needs_platform)},
        {"warnings", json_of_strings(survey->warnings)},
        {"violations", json_of_strings(survey->violations)},
        {"installable", json_boolean(survey->violations->len == 0)},
    };
    json_t *review = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        json_object_set_new(review, members[i].key, members[i].value);
    return review;
}
