// What is wrong with a package, what deserves a warning, and what could not be reviewed.
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "engine/bundle/schema.h"
#include "engine/bundle/survey.h"
#include "engine/bundle/wasm.h"

// A bundle's folder is named after it, with room to spare for the time of its install.
enum { NAME_BYTES = 200 };

static bool by_zebflow(const Survey *survey) {
    return survey->context->regime == REGIME_ZEBFLOW;
}

static void judge_kinds(Survey *survey) {
    const Package *package = survey->package;
    const ReviewContext *context = survey->context;
    g_autoptr(GHashTable) outside = names_new();
    for (guint i = 0; i < package->nodes->len; i++) {
        const char *kind = ((const BundleNode *)package->nodes->pdata[i])->kind;
        const Package *holder =
            context->lookup ? context->lookup(kind, context->lookup_data) : NULL;
        g_autofree char *token = g_strdelimit(g_strdup(package->name), "-", '_');
        if (kind_find(kind))
            sentence_add(survey->violations, "It declares the kind %s, which is built in.", kind);
        else if (holder && !g_str_equal(holder->name, package->name))
            sentence_add(survey->violations,
                         "It declares the kind %s, which the installed bundle '%s' provides.", kind,
                         holder->name);
        else if (kind_is_platform(kind) && !context->platform)
            names_add(outside, kind);
        else if (!kind_is_platform(kind) && !package_owns_kind(package, kind))
            sentence_add(survey->violations,
                         "The kind %s is outside its namespace, x.%s.NOUN.VERB (n.x.%s.* in 0.10).",
                         kind, token, token);
    }
    sentence_add_names(
        survey->violations, "It declares ", outside,
        by_zebflow(survey)
            ? ": Zebflow keeps such names for the bundles built into it."
            : ": such names are the platform's, so it installs only with --platform.");
}

static void judge_code(Survey *survey) {
    const Package *package = survey->package;
    for (guint i = 0; i < package->functions->len; i++) {
        const Function *function = package->functions->pdata[i];
        if (!function->pipeline)
            sentence_add(survey->violations, "The bytes of the function '%s' (%s) did not arrive.",
                         function->name, function->path);
    }
    for (guint i = 0; i < package->modules->len; i++) {
        const Module *module = package->modules->pdata[i];
        const char *obstacle =
            module->bytes && !by_zebflow(survey) ? wasm_obstacle(module->bytes) : NULL;
        if (obstacle)
            sentence_add(survey->unusual, "%s %s, so a run fails there.", module->path, obstacle);
        if (module->bytes)
            sentence_add(survey->not_reviewed,
                         "%s: compiled WASM, which can compute but is given no host function",
                         module->path);
        else if (!by_zebflow(survey)) // Zebflow fetches them from where the package came.
            sentence_add(survey->violations, "The bytes of the module '%s' (%s) did not arrive.",
                         module->name, module->path);
    }
    g_autofree char *cycle =
        derive_cycle(package, survey->context->lookup, survey->context->lookup_data);
    if (cycle)
        sentence_add(by_zebflow(survey) ? survey->warnings : survey->violations,
                     "It has a nesting cycle: %s.", cycle);
}

static void judge_notices(Survey *survey) {
    static const char *const notices[] = {"LICENSE", "MODIFICATIONS"};
    for (size_t i = 0; i < G_N_ELEMENTS(notices); i++) {
        GBytes *bytes = tree_find(survey->package->files, notices[i]);
        if (bytes &&
            (g_bytes_get_size(bytes) == 0 ||
             !g_utf8_validate_len(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), NULL)))
            sentence_add(survey->violations, "Its %s notice is empty, or is not UTF-8 text.",
                         notices[i]);
    }
}

static bool hides_text(const json_t *string) {
    const char *text = json_string_value(string);
    const char *end = text ? text + json_string_length(string) : NULL;
    for (; text != end; text = g_utf8_next_char(text))
        if (!g_ascii_isspace(*text) && text_is_hidden(g_utf8_get_char(text)))
            return true;
    return false;
}

static void warn_of_scripts(Survey *survey) {
    const json_t *spec = json_object_get(survey->package->manifest, "spec");
    g_autoptr(GHashTable) hiding = names_new();
    g_autoptr(GHashTable) computed = names_new();
    if (hides_text(json_object_get(spec, "title")))
        names_add(hiding, "its title");
    if (hides_text(json_object_get(spec, "description")))
        names_add(hiding, "its description");
    for (guint i = 0; i < survey->derivation->steps->len; i++) {
        const Step *step = survey->derivation->steps->pdata[i];
        if (step->outer || !survey_script(step->node))
            continue;
        g_autofree char *place = g_strdup_printf("%s > %s", step->function->name, step->node->id);
        if (hides_text(survey_script(step->node)))
            names_add(hiding, place);
        if (*json_member_or_empty(step->node->config, "source_expr"))
            names_add(computed, place);
    }
    sentence_add_names(survey->unusual, "There are control or invisible characters in ", hiding,
                       ".");
    sentence_add_names(survey->unusual, "The code of ", computed, " is computed at run time.");
    sentence_add_names(survey->not_reviewed, "", computed, ": code that exists only at run time");
}

static void warn_of_kinds(Survey *survey) {
    sentence_add_names(survey->warnings, "It can read a credential through ",
                       survey->secret_readers, ".");
    sentence_add_names(survey->warnings, "Nothing installed provides ", survey->unknown,
                       ", so a run fails there.");
    sentence_add_names(survey->not_reviewed, "", survey->unknown,
                       ": unknown, so not counted in the capabilities");
    sentence_add_names(survey->warnings, "This engine cannot run ", survey->unsupported,
                       ", so a run fails there.");
    sentence_add_names(survey->unusual, "It composes ", survey->unchecked,
                       ", which a bundle is refused: the host guard cannot read the destination.");
    sentence_add_names(survey->unusual, "It composes ", survey->overlooked,
                       ", which Zebflow lets connect to any host, declared or not.");
    if (survey->calls_functions)
        sentence_add(survey->unusual, "It calls the project's own pipelines, which %s.",
                     by_zebflow(survey) ? "then run with no host list"
                                        : "stay under its hosts and capabilities");
}

static void warn_of_reach(Survey *survey) {
    sentence_add_names(survey->unusual, "It mentions URLs whose hosts it does not declare: ",
                       survey->undeclared_urls, "");
    if (capability_in(survey->capabilities, CAPABILITY_NETWORK) && !survey->package->hosts[0])
        sentence_add(survey->unusual, "It can use the network but declares no hosts, %s.",
                     by_zebflow(survey) ? "which in Zebflow means any public host"
                                        : "so each request is refused until you grant its host");
    if (survey->package->effects->len)
        sentence_add(survey->unusual, "Installing it %s the project beyond adding nodes%s.",
                     by_zebflow(survey) ? "changes" : "in Zebflow would change",
                     by_zebflow(survey) ? "" : "; cordon installs only the nodes");
    if (!by_zebflow(survey))
        return;
    sentence_add(survey->warnings, "Zebflow shows these capabilities but does not enforce them.");
    if (survey->package->credentials->len)
        sentence_add(survey->warnings,
                     "Zebflow gives its scripts the real secrets, and does not tie "
                     "a credential to its own host.");
}

static void warn_of_paths(Survey *survey, char *const *paths, const char *access) {
    g_autofree char *home = realpath(g_get_home_dir(), NULL);
    for (; home && *paths; paths++)
        if (path_is_within(home, *paths))
            sentence_add(survey->unusual, "It can %s %s, which takes in the whole home folder.",
                         access, *paths);
}

static void judge_program(Survey *survey, const Program *program) {
    if (by_zebflow(survey))
        sentence_add(survey->violations, "It is a program, and Zebflow installs only bundles.");
    warn_of_paths(survey, program->read, "read");
    warn_of_paths(survey, program->write, "write");
    for (guint i = 0; i < program->secrets->len; i++) {
        const ProgramSecret *secret = program->secrets->pdata[i];
        sentence_add(survey->warnings,
                     "It is given the secret %s.%s in %s, and can send it to any of its hosts.",
                     secret->credential, secret->field, secret->variable);
    }
    sentence_add(survey->not_reviewed,
                 "the program's own code: consent covers its command, paths and hosts");
}

static void copy_sentences(GPtrArray *to, const GPtrArray *from) {
    for (guint i = 0; i < from->len; i++)
        g_ptr_array_add(to, g_strdup(from->pdata[i]));
}

void survey_findings(Survey *survey) {
    copy_sentences(survey->warnings, survey->package->warnings);
    copy_sentences(survey->not_reviewed, survey->package->not_reviewed);
    if (!by_zebflow(survey) && strlen(survey->package->name) > NAME_BYTES)
        sentence_add(survey->violations, "Its name is longer than %d characters.", NAME_BYTES);
    judge_kinds(survey);
    judge_code(survey);
    judge_notices(survey);
    if (survey->package->program)
        judge_program(survey, survey->package->program);
    warn_of_reach(survey);
    warn_of_kinds(survey);
    warn_of_scripts(survey);
}
