// The review in a few plain sentences, and on Zebflow's scale of risk.
#include <string.h>

#include "engine/bundle/survey.h"

enum { LARGE_FILE_BYTES = 5 << 20 };

static void append_names(GString *text, const char *before, GHashTable *names) {
    g_autofree char *phrase = names_phrase(names);
    if (g_hash_table_size(names))
        g_string_append_printf(text, " %s %s.", before, phrase);
}

// In Zebflow, a project's own pipeline has no host list, whoever starts it.
static const char *loophole(const Survey *survey) {
    if (survey->context->regime != REGIME_ZEBFLOW)
        return "";
    if (survey->package->activates_pipelines)
        return " except through the pipelines that it activates";
    return survey->calls_functions ? " except through the pipelines that it calls" : "";
}

static void append_reach(GString *text, const Survey *survey) {
    g_autofree char *hosts = names_phrase(survey->hosts);
    if (g_hash_table_size(survey->overlooked))
        g_string_append(text, "can reach any host.");
    else if (!capability_in(survey->capabilities, CAPABILITY_NETWORK))
        g_string_append_printf(text, "cannot reach the network%s.", loophole(survey));
    else if (g_hash_table_size(survey->hosts))
        g_string_append_printf(text, "can reach %s, and no other host%s.", hosts, loophole(survey));
    else if (survey->context->regime == REGIME_ZEBFLOW)
        g_string_append(text, "can reach any public host.");
    else
        g_string_append(text, "can reach no host until you grant one.");
}

static void append_program(GString *text, const Program *program) {
    g_autoptr(GHashTable) read = names_of(program->read);
    g_autoptr(GHashTable) write = names_of(program->write);
    g_autoptr(GHashTable) credentials = names_new();
    for (guint i = 0; i < program->secrets->len; i++)
        names_add(credentials, ((const ProgramSecret *)program->secrets->pdata[i])->credential);
    g_string_append_printf(text, " It runs under %s.", program->interpreter);
    append_names(text, "It can read", read);
    append_names(text, "It can write", write);
    append_names(text, "It is given secrets of", credentials);
}

static void append_bundle(GString *text, const Survey *survey) {
    const Package *package = survey->package;
    g_autoptr(GHashTable) credentials = names_new();
    g_autoptr(GHashTable) nested = names_new();
    g_autoptr(GHashTable) deeds = names_new();
    for (guint i = 0; i < package->credentials->len; i++)
        names_add(credentials, ((const CredentialType *)package->credentials->pdata[i])->kind);
    for (guint i = 0; i < survey->derivation->nested->len; i++)
        names_add(nested, ((const Package *)survey->derivation->nested->pdata[i])->name);
    if (capability_in(survey->capabilities, CAPABILITY_PROCESS))
        names_add(deeds, "runs its own code");
    if (package->modules->len)
        names_add(deeds, "runs WASM");
    if (capability_in(survey->capabilities, CAPABILITY_DATABASE))
        names_add(deeds, "uses a database");
    append_names(text, "It", deeds);
    append_names(text, "It asks for credentials:", credentials);
    append_names(text, "It runs nodes of", nested);
}

char *survey_verdict(const Survey *survey) {
    GString *text = g_string_new(NULL);
    if (survey->violations->len)
        g_string_printf(text, "%s cannot be installed as it is. It ", survey->package->name);
    else
        g_string_printf(text, "%s%s ",
                        survey->context->regime == REGIME_ZEBFLOW ? "In Zebflow, " : "",
                        survey->package->name);
    append_reach(text, survey);
    if (survey->package->program)
        append_program(text, survey->package->program);
    else
        append_bundle(text, survey);
    if (survey->unusual->len)
        g_string_append_printf(text, " %u %s unusual.", survey->unusual->len,
                               survey->unusual->len == 1 ? "thing is" : "things are");
    else if (!survey->violations->len)
        g_string_append(text, " Nothing unusual was found.");
    return g_string_free(text, false);
}

static bool is_large_or_seed(const PackageFile *file) {
    static const char *const data_types[] = {".csv", ".jsonl", ".sqlite", ".db", ".parquet", NULL};
    const char *type = strrchr(file->path, '.');
    size_t size = g_bytes_get_size(file->bytes);
    return size >= LARGE_FILE_BYTES || strstr(file->path, "/seed") ||
           strstr(file->path, "/sample") || strstr(file->path, "/demo") ||
           (size && type && g_strv_contains(data_types, type));
}

static bool starts_unasked(const Survey *survey) {
    static const char *const triggers[] = {"trigger.webhook", "n.trigger.webhook",
                                           "trigger.schedule", "n.trigger.schedule"};
    for (size_t i = 0; i < G_N_ELEMENTS(triggers); i++)
        if (g_hash_table_contains(survey->composes, triggers[i]))
            return true;
    return false;
}

const char *survey_risk(const Survey *survey) {
    if (survey->violations->len)
        return "blocked";
    CapabilitySet set = survey->capabilities;
    bool has_data = false;
    for (guint i = 0; i < survey->package->files->len; i++)
        has_data |= is_large_or_seed(survey->package->files->pdata[i]);
    int score = capability_in(set, CAPABILITY_CREDENTIAL) +
                (capability_in(set, CAPABILITY_NETWORK) || g_hash_table_size(survey->urls)) +
                2 * capability_in(set, CAPABILITY_DATABASE) +
                capability_in(set, CAPABILITY_FILESYSTEM) + capability_in(set, CAPABILITY_PROCESS) +
                2 * starts_unasked(survey) + has_data;
    if (score >= 4)
        return "high";
    return score >= 2 ? "medium" : "low";
}
