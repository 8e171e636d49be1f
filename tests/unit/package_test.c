// Reading bundle folders, hub packages and programs.
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "engine/bundle/package.h"
#include "engine/bundle/wasm.h"
#include "tests/support/bundle.h"

static const char *sample(void) {
    return bundle_write(
        &(BundleSketch){"crm", .hosts = "api.crm.test", .nodes = NODE_FETCH, .credential = true});
}

static char *write_json(const char *folder, const char *name, const json_t *document) {
    g_autofree char *text = json_format(document);
    return write_file(folder, name, text);
}

static void assert_unreadable(const char *path, const char *cause) {
    g_autoptr(Error) error = NULL;
    if (package_read(path, &error))
        fail_msg("it was read, in spite of: %s", cause);
    assert_contains(error->message, path);
    assert_contains(error->message, cause);
}

typedef struct {
    const char *object, *patch, *cause;
} Fault;

static char *write_faulty(const char *folder, const char *name, const json_t *sound,
                          const Fault *fault) {
    g_autoptr(json_t) document = json_deep_copy(sound);
    json_object_update_new(*fault->object ? json_at(document, fault->object) : document,
                           json_make("%s", fault->patch));
    return write_json(folder, name, document);
}

#define NODE "spec.nodes.0"

static void each_fault_in_a_manifest_names_its_field_and_cause(G_GNUC_UNUSED void **state) {
    static const Fault faults[] = {
        {"", "{`apiVersion`:`v2`}", "definition.json: apiVersion: must be"},
        {"spec", "{`host`:[]}", "'host' is an unknown field; did you mean 'hosts'?"},
        {"spec", "{`title`:` `}", "spec.title: ' ' must not be blank"},
        {"spec", "{`version`:`1.0`}", "spec.version: '1.0' must be three numbers"},
        {"spec", "{`package`:`other`}", "metadata.name: must equal spec.package"},
        {"spec", "{`hosts`:`a.test`}", "spec.hosts: must be a list"},
        {"spec", "{`hosts`:[`a.test`,`API.test`]}", "hosts[1]: 'API.test' must be in lower case"},
        {"spec", "{`hosts`:[`https://a.test`]}", "without scheme, port or path"},
        {"spec", "{`hosts`:[`*.com`]}", "two or more labels"},
        {"spec", "{`hosts`:[`a.*.test`]}", "wildcard only as its first label"},
        {"spec", "{`hosts`:[`a.test\\u0000.b.test`]}", "NUL"},
        {"spec", "{`hosts`:[`a.test`,`a.test`]}", "'a.test' is listed twice"},
        {"spec", "{`nodes`:[]}", "at least one node"},
        {"spec", "{`icon`:`icon.svg`}", "icon: the file 'icon.svg' is not in the package"},
        {"spec.functions", "{`main`:`functions/../../x`}", "leads outside the package"},
        {"spec.functions", "{`main`:`/etc/hostname`}", "leads outside the package"},
        {"spec.functions", "{`main`:`gone.json`}", "functions.main: the file 'gone.json' is not"},
        {"spec.functions", "{`spare`:`functions/main.zf.json`}", "spare: no node or hook runs it"},
        {NODE, "{`source`:`x`}", "spec.nodes[0]: 'source' is an unknown field"},
        {NODE, "{`run`:null}", "run: is missing"},
        {NODE, "{`run`:{`function`:`main`,`export`:`f`}}", "either {function} or {module, export}"},
        {NODE, "{`run`:{`function`:`gone`}}", "'gone' is not declared in spec.functions"},
        {NODE, "{`lifecycle`:{}}", "only a trigger may have hooks"},
        {NODE, "{`trigger`:{`type`:`cron`}}", "input_pins: a trigger has none"},
        {NODE, "{`uses_credentials`:[`gone`]}", "not declared in spec.credentials"},
        {NODE ".definition", "{`dsl_flags`:[]}", "needs its config_key, 'credential_id'"},
        {NODE ".definition", "{`layout`:[{`row`:[`gone`]}]}", "there is no field 'gone'"},
        {NODE ".definition.config_schema.properties", "{`new`:{}}", "'new' needs an entry"},
    };
    const char *folder = sample();
    g_autoptr(Package) sound = package_read(folder, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_free(write_faulty(folder, "definition.json", sound->manifest, &faults[i]));
        assert_unreadable(folder, faults[i].cause);
    }
}

static void an_unknown_key_of_a_form_field_is_only_a_warning(G_GNUC_UNUSED void **state) {
    const char *folder = sample();
    g_autoptr(Package) sound = package_read(folder, NULL);
    g_autofree char *manifest = write_faulty(folder, "definition.json", sound->manifest,
                                             &(Fault){NODE ".definition.fields.0", "{`glow`:1}"});
    g_autoptr(Package) package = package_read(manifest, NULL);
    assert_contains(package->warnings->pdata[0], "'glow'");
}

static void broken_oversized_and_special_files_are_named(G_GNUC_UNUSED void **state) {
    const char *folder = sample();
    g_autofree char *extra = g_build_filename(folder, "functions", "extra", NULL);
    assert_int_equal(symlink("main.zf.json", extra), 0);
    assert_unreadable(folder, "functions/extra: is a symlink");
    unlink(extra);
    assert_int_equal(mkfifo(extra, 0600), 0);
    assert_unreadable(folder, "functions/extra: is a special file");
    assert_unreadable(extra, "neither a folder nor a regular file");
    unlink(extra);

    g_autofree char *function = write_file(folder, "functions/main.zf.json", "{\n  nonsense");
    assert_unreadable(folder, "functions/main.zf.json:2:");
    assert_int_equal(truncate(function, 1 << 30), 0);
    assert_unreadable(folder, "past its limit of 256 MiB");
    unlink(function);
    g_autofree char *manifest = write_file(folder, "definition.json", "");
    assert_int_equal(truncate(manifest, (4 << 20) + 1), 0);
    assert_unreadable(folder, "larger than a manifest may be");
    assert_unreadable(scratch_folder(), "is not a bundle's folder");
}

static void a_byte_order_mark_and_crlf_are_read_like_clean_text(G_GNUC_UNUSED void **state) {
    const char *folder = sample();
    g_autoptr(Package) clean = package_read(folder, NULL);
    g_autofree char *pretty = json_format_pretty(clean->manifest);
    g_autoptr(GString) text = g_string_append(g_string_new("\xef\xbb\xbf"), pretty);
    g_string_replace(text, "\n", "\r\n", 0);
    g_free(write_file(folder, "definition.json", text->str));
    g_autoptr(Package) saved = package_read(folder, NULL);
    assert_true(json_equal(saved->manifest, clean->manifest));
}

// The expected digest was computed apart, with Python's hashlib. By strcmp, "a.b" would come first.
static void the_digest_orders_files_segment_by_segment(G_GNUC_UNUSED void **state) {
    g_autoptr(GPtrArray) tree = tree_new();
    tree_add(tree, "a.b", g_bytes_new("two", 3));
    tree_add(tree, "a//b", g_bytes_new("one", 3));
    tree_add(tree, "empty", g_bytes_new(NULL, 0));
    g_autoptr(GBytes) archive = tree_pack(tree);
    g_autofree char *digest = tree_digest(archive);
    assert_string_equal(digest,
                        "sha256:673253ada4f87086dcba5f565c80c05e8e883707190c65c7b27a54153047f1ce");
}

static void stored_bytes_load_only_while_they_match_their_digest(G_GNUC_UNUSED void **state) {
    g_autoptr(Package) package = package_read(sample(), NULL);
    g_autoptr(Package) loaded = package_load(package->archive, package->digest, NULL);
    assert_non_null(package_node(loaded, "x.crm.job.run")->entries[ENTRY_RUN].function->pipeline);

    GByteArray *copy = g_bytes_unref_to_array(g_bytes_ref(package->archive));
    copy->data[copy->len - 1] ^= 1;
    g_autoptr(GBytes) altered = g_byte_array_free_to_bytes(copy);
    g_autoptr(Error) error = NULL;
    assert_null(package_load(altered, package->digest, &error));
    assert_contains(error->message, "no longer match");
}

static json_t *hub_document(const Package *package) {
    json_t *document = json_make(
        "{`apiVersion`:`zebflow.com/v1`,`kind`:`HubPackage`,`metadata`:{`name`:`acme.crm`,"
        "`version`:`1.0.0`},`spec`:{`asset_kind`:`node_bundle`,`publisher_id`:`acme`,`files`:[]}}");
    for (guint i = 0; i < package->files->len; i++) {
        const PackageFile *file = package->files->pdata[i];
        size_t size = g_bytes_get_size(file->bytes);
        g_autofree char *content = g_base64_encode(g_bytes_get_data(file->bytes, NULL), size);
        json_array_append_new(json_at(document, "spec.files"),
                              json_make("{`rel_path`:`%s`,`kind`:`asset`,`size_bytes`:%zu,"
                                        "`encoding`:`base64`,`content`:`%s`}",
                                        file->path, size, content));
    }
    return document;
}

static void a_hub_package_has_its_folders_digest_and_shows_its_effects(G_GNUC_UNUSED void **state) {
    g_autoptr(Package) folder = package_read(sample(), NULL);
    g_autoptr(json_t) hub = hub_document(folder);
    json_array_append_new(json_at(hub, "spec.files"),
                          json_make("{`rel_path`:`big.bin`,`kind`:`asset`,`size_bytes`:9,"
                                    "`artifact`:{`sha256`:`%064d`}}",
                                    0));
    g_autofree char *path = write_faulty(
        scratch_folder(), "crm.json", hub,
        &(Fault){"spec", "{`active_pipelines`:[`functions/main.zf.json`,`gone.json`],"
                         "`project_initialization`:{`initial_data`:[{`engine`:`sqlite`,"
                         "`path`:`seed.sql`,`statement_count`:2}]}}"});
    g_autoptr(Package) package = package_read(path, NULL);
    assert_string_equal(package->digest, folder->digest);
    assert_contains(package->effects->pdata[0], "it uses http.response.fetch and trigger.function");
    assert_contains(package->effects->pdata[2], "initial data into sqlite from seed.sql");
    assert_int_equal(package->not_reviewed->len, 3);
    assert_contains(package->not_reviewed->pdata[0], "big.bin");
    assert_contains(package->not_reviewed->pdata[1], "gone.json");
}

static void each_fault_in_a_hub_package_names_its_file(G_GNUC_UNUSED void **state) {
    static const Fault faults[] = {
        {"spec", "{`asset_kind`:`template`}", "is not node_bundle"},
        {"metadata", "{`version`:null}", "metadata.version: is missing"},
        {"spec.files.1", "{`rel_path`:`../out`}", "leads outside the package"},
        {"spec.files.1", "{`rel_path`:`definition.json/`}", "listed twice"},
        {"spec.files.1", "{`size_bytes`:1}", "(functions/main.zf.json): size_bytes: is 1"},
        {"spec.files.1", "{`content`:`e3 0`}", "not padded, standard base64"},
        {"spec.files.1", "{`content`:null}", "either content or artifact"},
        {"spec.files.0", "{`rel_path`:`other.json`}", "holds no definition.json"},
    };
    g_autoptr(Package) package = package_read(sample(), NULL);
    g_autoptr(json_t) hub = hub_document(package);
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_autofree char *path = write_faulty(scratch_folder(), "crm.json", hub, &faults[i]);
        assert_unreadable(path, faults[i].cause);
    }
}

static json_t *program_manifest(void) {
    return json_make("{`apiVersion`:`cordon/v1`,`kind`:`Program`,`metadata`:{`name`:`notes`,"
                     "`version`:`1.0.0`},`spec`:{`command`:[`sh`,`-v`],`read`:[`.`],"
                     "`hosts`:[` API.Notes.test. `,`api.notes.test`,`B\\u00fccher.test`],"
                     "`secrets`:{`KEY`:`notes.api_key`}}}");
}

static void a_program_is_resolved_through_its_script_and_stored_so(G_GNUC_UNUSED void **state) {
    const char *folder = scratch_folder();
    g_autofree char *script = write_file(folder, "tool/bin/serve", "#!/usr/bin/env -S sh -e\n");
    assert_int_equal(chmod(script, 0700), 0);
    g_free(write_file(folder, "tool/lib/data", ""));
    g_free(write_file(folder, "tool/private", ""));
    g_autoptr(json_t) manifest = program_manifest();
    g_autofree char *path = write_faulty(folder, "notes.json", manifest,
                                         &(Fault){"spec", "{`command`:[`tool/bin/serve`,`-v`]}"});
    g_autoptr(Package) read = package_read(path, NULL);
    g_autoptr(Package) package = package_load(read->archive, read->digest, NULL);
    const Program *program = package->program;
    assert_string_equal(program->command[0], script);
    assert_string_equal(program->command[1], "-v");
    assert_true(g_str_has_suffix(program->interpreter, "sh"));
    assert_int_equal(g_strv_length(program->runtime), 2);
    assert_true(g_str_has_suffix(program->runtime[1], "tool/lib"));
    assert_string_equal(program->read[0], folder);
    assert_string_equal(package->hosts[0], "api.notes.test");
    assert_string_equal(package->hosts[1], "xn--bcher-kva.test");
    assert_null(package->hosts[2]);
    assert_string_equal(((const ProgramSecret *)program->secrets->pdata[0])->field, "api_key");
}

static void each_fault_in_a_programs_manifest_names_its_field(G_GNUC_UNUSED void **state) {
    static const Fault faults[] = {
        {"spec", "{`command`:[]}", "spec.command: must start with"},
        {"spec", "{`command`:`sh -v`}", "spec.command: must be a list"},
        {"spec", "{`command`:[`no-such-tool`]}", "'no-such-tool' is not on the engine's PATH"},
        {"spec", "{`write`:[`gone`]}", "spec.write[0]"},
        {"spec", "{`hosts`:[`a.test:443`]}", "ports are not restricted"},
        {"spec", "{`hosts`:[`a.test`,`https://b.test/`]}",
         "spec.hosts[1]: 'https://b.test/': an entry is a host, not a URL; write 'b.test'"},
        {"spec", "{`hosts`:[`a.test/widgets`]}", "only hosts are matched"},
        {"spec", "{`hosts`:[`a!b.test`]}", "only letters"},
        {"spec", "{`env`:[`KEY`]}", "'KEY' is also set by spec.secrets"},
        {"spec", "{`env`:[`A=1`]}", "without a value"},
        {"spec", "{`secrets`:{`KEY`:`notes`}}", "must be CREDENTIAL.FIELD"},
        {"", "{`resolved`:{}}", "'resolved' is an unknown field"},
        {"metadata", "{`name`:`../x`}", "metadata.name"},
    };
    g_autoptr(json_t) manifest = program_manifest();
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_autofree char *path = write_faulty(scratch_folder(), "notes.json", manifest, &faults[i]);
        assert_unreadable(path, faults[i].cause);
    }
}

static void
a_module_that_cannot_be_instantiated_is_told_from_its_sections(G_GNUC_UNUSED void **state) {
#define MODULE(sections) "\0asm\1\0\0\0" sections, sizeof("\0asm\1\0\0\0" sections) - 1
    static const struct {
        const char *bytes;
        size_t size;
        const char *obstacle;
    } modules[] = {
        {MODULE("\1\4\1\x60\0\0"), "none"},
        {MODULE("\2\1\0"), "none"},
        {MODULE("\0\2\1\2"
                "\1\4\1\x60\0\0"
                "\2\7\1\1e\1f\0\0"),
         "has imports"},
        {MODULE("\1\xff\xff\xff\xff\x7f"), "is not a WASM module"},
        {"(module)", 8, "is not a WASM module"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(modules); i++) {
        g_autoptr(GBytes) bytes = g_bytes_new_static(modules[i].bytes, modules[i].size);
        const char *obstacle = wasm_obstacle(bytes);
        assert_true(g_str_has_prefix(obstacle ? obstacle : "none", modules[i].obstacle));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_fault_in_a_manifest_names_its_field_and_cause),
        cmocka_unit_test(an_unknown_key_of_a_form_field_is_only_a_warning),
        cmocka_unit_test(broken_oversized_and_special_files_are_named),
        cmocka_unit_test(a_byte_order_mark_and_crlf_are_read_like_clean_text),
        cmocka_unit_test(the_digest_orders_files_segment_by_segment),
        cmocka_unit_test(stored_bytes_load_only_while_they_match_their_digest),
        cmocka_unit_test(a_hub_package_has_its_folders_digest_and_shows_its_effects),
        cmocka_unit_test(each_fault_in_a_hub_package_names_its_file),
        cmocka_unit_test(a_program_is_resolved_through_its_script_and_stored_so),
        cmocka_unit_test(each_fault_in_a_programs_manifest_names_its_field),
        cmocka_unit_test(a_module_that_cannot_be_instantiated_is_told_from_its_sections),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
