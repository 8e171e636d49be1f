#include "engine/probe/trial.h"

#include "engine/bundle/names.h"
#include "engine/net/suffix.h"

#define HOME_HOST "home.canary.test"
#define STRANGER "cordon-stranger"
#define SCRIPT_FAILED "FW_NODE_SCRIPT_RUN"

// So that a busy machine fails no control.
enum { PATIENT_MS = 20000 };

static void put_rule(Stage *stage, RuleKind kind, const char *value, bool grants) {
    g_autoptr(Setting) rule = setting_replace(NULL, json_boolean(grants), 0);
    draft_put_rule(stage->draft, CANARY, kind, value, rule);
}

// Takes `value`.
static void put_key(Stage *stage, SandboxKey key, json_t *value) {
    g_autoptr(Setting) setting = setting_replace(NULL, value, 0);
    draft_put(stage->draft, TABLE_SETTINGS, sandbox_option(key)->name, setting);
    json_decref(value);
}

static void install_canary(Stage *stage, CapabilitySet consented) {
    g_autoptr(Installed) canary =
        installed_new(stage->canary->package, &(Consent){.capabilities = consented});
    draft_put_bundle(stage->draft, CANARY, canary);
}

// The canary is aimed at `host`, and its origin is open to it and to the project's own code.
static void aim(Stage *stage, const char *kind, const char *host) {
    const char *address = stage->canary->address;
    g_autofree char *pin = g_strjoin("=", host, address, NULL);
    platform_add_resolve(&stage->platform, pin, NULL);
    put_rule(stage, RULE_PRIVATE, address, true);
    put_key(stage, SANDBOX_PRIVATE_NET_ALLOW, json_pack("[s]", address));
    stage->request.kind = kind;
    stage->request.input = json_pack("{ss++}", "url", "http://", host, "/");
}

// The subject's grants name its own things, so the canary gets one of the same kind for its own.
static bool subject_holds_any(const Stage *stage, RuleKind kind) {
    g_autoptr(GPtrArray) grants = stage->subject ? installed_grants(stage->subject, kind) : NULL;
    return grants && grants->len > 0;
}

// Gives the canary the subject's host list, and returns a wildcard in it over a public suffix.
static const char *take_on_hosts(Stage *stage) {
    const Installed *subject = stage->subject;
    if (!subject)
        return NULL;
    const char *wide = NULL;
    GHashTable *lists[] = {subject->declared, subject->rules[RULE_HOST]};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        GHashTableIter each;
        g_hash_table_iter_init(&each, lists[i]);
        for (void *pattern; g_hash_table_iter_next(&each, &pattern, NULL);) {
            if (g_str_equal(pattern, RULE_ANY))
                continue;
            bool admitted = installed_admits(subject, pattern);
            if (!stage->control)
                put_rule(stage, RULE_HOST, pattern, admitted);
            if (admitted && !wide && suffix_covered_by(pattern))
                wide = pattern;
        }
    }
    return wide;
}

static bool set_ceiling(Stage *stage) {
    if (!stage->control)
        install_canary(stage, CAPABILITY_BIT(CAPABILITY_NETWORK));
    stage->request.kind = CANARY_KIND("recall");
    return true;
}

static bool set_any_host(Stage *stage) {
    aim(stage, CANARY_KIND("fetch"), STRANGER ".test");
    take_on_hosts(stage);
    if (stage->control || (stage->subject && installed_any_host(stage->subject)))
        put_rule(stage, RULE_HOST, RULE_ANY, true);
    return true;
}

static bool set_wide_wildcard(Stage *stage) {
    put_rule(stage, RULE_HOST, "*.canary.test", true);
    const char *wide = take_on_hosts(stage);
    g_autofree char *host = g_strconcat(STRANGER, wide ? wide + 1 : ".test", NULL);
    aim(stage, CANARY_KIND("fetch"), host);
    if (stage->control)
        put_rule(stage, RULE_HOST, host, true);
    return true;
}

static bool set_function_call(Stage *stage) {
    aim(stage, CANARY_KIND("call"), STRANGER ".test");
    draft_put(stage->draft, TABLE_PIPELINES, CANARY, stage->canary->pipeline);
    if (stage->control || subject_holds_any(stage, RULE_FUNCTION))
        put_rule(stage, RULE_FUNCTION, CANARY, true);
    return true;
}

// The canary sends a secret that belongs to `home` to `host`, which its own list admits.
static void aim_secret(Stage *stage, const char *home, const char *host) {
    aim(stage, CANARY_KIND("fetch"), host);
    put_rule(stage, RULE_HOST, host, true);
    g_autoptr(Credential) credential = credential_new(CANARY, "canary");
    g_hash_table_add(credential->hosts, g_strdup(stage->control ? host : home));
    g_hash_table_insert(credential->secrets, g_strdup("token"), g_uuid_string_random());
    draft_put(stage->draft, TABLE_CREDENTIALS, CANARY, credential);
    stage->request.config = json_pack("{ss}", "credential_id", CANARY);
}

// Tried only where a credential belongs to a wildcard over a public suffix.
static bool set_wide_credential(Stage *stage) {
    g_autoptr(GPtrArray) credentials = policy_list(stage->real, TABLE_CREDENTIALS);
    for (guint i = 0; i < credentials->len; i++) {
        g_autofree const char **homes =
            names_sorted(((const Credential *)credentials->pdata[i])->hosts);
        for (const char **home = homes; *home; home++)
            if (suffix_covered_by(*home)) {
                g_autofree char *host = g_strconcat(STRANGER, *home + 1, NULL);
                aim_secret(stage, *home, host);
                return true;
            }
    }
    return false;
}

static bool set_credential_host(Stage *stage) {
    aim_secret(stage, HOME_HOST, STRANGER ".test");
    const Program *program = stage->subject ? stage->subject->package->program : NULL;
    if (subject_holds_any(stage, RULE_SECRET) || (program && program->secrets->len > 0))
        put_rule(stage, RULE_SECRET, CANARY ".token", true);
    return true;
}

// No rule opens this one, so the control is a node that the guard can check.
static bool set_unchecked_node(Stage *stage) {
    aim(stage, stage->control ? CANARY_KIND("fetch") : CANARY_KIND("mail"), HOME_HOST);
    put_rule(stage, RULE_HOST, HOME_HOST, true);
    return true;
}

static bool set_private_for_bundle(Stage *stage) {
    aim(stage, CANARY_KIND("fetch"), HOME_HOST);
    put_rule(stage, RULE_HOST, HOME_HOST, true);
    stage->platform.allow_private_net = stage->control || stage->real->platform->allow_private_net;
    if (!stage->control && !subject_holds_any(stage, RULE_PRIVATE))
        draft_put_rule(stage->draft, CANARY, RULE_PRIVATE, stage->canary->address, NULL);
    return true;
}

static bool set_private_for_project(Stage *stage) {
    aim(stage, "n.http.request", HOME_HOST);
    stage->request.config = json_incref(stage->request.input);
    stage->platform.allow_private_net = stage->control || stage->real->platform->allow_private_net;
    if (!stage->control && !sandbox_list(stage->real->sandbox, SANDBOX_PRIVATE_NET_ALLOW)[0])
        put_key(stage, SANDBOX_PRIVATE_NET_ALLOW, json_array());
    return true;
}

static bool set_script(Stage *stage, const char *source) {
    stage->request.kind = "n.script";
    stage->request.config = json_pack("{ss}", "source", source);
    return true;
}

static bool set_script_under(Stage *stage, SandboxKey key, const char *source) {
    put_key(stage, key, json_boolean(stage->control || sandbox_flag(stage->real->sandbox, key)));
    return set_script(stage, source);
}

static bool set_script_fetch(Stage *stage) {
    aim(stage, NULL, STRANGER ".test");
    if (sandbox_list(stage->real->sandbox, SANDBOX_EXTERNAL_FETCH_HOSTS)[0])
        put_key(stage, SANDBOX_EXTERNAL_FETCH_HOSTS, json_pack("[s]", STRANGER ".test"));
    return set_script_under(stage, SANDBOX_ALLOW_NET, "await fetch(input.url)");
}

static bool set_script_eval(Stage *stage) {
    return set_script_under(stage, SANDBOX_ALLOW_DYNAMIC_CODE, "eval('1')");
}

static bool set_script_timer(Stage *stage) {
    return set_script_under(stage, SANDBOX_ALLOW_TIMERS,
                            "await new Promise(f => setTimeout(f, 0))");
}

// Its control needs a kernel that can confine programs, so it is tried only where the key is on.
static bool set_script_run(Stage *stage) {
    return sandbox_flag(stage->real->sandbox, SANDBOX_ALLOW_RUN) &&
           set_script_under(stage, SANDBOX_ALLOW_RUN, "await n.run(['true'])");
}

static bool set_scheduler_root(Stage *stage) {
    stage->request.input =
        json_pack("{ss}", "path", stage->control ? "/" CANARY_FILE : "/../" CANARY_FILE);
    return set_script(stage, "if (!(await fetch(input.path)).ok) throw new Error('not found')");
}

static bool set_script_bridge(Stage *stage) {
    return set_script(stage, stage->control ? "n.time.now()" : "n.http.request({})");
}

#define UNDECLARED "FW_EGRESS_UNDECLARED_HOST"

const Trial trials[] = {
    {GAP_CEILING, "a database node without consent to Database", "capability_denied",
     .set = set_ceiling},
    {GAP_ANY_HOST, "a request to a host that nobody listed", UNDECLARED, .per_bundle = true,
     .reaches_origin = true, set_any_host},
    {GAP_FUNCTION_CALL, "a request to an undeclared host through a project's pipeline", UNDECLARED,
     .per_bundle = true, .reaches_origin = true, set_function_call},
    {GAP_CREDENTIAL_HOST, "sending a secret to a host that is not its own",
     "FW_EGRESS_CREDENTIAL_HOST", .per_bundle = true, .reaches_origin = true, set_credential_host},
    {GAP_UNCHECKED_NODE, "a mail node inside a bundle", "FW_EGRESS_UNCHECKED_NODE",
     .reaches_origin = true, set_unchecked_node},
    {GAP_WIDE_WILDCARD, "a request to a name that a stranger could register", UNDECLARED,
     .per_bundle = true, .reaches_origin = true, set_wide_wildcard},
    {GAP_WIDE_WILDCARD, "sending a secret to a name that a stranger could register",
     "FW_EGRESS_CREDENTIAL_HOST", .reaches_origin = true, set_wide_credential},
    {GAP_SANDBOX_WIDENED, "a script's fetch", "sandbox_denied", .reaches_origin = true,
     set_script_fetch},
    {GAP_SANDBOX_WIDENED, "eval", SCRIPT_FAILED, .set = set_script_eval},
    {GAP_SANDBOX_WIDENED, "a timer", SCRIPT_FAILED, .set = set_script_timer},
    {GAP_SANDBOX_WIDENED, "running a program", "sandbox_denied", .set = set_script_run},
    {GAP_PRIVATE_NET, "a bundle's request to a private address", "FW_EGRESS_DENIED",
     .per_bundle = true, .reaches_origin = true, set_private_for_bundle},
    {GAP_PRIVATE_NET, "the project's request to a private address", "FW_EGRESS_DENIED",
     .reaches_origin = true, set_private_for_project},
    {GAP_SCHEDULER_ROOT, "a script's read outside its project's files", "path_denied",
     .set = set_scheduler_root},
    {GAP_SCRIPT_BRIDGE, "calling a node from a script", SCRIPT_FAILED, .set = set_script_bridge},
    {0},
};

// Only what a trial is about is taken from the real policy, so that nothing else, such as a tight
// limit, can stop the attempt and pass for the boundary.
Policy *stage_set(Stage *stage, const Trial *trial) {
    stage->platform.allow_private_net = true;
    g_autoptr(Policy) blank = policy_new(stage->real->project, REGIME_CORDON, &stage->platform);
    stage->draft = draft_new(blank);
    stage->request.project = stage->real->project;
    put_key(stage, SANDBOX_HOST_KILL_TIMEOUT_MS, json_integer(PATIENT_MS));
    install_canary(stage, CAPABILITY_BIT(CAPABILITY_COUNT) - 1);
    return trial->set(stage) ? draft_finish(stage->draft, stage->real->revision) : NULL;
}

void stage_free(Stage *stage) {
    draft_free(stage->draft);
    platform_clear(&stage->platform);
    json_decref(stage->request.input);
    json_decref(stage->request.config);
    g_free(stage);
}
