#include "engine/state/state.h"

#include <string.h>

#include "base/text.h"
#include "engine/bundle/names.h"
#include "engine/state/alarm.h"
#include "engine/state/rows.h"

#define DEFAULT_PROJECT "default"
#define EXPIRY_ACTOR "cordond"

enum { PLATFORM_PATCH_LIMIT = 4 << 20, CHANGES_NAMED_IN_A_CONFLICT = 3 };

typedef struct {
    StateObserver *tell;
    void *data;
} Observer;

struct State {
    Store *store;
    Platform platform;
    GHashTable *policies; // a project -> Policy
    GHashTable *expiries; // a project -> when its next rule lapses, if any does
    GHashTable *writing;  // a project -> the Preview that will be in force once it is stored
    GArray *observers;
    Alarm *alarm;
    Tokens *tokens;
};

static void set_alarm(State *state) {
    int64_t earliest = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, state->expiries);
    for (void *time; g_hash_table_iter_next(&iterator, NULL, &time);)
        if (!earliest || *(int64_t *)time < earliest)
            earliest = *(int64_t *)time;
    alarm_set(state->alarm, earliest);
}

static void hold(State *state, const char *project, const Policy *policy) {
    if (policy)
        g_hash_table_insert(state->policies, g_strdup(project), policy_ref(policy));

    int64_t expiry = policy ? policy_next_expiry(policy) : 0;
    if (expiry)
        g_hash_table_insert(state->expiries, g_strdup(project), g_memdup2(&expiry, sizeof expiry));
    else
        g_hash_table_remove(state->expiries, project);
}

// `policy` is NULL to drop the project.
static void publish(State *state, const char *project, const Policy *policy) {
    g_autofree char *name = NULL;
    g_autoptr(Policy) before = NULL;
    g_hash_table_steal_extended(state->policies, project, (void **)&name, (void **)&before);
    hold(state, project, policy);
    set_alarm(state);
    if (name)
        tokens_forget(state->tokens, name);

    for (guint i = 0; i < state->observers->len && (before || policy); i++) {
        const Observer *each = &g_array_index(state->observers, Observer, i);
        each->tell(before, policy, each->data);
    }
}

static void expire(void *data) {
    State *state = data;
    int64_t now = state_now(state);
    g_autoptr(GPtrArray) policies = state_policies(state);
    for (guint i = 0; i < policies->len; i++) {
        const Policy *policy = policies->pdata[i];
        const int64_t *expiry = g_hash_table_lookup(state->expiries, policy->project);
        // A project with a change on its way to the disk is looked at again when the alarm rings.
        if (!expiry || *expiry > now || g_hash_table_contains(state->writing, policy->project))
            continue;
        g_autoptr(Preview) preview = preview_of_expiry(policy, now);
        store_commit(state->store, rows_commit(preview, EXPIRY_ACTOR), COMMIT_OR_RETRY, NULL, NULL);
        publish(state, preview->after->project, preview->after);
    }
    set_alarm(state);
}

static bool read_platform(Platform *platform, const Config *config, Error **error) {
    platform->allow_private_net = config->allow_private_net;
    for (guint i = 0; i < config->resolve->len; i++)
        if (!platform_add_resolve(platform, config->resolve->pdata[i], error))
            return error_prefix(error, "--resolve %s", (char *)config->resolve->pdata[i]);
    if (!config->platform_patch)
        return true;
    g_autoptr(json_t) document =
        json_parse_file(config->platform_patch, PLATFORM_PATCH_LIMIT, error);
    return document && (platform_set_patch(platform, document, error) ||
                        error_prefix(error, "%s", config->platform_patch));
}

static bool load(State *state, Error **error) {
    g_autoptr(GPtrArray) policies = rows_load(state->store, &state->platform, error);
    if (!policies)
        return false;
    // It gets its row with its first change.
    g_autoptr(Policy) empty = policy_new(DEFAULT_PROJECT, REGIME_CORDON, &state->platform);
    hold(state, DEFAULT_PROJECT, empty);
    for (guint i = 0; i < policies->len; i++)
        hold(state, ((Policy *)policies->pdata[i])->project, policies->pdata[i]);
    expire(state);
    return true;
}

static GHashTable *by_project(GDestroyNotify release) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, release);
}

State *state_open(Loop *loop, Store *store, const Config *config, Error **error) {
    State *state = g_new(State, 1);
    *state = (State){
        .store = store,
        .policies = by_project((GDestroyNotify)policy_unref),
        .expiries = by_project(g_free),
        .writing = by_project(NULL),
        .observers = g_array_new(FALSE, FALSE, sizeof(Observer)),
        .tokens = tokens_new(),
        .alarm = alarm_new(loop, store, expire, state, error),
    };
    if (state->alarm && read_platform(&state->platform, config, error) && load(state, error))
        return state;
    state_close(state);
    return NULL;
}

void state_close(State *state) {
    g_clear_pointer(&state->alarm, alarm_free);
    tokens_free(state->tokens);
    g_hash_table_unref(state->policies);
    g_hash_table_unref(state->expiries);
    g_hash_table_unref(state->writing);
    g_array_unref(state->observers);
    platform_clear(&state->platform);
    g_free(state);
}

const Platform *state_platform(const State *state) {
    return &state->platform;
}

const Policy *state_policy(const State *state, const char *project, Error **error) {
    const Policy *policy = g_hash_table_lookup(state->policies, project);
    if (policy || !error)
        return policy;
    g_autofree const char **names = names_sorted(state->policies);
    g_autofree char *hint = text_hint(project, names);
    error_set(error, ERROR_NOT_FOUND, "there is no project '%s'%s", project, hint);
    return NULL;
}

GPtrArray *state_policies(const State *state) {
    return table_values(state->policies);
}

void state_observe(State *state, StateObserver *observer, void *data) {
    Observer each = {observer, data};
    g_array_append_val(state->observers, each);
}

void state_unobserve(State *state, StateObserver *observer, void *data) {
    for (guint i = state->observers->len; i-- > 0;) {
        const Observer *each = &g_array_index(state->observers, Observer, i);
        if (each->tell == observer && each->data == data)
            g_array_remove_index(state->observers, i);
    }
}

Tokens *state_tokens(State *state) {
    return state->tokens;
}

int64_t state_now(State *state) {
    return alarm_now(state->alarm);
}

void state_attach(State *state, const Policy *policy) {
    publish(state, policy->project, policy);
}

void state_detach(State *state, const char *project) {
    publish(state, project, NULL);
}

typedef struct {
    int64_t since;
    GString *text;
} News;

static void tell_news(const Record *record, void *data) {
    News *news = data;
    if (record->revision > news->since)
        g_string_append_printf(news->text, "%s%s: %s", news->text->len ? "; " : "", record->actor,
                               record->summary);
}

bool state_check_revision(const State *state, const char *project, int64_t revision,
                          Error **error) {
    const Policy *policy = state_policy(state, project, NULL);
    if ((policy ? policy->revision : 0) == revision &&
        !g_hash_table_contains(state->writing, project))
        return true;
    g_autoptr(GString) text = g_string_new(NULL);
    store_history(state->store, project, 0, CHANGES_NAMED_IN_A_CONFLICT, tell_news,
                  &(News){revision, text}, NULL);
    return error_set_code(error, ERROR_CONFLICT, "stale_token",
                          "project '%s' has changed since the preview (%s), so nothing was "
                          "applied; preview again",
                          project, text->len ? text->str : "another change is being applied");
}

bool state_check_writable(const Policy *policy, ChangeOp op, Error **error) {
    return policy->regime == REGIME_CORDON ||
           error_set_code(error, ERROR_REFUSED, "read_only",
                          "project '%s' is run by Zebflow, and cordon never writes there; %s",
                          policy->project, change_op_in_zebflow(op));
}

static bool holds_bytes(const Policy *policy, const Installed *installed) {
    const Installed *held = policy_any_bundle(policy, installed->name);
    return held && policy->regime == REGIME_CORDON && strcmp(held->digest, installed->digest) == 0;
}

// Projects share stored bytes. One with a change on its way keeps those of both revisions.
static bool are_bytes_needed(const State *state, const Policy *next, const Installed *installed) {
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, state->policies);
    for (void *project, *policy; g_hash_table_iter_next(&iterator, &project, &policy);) {
        const Preview *coming = g_hash_table_lookup(state->writing, project);
        if (holds_bytes(strcmp(project, next->project) == 0 ? next : policy, installed) ||
            (coming && holds_bytes(coming->after, installed)))
            return true;
    }
    return false;
}

static Commit *commit_of(const State *state, const Preview *preview, const char *actor) {
    Commit *commit = rows_commit(preview, actor);
    for (guint i = 0; i < preview->differences->len; i++) {
        const Difference *difference = &g_array_index(preview->differences, Difference, i);
        const Installed *old = difference->table == TABLE_BUNDLES ? difference->before : NULL;
        if (old && !are_bytes_needed(state, preview->after, old))
            commit_delete_blob(commit, old->digest);
    }
    return commit;
}

typedef struct {
    State *state;
    Preview *preview;
    StateApplied *done;
    void *data;
} Application;

static void on_committed(const Error *error, void *data) {
    g_autofree Application *application = data;
    g_autoptr(Preview) preview = application->preview;
    if (preview->direction == EFFECT_NARROWS) {
        application->done(NULL, error, application->data);
        return;
    }
    g_hash_table_remove(application->state->writing, preview->after->project);
    if (!error)
        publish(application->state, preview->after->project, preview->after);
    application->done(error, NULL, application->data);
}

static bool check_not_lapsed(State *state, const Preview *preview, Error **error) {
    int64_t now = state_now(state);
    for (guint i = 0; i < preview->effects->len; i++) {
        const Effect *effect = preview->effects->pdata[i];
        if (effect->until && effect->until <= now)
            return error_set_code(
                error, ERROR_CONFLICT, "stale_token",
                "the time set for %s ran out before it was applied; preview again",
                effect->subject);
    }
    return true;
}

bool state_apply(State *state, const Preview *preview, const char *actor, StateApplied *done,
                 void *data, Error **error) {
    const char *project = preview->after->project;
    const Effect *first = preview->effects->pdata[0];
    if (!state_check_writable(preview->before, first->op, error) ||
        !state_check_revision(state, project, preview->before->revision, error) ||
        !check_not_lapsed(state, preview, error))
        return false;

    Application *application = g_new(Application, 1);
    *application = (Application){state, preview_ref(preview), done, data};
    bool narrows = preview->direction == EFFECT_NARROWS;
    store_commit(state->store, commit_of(state, preview, actor),
                 narrows ? COMMIT_OR_RETRY : COMMIT_OR_DROP, on_committed, application);
    if (narrows)
        publish(state, project, preview->after);
    else
        g_hash_table_insert(state->writing, g_strdup(project), application->preview);
    return true;
}
