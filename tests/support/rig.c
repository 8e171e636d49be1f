#include "tests/support/rig.h"

#include <string.h>

static void launch(Rig *rig) {
    int port = origin_port(rig->origin);
    test_engine_launch(rig->engine,
                       "--allow-private-net --resolve api.test=127.0.0.1:%d "
                       "--resolve other.test=127.0.0.1:%d",
                       port, port);
}

static char *address_of(const Rig *rig) {
    return g_strdup_printf("127.0.0.1:%d", origin_port(rig->origin));
}

int rig_setup(void **state) {
    Rig *rig = g_new(Rig, 1);
    *rig = (Rig){test_engine_new(), origin_start()};
    *state = rig;
    launch(rig);
    g_autofree char *address = address_of(rig);
    rig_patch(rig, "privateNet.allow", address);
    rig_patch(rig, "hostKillTimeoutMs", "60000"); // so that a busy machine fails no script
    g_autoptr(GString) secret = g_string_new(NULL);
    json_append_string(secret, RIG_SECRET, -1);
    api_change(rig->engine, "default",
               "{`op`:`credential_set`,`name`:`key`,`kind`:`api`,`hosts`:[`api.test`],"
               "`secrets`:{`token`:%s}}",
               secret->str);
    return 0;
}

int rig_teardown(void **state) {
    g_autofree Rig *rig = *state;
    test_engine_free(rig->engine);
    origin_free(rig->origin);
    return 0;
}

void rig_restart(Rig *rig) {
    test_engine_stop(rig->engine);
    launch(rig);
}

void rig_rule(Rig *rig, const char *op, const char *bundle, const char *kind, const char *value) {
    api_change(rig->engine, "default", "{`op`:`%s`,`bundle`:`%s`,`kind`:`%s`,`value`:`%s`}", op,
               bundle, kind, value);
}

void rig_admit(Rig *rig, const char *bundle) {
    g_autofree char *address = address_of(rig);
    rig_rule(rig, "grant", bundle, "private", address);
}

void rig_install(Rig *rig, const BundleSketch *sketch) {
    bundle_install(rig->engine, sketch);
    if (sketch->hosts)
        rig_admit(rig, sketch->name);
}

void rig_patch(Rig *rig, const char *key, const char *value) {
    if (value)
        api_change(rig->engine, "default", "{`op`:`patch_set`,`key`:`%s`,`value`:`%s`}", key,
                   value);
    else
        api_change(rig->engine, "default", "{`op`:`patch_unset`,`key`:`%s`}", key);
}

void rig_add_pipeline(Rig *rig, const char *name, const char *nodes) {
    g_autoptr(json_t) document = pipeline_make(name, nodes);
    g_autofree char *text = json_format(document);
    api_change(rig->engine, "default", "{`op`:`pipeline_add`,`document`:%s}", text);
}

static const json_t *checked(const ApiReply *reply) {
    if (reply->status != 200)
        fail_msg("the run did not start: %s", reply->text);
    return reply->json;
}

const json_t *rig_node(Rig *rig, const char *kind, const char *config, const char *input) {
    return checked(api_post(rig->engine, "/v1/run", "{`kind`:`%s`,`config`:{%s},`input`:%s}", kind,
                            config, input));
}

const json_t *rig_run(Rig *rig, const char *bundle, const char *config) {
    g_autofree char *kind = g_strdelimit(g_strdup_printf("x.%s.job.run", bundle), "-", '_');
    return rig_node(rig, kind, config, "{}");
}

static json_t *edge_make(const char *text) {
    g_auto(GStrv) words = g_strsplit_set(text, ":>", -1);
    bool has_pin = words[2] != NULL;
    return json_make("{`from_node`:`%s`,`from_pin`:`%s`,`to_node`:`%s`,`to_pin`:`in`}", words[0],
                     has_pin ? words[1] : "out", words[has_pin ? 2 : 1]);
}

const json_t *rig_graph(Rig *rig, const char *nodes, const char *edges, const char *input) {
    g_autoptr(json_t) document = pipeline_make("own", "");
    json_t *spec = json_at(document, "spec"), *node;
    json_object_set_new(spec, "nodes", json_make("[%s]", nodes));
    g_autoptr(json_t) pins =
        json_make("{`input_pins`:[`in`],`output_pins`:[`out`,`true`,`false`]}");
    size_t index;
    json_array_foreach (json_at(spec, "nodes"), index, node)
        json_object_update_missing(node, pins);
    g_auto(GStrv) list = g_strsplit(edges, " ", -1);
    for (char **edge = list; *edge; edge++)
        json_array_append_new(json_at(spec, "edges"), edge_make(*edge));
    g_autofree char *text = json_format(document);
    return checked(api_post(rig->engine, "/v1/run", "{`document`:%s,`input`:%s}", text, input));
}

const json_t *rig_last_refusal(Rig *rig) {
    return json_at(api_get(rig->engine, "/v1/refusals?limit=1")->json, "rows.0");
}

const char *rig_message(const json_t *reply) {
    const char *message = json_text(json_at(reply, "error.message"));
    return message ? message : "";
}

char *rig_files(const Rig *rig) {
    return g_build_filename(rig->engine->home, "projects/default/files", NULL);
}
