// The one table of actions, and what a front end provides to run them. The shell and the console
// are the two front ends.
#pragma once

#include "client/calls.h"
#include "views/view.h"

typedef struct Frontend Frontend;
// One run of an action; handlers see it through tui/actions/invocation.h.
typedef struct Invocation Invocation;

typedef struct {
    const char *name;  // without the dashes
    const char *value; // its placeholder, such as "DURATION"; NULL for a switch
    const char *help;
    bool repeats, required;
} Option;

typedef enum {
    ACTION_CHANGES = 1 << 0,      // refused when read-only; implied by `build`
    ACTION_SHELL_ONLY = 1 << 1,   // needs the terminal or standard output to itself
    ACTION_NO_START = 1 << 2,     // the shell starts no engine for it
    ACTION_PASS_REST = 1 << 3,    // the operands that end in "..." may look like options
    ACTION_PREVIEWS = 1 << 4,     // its handler calls invocation_propose(); implied by `build`
    ACTION_OFFLINE_FILE = 1 << 5, // given an operand, it needs no engine
    ACTION_WRITES_HERE = 1 << 6,  // it may write a file on this machine, so it takes no --dry-run
} ActionTraits;

typedef struct {
    const char *name;     // one or two words: "patch set"
    const char *operands; // "BUNDLE [KIND] [ARG...]": it decides their count and their completion
    const char *summary;
    const char *details;     // a paragraph for --help, or NULL
    const char *examples;    // one to a line, without "cordon"
    const Option *options;   // ends with a NULL name; may be NULL
    const Option *handed_on; // the same, of another program: for help and completion, never parsed
    ActionTraits traits;

    // One of these three says what it does.
    // A change, which is then previewed, confirmed and applied.
    bool (*build)(Invocation *invocation, Changes *changes, Error **error);
    // Shows the view of this name; --json prints what `fetch` gives.
    const char *view;
    Fetch fetch;
    // Anything else. It calls invocation_finish(), now or later.
    void (*run)(Invocation *invocation);
} Action;

typedef struct {
    const char *title;
    const Action *actions; // ends with a NULL name
} ActionGroup;

// In the order of the help. Ends with a NULL title.
extern const ActionGroup action_groups[];

// The action that the first words name. The error suggests the nearest.
const Action *action_find(const char *const *words, Error **error);
// The command for a word that other tools use, where the nearest in spelling would mislead:
// "uninstall" is not "install". NULL for any other word.
const char *action_meant_by(const char *word);
bool action_changes(const Action *action);
bool action_previews(const Action *action);
// "grant BUNDLE KIND VALUE [--for DURATION]"
char *action_usage(const Action *action);
// Usage, options and examples.
Page *action_help(const Action *action, int width);

// Every operation may be called before action_run() returns. All text that is not in a Page is raw.
typedef struct {
    // Opens or prints a view. `subject` and `filter` may be NULL. The front end then calls
    // invocation_finish(): the console at once, the shell when it has printed.
    void (*show_view)(Frontend *frontend, Invocation *invocation, const ViewClass *view,
                      const char *subject, const char *filter);
    // A result of several lines, made for `Frontend.width`. The page is borrowed.
    void (*show_page)(Frontend *frontend, Invocation *invocation, const char *title,
                      const Page *page);
    // A result of one line.
    void (*say)(Frontend *frontend, const char *text);
    // What is taking time. It holds until the next operation.
    void (*progress)(Frontend *frontend, Invocation *invocation, const char *text);
    // Shows the preview, which lives until invocation_answer(). It comes without its replay unless
    // this is a dry run, so that nothing waits for one: client_replay() fetches it. With
    // invocation_is_dry_run() there is no question, and either answer just ends the run.
    void (*confirm)(Frontend *frontend, Invocation *invocation, const Preview *preview);
    // Reads a value without echo or history, then calls invocation_give_secret().
    void (*ask_secret)(Frontend *frontend, Invocation *invocation, const char *label);
    // The last operation of every run; `error` is NULL on success. A declined change has the code
    // "cancelled". The invocation is freed when this returns.
    void (*done)(Frontend *frontend, Invocation *invocation, const Error *error);
} FrontendOps;

// Embed it as the first member of the front end's own state.
struct Frontend {
    const FrontendOps *ops;
    Client *client;
    int width;
    bool read_only;
    bool colour;    // the shell may colour standard output
    bool is_shell;  // it owns standard input and output, so --json and "-" work
    GQueue running; // its invocations; start it zeroed
};

// Runs a command given as words, without "cordon". This and action_apply() hold the one check of
// read-only mode. Several may be under way at once. `tag` is for invocation_tag().
void action_run(Frontend *frontend, const char *const *words, void *tag);
// Adds the command's change to `changes`, and sends nothing. Fails for any other kind of command.
// `error` must not be NULL.
bool action_stage(Frontend *frontend, const char *const *words, Changes *changes, Error **error);
// Previews a copy of the changes, asks, and applies.
void action_apply(Frontend *frontend, const Changes *changes, void *tag);
// Drops the front end's runs, without `done`. Call it before freeing the front end or its client.
void action_abandon_all(Frontend *frontend);

void *invocation_tag(const Invocation *invocation);
bool invocation_is_dry_run(const Invocation *invocation);
// Whether all that it proposes is to undo the latest change.
bool invocation_undoes(const Invocation *invocation);
void invocation_answer(Invocation *invocation, bool apply);
// NULL cancels.
void invocation_give_secret(Invocation *invocation, const char *value);
// `error` is borrowed, and NULL on success.
void invocation_finish(Invocation *invocation, const Error *error);
