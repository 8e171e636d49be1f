// The action table, the reading of command lines, and CSV.
#include "base/file.h"
#include "tests/support/testing.h"
#include "tui/actions/arguments.h"
#include "tui/actions/csv.h"
#include "tui/actions/groups.h"

static GStrv split(const char *line) {
    GStrv words = NULL;
    assert_true(g_shell_parse_argv(line, NULL, &words, NULL));
    return words;
}

static Arguments *parse(const char *line) {
    g_auto(GStrv) words = split(line);
    g_autoptr(Error) error = NULL;
    Arguments *arguments = arguments_parse((const char *const *)words, &error);
    if (!arguments)
        fail_msg("%s: %s", line, error->message);
    return arguments;
}

static void every_example_parses_as_its_own_action(void **state G_GNUC_UNUSED) {
    g_autoptr(GPtrArray) actions = actions_list();
    for (guint i = 0; i < actions->len; i++) {
        const Action *action = actions->pdata[i];
        assert_non_null(action->examples);
        g_auto(GStrv) examples = g_strsplit(action->examples, "\n", -1);
        for (char **example = examples; *example; example++) {
            g_autoptr(Arguments) arguments = parse(g_strdelimit(*example, "|", '\0'));
            assert_ptr_equal(arguments->action, action);
        }
        assert_true(!action->view || (view_class_named(action->view) && action->fetch));
    }
}

static void every_action_is_in_the_documentation(void **state G_GNUC_UNUSED) {
    g_autofree char *path = source_file("docs/commands.md");
    g_autofree char *page = file_read_text(path, 1 << 20, NULL);
    g_autoptr(GPtrArray) actions = actions_list();
    for (guint i = 0; i < actions->len; i++) {
        g_autofree char *entry = g_strconcat("`", ((const Action *)actions->pdata[i])->name, NULL);
        assert_contains(page, entry);
    }
}

static void words_are_sorted_into_operands_and_options(void **state G_GNUC_UNUSED) {
    static const char *const cases[][3] = {
        // line, operands, the value of --project
        {"--project a patch set timeoutMs -5", "timeoutMs -5", "a"},
        {"PATCH Set k --project=a=b v", "k v", "a=b"},
        {"patch --project a -y unset k", "k", "a"},
        {"remove -- --project", "--project", NULL},
        {"engine start --resolve a=b --project a --listen x", "--resolve a=b --listen x", "a"},
        {"exec --project a notes --project b --help", "notes --project b --help", "a"},
        {"exec notes -- -x -- y", "notes -x -- y", NULL},
        {"exec notes a -- b", "notes a -- b", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Arguments) arguments = parse(cases[i][0]);
        g_autofree char *operands = g_strjoinv(" ", (char **)arguments->operands->pdata);
        assert_string_equal(operands, cases[i][1]);
        assert_int_equal(g_strcmp0(arguments_option(arguments, "project"), cases[i][2]), 0);
    }
}

static bool stage(Frontend *frontend, const char *line, Changes *changes) {
    g_auto(GStrv) words = split(line);
    g_autoptr(Error) error = NULL;
    return action_stage(frontend, (const char *const *)words, changes, &error);
}

static void a_staged_command_reads_back_as_it_was_typed(void **state G_GNUC_UNUSED) {
    static const char *const lines[] = {
        "install '/a b' --withhold network --platform --any-host",
        "grant crm private 10.0.0.7:8443 --for 10m",
        "withhold crm process",
        "patch set externalFetchHosts ''",
        "schedule add x.a.b.c --every 30s",
        "peer approve 7Q2M viewer",
    };
    g_autoptr(ClientLoop) loop = client_loop_new(NULL);
    g_autoptr(Client) client = client_new(loop, "local", NULL, NULL);
    Frontend frontend = {.client = client};
    g_autoptr(Changes) changes = changes_new();
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        assert_true(stage(&frontend, lines[i], changes));
        g_autofree char *command = change_command(changes_get(changes, i));
        assert_string_equal(command, lines[i]);
    }
    assert_false(stage(&frontend, "bundles", changes));
    assert_false(stage(&frontend, "suspend crm --project other", changes));
    frontend.read_only = true;
    assert_false(stage(&frontend, "suspend crm", changes));
    assert_int_equal(changes_count(changes), G_N_ELEMENTS(lines));
}

static void csv_keeps_formulas_and_controls_as_text(void **state G_GNUC_UNUSED) {
    Strings none = {(const char *[]){NULL}, 0};
    Refusal refusal = {.seq = 4,
                       .time = 1000,
                       .project = "p",
                       .bundle = " =1+1",
                       .node = "a\"b",
                       .kind = "",
                       .run = "",
                       .host = "@h",
                       .subject = "x;y",
                       .code = "C",
                       .message = "one\ntwo",
                       .chain = none,
                       .refused_by = none};
    g_autofree char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    csv_write_refusal(out, &refusal);
    fclose(out);
    assert_string_equal(text, "4,1970-01-01T00:00:01.000Z,p,\"' =1+1\",,,\"a\"\"b\",,,\"'@h\",,"
                              "\"x;y\",C,one\\ntwo,false\r\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_example_parses_as_its_own_action),
        cmocka_unit_test(every_action_is_in_the_documentation),
        cmocka_unit_test(words_are_sorted_into_operands_and_options),
        cmocka_unit_test(a_staged_command_reads_back_as_it_was_typed),
        cmocka_unit_test(csv_keeps_formulas_and_controls_as_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
