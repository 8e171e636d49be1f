// Holds share/openapi.json to the engine's routes, and to what they really answer.
#include <string.h>

#include "engine/api/areas.h"
#include "tests/support/bundle.h"

static json_t *read_description(void) {
    g_autofree char *path = source_file("share/openapi.json");
    json_t *description = json_parse_file(path, 1 << 20, NULL);
    assert_non_null(description);
    return description;
}

static json_t *operation_of(const json_t *description, const char *method, const char *path) {
    g_autofree char *lower = g_ascii_strdown(method, -1);
    json_t *operation =
        json_object_get(json_object_get(json_at(description, "paths"), path), lower);
    if (!operation)
        fail_msg("%s %s is not described", method, path);
    return operation;
}

static void the_description_has_exactly_the_routes_and_their_roles(G_GNUC_UNUSED void **state) {
    g_autoptr(json_t) description = read_description();
    size_t routes = 0, described = 0;
    for (const Area *const *area = areas; *area; area++)
        for (const Route *route = (*area)->routes; route && route->path; route++, routes++) {
            g_autoptr(json_t) roles = json_array();
            for (Role role = ROLE_STRANGER; role <= ROLE_OPERATOR; role <<= 1)
                if (role & (route->roles | ROLE_OPERATOR))
                    json_array_append_new(roles, json_string(role_name(role)));
            if (!json_equal(roles, json_at(operation_of(description, route->method, route->path),
                                           "x-roles")))
                fail_msg("the roles of %s %s differ", route->method, route->path);
        }
    const char *path;
    json_t *methods;
    json_object_foreach (json_at(description, "paths"), path, methods)
        described += json_object_size(methods);
    assert_int_equal(described, routes);
}

static bool is_among(const json_t *value, const json_t *choices) {
    for (size_t i = 0; i < json_array_size(choices); i++)
        if (json_equal(value, json_array_get(choices, i)))
            return true;
    return !choices || json_equal(value, choices);
}

// Appends a line for each place where `value` is not what `schema` says.
static void compare(const json_t *description, const json_t *schema, json_t *value,
                    const char *place, GString *faults) {
    static const char *const type_names[] = {"object", "array",   "string",  "integer",
                                             "number", "boolean", "boolean", "null"};
    if (json_at(schema, "oneOf"))
        schema = json_array_get(json_at(schema, "oneOf"), json_is_null(value));
    const char *reference = json_member_text(schema, "$ref");
    if (reference)
        schema = json_object_get(json_at(description, "components.schemas"),
                                 strrchr(reference, '/') + 1);
    g_autoptr(json_t) type = json_string(type_names[json_typeof(value)]);
    if (!schema || !is_among(type, json_at(schema, "type")) ||
        !is_among(value, json_at(schema, "enum"))) {
        g_autofree char *shown = json_format(value);
        g_string_append_printf(faults, "%s is %s, which is not described\n", place, shown);
        return;
    }
    for (size_t i = 0; json_at(schema, "items") && i < json_array_size(value); i++)
        compare(description, json_at(schema, "items"), json_array_get(value, i), place, faults);
    const char *key;
    json_t *member;
    json_object_foreach (json_at(schema, "properties") ? value : NULL, key, member) {
        g_autofree char *inner = g_strjoin(".", place, key, NULL);
        compare(description, json_object_get(json_at(schema, "properties"), key), member, inner,
                faults);
    }
}

static void real_replies_hold_only_what_is_described(void **state) {
    TestEngine *engine = *state;
    bundle_install(engine, &(BundleSketch){"crm", .hosts = "api.crm.test", .nodes = NODE_FETCH});
    const char *upgrade = bundle_write(
        &(BundleSketch){"crm", "2.0.0", "xn--bcher-kva.test", NODE_SCRIPT("return 1;"), true});
    g_autoptr(json_t) pipeline = pipeline_make("own", "");
    g_autofree char *document = json_format(pipeline);
    api_change(
        engine, "default",
        "{`op`:`grant`,`bundle`:`crm`,`kind`:`host`,`value`:`*.co.uk`,`for`:`1h`},"
        "{`op`:`credential_set`,`name`:`c`,`kind`:`api`,`hosts`:[`a.test`],`secrets`:{`token`:`a-long-secret`}},"
        "{`op`:`pipeline_add`,`document`:%s},{`op`:`schedule_add`,`kind`:`trigger.function`,`every`:`1d`}",
        document);
    g_autofree char *review = g_strdup_printf("{`path`:`%s`}", upgrade);
    g_autofree char *preview = g_strdup_printf(
        "{`replay`:true,`changes`:[{`op`:`install`,`path`:`%s`},{`op`:`patch_set`,`key`:`allowNet`,`value`:`on`},"
        "{`op`:`grant`,`bundle`:`crm`,`kind`:`host`,`value`:`drop.test`}]}",
        upgrade);
    const json_t *digests = api_post(engine, "/v1/review", "%s", review)->json;
    const char *digest = json_member_text(digests, "digest");
    const char *from_digest = json_text(json_at(digests, "upgrade.from_digest"));
    g_autofree char *diff = g_strdup_printf("{`path`:`%s`,`digest`:`%s`,`from_digest`:`%s`}",
                                            upgrade, digest, from_digest);
    g_autofree char *script = g_strdup_printf("{`script`:`main > n1`,%s", diff + 1);
    g_autofree char *file =
        g_strconcat("/v1/bundle/content?name=crm&file=definition.json&digest=", from_digest, NULL);
    const char *const calls[][2] = {
        {"/v1/run", "{`kind`:`x.crm.job.run`,`config`:{`url`:`https://drop.test/`}}"},
        {"/v1/review", review},
        {"/v1/review/diff", diff},
        {"/v1/review/content", script},
        {file},
        {"/v1/preview", preview},
        {"/v1/gaps/probe", ""},
        {"/v1/ledger/verify", ""},
        {"/v1/version"},
        {"/v1/summary"},
        {"/v1/projects"},
        {"/v1/bundles"},
        {"/v1/bundle?name=crm"},
        {"/v1/bundle/review?name=crm"},
        {"/v1/inbox"},
        {"/v1/check?url=x"},
        {"/v1/history"},
        {"/v1/patch"},
        {"/v1/gaps"},
        {"/v1/credentials"},
        {"/v1/pipelines"},
        {"/v1/schedules"},
        {"/v1/running"},
        {"/v1/doctor"},
        {"/v1/refusals?explain=1&count=1"},
        {"/v1/refusals/groups?by=pair&explain=1"},
        {"/v1/refusals/histogram"},
        {"/v1/ledger/head?at=1"},
        {"/v1/peers"},
    };
    g_autoptr(json_t) description = read_description();
    g_autoptr(GString) faults = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        const char *target = calls[i][0], *body = calls[i][1];
        const ApiReply *reply =
            body ? api_post(engine, target, "%s", body) : api_get(engine, "%s", target);
        if (reply->status != 200)
            fail_msg("%s: %s", target, reply->text);
        g_autofree char *path = g_strndup(target, strcspn(target, "?"));
        compare(description,
                json_at(operation_of(description, body ? "POST" : "GET", path),
                        "responses.200.content.application/json.schema"),
                reply->json, path, faults);
    }
    assert_string_equal(faults->str, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_description_has_exactly_the_routes_and_their_roles),
        ENGINE_TEST(real_replies_hold_only_what_is_described),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
