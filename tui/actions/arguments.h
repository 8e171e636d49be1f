// A command line, sorted into its action, operands and options.
#pragma once

#include "tui/actions/action.h"

typedef struct {
    const Action *action; // NULL where there are only global options
    GPtrArray *operands;  // ends in NULL, past its length
    GHashTable *options;  // name to an array of values like `operands`

    // For a partial line.
    const Option *awaiting; // the option whose value comes next
    const char *unplaced;   // a word such as "patch" that names no action yet, borrowed
} Arguments;

// Options may stand anywhere, and "--" ends them. A line that asks for --help or --version becomes
// that action.
Arguments *arguments_parse(const char *const *words, Error **error);
// The same for a line that is still being typed, so that nothing counts as missing.
Arguments *arguments_parse_partial(const char *const *words);
void arguments_free(Arguments *arguments);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arguments, arguments_free)

Strings arguments_values(const Arguments *arguments, const char *option);
// NULL where it was not given, and "" for a switch that was.
const char *arguments_option(const Arguments *arguments, const char *option);

// The placeholder of the action's operand at `index`, without brackets or dots; NULL past the last.
char *action_placeholder(const Action *action, size_t index);

// What a shell does to a word that starts with "~/", for where there is none. A new string.
char *expand_home(const char *word);
