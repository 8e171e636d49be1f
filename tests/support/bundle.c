#include "tests/support/bundle.h"

#include "base/text.h"

json_t *pipeline_make(const char *id, const char *nodes) {
    json_t *list = json_make("[{`id`:`start`,`kind`:`trigger.function`,`input_pins`:[]}%s%s]",
                             *nodes ? "," : "", nodes);
    json_t *edges = json_array();
    size_t index;
    json_t *node;
    json_array_foreach (list, index, node) {
        g_autoptr(json_t) defaults =
            json_make("{`id`:`n%zu`,`input_pins`:[`in`],`output_pins`:[`out`]}", index);
        json_object_update_missing(node, defaults);
        if (index > 0)
            json_array_append_new(
                edges, json_make("{`from_node`:`%s`,`from_pin`:`out`,`to_node`:`%s`,`to_pin`:`in`}",
                                 json_member_text(json_array_get(list, index - 1), "id"),
                                 json_member_text(node, "id")));
    }
    return json_pack("{ss ss s{ss} s{ss so so}}", "apiVersion", "zebflow.com/v1", "kind",
                     "Pipeline", "metadata", "name", id, "spec", "id", id, "nodes", list, "edges",
                     edges);
}

static void add_config_key(const json_t *definition, const char *key) {
    json_object_set_new(json_at(definition, "config_schema.properties"), key, json_object());
    json_array_append_new(
        json_at(definition, "fields"),
        json_make("{`name`:`%s`,`label`:`Label`,`type`:`text`,`help`:`Help.`}", key));
    json_array_append_new(json_at(definition, "dsl_flags"),
                          json_make("{`flag`:`--%s`,`config_key`:`%s`,`description`:`Help.`,"
                                    "`kind`:`scalar`,`required`:false}",
                                    key, key));
}

static json_t *manifest_make(const BundleSketch *sketch) {
    const char *version = sketch->version ? sketch->version : "1.0.0";
    g_autofree char *token = g_strdelimit(g_strdup(sketch->name), "-", '_');
    json_t *manifest = json_make(
        "{`apiVersion`:`zebflow.com/v1`,`kind`:`NodeBundle`,"
        "`metadata`:{`name`:`%s`,`version`:`%s`},"
        "`spec`:{`package`:`%s`,`version`:`%s`,`title`:`Sample`,`description`:`A sample.`,"
        "`functions`:{`main`:`functions/main.zf.json`},`nodes`:[{`kind`:`x.%s.job.run`,"
        "`title`:`Job`,`description`:`Does the job.`,`run`:{`function`:`main`},`definition`:{"
        "`input_pins`:[`in`],`output_pins`:[`out`,`error`],`fields`:[],`dsl_flags`:[],"
        "`config_schema`:{`type`:`object`,`properties`:{}}}}]}}",
        sketch->name, version, sketch->name, version, token);
    json_t *spec = json_at(manifest, "spec"), *node = json_at(spec, "nodes.0");
    g_auto(GStrv) hosts = text_split_list(sketch->hosts ? sketch->hosts : "");
    json_object_set_new(spec, "hosts", json_of_strv((const char *const *)hosts));
    add_config_key(json_at(node, "definition"), "url");
    add_config_key(json_at(node, "definition"), "key");
    add_config_key(json_at(node, "definition"), "value");
    if (sketch->credential) {
        add_config_key(json_at(node, "definition"), "credential_id");
        json_object_set_new(node, "uses_credentials", json_make("[`api`]"));
        json_object_set_new(
            spec, "credentials",
            json_make("[{`kind`:`api`,`title`:`API`,`description`:`A token.`,"
                      "`config_key`:`credential_id`,`placeholders`:{`TOKEN`:`token`},"
                      "`fields`:[{`key`:`token`,`label`:`Token`,`type`:`password`}]}]"));
    }
    return manifest;
}

static void write_document(const char *folder, const char *name, json_t *document) {
    g_autofree char *text = json_format_pretty(document);
    g_free(write_file(folder, name, text));
    json_decref(document);
}

const char *bundle_write(const BundleSketch *sketch) {
    const char *folder = scratch_folder();
    write_document(folder, "definition.json", manifest_make(sketch));
    write_document(folder, "functions/main.zf.json",
                   pipeline_make("main", sketch->nodes ? sketch->nodes : ""));
    return folder;
}

const char *bundle_install(TestEngine *engine, const BundleSketch *sketch) {
    const char *folder = bundle_write(sketch);
    api_change(engine, "default", "{`op`:`install`,`path`:`%s`}", folder);
    return folder;
}
