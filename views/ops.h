// What a screen supplies, and what it may use. Sorting, filtering and layout are done for it.
#pragma once

#include "views/format.h"
#include "views/source.h"
#include "views/table.h"

// Longer lines of prose are hard to read.
enum { PROSE_WIDTH = 100 };

// An item is whatever a row stands for: usually a part of a reply. Members may be NULL unless the
// shape needs them: a list needs `columns`, `id`, `cells` and `detail`, a document `write`.
struct ViewOps {
    SourceOps source; // the main one; its `arrived` sets the items
    SourceOps about;  // for view_about(); its `ask` reads `view->about_key`
    size_t state_size;
    void (*open)(View *view);  // before the first fetch
    void (*close)(View *view); // after the last

    const Column *columns;
    char *(*id)(const void *item);
    void (*cells)(View *view, const void *item, Cells *cells);
    void (*detail)(View *view, const void *item, Page *page);
    void (*write)(View *view, Page *page);

    void (*banner)(View *view, Page *page, int max_lines);
    void (*footer)(View *view, Page *page); // printed in the shell, which has no details
    void (*empty)(View *view, Page *page);
    // Said instead for a Zebflow project, where nothing can be added and not all is seen.
    struct {
        const char *headline, *caveat;
    } empty_in_zebflow;
    void (*status)(View *view, Line *line);
    const char *noun; // what a row is, for the status line: "bundle"

    // For a view that pages: these rows are on screen, and its main source is idle.
    void (*shown)(View *view, int first, int count);
    // For a view that the engine filters: starts afresh under `view->filter`.
    void (*refilter)(View *view);
    // For a view with several sources: these take the place of restarting and telling the main one.
    void (*refresh)(View *view);
    void (*notify)(View *view, Topic topic);
};

struct View {
    const ViewClass *class;
    const ViewOps *ops;
    ViewHost host;
    char *subject, *filter;
    void *state; // `state_size` bytes, zeroed
    Source *main, *about;
    char *about_key;    // NULL until view_about() is called
    GPtrArray *sources; // all of them

    int width;
    bool printed;     // in the shell, where no details stand behind a shortened cell
    GPtrArray *items; // in the engine's order
    GPtrArray *rows;  // the items shown, filtered and sorted; for a document, its lines
    GArray *keys;     // for each item of a list, what filtering and sorting made of it
    Page *document;
    Table table;
    int sorted; // a column, or -1
    bool descending;
};

// A view that has fetched nothing yet.
View *view_new(const ViewClass *class, const ViewHost *host, const char *subject);
// Another source, which lives as long as the view and starts idle.
Source *view_add_source(View *view, const SourceOps *ops);

// More about one thing, such as the selected row, than the main reply holds. It is NULL until the
// reply for this `key` has come.
const void *view_about(View *view, const char *key);

// Each replaces the items, which must last until the next such call.
void view_set_items(View *view, GPtrArray *items); // takes over the array
void view_set_array(View *view, const void *items, size_t count, size_t item_size);
#define VIEW_SET_LIST(view, list) \
    view_set_array(view, (list).items, (list).count, sizeof *(list).items)
// As view_set_items(), after a first call of that, but lays out only the items that are new at
// their place. So the old ones must not have been freed yet.
void view_revise_items(View *view, GPtrArray *items);
// A sparkline moves on with the clock, so while it shows anything the view fetches once a minute.
void view_keep_moving(View *view, Counts spark);
// Drops the items, the column widths and every source's reply.
void view_forget(View *view);
// Lays the rows or the document out again.
void view_arrange(View *view);
// False until the main source, if it has one, is first answered.
bool view_has_data(const View *view);
// Tells the front end.
void view_changed(View *view);

// NULL before the first has come, and in the shell unless the class needs it.
const Summary *view_summary(const View *view);
// True for an attached Zebflow project, where cordon only looks on.
bool view_shows_zebflow(const View *view);
// changes_find() among the staged changes.
const Change *view_staged(const View *view, const Change *like, size_t *index);

Outcome outcome_notice(const char *format, ...) G_GNUC_PRINTF(1, 2);
Outcome outcome_open(const ViewClass *view, const char *subject, const char *filter);
// The words, quoted as needed, and a space after them.
#define OUTCOME_PROMPT_FOR(...) outcome_prompt((const char *const[]){__VA_ARGS__, NULL})
Outcome outcome_prompt(const char *const *words);
Outcome outcome_apply(const Change *change);
Outcome outcome_propose(const Change *change);
Outcome outcome_stage(const Change *change);
Outcome outcome_stage_all(ChangeList changes);
// At least one change: for ten minutes, or for longer each time that they are staged again.
Outcome outcome_stage_for_a_time(const View *view, ChangeList changes);
// Opens the refusals that match `field:value`.
Outcome outcome_refusals(const char *field, const char *value);

// Every view that leads to changes can also take the last one back.
Outcome undo_latest(View *view, const void *item);
#define UNDO_VERB(hint)                                                                           \
    {                                                                                             \
        "undo", hint, "Undo the latest change that was applied", undo_latest, .changes = true,    \
                                                                              .without_row = true \
    }

extern const ViewClass bundles_view, bundle_view, refusals_view, groups_view, gaps_view,
    sandbox_view, review_view, history_view, inbox_view, projects_view, credentials_view,
    pipelines_view, schedules_view, running_view, peers_view, engines_view;
