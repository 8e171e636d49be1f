#include "engine/bundle/survey.h"

#include <string.h>

#include "engine/bundle/schema.h"
#include "engine/net/host.h"
#include "engine/net/target.h"

enum { URL_BYTES_SHOWN = 2048 };

static void note_native(Survey *survey, const PipelineNode *node) {
    if (node->native->operation == OPERATION_UNSUPPORTED &&
        survey->context->regime == REGIME_CORDON)
        names_add(survey->unsupported, node->kind);
    if (node->native->guard == GUARD_OVERLOOKED && survey->context->regime == REGIME_ZEBFLOW)
        names_add(survey->overlooked, node->kind);
    else if (kind_is_unchecked(node->native, node->config))
        names_add(survey->unchecked, node->kind);
    if (capability_in(node->native->capabilities, CAPABILITY_CREDENTIAL))
        names_add(survey->secret_readers, node->kind);
    survey->calls_functions |= node->native->operation == OPERATION_CALL;
}

static void note_step(Survey *survey, const Step *step) {
    const char *kind = step->node->kind;
    bool built_in = survey->context->regime == REGIME_ZEBFLOW && kind_curated_capabilities(kind);
    names_add(survey->composes, kind);
    if (step->node->native)
        note_native(survey, step->node);
    else if (!step->provider && !built_in)
        names_add(survey->unknown, kind);
}

// A URL whose host is left to an expression names none, and is passed over.
static void note_url(Survey *survey, const char *url) {
    if (strchr("{$/", strstr(url, "://")[strlen("://")]))
        return;
    names_add(survey->urls, url);
    g_autoptr(Target) target = target_from_url(url, NULL);
    if (!target || !host_listed(survey->hosts, target->host, NULL))
        names_add(survey->undeclared_urls, url);
}

static void scan_text(Survey *survey, const char *text, size_t length) {
    for (size_t at = 0; at < length; at++) {
        if (g_ascii_strncasecmp(text + at, "http://", 7) != 0 &&
            g_ascii_strncasecmp(text + at, "https://", 8) != 0)
            continue;
        size_t size = strcspn(text + at, " \t\r\n\"'`(),<>");
        while (strchr(".;!", text[at + size - 1]))
            size--;
        g_autofree char *url = g_strndup(text + at, MIN(size, URL_BYTES_SHOWN));
        note_url(survey, url);
        at += size;
    }
}

static void scan_json(Survey *survey, json_t *value) {
    scan_text(survey, json_string_value(value), json_string_length(value));
    for (size_t i = 0; i < json_array_size(value); i++)
        scan_json(survey, json_array_get(value, i));
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member)
        scan_json(survey, member);
}

Survey *survey_new(const Package *package, const ReviewContext *context) {
    Survey *survey = g_new(Survey, 1);
    *survey = (Survey){
        .package = package,
        .context = context,
        .derivation = derive(package, context->lookup, context->lookup_data),
        .hosts = host_patterns_new((const char *const *)package->hosts),
        .composes = names_new(),
        .unknown = names_new(),
        .unsupported = names_new(),
        .unchecked = names_new(),
        .overlooked = names_new(),
        .secret_readers = names_new(),
        .urls = names_new(),
        .undeclared_urls = names_new(),
        .unusual = sentences_new(),
        .warnings = sentences_new(),
        .violations = sentences_new(),
        .not_reviewed = sentences_new(),
    };
    survey->capabilities = survey->derivation->capabilities;
    if (context->regime == REGIME_ZEBFLOW)
        survey->capabilities |= derivation_curated(survey->derivation);
    for (guint i = 0; i < survey->derivation->steps->len; i++) {
        const Step *step = survey->derivation->steps->pdata[i];
        note_step(survey, step);
        if (step->package == package)
            scan_json(survey, step->node->config);
    }
    scan_json(survey, json_object_get(json_object_get(package->manifest, "spec"), "command"));
    return survey;
}

void survey_free(Survey *survey) {
    GHashTable *sets[] = {survey->hosts,          survey->composes,  survey->unknown,
                          survey->unsupported,    survey->unchecked, survey->overlooked,
                          survey->secret_readers, survey->urls,      survey->undeclared_urls};
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
        g_hash_table_unref(sets[i]);
    g_ptr_array_unref(survey->unusual);
    g_ptr_array_unref(survey->warnings);
    g_ptr_array_unref(survey->violations);
    g_ptr_array_unref(survey->not_reviewed);
    derivation_free(survey->derivation);
    g_free(survey);
}

json_t *survey_script(const PipelineNode *node) {
    if (!node->native || node->native->guard != GUARD_SCRIPT)
        return NULL;
    json_t *computed = json_object_get(node->config, "source_expr");
    json_t *source = json_object_get(node->config, "source");
    if (json_string_length(source) == 0 && json_is_string(computed))
        return computed;
    return json_is_string(source) ? source : NULL;
}
