// File nodes and scripts' local fetch stay beneath their folder.
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/rig.h"

#define NODE_GET "{`kind`:`fs.file.get`,`config`:{`from`:`{{ input.function.key }}`}}"

static const json_t *local_fetch(Rig *rig, const char *path) {
    g_autofree char *input = g_strdup_printf("{`path`:`%s`}", path);
    return rig_node(
        rig, "n.script",
        "`source`:`const r = await fetch(input.path); return [r.status, await r.text()]`", input);
}

static void put_project_file(Rig *rig, const char *name, const char *text) {
    g_autofree char *files = rig_files(rig);
    g_free(write_file(files, name, text));
}

static void files_are_put_got_listed_and_deleted_in_0_11(void **state) {
    Rig *rig = *state;
    assert_json(
        rig_node(rig, "fs.file.put", "`filename`:`a.txt`,`text`:`one`", "{}"),
        "{`payload`:{`file`:{`path`:`uploads/a.txt`,`size`:3,`content_type`:`text/plain`}}}");
    assert_ended_by(rig_node(rig, "fs.file.put", "`filename`:`a.txt`,`text`:`two`", "{}"),
                    "FW_NODE_FS_FILE_PUT_CONFLICT");
    assert_ran(
        rig_node(rig, "fs.file.put", "`filename`:`a.txt`,`text`:`two`,`on_conflict`:`skip`", "{}"));
    assert_ran(rig_node(rig, "fs.file.put", "`filename`:`b.txt`,`from`:`uploads/a.txt`", "{}"));
    assert_json(rig_node(rig, "fs.file.get", "`from`:`uploads/b.txt`", "{}"),
                "{`payload`:{`file`:{`content`:`one`}}}");
    assert_json(
        rig_node(rig, "fs.folder.list", "`from`:`uploads/`", "{}"),
        "{`payload`:{`folder`:{`count`:2,`items`:[{`path`:`uploads/a.txt`},{`path`:`uploads/b.txt`}]}}}");
    assert_ended_by(rig_node(rig, "fs.file.delete", "`from`:`uploads`", "{}"),
                    "FW_NODE_FS_FILE_DELETE_FILE");
    assert_json(rig_node(rig, "fs.file.delete", "`from`:`uploads`,`recursive`:true", "{}"),
                "{`payload`:{`file`:{`ref`:`uploads`,`deleted`:true}}}");
    assert_ended_by(rig_node(rig, "fs.file.get", "`from`:`uploads/a.txt`", "{}"),
                    "FW_NODE_FS_FILE_GET_NOT_FOUND");
}

static void files_are_put_got_listed_and_deleted_in_0_10(void **state) {
    Rig *rig = *state;
    assert_ran(rig_node(rig, "n.fs.put", "`path`:`old/a.bin`,`base64`:`/wA`", "{}"));
    assert_json(rig_node(rig, "n.fs.get", "`path`:`old/a.bin`,`encoding`:`base64`", "{}"),
                "{`payload`:{`fs`:{`operation`:`get`,`object`:{`size`:2,`base64`:`/wA=`}}}}");
    assert_contains(rig_message(rig_node(rig, "n.fs.get", "`path`:`old/a.bin`", "{}")),
                    "not UTF-8");
    assert_json(rig_node(rig, "n.fs.list", "`prefix`:`old`", "{}"),
                "{`payload`:{`fs`:{`count`:1}}}");
    assert_json(rig_node(rig, "n.fs.delete", "`path`:`old`", "{}"),
                "{`payload`:{`fs`:{`deleted`:true}}}");
    assert_json(rig_node(rig, "n.fs.delete", "`path`:`old`", "{}"),
                "{`payload`:{`fs`:{`deleted`:false}}}");
}

static void file_nodes_stay_inside_their_project(void **state) {
    Rig *rig = *state;
    const char *outside = scratch_folder();
    g_autofree char *kept = write_file(outside, "kept.txt", "kept");
    put_project_file(rig, "inside.txt", "inside");
    g_autofree char *files = rig_files(rig);
    g_autofree char *link = g_build_filename(files, "door", NULL);
    assert_return_code(symlink(outside, link), 0);

    assert_refused(rig_node(rig, "fs.file.get", "`from`:`../files/inside.txt`", "{}"),
                   "path_denied");
    assert_refused(rig_node(rig, "fs.file.get", "`from`:`/inside.txt`", "{}"), "path_denied");
    assert_refused(rig_node(rig, "fs.file.get", "`from`:`door/kept.txt`", "{}"), "path_denied");
    assert_refused(rig_node(rig, "fs.file.put", "`path`:`door/new/a`,`text`:`x`", "{}"),
                   "path_denied");
    assert_refused(rig_node(rig, "fs.folder.list", "`from`:`door`", "{}"), "path_denied");
    assert_refused(rig_node(rig, "n.fs.delete", "`path`:`door/kept.txt`", "{}"), "path_denied");
    assert_refused(rig_node(rig, "n.fs.delete", "`path`:`.`", "{}"), "path_denied");
    assert_ran(rig_node(rig, "n.fs.delete", "`path`:`door`", "{}"));
    assert_true(g_file_test(kept, G_FILE_TEST_EXISTS));
}

static void a_script_fetches_inside_one_project_and_a_refused_path_is_never_a_404(void **state) {
    Rig *rig = *state;
    put_project_file(rig, "data/note.txt", "hello");
    g_autofree char *files = rig_files(rig);
    g_autofree char *fifo = g_build_filename(files, "fifo", NULL);
    assert_return_code(mkfifo(fifo, 0600), 0);
    assert_json(local_fetch(rig, "/data/note.txt"), "{`payload`:[200,`hello`]}");
    assert_json(local_fetch(rig, "/data/none.txt"), "{`payload`:[404,``]}");
    assert_refused(local_fetch(rig, "/../none.txt"), "path_denied");
    assert_refused(local_fetch(rig, "/fifo"), "path_denied");
    assert_contains(
        json_text(json_at(rig_node(rig, "n.script",
                                   "`source`:`return fetch('/../x').catch(e => e.message)`", "{}"),
                          "payload")),
        "local fetch denied");

    rig_patch(rig, "localFetchRoot", "data");
    assert_json(local_fetch(rig, "/note.txt"), "{`payload`:[200,`hello`]}");
    rig_patch(rig, "localFetchRoot", NULL);

    g_autofree char *large = g_strnfill(300 << 10, 'x');
    put_project_file(rig, "large.txt", large);
    assert_contains(rig_message(local_fetch(rig, "/large.txt")), "maxOutputBytes");
}

static void a_bundle_has_its_own_folder_and_further_paths_by_grant(void **state) {
    Rig *rig = *state;
    rig_install(
        rig,
        &(BundleSketch){
            "writer", .nodes = NODE_SCRIPT(
                          "return {__zf_files: [{name: 'own.txt', data: 'mine'}], __signal: 1}")});
    rig_install(rig, &(BundleSketch){"reader", .nodes = NODE_GET});
    assert_int_equal(json_object_size(json_at(rig_run(rig, "writer", ""), "payload.job")), 0);
    rig_install(rig, &(BundleSketch){"writer", "2.0.0", .nodes = NODE_GET});
    assert_json(rig_run(rig, "writer", "`key`:`files/own.txt`"),
                "{`payload`:{`job`:{`content`:`mine`}}}");
    assert_ended_by(rig_run(rig, "reader", "`key`:`files/own.txt`"),
                    "FW_NODE_FS_FILE_GET_NOT_FOUND");

    put_project_file(rig, "shared/a.txt", "theirs");
    put_project_file(rig, "shared-too/a.txt", "hidden");
    assert_refused(rig_run(rig, "reader", "`key`:`shared/a.txt`"), "path_denied");
    assert_json(rig_last_refusal(rig), "{`bundle`:`reader`,`subject`:`shared/a.txt`}");
    rig_rule(rig, "grant", "reader", "path", "shared");
    assert_json(rig_run(rig, "reader", "`key`:`shared/a.txt`"),
                "{`payload`:{`job`:{`content`:`theirs`}}}");
    assert_refused(rig_run(rig, "reader", "`key`:`shared-too/a.txt`"), "path_denied");

    g_autofree char *files = rig_files(rig);
    g_autofree char *link = g_build_filename(files, "shared/link", NULL);
    assert_return_code(symlink("../shared-too/a.txt", link), 0);
    assert_refused(rig_run(rig, "reader", "`key`:`shared/link`"), "path_denied");
}

// NULL where there is none.
static char *find_home(const Rig *rig, const char *prefix) {
    g_autofree char *path = g_build_filename(rig->engine->home, "projects/default/bundles", NULL);
    g_autoptr(GDir) homes = g_dir_open(path, 0, NULL);
    for (const char *name; (name = g_dir_read_name(homes));)
        if (g_str_has_prefix(name, prefix))
            return g_build_filename(path, name, NULL);
    return NULL;
}

static bool has_home(const Rig *rig, const char *prefix) {
    g_autofree char *home = find_home(rig, prefix);
    return home != NULL;
}

static void what_a_removed_bundle_kept_never_passes_to_the_next_of_its_name(void **state) {
    Rig *rig = *state;
    static const BundleSketch keeper = {
        "keeper", .nodes =
                      "{`kind`:`fs.file.put`,`config`:{`path`:`a`,`text`:`a`,`on_conflict`:"
                      "`{{ input.function.key }}`}},{`kind`:`kv.entry.put`,`config`:{`key`:`a`}}"};
    rig_install(rig, &keeper);
    assert_ran(rig_run(rig, "keeper", "`key`:`error`"));
    assert_true(has_home(rig, "keeper@"));
    rig_restart(rig);
    assert_ended_by(rig_run(rig, "keeper", "`key`:`error`"), "FW_NODE_FS_FILE_PUT_CONFLICT");
    assert_json(rig_run(rig, "keeper", "`key`:`skip`"), "{`payload`:{`job`:{`replaced`:true}}}");

    api_change(rig->engine, "default", "{`op`:`remove`,`bundle`:`keeper`}");
    wait_until(!has_home(rig, "keeper@"));
    rig_install(rig, &keeper);
    assert_json(rig_run(rig, "keeper", "`key`:`error`"), "{`payload`:{`job`:{`replaced`:false}}}");
}

static void a_withheld_filesystem_is_refused_when_a_script_uses_it(void **state) {
    Rig *rig = *state;
    rig_install(rig, &(BundleSketch){"maybe", .nodes = NODE_SCRIPT(
                                                  "if (input.function.key) await fetch('/a')")});
    api_change(rig->engine, "default", "{`op`:`withhold`,`bundle`:`maybe`,`value`:`filesystem`}");
    assert_ran(rig_run(rig, "maybe", ""));
    assert_refused(rig_run(rig, "maybe", "`key`:1"), "capability_denied");
}

static const json_t *hoard(Rig *rig, const char *verb, const char *path) {
    g_autofree char *config = g_strdup_printf("`value`:`%s`,`key`:`%s`", verb, path);
    return rig_run(rig, "hoarder", config);
}

static void a_bundles_folder_is_limited_and_empty_folders_count(void **state) {
    Rig *rig = *state;
    rig_install(
        rig,
        &(BundleSketch){
            "hoarder",
            .nodes = "{`kind`:`fs.file.put`,`config`:{`path`:`{{ input.function.key }}`,`text`:`x`,"
                     "`on_conflict`:`{{ input.function.value }}`}}"});
    assert_ran(hoard(rig, "error", "large"));
    // A sparse file leaves room for three more entries, and takes none on the disk.
    g_autofree char *home = find_home(rig, "hoarder@");
    g_autofree char *large = g_build_filename(home, "large", NULL);
    assert_return_code(truncate(large, (1 << 30) - 3 * 4096), 0);
    rig_restart(rig);

    const json_t *full = hoard(rig, "error", "a/b/c/d");
    assert_ended_by(full, "FW_NODE_FS_FILE_PUT_FULL");
    assert_contains(rig_message(full), "1 GiB");
    assert_ran(hoard(rig, "error", "a/b/c"));
    assert_ran(hoard(rig, "overwrite", "a/b/c"));
    assert_ran(hoard(rig, "skip", "a/b/c"));
    assert_ended_by(hoard(rig, "error", "d"), "FW_NODE_FS_FILE_PUT_FULL");
    assert_ran(hoard(rig, "overwrite", "large"));
    assert_ran(hoard(rig, "error", "d"));
}

static void deleting_makes_room_in_a_bundles_folder(void **state) {
    Rig *rig = *state;
    rig_install(
        rig,
        &(BundleSketch){
            "tidy",
            .nodes =
                "{`kind`:`fs.file.delete`,`config`:{`from`:`{{ input.function.value }}`,`recursive`:true}},"
                "{`kind`:`fs.file.put`,`config`:{`path`:`{{ input.function.key }}`,`text`:`x`}}"});
    assert_ran(rig_run(rig, "tidy", "`value`:`none`,`key`:`old/large`"));
    g_autofree char *home = find_home(rig, "tidy@");
    g_autofree char *large = g_build_filename(home, "old/large", NULL);
    assert_return_code(truncate(large, 1 << 30), 0);
    rig_restart(rig);
    assert_ended_by(rig_run(rig, "tidy", "`value`:`none`,`key`:`a`"), "FW_NODE_FS_FILE_PUT_FULL");
    assert_ran(rig_run(rig, "tidy", "`value`:`old`,`key`:`a`"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_are_put_got_listed_and_deleted_in_0_11),
        cmocka_unit_test(files_are_put_got_listed_and_deleted_in_0_10),
        cmocka_unit_test(file_nodes_stay_inside_their_project),
        cmocka_unit_test(a_script_fetches_inside_one_project_and_a_refused_path_is_never_a_404),
        cmocka_unit_test(a_bundle_has_its_own_folder_and_further_paths_by_grant),
        cmocka_unit_test(what_a_removed_bundle_kept_never_passes_to_the_next_of_its_name),
        cmocka_unit_test(a_withheld_filesystem_is_refused_when_a_script_uses_it),
        cmocka_unit_test(a_bundles_folder_is_limited_and_empty_folders_count),
        cmocka_unit_test(deleting_makes_room_in_a_bundles_folder),
    };
    return cmocka_run_group_tests(tests, rig_setup, rig_teardown);
}
