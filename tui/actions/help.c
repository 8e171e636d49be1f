// Help, from the action table.
#include "base/version.h"
#include "tui/actions/complete.h"
#include "tui/actions/demo.h"
#include "tui/actions/groups.h"
#include "tui/actions/invocation.h"
#include "tui/actions/manual.h"

#define WIDEST_HELP 100
#define COMMAND_COLUMN 21

static void add_entry(Page *page, const char *term, int column, const char *text) {
    Line *prefix = line_of(STYLE_PLAIN, "  ");
    line_add(prefix, STYLE_ACCENT, term);
    if (prefix->width + 2 > column) {
        page_add(page, prefix);
        prefix = line_new();
    }
    line_pad(prefix, column);
    page_hang(page, prefix, line_of(STYLE_PLAIN, text));
}

static void add_options(Page *page, const char *title, const Option *options) {
    page_gap(page);
    page_addf(page, STYLE_HEADING, "%s", title);
    for (const Option *option = options; option->name; option++) {
        g_autofree char *label = option_label(option);
        add_entry(page, label, COMMAND_COLUMN, option->help);
    }
}

static void add_examples(Page *page, const char *examples) {
    page_gap(page);
    page_addf(page, STYLE_HEADING, "Examples");
    g_auto(GStrv) lines = g_strsplit(examples, "\n", -1);
    for (char **line = lines; *line; line++)
        page_hang(page, line_of(STYLE_ACCENT, "  cordon "), line_of(STYLE_ACCENT, *line));
}

Page *action_help(const Action *action, int width) {
    Page *page = page_new(MIN(width, WIDEST_HELP));
    g_autofree char *usage = action_usage(action);
    page_hang(page, line_of(STYLE_PLAIN, "usage: cordon "), line_of(STYLE_STRONG, usage));
    page_gap(page);
    page_addf(page, STYLE_PLAIN, "%c%s.%s%s", g_ascii_toupper(*action->summary),
              action->summary + 1, action->details ? " " : "",
              action->details ? action->details : "");
    if (action_previews(action)) {
        page_gap(page);
        page_addf(page, STYLE_PLAIN,
                  "It shows a preview and asks. --dry-run stops there; --yes skips the question.");
    }
    if (action->options)
        add_options(page, "Options", action->options);
    if (action->handed_on)
        add_options(page, "Flags", action->handed_on);
    if (action->examples)
        add_examples(page, action->examples);
    return page;
}

static Page *overview(int width) {
    Page *page = page_new(MIN(width, WIDEST_HELP));
    page_addf(page, STYLE_PLAIN, "usage: cordon [OPTION...] [COMMAND]");
    page_gap(page);
    page_addf(page, STYLE_PLAIN,
              "Review, watch and confine other people's bundles and programs. Without a command it "
              "opens the console. 'cordon help COMMAND' gives options and examples.");
    for (const ActionGroup *group = action_groups; group->title; group++) {
        page_gap(page);
        page_addf(page, STYLE_HEADING, "%s", group->title);
        for (const Action *action = group->actions; action->name; action++)
            add_entry(page, action->name, COMMAND_COLUMN, action->summary);
    }
    add_options(page, "Options of every command", global_options);
    add_examples(page, "demo\ninstall ./crm-sync\nrefusals --follow");
    page_gap(page);
    page_addf(
        page, STYLE_PLAIN,
        "Exit status: 0 done, 1 failed, 2 bad input, 3 refused by policy, 4 engine unreachable.");
    return page;
}

static Page *family_help(const GPtrArray *family, int width) {
    Page *page = page_new(MIN(width, WIDEST_HELP));
    g_autoptr(GString) examples = g_string_new(NULL);
    for (guint i = 0; i < family->len; i++) {
        const Action *action = family->pdata[i];
        g_autofree char *usage = action_usage(action);
        page_hang(page, line_of(STYLE_PLAIN, i == 0 ? "usage: cordon " : "       cordon "),
                  line_of(STYLE_STRONG, usage));
        page_hang(page, line_of(STYLE_PLAIN, "           "), line_of(STYLE_PLAIN, action->summary));
        g_string_append_printf(examples, "%s%s", i == 0 ? "" : "\n", action->examples);
    }
    add_examples(page, examples->str);
    return page;
}

static Page *help_on(const char *const *words, int width, Error **error) {
    if (!words[0])
        return overview(width);
    g_autoptr(GPtrArray) family = actions_under(words[0]);
    if (family->len > 1 && !words[1])
        return family_help(family, width);
    const Action *action = action_find(words, error);
    return action ? action_help(action, width) : NULL;
}

static void help(Invocation *invocation) {
    g_autoptr(Error) error = NULL;
    g_autoptr(Page) page =
        help_on(invocation_operands(invocation, 0), invocation_frontend(invocation)->width, &error);
    if (page)
        invocation_show_page(invocation, page);
    invocation_finish(invocation, error);
}

static void version(Invocation *invocation) {
    if (invocation_has(invocation, "json"))
        printf("{\"version\":\"%s\"}\n", cordon_version);
    invocation_say(invocation, "cordon %s", cordon_version);
    invocation_finish(invocation, NULL);
}

static void manual(Invocation *invocation) {
    manual_write(stdout);
    invocation_finish(invocation, NULL);
}

static void print_matches(void *data) {
    Invocation *invocation = data;
    g_auto(GStrv) words = g_strdupv((char **)invocation_operands(invocation, 0));
    guint count = g_strv_length(words);
    g_autofree char *prefix = count ? g_steal_pointer(&words[count - 1]) : g_strdup("");
    g_auto(GStrv) matches =
        completer_match(invocation_state(invocation), (const char *const *)words, prefix);
    for (char **match = matches; *match; match++)
        puts(*match);
    invocation_finish(invocation, NULL);
}

static void complete(Invocation *invocation) {
    Completer *completer = invocation_keep(invocation, completer_new(invocation_client(invocation)),
                                           (GDestroyNotify)completer_free);
    invocation_set_state(invocation, completer);
    completer_refresh_for(completer, invocation_operands(invocation, 0), print_matches, invocation);
}

const Action help_actions[] = {
    {
        "demo",
        "",
        "open the console on a throwaway engine with sample bundles at work",
        .details =
            "It needs no network and leaves nothing behind. Without a terminal it prints the four views.",
        .examples = "demo",
        .traits = ACTION_NO_START | ACTION_SHELL_ONLY,
        .run = demo_run,
    },
    {
        "help",
        "[COMMAND...]",
        "list the commands, or explain one",
        .examples = "help patch set",
        .traits = ACTION_NO_START,
        .run = help,
    },
    {
        "version",
        "",
        "print this program's version",
        .examples = "version",
        .traits = ACTION_NO_START,
        .run = version,
    },
    {
        "manual",
        "",
        "print the source of the manual page",
        .examples = "manual | man -l -",
        .traits = ACTION_NO_START | ACTION_SHELL_ONLY,
        .run = manual,
    },
    {
        "complete",
        "[WORD...]",
        "print what the last word could become, for a shell's Tab key",
        .examples = "complete -- patch set allow",
        .traits = ACTION_NO_START | ACTION_SHELL_ONLY,
        .run = complete,
    },
    {NULL},
};
