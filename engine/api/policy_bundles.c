// The installed bundles, with what the store and the runner have seen of them.
#include "engine/api/gaps.h"
#include "engine/api/host_use.h"
#include "engine/api/policy_replies.h"
#include "engine/bundle/names.h"
#include "engine/bundle/review.h"
#include "engine/run/runner.h"
#include "engine/store/tally.h"

static json_t *grants_json(const Installed *installed) {
    json_t *grants = json_array();
    for (RuleKind kind = 0; kind < RULE_RUN; kind++) {
        g_autofree const char **values = names_sorted(installed->rules[kind]);
        for (const char **value = values; *value; value++) {
            const Setting *rule = installed_rule(installed, kind, *value);
            json_array_append_new(grants,
                                  json_pack("{s:s, s:s, s:o, s:o}", "effect",
                                            rule_grants(rule) ? "grant" : "deny", "kind",
                                            rule_kind_name(kind), "value", json_of_text(*value),
                                            "expires", json_of_time(rule->expires)));
        }
    }
    return grants;
}

static const char *state_name(const Installed *installed) {
    if (installed->tampered)
        return "tampered";
    if (installed->consent.drifted)
        return "drifted";
    return installed_suspended(installed) ? "suspended" : "active";
}

// The reply about one bundle replaces these with the whole nodes.
static json_t *node_kinds(const Package *package) {
    json_t *nodes = json_array();
    for (guint i = 0; package && package->nodes && i < package->nodes->len; i++)
        json_array_append_new(
            nodes,
            json_pack("{s:s}", "kind", ((const BundleNode *)package->nodes->pdata[i])->kind));
    return nodes;
}

static bool nests(const Package *package) {
    for (guint i = 0; i < package->functions->len; i++) {
        const Pipeline *pipeline = ((const Function *)package->functions->pdata[i])->pipeline;
        for (size_t n = 0; pipeline && n < pipeline->node_count; n++)
            if (!pipeline->nodes[n].native && !package_node(package, pipeline->nodes[n].kind))
                return true;
    }
    return false;
}

static json_t *package_facts(const Package *package) {
    if (!package)
        return json_pack("{s:s, s:s, s:n, s:b, s:b, s:[]}", "type", "bundle", "title", "",
                         "generation", "wasm", false, "nests", false, "hosts");
    bool is_program = package->program != NULL;
    return json_pack("{s:s, s:o, s:s?, s:b, s:b, s:o}", "type", is_program ? "program" : "bundle",
                     "title", json_of_text(package->title), "generation",
                     is_program ? NULL : generation_name(package->generation), "wasm",
                     package->modules->len > 0, "nests", nests(package), "hosts",
                     json_of_strv((const char *const *)package->hosts));
}

static json_t *operator_facts(const Installed *installed) {
    return json_pack("{s:b, s:o, s:o, s:b, s:o, s:s, s:o, s:o}", "platform",
                     installed->consent.platform, "capabilities",
                     capabilities_json(installed_ceiling(installed)), "withheld",
                     capabilities_json(installed_withheld(installed)), "any_host",
                     installed_any_host(installed), "grants", grants_json(installed), "state",
                     state_name(installed), "consented", json_of_time(installed->consent.time),
                     "consented_by", json_of_text(installed->consent.actor));
}

// What only the loop's thread may ask about a bundle.
typedef struct {
    const Installed *installed;
    int64_t breaker_until;
    json_t *gaps;
} Standing;

static Standing standing_of(Engine *engine, const Policy *policy, const Installed *installed) {
    return (Standing){installed,
                      runner_breaker_until(engine->runner, policy->project, installed->name),
                      gaps_of_bundle(gaps_in_force(engine, policy), installed->name)};
}

static json_t *activity_facts(Store *store, const Policy *policy, Standing standing) {
    Trend refused = store_tally(store, policy->project, standing.installed->name);
    return json_pack("{s:o, s:I, s:o, s:o, s:o}", "breaker_until",
                     json_of_time(standing.breaker_until), "refused", (json_int_t)refused.count,
                     "last_refused", json_of_time(refused.last), "spark",
                     tally_spark_json(&refused), "gaps", standing.gaps);
}

// Takes the standing's gaps.
static json_t *bundle_json(Store *store, const Policy *policy, Standing standing) {
    const Installed *installed = standing.installed;
    json_t *object = json_pack("{s:s, s:s, s:s}", "name", installed->name, "version",
                               installed->version, "digest", installed->digest);
    json_object_update_new(object, package_facts(installed->package));
    json_object_set_new(object, "nodes", node_kinds(installed->package));
    json_object_update_new(object, operator_facts(installed));
    json_object_update_new(object, activity_facts(store, policy, standing));
    return object;
}

typedef struct {
    Request *request;
    Store *store;
    Policy *policy;
    GArray *standings;
    GString *reply;
} Listing;

static void write_listing(void *data) {
    Listing *listing = data;
    for (guint i = 0; i < listing->standings->len; i++) {
        g_autoptr(json_t) bundle = bundle_json(listing->store, listing->policy,
                                               g_array_index(listing->standings, Standing, i));
        g_string_append(listing->reply, i > 0 ? "," : "");
        json_append(listing->reply, bundle);
    }
    g_string_append(listing->reply, "]\n");
}

static void send_listing(void *data) {
    Listing *listing = data;
    reply_text(listing->request, "application/json", listing->reply);
    g_array_unref(listing->standings);
    policy_unref(listing->policy);
    g_free(listing);
}

static GPtrArray *refused_since(Store *store, const Policy *policy, int64_t time) {
    g_autoptr(GPtrArray) names = store_bundles_refused_since(store, policy->project, time);
    GPtrArray *bundles = g_ptr_array_new();
    for (guint i = 0; i < names->len; i++) {
        const Installed *installed = policy_any_bundle(policy, names->pdata[i]);
        if (installed)
            g_ptr_array_add(bundles, (void *)installed);
    }
    return bundles;
}

static GPtrArray *bundles_asked_for(const Request *request, const Policy *policy, Error **error) {
    const char *within = request_param(request, "refused_within");
    int64_t ms;
    if (!within)
        return policy_all_bundles(policy);
    if (duration_parse(within, &ms, error))
        return refused_since(request_engine(request)->store, policy, clock_wall_ms() - ms);
    error_prefix(error, "refused_within");
    return NULL;
}

void reply_bundles(Request *request, const Policy *policy) {
    g_autoptr(Error) error = NULL;
    g_autoptr(GPtrArray) bundles = bundles_asked_for(request, policy, &error);
    if (!bundles) {
        reply_error(request, error);
        return;
    }
    Engine *engine = request_engine(request);
    Listing *listing = g_new(Listing, 1);
    *listing = (Listing){request, engine->store, policy_ref(policy),
                         g_array_new(FALSE, FALSE, sizeof(Standing)), g_string_new("[")};
    for (guint i = 0; i < bundles->len; i++) {
        Standing standing = standing_of(engine, policy, bundles->pdata[i]);
        g_array_append_val(listing->standings, standing);
    }
    loop_offload(engine->loop, write_listing, send_listing, listing);
}

static json_t *contents_json(const Policy *policy, const Package *package) {
    if (!package)
        return json_pack("{s:s, s:[], s:[], s:[]}", "description", "", "reasons", "nodes",
                         "credentials");
    ReviewContext context = {
        .project = policy->project, .lookup = policy_package_of_kind, .lookup_data = policy};
    g_autoptr(Derivation) derivation = derive(package, policy_package_of_kind, policy);
    return json_pack("{s:o, s:o, s:o, s:o}", "description", json_of_text(package->description),
                     "reasons", review_reasons(package, derivation), "nodes",
                     review_nodes(package, &context), "credentials", review_credentials(package));
}

json_t *bundle_reply(const Request *request, const Policy *policy, Error **error) {
    const char *name = request_param(request, "name");
    const Installed *installed = policy_require(policy, TABLE_BUNDLES, name ? name : "", error);
    if (!installed)
        return NULL;
    Engine *engine = request_engine(request);
    json_t *object = bundle_json(engine->store, policy, standing_of(engine, policy, installed));
    json_object_update_new(object, contents_json(policy, installed->package));
    json_object_set_new(object, "host_use", host_use_json(engine->store, policy, installed));
    return object;
}
