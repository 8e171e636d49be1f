// The scripts and files of a review.
#include <string.h>

#include "views/listing.h"
#include "views/pager.h"
#include "views/review.h"

enum { MOST_LINES_IN_DETAIL = 200 };

typedef struct {
    GArray *entries;     // Entry
    GStringChunk *names; // of the scripts
    // The engine reads the whole package for each Content, so the details ask for one at a time.
    Source *content;
    const Entry *wanted;
} Contents;

enum { WHAT, NAME, SIZE, CHANGE };

#define COMMON_COLUMNS \
    [WHAT] = {"WHAT"}, [NAME] = {"NAME", .min_width = 20}, [SIZE] = {"SIZE", CELL_NUMBER}

static const Column columns[] = {COMMON_COLUMNS, {0}};
static const Column upgrade_columns[] = {COMMON_COLUMNS, [CHANGE] = {"CHANGE"}, {0}};

static void ask_for_content(Source *source) {
    const Contents *contents = source->view->state;
    entry_ask(contents->wanted, source->view->main->reply, source);
}

static void open_contents(View *view) {
    static const SourceOps content_ops = {.ask = ask_for_content};
    *(Contents *)view->state =
        (Contents){g_array_new(FALSE, FALSE, sizeof(Entry)), g_string_chunk_new(1024),
                   view_add_source(view, &content_ops)};
}

static void close_contents(View *view) {
    Contents *contents = view->state;
    g_array_unref(contents->entries);
    g_string_chunk_free(contents->names);
}

static void refresh(View *view) {
    Contents *contents = view->state;
    if (contents->wanted)
        source_fetch(contents->content);
}

static char *id_of(const void *item) {
    const Entry *entry = item;
    return g_strjoin(" ", entry_what(entry), entry->name, NULL);
}

static void cells(G_GNUC_UNUSED View *view, const void *item, Cells *row) {
    const Entry *entry = item;
    line_add(row->cell[WHAT], STYLE_DIM, entry_what(entry));
    line_add(row->cell[NAME], entry->is_script ? STYLE_STRONG : STYLE_PLAIN, entry->name);
    if (!entry_is_removed(entry))
        line_add(row->cell[SIZE], STYLE_PLAIN, text_size((guint64)entry->size).text);
    if (entry->difference)
        review_add_change(row->cell[CHANGE], entry->difference->change);
    row->rank[SIZE] = (double)entry->size;
    row->rank[CHANGE] = !entry->difference;
}

static void write_content(Contents *contents, const Entry *entry, Page *page) {
    Source *source = contents->content;
    if (contents->wanted != entry) {
        contents->wanted = entry;
        source_fetch(source);
    }
    if (source->busy)
        page_addf(page, STYLE_DIM, "Asking the engine%s", glyphs()->ellipsis);
    else if (source->error)
        page_addf(page, STYLE_DANGER, "%s", source->error->message);
    else
        listing_write(source->reply, MOST_LINES_IN_DETAIL, page);
}

static void detail(View *view, const void *item, Page *page) {
    const Entry *entry = item;
    page_title(page, entry_title(entry));
    if (entry->is_script && !entry_has_diff(entry))
        listing_write_text(entry->source, MOST_LINES_IN_DETAIL, page);
    else
        write_content(view->state, entry, page);
}

static void status(View *view, Line *line) {
    const Review *review = view->main->reply;
    add_counted(line, STYLE_DIM, (int64_t)review->scripts.count, "script");
    add_separator(line);
    add_counted(line, STYLE_DIM, (int64_t)review->files.count, "file");
}

static Outcome open_entry(View *view, const void *item) {
    return (Outcome){OUTCOME_PUSH, .child = pager_open(&view->host, view->main->reply, item)};
}

static const Verb verbs[] = {
    {"open", "read", "Read it, or what the upgrade changes in it", open_entry},
    {0},
};

static const ViewOps ops = {
    .state_size = sizeof(Contents),
    .open = open_contents,
    .close = close_contents,
    .refresh = refresh,
    .columns = columns,
    .id = id_of,
    .cells = cells,
    .detail = detail,
    .status = status,
};

static const ViewClass scripts_view = {
    "scripts", "Scripts",      "What code does the package hold?",
    VIEW_LIST, .verbs = verbs, .ops = &ops};

// Marks the entries from `first` on, which are of one sort, and adds those that the upgrade
// removes.
static void add_differences(GArray *entries, guint first, const Upgrade *upgrade, Entry sort) {
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; upgrade && i < upgrade->changes.count; i++) {
        const Difference *difference = &upgrade->changes.items[i];
        if (strcmp(difference->what, entry_what(&sort)) != 0)
            continue;
        g_hash_table_insert(by_name, (char *)difference->value, (Difference *)difference);
        if (difference->change == DIFFERENCE_REMOVED)
            g_array_append_vals(entries, &(Entry){sort.is_script, difference->value}, 1);
    }
    for (guint i = first; i < entries->len; i++) {
        Entry *entry = &g_array_index(entries, Entry, i);
        entry->difference = g_hash_table_lookup(by_name, entry->name);
    }
}

static void add_scripts(Contents *contents, const Review *review) {
    for (size_t i = 0; i < review->scripts.count; i++) {
        const Script *script = &review->scripts.items[i];
        g_autofree char *name = g_strdup_printf("%s > %s", script->function, script->node);
        Entry entry = {true, g_string_chunk_insert(contents->names, name), script->source,
                       (int64_t)strlen(script->source)};
        g_array_append_val(contents->entries, entry);
    }
    add_differences(contents->entries, 0, review->upgrade, (Entry){.is_script = true});
}

static void add_files(Contents *contents, const Review *review) {
    guint first = contents->entries->len;
    for (size_t i = 0; i < review->files.count; i++) {
        Entry entry = {.name = review->files.items[i].path, .size = review->files.items[i].size};
        g_array_append_val(contents->entries, entry);
    }
    add_differences(contents->entries, first, review->upgrade, (Entry){.is_script = false});
}

View *scripts_open(const ViewHost *host, const Review *review) {
    View *view = view_new(&scripts_view, host, review->name);
    Contents *contents = view->state;
    view->main->reply = model_ref(review);
    if (review->upgrade)
        table_init(&view->table, upgrade_columns);
    add_scripts(contents, review);
    add_files(contents, review);
    view_set_array(view, contents->entries->data, contents->entries->len, sizeof(Entry));
    return view;
}
