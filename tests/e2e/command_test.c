// n.run: a project's own script runs a command in the program sandbox.
#include "tests/support/rig.h"

// Runs `command`, which holds no quotes, under sh. The script's result is under payload.script.
static const json_t *run_shell(Rig *rig, const char *command) {
    g_autofree char *config = g_strdup_printf(
        "`source`:`return await n.run(['sh', '-c', '%s'], {stdin: 'fed'})`", command);
    return rig_node(rig, "javascript.script.run", config, "{}");
}

static const char *output_of(Rig *rig, const char *command) {
    const json_t *reply = run_shell(rig, command);
    assert_ran(reply);
    return json_text(json_at(reply, "payload.script.stdout"));
}

static void allow_commands(Rig *rig) {
    rig_patch(rig, "allowRun", "on");
    rig_patch(rig, "hostKillTimeoutMs", "60000");
}

static void a_command_runs_only_with_allow_run(void **state) {
    assert_contains(rig_message(run_shell(*state, "true")), "allowRun");
    allow_commands(*state);
    assert_json(run_shell(*state, "cat; echo oops >&2; exit 4"),
                "{`payload`:{`script`:{`status`:4,`stdout`:`fed`,`stderr`:`oops\\n`}}}");
}

static const json_t *run_with(Rig *rig, const char *arguments) {
    g_autofree char *config = g_strdup_printf("`source`:`return await n.run(%s)`", arguments);
    return json_at(rig_node(rig, "javascript.script.run", config, "{}"), "payload.script");
}

static void a_command_gets_input_that_holds_nul(void **state) {
    allow_commands(*state);
    assert_json(
        run_with(*state, "['xargs', '-0'], {stdin: ['a', 'b'].join(String.fromCharCode(0))}"),
        "{`stdout`:`a b\\n`}");
}

static void a_command_that_cannot_start_says_why(void **state) {
    allow_commands(*state);
    const json_t *result = run_with(*state, "['true', 'x'.repeat(4e6)]");
    assert_contains(json_member_text(result, "stderr"), "Argument list too long");
}

static void a_command_reads_the_projects_files_and_no_other_state(void **state) {
    Rig *rig = *state;
    allow_commands(rig);
    g_autofree char *files = rig_files(rig);
    g_free(write_file(files, "note", "noted"));
    assert_string_equal(output_of(rig, "cat note; touch new; ls . ../../.."),
                        "noted.:\nnote\n\n../../..:\nprojects\n");
}

static void the_danger_zone_lists_add_paths_and_variables(void **state) {
    Rig *rig = *state;
    allow_commands(rig);
    const char *folder = scratch_folder();
    g_free(write_file(folder, "note", "noted "));
    g_autofree char *command = g_strdup_printf(
        "cd %s && cat note && touch new && echo wrote; echo ${CORDON_HOME:+home}", folder);
    assert_string_equal(output_of(rig, command), "\n");
    rig_patch(rig, "allowReadPaths", folder);
    assert_string_equal(output_of(rig, command), "noted \n");
    rig_patch(rig, "allowWritePaths", folder);
    rig_patch(rig, "allowEnvKeys", "CORDON_HOME");
    assert_string_equal(output_of(rig, command), "noted wrote\nhome\n");
}

static void a_command_reaches_only_what_fetch_could(void **state) {
    Rig *rig = *state;
    allow_commands(rig);
    assert_contains(output_of(rig, "curl -s http://api.test/"), "allowNet");
    wait_until(rig_last_refusal(rig));
    assert_json(rig_last_refusal(rig), "{`host`:`api.test`,`bundle`:null}");
    rig_patch(rig, "allowNet", "on");
    assert_string_equal(output_of(rig, "curl -s http://api.test/"), "{\"ok\":true}");
}

static void an_endless_command_is_ended(void **state) {
    Rig *rig = *state;
    allow_commands(rig);
    assert_contains(rig_message(run_shell(rig, "yes")), "maxOutputBytes");
    rig_patch(rig, "hostKillTimeoutMs", "200");
    assert_ended_by(run_shell(rig, "sleep 600"), "limit_exceeded");
    wait_until(json_array_size(api_get(rig->engine, "/v1/running")->json) == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_command_runs_only_with_allow_run),
        RIG_TEST(a_command_gets_input_that_holds_nul),
        RIG_TEST(a_command_that_cannot_start_says_why),
        RIG_TEST(a_command_reads_the_projects_files_and_no_other_state),
        RIG_TEST(the_danger_zone_lists_add_paths_and_variables),
        RIG_TEST(a_command_reaches_only_what_fetch_could),
        RIG_TEST(an_endless_command_is_ended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
