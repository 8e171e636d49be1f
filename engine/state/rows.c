#include "engine/state/rows.h"

#include <string.h>

#include "base/clock.h"
#include "engine/policy/draft.h"
#include "engine/policy/rule.h"

#define PROJECT_TABLE "project"

typedef struct {
    Store *store;
    const Platform *platform;
    GHashTable *drafts; // a project -> Draft
    Table table;        // being read
} Loader;

static json_t *write_bundle(const Difference *difference) {
    const Installed *installed = difference->after;
    const Consent *consent = &installed->consent;
    return json_pack("{s:s, s:s, s:o, s:o, s:b, s:I, s:o, s:I}", "version", installed->version,
                     "digest", installed->digest, "kinds",
                     json_of_strv((const char *const *)installed->kinds), "capabilities",
                     capabilities_json(consent->capabilities), "platform", consent->platform,
                     "consented", (json_int_t)consent->time, "consented_by",
                     json_of_text(consent->actor), "since", (json_int_t)consent->since);
}

static Installed *stand_in(const char *name, const char *version, const char *digest,
                           const json_t *kinds, const Consent *consent) {
    g_autofree const char **names = g_new0(const char *, json_array_size(kinds) + 1);
    for (size_t i = 0; i < json_array_size(kinds); i++)
        names[i] = json_text(json_array_get(kinds, i));
    return installed_new_tampered(name, version, digest, names, consent);
}

static bool read_bundle(Loader *loader, Draft *draft, const char *name, json_t *row) {
    const char *version, *digest;
    if (json_unpack(row, "{s:s, s:s}", "version", &version, "digest", &digest) != 0)
        return false;
    Consent consent = {
        .capabilities = capabilities_from_json(json_object_get(row, "capabilities")),
        .platform = json_is_true(json_object_get(row, "platform")),
        .time = json_integer_value(json_object_get(row, "consented")),
        .actor = (char *)json_member_text(row, "consented_by"),
        .since = json_integer_value(json_object_get(row, "since")),
    };
    g_autoptr(GBytes) archive = store_blob(loader->store, digest, NULL);
    g_autoptr(Package) package = archive ? package_load(archive, digest, NULL) : NULL;
    g_autoptr(Installed) installed =
        package && g_str_equal(package->name, name)
            ? installed_new(package, &consent)
            : stand_in(name, version, digest, json_object_get(row, "kinds"), &consent);
    draft_put_bundle(draft, name, installed);
    return true;
}

static json_t *write_setting(const Difference *difference) {
    return slot_to_json(&difference->slot, difference->after);
}

static bool read_setting(Loader *loader, Draft *draft, const char *name, json_t *row) {
    (void)loader, (void)name;
    Slot slot;
    SandboxKey key;
    g_autoptr(Setting) setting = NULL;
    if (!slot_from_json(row, &slot, &setting))
        return false;
    if (!slot.bundle) {
        if (!setting || !sandbox_key_parse(slot.name, &key, NULL))
            return false;
        g_autoptr(json_t) value = sandbox_value_parse(key, setting->value, NULL);
        if (!json_equal(value, setting->value))
            return false;
    }
    draft_put_slot(draft, &slot, setting);
    return true;
}

static json_t *write_credential(const Difference *difference) {
    return credential_to_row(difference->after);
}

static bool read_credential(Loader *loader, Draft *draft, const char *name, json_t *row) {
    g_autoptr(Credential) credential = credential_from_row(row);
    draft_put(draft, loader->table, name, credential);
    return credential != NULL;
}

static json_t *write_pipeline(const Difference *difference) {
    return json_incref(((const Pipeline *)difference->after)->document);
}

static bool read_pipeline(Loader *loader, Draft *draft, const char *name, json_t *row) {
    g_autoptr(Pipeline) pipeline = pipeline_from_json(row, NULL);
    draft_put(draft, loader->table, name, pipeline);
    return pipeline != NULL;
}

static json_t *write_schedule(const Difference *difference) {
    const Schedule *schedule = difference->after;
    return json_pack("{s:s, s:I, s:O*, s:O*}", "kind", schedule->kind, "every_ms",
                     (json_int_t)schedule->every_ms, "input", schedule->input, "config",
                     schedule->config);
}

static bool read_schedule(Loader *loader, Draft *draft, const char *name, json_t *row) {
    const char *kind = json_member_text(row, "kind");
    int64_t every = json_integer_value(json_object_get(row, "every_ms"));
    if (!kind || every <= 0)
        return false;
    g_autoptr(Schedule) schedule = schedule_new(name, kind, every, json_object_get(row, "input"),
                                                json_object_get(row, "config"));
    draft_put(draft, loader->table, name, schedule);
    return true;
}

static json_t *write_undo(const Difference *difference) {
    return json_incref((json_t *)difference->after);
}

static bool read_undo(Loader *loader, Draft *draft, const char *name, json_t *row) {
    draft_put(draft, loader->table, name, row);
    return true;
}

// Read in this order, so that a rule finds its bundle.
static const struct {
    const char *name;
    json_t *(*write)(const Difference *difference);
    bool (*read)(Loader *loader, Draft *draft, const char *name, json_t *row);
} tables[TABLE_COUNT] = {
    [TABLE_BUNDLES] = {"bundle", write_bundle, read_bundle},
    [TABLE_SETTINGS] = {"setting", write_setting, read_setting},
    [TABLE_CREDENTIALS] = {"credential", write_credential, read_credential},
    [TABLE_PIPELINES] = {"pipeline", write_pipeline, read_pipeline},
    [TABLE_SCHEDULES] = {"schedule", write_schedule, read_schedule},
    [TABLE_UNDO] = {"undo", write_undo, read_undo},
};

static bool refuse_row(const char *table, const char *project, const char *key, Error **error) {
    return error_set(error, ERROR_FAILED,
                     "the stored %s '%s' of project '%s' is damaged; restore a backup", table, key,
                     project);
}

static bool load_project(const char *project, const char *key, const char *value, void *data,
                         Error **error) {
    Loader *loader = data;
    g_autoptr(Policy) empty = policy_new(project, REGIME_CORDON, loader->platform);
    gint64 revision;
    if (!g_ascii_string_to_signed(value, 10, 0, INT64_MAX, &revision, NULL))
        return refuse_row(PROJECT_TABLE, project, key, error);
    empty->revision = revision;
    g_hash_table_insert(loader->drafts, g_strdup(project), draft_new(empty));
    return true;
}

static bool load_row(const char *project, const char *key, const char *value, void *data,
                     Error **error) {
    Loader *loader = data;
    Draft *draft = g_hash_table_lookup(loader->drafts, project);
    g_autoptr(json_t) row = json_parse(value, strlen(value), key, NULL);
    return (draft && row && tables[loader->table].read(loader, draft, key, row)) ||
           refuse_row(tables[loader->table].name, project, key, error);
}

GPtrArray *rows_load(Store *store, const Platform *platform, Error **error) {
    g_autoptr(GHashTable) drafts =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)draft_free);
    Loader loader = {store, platform, drafts};
    if (!store_each_row(store, PROJECT_TABLE, load_project, &loader, error))
        return NULL;
    for (; loader.table < TABLE_COUNT; loader.table++) {
        const char *table = tables[loader.table].name;
        if (table && !store_each_row(store, table, load_row, &loader, error))
            return NULL;
    }

    GPtrArray *policies = g_ptr_array_new_with_free_func((GDestroyNotify)policy_unref);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, drafts);
    for (void *draft; g_hash_table_iter_next(&iterator, NULL, &draft);)
        g_ptr_array_add(policies, draft_finish(draft, draft_policy(draft)->revision));
    return policies;
}

static void write_difference(Commit *commit, const char *project, const Difference *difference) {
    const Slot *slot = &difference->slot;
    const char *table = tables[difference->table].name;
    g_autofree char *key =
        slot->bundle ? g_strjoin(" ", slot->bundle, rule_kind_name(slot->kind), slot->name, NULL)
                     : g_strdup(slot->name);
    bool secret = difference->table == TABLE_CREDENTIALS;
    if (!difference->after) {
        (secret ? commit_delete_secret : commit_delete)(commit, table, project, key);
        return;
    }
    g_autoptr(json_t) row = tables[difference->table].write(difference);
    g_autofree char *value = json_format(row);
    (secret ? commit_put_secret : commit_put)(commit, table, project, key, value);
    if (difference->table == TABLE_BUNDLES) {
        const Package *package = ((const Installed *)difference->after)->package;
        commit_put_blob(commit, package->digest, package->archive);
    }
}

// A consent's record names the exact bytes and all that was agreed to.
static char *record_detail(const Preview *preview, const Effect *effect) {
    g_autoptr(json_t) detail = effect_to_json(effect);
    json_object_set_new(detail, "widens", json_boolean(effect->direction == EFFECT_WIDENS));
    if (effect->op == CHANGE_INSTALL) {
        const Installed *installed = policy_bundle(preview->after, effect->subject);
        json_object_update_new(detail, write_bundle(&(Difference){.after = installed}));
        json_object_set_new(detail, "hosts",
                            json_of_strv((const char *const *)installed->package->hosts));
    }
    return json_format(detail);
}

static char *record_summary(const Preview *preview, const Effect *effect) {
    GString *summary = g_string_new(NULL);
    if (preview->cause)
        g_string_printf(summary, "%s: ", preview->cause);
    g_string_append(summary, effect->summary);
    if (effect->until)
        g_string_append_printf(summary, ", until %s", timestamp_format(effect->until).text);
    return g_string_free(summary, FALSE);
}

static void write_record(Commit *commit, const Preview *preview, const Effect *effect,
                         const char *actor) {
    g_autofree char *detail = record_detail(preview, effect);
    g_autofree char *summary = record_summary(preview, effect);
    commit_record(commit, &(Record){
                              .revision = preview->after->revision,
                              .project = preview->after->project,
                              .actor = actor,
                              .op = preview->cause ? preview->cause : change_op_name(effect->op),
                              .summary = summary,
                              .detail = detail,
                          });
}

Commit *rows_commit(const Preview *preview, const char *actor) {
    Commit *commit = commit_new();
    g_autofree char *revision = g_strdup_printf("%" G_GINT64_FORMAT, preview->after->revision);
    commit_put(commit, PROJECT_TABLE, preview->after->project, "revision", revision);
    for (guint i = 0; i < preview->differences->len; i++)
        write_difference(commit, preview->after->project,
                         &g_array_index(preview->differences, Difference, i));
    for (guint i = 0; i < preview->effects->len; i++)
        write_record(commit, preview, preview->effects->pdata[i], actor);
    return commit;
}
