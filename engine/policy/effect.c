#include "engine/policy/effect.h"

#include <string.h>

#include "base/clock.h"
#include "engine/bundle/names.h"
#include "engine/policy/rule.h"

// "sha256:" and eight digits.
enum { SHORT_DIGEST_LENGTH = 15 };

typedef struct {
    const Policy *before, *after;
    int64_t now;
} Context;

static const char *or_none(const char *text) {
    return text && *text ? text : "none";
}

static char *describe_bundle(const Installed *installed) {
    return installed ? g_strdup_printf("%s (%.*s)", installed->version, SHORT_DIGEST_LENGTH,
                                       installed->digest)
                     : NULL;
}

static char *describe_rules(const Installed *installed) {
    guint count = 0;
    for (RuleKind kind = 0; kind < RULE_RUN; kind++)
        count += g_hash_table_size(installed->rules[kind]);
    if (count == 0)
        return g_strdup("");
    return g_strdup_printf(" and its %u %s", count,
                           count == 1 ? "grant or denial" : "grants and denials");
}

static void explain_bundle(const Context *context, const Difference *difference, Effect *effect) {
    (void)context;
    static const char deletion[] = ", deleting its own files and stored values";
    const Installed *before = difference->before, *after = difference->after;
    effect->before = describe_bundle(before);
    effect->after = describe_bundle(after);
    if (!after) {
        effect->op = CHANGE_REMOVE;
        effect->direction = EFFECT_NARROWS;
        g_autofree char *rules = describe_rules(before);
        effect->summary =
            g_strdup_printf("remove %s %s%s%s", before->name, effect->before, rules, deletion);
        return;
    }
    effect->op = CHANGE_INSTALL;
    effect->direction = EFFECT_WIDENS;
    bool removed_first = before && before->consent.since != after->consent.since;
    effect->summary =
        g_strdup_printf("install %s %s%s%s%s", after->name, effect->after, before ? " over " : "",
                        before ? effect->before : "", removed_first ? deletion : "");
    g_autofree char *capabilities = capabilities_format(installed_usable(after));
    effect->opens = g_strdup_printf("%s can run; capabilities: %s; declared hosts: %s", after->name,
                                    capabilities, after->declared_text);
}

typedef bool Widens(const void *subject, const Setting *before, const Setting *after);

// Expiries count: a denial for an hour is wider than a lasting one, though not yet.
static bool ever_widens(Widens *widens, const void *subject, const Difference *difference,
                        int64_t now) {
    const Setting *before = difference->before, *after = difference->after;
    for (;;) {
        before = setting_at(before, now);
        after = setting_at(after, now);
        if (widens(subject, before, after))
            return true;
        now = MIN(before && before->expires ? before->expires : INT64_MAX,
                  after && after->expires ? after->expires : INT64_MAX);
        if (now == INT64_MAX)
            return false;
    }
}

static int rank(const Setting *rule) {
    return rule_grants(rule) - rule_denies(rule);
}

static bool rule_widens(const void *unused, const Setting *before, const Setting *after) {
    (void)unused;
    return rank(after) > rank(before);
}

static char *describe_rule(RuleKind kind, const Setting *rule) {
    if (!rule)
        return NULL;
    if (rule_grants(rule))
        return g_strdup("granted");
    return g_strdup(kind == RULE_RUN          ? "suspended"
                    : kind == RULE_CAPABILITY ? "withheld"
                                              : "denied");
}

static ChangeOp op_of_rule(RuleKind kind, const Setting *after) {
    if (kind == RULE_RUN)
        return after ? CHANGE_SUSPEND : CHANGE_RESUME;
    if (!after)
        return CHANGE_REVOKE;
    if (rule_grants(after))
        return CHANGE_GRANT;
    return kind == RULE_CAPABILITY ? CHANGE_WITHHOLD : CHANGE_DENY;
}

// The same rule with an end is easily taken for no change, or for a passing one.
static void note_lost_permanence(const Difference *difference, Effect *effect) {
    const Setting *before = difference->before, *after = difference->after;
    if (!before || !after || before->expires || !after->expires || rank(before) != rank(after))
        return;
    g_autofree char *summary = effect->summary;
    effect->summary = g_strconcat(summary, " (it had no end before)", NULL);
}

static void explain_rule(const Context *context, const Difference *difference, Effect *effect) {
    const Slot *slot = &difference->slot;
    effect->op = op_of_rule(slot->kind, difference->after);
    g_free(effect->subject);
    effect->subject =
        slot->kind == RULE_RUN
            ? g_strdup(slot->bundle)
            : g_strjoin(" ", slot->bundle, rule_kind_name(slot->kind), slot->name, NULL);
    effect->before = describe_rule(slot->kind, difference->before);
    effect->after = describe_rule(slot->kind, difference->after);
    bool lifts = effect->op == CHANGE_REVOKE && rule_denies(difference->before);
    effect->summary = lifts ? g_strdup_printf("%s is no longer %s", effect->subject, effect->before)
                            : g_strjoin(" ", change_op_name(effect->op), effect->subject, NULL);
    note_lost_permanence(difference, effect);
    effect->word = slot->bundle;
    bool widens = ever_widens(rule_widens, NULL, difference, context->now);
    effect->direction = widens ? EFFECT_WIDENS : EFFECT_NARROWS;
    if (widens && rule_denies(difference->after))
        effect->opens = g_strdup_printf("once that runs out, %s is no longer %s", effect->subject,
                                        effect->after);
    else if (widens)
        effect->opens = rule_describe_opening(context->after, slot);
}

// A key, and the value that shows through where the project's patch is silent.
typedef struct {
    SandboxKey key;
    const json_t *beneath;
} Layering;

static const json_t *value_with(const Layering *layering, const Setting *setting) {
    return setting ? setting->value : layering->beneath;
}

static bool key_widens(const void *subject, const Setting *before, const Setting *after) {
    const Layering *layering = subject;
    return sandbox_value_widens(layering->key, value_with(layering, before),
                                value_with(layering, after));
}

static char *describe_key(const Layering *layering, const Setting *setting, const char *layer) {
    g_autofree char *value = sandbox_value_format(value_with(layering, setting));
    return g_strdup_printf("%s (%s)", or_none(value), setting ? "project" : layer);
}

static void note_clamp(Effect *effect, const json_t *asked, const json_t *in_force) {
    if (json_equal(asked, in_force))
        return;
    g_autofree char *described = effect->after;
    g_autofree char *value = sandbox_value_format(in_force);
    effect->after = g_strdup_printf("%s, in force as %s", described, value);
}

static const char *opening_of_key(const Policy *after, SandboxKey key) {
    if (key == SANDBOX_ALLOW_NET && sandbox_list(after->sandbox, SANDBOX_ALLOW_NET_HOSTS)[0])
        return "this project's own scripts can fetch the hosts in dangerZone.allowNetHosts";
    return sandbox_option(key)->opens;
}

static void explain_key(const Context *context, const Difference *difference, Effect *effect) {
    SandboxKey key;
    sandbox_key_parse(difference->slot.name, &key, NULL);
    json_t *platform = context->after->platform->patch.values[key];
    g_autoptr(json_t) beneath = platform ? json_incref(platform) : sandbox_value_default(key);
    const char *layer = platform ? "platform" : "default";
    Layering layering = {key, beneath};

    effect->op = difference->after ? CHANGE_PATCH_SET : CHANGE_PATCH_UNSET;
    effect->before = describe_key(&layering, difference->before, layer);
    effect->after = describe_key(&layering, difference->after, layer);
    note_clamp(effect, value_with(&layering, difference->after),
               sandbox_value(context->after->sandbox, key));
    effect->summary =
        g_strdup_printf("%s: %s -> %s", effect->subject, effect->before, effect->after);
    effect->word = sandbox_key_word(key);
    bool widens = ever_widens(key_widens, &layering, difference, context->now);
    effect->direction = widens ? EFFECT_WIDENS : EFFECT_NARROWS;
    if (widens)
        effect->opens = g_strdup(opening_of_key(context->after, key));
}

static void explain_setting(const Context *context, const Difference *difference, Effect *effect) {
    (difference->slot.bundle ? explain_rule : explain_key)(context, difference, effect);
    const Setting *after = difference->after;
    effect->until = after ? after->expires : 0;
}

static char *describe_credential(const Credential *credential) {
    if (!credential)
        return NULL;
    g_autofree char *hosts = names_join(credential->hosts);
    g_autofree char *fields = names_join(credential->fields);
    g_autofree char *secrets = names_join(credential->secrets);
    return g_strdup_printf("%s for %s; fields: %s; secrets: %s", credential->kind, hosts,
                           or_none(fields), or_none(secrets));
}

static char *hosts_gained(const Credential *before, const Credential *after) {
    g_autoptr(GHashTable) gained = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree const char **hosts = names_sorted(after->hosts);
    for (const char **host = hosts; *host; host++)
        if (!credential_admits(before, *host))
            g_hash_table_add(gained, (char *)*host);
    return names_join(gained);
}

static void summarize_entry(Effect *effect, const char *noun) {
    const char *verb = !effect->after ? "remove" : effect->before ? "replace" : "add";
    effect->summary = g_strdup_printf("%s %s %s (%s)", verb, noun, effect->subject,
                                      effect->after ? effect->after : effect->before);
    effect->direction = effect->after ? EFFECT_NEUTRAL : EFFECT_NARROWS;
}

static bool differ_in_hosts_alone(const Credential *before, const Credential *after) {
    g_autoptr(json_t) was = credential_to_row(before);
    g_autoptr(json_t) is = credential_to_row(after);
    json_object_del(was, "hosts");
    json_object_del(is, "hosts");
    return json_equal(was, is);
}

static void explain_credential(const Context *context, const Difference *difference,
                               Effect *effect) {
    (void)context;
    const Credential *before = difference->before, *after = difference->after;
    effect->op = after ? CHANGE_CREDENTIAL_SET : CHANGE_CREDENTIAL_REMOVE;
    effect->before = describe_credential(before);
    effect->after = describe_credential(after);
    summarize_entry(effect, "credential");
    g_autofree char *gained = before && after ? hosts_gained(before, after) : NULL;
    if (gained && *gained) {
        effect->direction = EFFECT_WIDENS;
        effect->opens = g_strdup_printf("credential %s can travel to %s", after->id, gained);
    } else if (gained && differ_in_hosts_alone(before, after)) {
        effect->direction = EFFECT_NARROWS;
    }
}

static char *describe_pipeline(const Pipeline *pipeline) {
    return pipeline ? g_strdup_printf("%zu node%s", pipeline->node_count,
                                      pipeline->node_count == 1 ? "" : "s")
                    : NULL;
}

static void explain_pipeline(const Context *context, const Difference *difference, Effect *effect) {
    (void)context;
    effect->op = difference->after ? CHANGE_PIPELINE_ADD : CHANGE_PIPELINE_REMOVE;
    effect->before = describe_pipeline(difference->before);
    effect->after = describe_pipeline(difference->after);
    summarize_entry(effect, "pipeline");
}

static char *describe_schedule(const Schedule *schedule) {
    if (!schedule)
        return NULL;
    TimeText every = duration_format(schedule->every_ms);
    return g_str_equal(schedule->name, schedule->kind)
               ? g_strconcat("every ", every.text, NULL)
               : g_strconcat(schedule->kind, " every ", every.text, NULL);
}

static void explain_schedule(const Context *context, const Difference *difference, Effect *effect) {
    (void)context;
    effect->op = difference->after ? CHANGE_SCHEDULE_ADD : CHANGE_SCHEDULE_REMOVE;
    effect->before = describe_schedule(difference->before);
    effect->after = describe_schedule(difference->after);
    summarize_entry(effect, "schedule");
}

static void (*const explainers[TABLE_COUNT])(const Context *, const Difference *, Effect *) = {
    [TABLE_BUNDLES] = explain_bundle,         [TABLE_SETTINGS] = explain_setting,
    [TABLE_CREDENTIALS] = explain_credential, [TABLE_PIPELINES] = explain_pipeline,
    [TABLE_SCHEDULES] = explain_schedule,
};

static void effect_free(void *data) {
    Effect *effect = data;
    g_free(effect->subject);
    g_free(effect->before);
    g_free(effect->after);
    g_free(effect->summary);
    g_free(effect->opens);
    g_free(effect);
}

GPtrArray *effects_of(const Policy *before, const Policy *after, const GArray *differences,
                      int64_t now) {
    GPtrArray *effects = g_ptr_array_new_with_free_func(effect_free);
    for (guint i = 0; i < differences->len; i++) {
        const Difference *difference = &g_array_index(differences, Difference, i);
        const Slot *slot = &difference->slot;
        bool left_with_its_bundle = slot->bundle && !policy_any_bundle(after, slot->bundle);
        if (!explainers[difference->table] || left_with_its_bundle)
            continue;
        Effect *effect = g_new(Effect, 1);
        *effect = (Effect){.subject = g_strdup(slot->name), .word = slot->name};
        explainers[difference->table](&(Context){before, after, now}, difference, effect);
        g_ptr_array_add(effects, effect);
    }
    return effects;
}

Effect *effect_of_new_project(const char *project) {
    Effect *effect = g_new(Effect, 1);
    *effect = (Effect){
        .op = CHANGE_PROJECT_ADD,
        .direction = EFFECT_NEUTRAL,
        .subject = g_strdup(project),
        .after = g_strdup("an empty project"),
        .summary = g_strconcat("add project ", project, NULL),
    };
    return effect;
}

json_t *effect_to_json(const Effect *effect) {
    return json_pack("{s:s, s:o, s:o, s:o, s:o, s:o}", "op", change_op_name(effect->op), "subject",
                     json_of_text(effect->subject), "before", json_of_text(effect->before), "after",
                     json_of_text(effect->after), "until", json_of_time(effect->until), "summary",
                     json_of_text(effect->summary));
}
