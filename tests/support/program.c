#include "tests/support/program.h"

const char *box_install(TestEngine *engine, const char *spec) {
    const char *folder = scratch_folder();
    g_autoptr(json_t) manifest =
        json_make("{`apiVersion`:`cordon/v1`,`kind`:`Program`,`metadata`:{`name`:`box`,"
                  "`version`:`1.0.0`},`spec`:{`command`:[`/bin/sh`,`-c`]%s}}",
                  spec);
    g_autofree char *text = json_format(manifest), *path = write_file(folder, "box.json", text);
    g_free(write_file(folder, "in/note", "noted\n"));
    g_autofree char *out = g_build_filename(folder, "out", NULL);
    assert_int_equal(g_mkdir_with_parents(out, 0700), 0);
    api_change(engine, "default", "{`op`:`install`,`path`:`%s`}", path);
    return folder;
}

const Process *box_run(TestEngine *engine, const char *script, ...) {
    g_autofree char *text = NULL;
    FORMAT_QUOTED(text, script);
    g_autofree char *word = g_shell_quote(text);
    return cordon(engine, "exec box %s", word);
}

Process *box_start(TestEngine *engine, const char *script, ...) {
    g_autofree char *text = NULL;
    FORMAT_QUOTED(text, script);
    g_autofree char *word = g_shell_quote(text);
    return cordon_start(engine, "exec box %s", word);
}

const json_t *refusal_rows(TestEngine *engine) {
    return json_at(api_get(engine, "/v1/refusals")->json, "rows");
}
