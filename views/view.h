// A screen without a terminal: rows, details and verbs, which the console draws and the shell
// prints. A view fetches what it shows. The front end owns the cursor, scrolling and keys.
#pragma once

#include "client/changes.h"
#include "client/client.h"
#include "views/page.h"

typedef struct View View;
typedef struct ViewClass ViewClass;
typedef struct ViewOps ViewOps;

typedef enum {
    OUTCOME_NOTHING, // the view may have changed itself, and `changed` says so
    OUTCOME_NOTICE,  // show `text` on the status line
    OUTCOME_OPEN,    // open `view` on `subject`, with the filter `text` if there is one
    OUTCOME_PUSH,    // show `child`, which is open already, on top of this view; steal it
    OUTCOME_APPLY,   // preview `changes` now, ask, and apply
    OUTCOME_STAGE,   // add `changes` to the staged ones, and show `text` if there is any
    OUTCOME_PROPOSE, // stage `changes` if others are staged or none can be applied; else apply
    OUTCOME_UNSTAGE, // drop the staged change at `index`
    OUTCOME_PROMPT,  // open the command prompt with `text` typed
    OUTCOME_PROJECT, // switch to the project `subject`
    OUTCOME_ENGINE,  // switch to the named engine `subject`
} OutcomeKind;

// What a verb asks of the front end.
typedef struct {
    OutcomeKind kind;
    char *text;
    const ViewClass *view;
    char *subject;
    View *child;
    Changes *changes;
    size_t index;
} Outcome;

void outcome_clear(Outcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)

// Something to do in a view. Views share names, so that one key serves a name everywhere.
typedef struct {
    const char *name; // as cordonrc binds it
    const char *hint; // a word or two for the bottom line, most useful first; NULL keeps it off
    const char *help;
    Outcome (*run)(View *view, const void *item); // call it through view_run()
    bool changes;                                 // it leads to a change of policy
    bool drafts;      // its change is worth staging even where it cannot be applied
    bool without_row; // it works with nothing selected
} Verb;

typedef enum {
    VIEW_LIST,     // a cursor, a header and details
    VIEW_FEED,     // a list that grows at its end, where the cursor starts
    VIEW_DOCUMENT, // lines that scroll, without cursor or details
} ViewShape;

struct ViewClass {
    const char *name;  // "bundles"
    const char *title; // "Bundles"
    const char *help;  // the question that it answers
    ViewShape shape;
    bool needs_subject;
    bool needs_summary; // what it prints depends on it, so the shell too must supply one
    const Verb *verbs;  // ends with a NULL name
    const ViewOps *ops;
};

// Every view, ending in NULL. The first VIEW_MAIN_COUNT are the console's tabs.
#define VIEW_MAIN_COUNT 4
extern const ViewClass *const view_classes[];
const ViewClass *view_class_named(const char *name);
const Verb *view_verb_named(const ViewClass *class, const char *name);

typedef struct {
    Client *client; // outlives the view, and knows the project
    // Called from the client's callbacks when there is something new to draw. Rows may have moved,
    // so find the selected id again. May be NULL.
    void (*changed)(View *view, void *data);
    // The console's latest summary and its staged changes. Either, or what it gives, may be NULL.
    const Summary *(*summary)(void *data);
    const Changes *(*staged)(void *data);
    void *data;
    PairList engines; // names and addresses, as client_new() takes them; outlives the view
} ViewHost;

// `subject` and `filter` may be NULL. The first fetch starts at once.
View *view_open(const ViewClass *class, const ViewHost *host, const char *subject,
                const char *filter);
// Cancels what it is fetching.
void view_close(View *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(View, view_close)

const ViewClass *view_class(const View *view);
// NULL where there is none.
const char *view_subject(const View *view);

void view_refresh(View *view);
// Tells it of a notice about its project. It fetches again if that concerns it, one request
// at a time however fast events come. Leave hidden views untold, and refresh them when shown.
void view_notify(View *view, Topic topic);
bool view_is_loading(const View *view);
// Why the last fetch failed, or NULL. The rows from before stay.
const Error *view_error(const View *view);

// Sets the width of the banner, header and rows, which decides a document's count.
void view_resize(View *view, int width);
// The width past which rows gain nothing, so that details may as well stand beside them.
int view_natural_width(View *view);
// Rows that it holds now. A feed holds a sliding window on the engine's history.
int view_count(View *view);
// Stable for as long as the row exists, as a new string.
char *view_row_id(View *view, int index);
// The row's index, or -1.
int view_find(View *view, const char *id);

// Each of these is new, and the caller's to free.
// What stands above the rows: a verdict, a histogram. It may be empty, and fits `max_lines`.
Page *view_banner(View *view, int max_lines);
// NULL for a document.
Line *view_header(View *view);
Line *view_row(View *view, int index);
// Its first line is a title. NULL for a document. Asking may fetch more, followed by `changed`.
Page *view_detail(View *view, int index, int width);
// For a count of zero: why, and what to do next. It covers loading and errors too.
Page *view_empty(View *view, int width);
// Counts, filter and order, for the status line: "paused, 41 new".
Line *view_status(View *view);

// Ages and countdowns go out of date. This is the wall-clock time at which the first of those made
// since the last call does, or 0 if there were none: draw again then.
int64_t view_take_redraw_time(void);

// NULL or "" shows everything. A feed's filter is the engine's, and a bad one is a view_error().
void view_set_filter(View *view, const char *filter);
const char *view_filter(const View *view);
// Sorts by the next sortable column (`step` 1) or the one before (-1); 0 reverses the order.
// False where the view cannot be sorted.
bool view_sort(View *view, int step);
// Sorts by the column at this cell of the header, or reverses it.
void view_sort_at(View *view, int cell);

// The rows on screen, so that their neighbours are paged in.
void view_show_rows(View *view, int first, int count);

// For feeds; other views ignore these.
// While it follows, keep the cursor on the last row. Pausing holds the rows still and counts new
// ones; following again jumps to the newest.
void view_follow(View *view, bool follow);
bool view_is_following(const View *view);
// Pauses, and moves the window to the oldest rows.
void view_rewind(View *view);

// `index` is the selected row, or -1.
Outcome view_run(View *view, const Verb *verb, int index);

// Prints a loaded view for the shell. A `width` of 0, for a pipe, clips nothing.
void view_print(View *view, FILE *out, int width, bool colour);
