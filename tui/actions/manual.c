#include "tui/actions/manual.h"

#include "base/embed.h"
#include "tui/actions/groups.h"

EMBED_FILE(manual_frame, "tui/actions/manual.mdoc");

// Each sentence starts a line, as mdoc asks, and no line can be taken for a request.
static void write_text(FILE *out, const char *text) {
    g_autoptr(GString) escaped = g_string_new(text);
    g_string_replace(escaped, "\\", "\\e", 0);
    g_string_replace(escaped, "-", "\\-", 0);
    g_string_replace(escaped, "'", "\\(aq", 0);
    g_string_replace(escaped, ". ", ".\n", 0);
    fprintf(out, "%s\n", escaped->str);
}

static void write_item(FILE *out, const char *term) {
    g_autoptr(GString) escaped = g_string_new(term);
    g_string_replace(escaped, "-", "\\-", 0);
    g_string_replace(escaped, "|", "\\:|", 0);
    fprintf(out, ".It \\fB%s\\fP\n", escaped->str);
}

static void write_sentence(FILE *out, const char *phrase) {
    g_autofree char *sentence = g_strdup_printf("%c%s.", g_ascii_toupper(*phrase), phrase + 1);
    write_text(out, sentence);
}

static void write_options(FILE *out, const Option *options) {
    fputs(".Bl -tag -width Ds\n", out);
    for (const Option *option = options; option->name; option++) {
        g_autofree char *label = option_label(option);
        write_item(out, label);
        write_sentence(out, option->help);
    }
    fputs(".El\n", out);
}

static void write_examples(FILE *out, const char *examples) {
    g_auto(GStrv) lines = g_strsplit(examples, "\n", -1);
    fputs(".Bd -literal -offset 2n\n", out);
    for (char **line = lines; *line; line++) {
        fputs("cordon ", out);
        write_text(out, *line);
    }
    fputs(".Ed\n", out);
}

static void write_action(FILE *out, const Action *action) {
    g_autofree char *usage = action_usage(action);
    write_item(out, usage);
    write_sentence(out, action->summary);
    if (action->details)
        write_text(out, action->details);
    if (action->options)
        write_options(out, action->options);
    if (action->handed_on)
        write_options(out, action->handed_on);
    if (action->examples)
        write_examples(out, action->examples);
}

static void write_commands(FILE *out) {
    for (const ActionGroup *group = action_groups; group->title; group++) {
        fprintf(out, ".Ss %s\n.Bl -tag -width Ds\n", group->title);
        for (const Action *action = group->actions; action->name; action++)
            write_action(out, action);
        fputs(".El\n", out);
    }
}

void manual_write(FILE *out) {
    g_auto(GStrv) lines = g_strsplit(manual_frame, "\n", -1);
    for (char **line = lines; line[1]; line++)
        if (g_str_equal(*line, "@OPTIONS@"))
            write_options(out, global_options);
        else if (g_str_equal(*line, "@COMMANDS@"))
            write_commands(out);
        else
            fprintf(out, "%s\n", *line);
}
