// A bundle's WASM nodes, from install to answer.
#include "tests/support/rig.h"

#define ABI                          \
    "(memory (export \"memory\") 1)" \
    "(func (export \"zebflow_alloc\") (param i32) (result i32) i32.const 64)"
#define ENTRY(body) "(func (export \"go\") (param i32 i32) (result i64) " body ")"
#define ECHO ENTRY("(i64.or (i64.const 0x4000000000) (i64.extend_i32_u (local.get 1)))")

static void install_module(Rig *rig, const char *kind, const char *fields) {
    const char *folder = scratch_folder();
    g_autoptr(json_t) manifest = json_make(
        "{`apiVersion`:`zebflow.com/v1`,`kind`:`NodeBundle`,"
        "`metadata`:{`name`:`score`,`version`:`1.0.0`},"
        "`spec`:{`package`:`score`,`version`:`1.0.0`,`title`:`Score`,`description`:`Scores.`,"
        "`modules`:{`core`:{`path`:`core.wasm`,`abi`:`zebflow-wasm-json-v1`}},"
        "`nodes`:[{`kind`:`%s`,`title`:`Score`,`description`:`Scores.`,"
        "`run`:{`module`:`core`,`export`:`go`},"
        "`definition`:{`input_pins`:[`in`],`output_pins`:[`out`]}}]}}",
        kind);
    g_autofree char *text = json_format(manifest);
    g_free(write_file(folder, "definition.json", text));
    g_autofree char *module = g_strdup_printf("(module %s)", fields);
    g_autofree char *source = write_file(scratch_folder(), "core.wat", module);
    g_autofree char *binary = g_build_filename(folder, "core.wasm", NULL);
    g_autoptr(Process) assembler =
        process_start((const char *[]){"wat2wasm", source, "-o", binary, NULL}, NULL);
    assert_exit(process_wait(assembler), 0);
    api_change(rig->engine, "default", "{`op`:`install`,`path`:`%s`}", folder);
}

static void a_module_gets_config_input_and_context_in_both_generations(void **state) {
    Rig *rig = *state;
    install_module(rig, "x.score.row.rate", ABI ECHO);
    assert_json(rig_node(rig, "x.score.row.rate", "`k`:2", "{`n`:1}"),
                "{`payload`:{`n`:1,`row`:{`config`:{`k`:2},`input`:{`n`:1},"
                "`context`:{`project`:`default`}}}}");
    install_module(rig, "n.x.score.rate", ABI ECHO);
    assert_json(rig_node(rig, "n.x.score.rate", "", "{`n`:1}"), "{`payload`:{`input`:{`n`:1}}}");
}

static void wasm_is_capability_zero_so_any_import_fails_to_instantiate(void **state) {
    Rig *rig = *state;
    install_module(rig, "x.score.row.rate", "(import \"wasi\" \"fd_write\" (func))" ABI ECHO);
    assert_ended_by(rig_node(rig, "x.score.row.rate", "", "{}"), "FW_NODE_WASM_INSTANTIATE");
}

static void a_module_that_spins_is_ended(void **state) {
    Rig *rig = *state;
    rig_patch(rig, "timeoutMs", "50");
    install_module(rig, "x.score.row.rate", ABI ENTRY("(loop br 0) i64.const 0"));
    assert_refused(rig_node(rig, "x.score.row.rate", "", "{}"), "limit_exceeded");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_module_gets_config_input_and_context_in_both_generations),
        RIG_TEST(wasm_is_capability_zero_so_any_import_fails_to_instantiate),
        RIG_TEST(a_module_that_spins_is_ended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
