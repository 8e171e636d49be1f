// Which rows a view shows, and in what order.
#include <string.h>

#include "views/ops.h"

void view_set_items(View *view, GPtrArray *items) {
    g_ptr_array_unref(view->items);
    view->items = items;
    view_arrange(view);
}

void view_set_array(View *view, const void *items, size_t count, size_t item_size) {
    GPtrArray *pointers = g_ptr_array_sized_new(count);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(pointers, (char *)items + i * item_size);
    view_set_items(view, pointers);
}

void view_forget(View *view) {
    table_init(&view->table, view->ops->columns);
    view_set_items(view, g_ptr_array_new());
    for (guint i = 0; i < view->sources->len; i++)
        source_reset(view->sources->pdata[i]);
}

// The filter's words, or NULL where there is nothing for us to filter.
static GStrv filter_words(const View *view) {
    if (!view->filter || view->ops->refilter)
        return NULL;
    g_autoptr(Line) shown = line_of(STYLE_PLAIN, view->filter);
    g_autofree char *folded = g_utf8_casefold(line_span(shown, 0)->text, -1);
    return g_strsplit(folded, " ", -1);
}

// Every word must occur, and none that starts with "!".
static bool matches(const Line *line, GStrv words) {
    g_autofree char *text = line_text(line);
    g_autofree char *folded = g_utf8_casefold(text, -1);
    for (; *words; words++) {
        bool negated = **words == '!';
        const char *word = *words + negated;
        if (*word && (strstr(folded, word) != NULL) == negated)
            return false;
    }
    return true;
}

static bool cells_match(const Table *table, const Cells *cells, GStrv words) {
    g_autoptr(Line) whole = line_new();
    for (int i = 0; i < table->count; i++) {
        line_append(whole, cells->cell[i]);
        line_add(whole, STYLE_PLAIN, " ");
    }
    if (cells->unseen)
        line_append(whole, cells->unseen);
    return matches(whole, words);
}

// What arranging needs to know of an item.
typedef struct {
    void *item;
    bool matches;
    double rank;
    char *text; // NULL unless the view is sorted
} RowKey;

static void row_key_clear(void *key) {
    g_free(((RowKey *)key)->text);
}

static RowKey row_key(View *view, void *item, GStrv words) {
    g_auto(Cells) cells;
    cells_init(&cells);
    view->ops->cells(view, item, &cells);
    if (words && !cells_match(&view->table, &cells, words))
        return (RowKey){item};
    table_measure(&view->table, &cells);
    if (view->sorted < 0)
        return (RowKey){item, true};
    return (RowKey){item, true, cells.rank[view->sorted], line_text(cells.cell[view->sorted])};
}

static int compare_keys(const void *left_key, const void *right_key, void *data) {
    const View *view = data;
    const RowKey *left = *(const RowKey *const *)(view->descending ? right_key : left_key);
    const RowKey *right = *(const RowKey *const *)(view->descending ? left_key : right_key);
    if (left->rank != right->rank)
        return left->rank < right->rank ? -1 : 1;
    return g_ascii_strcasecmp(left->text, right->text);
}

static void order_rows(View *view) {
    GPtrArray *rows = view->rows;
    g_ptr_array_set_size(rows, 0);
    for (guint i = 0; i < view->keys->len; i++)
        if (g_array_index(view->keys, RowKey, i).matches)
            g_ptr_array_add(rows, &g_array_index(view->keys, RowKey, i));
    if (view->sorted >= 0)
        g_ptr_array_sort_with_data(rows, compare_keys, view);
    for (guint i = 0; i < rows->len; i++)
        rows->pdata[i] = ((const RowKey *)rows->pdata[i])->item;
    table_fit(&view->table, view->width);
}

static void arrange_list(View *view) {
    g_auto(GStrv) words = filter_words(view);
    g_clear_pointer(&view->keys, g_array_unref);
    view->keys = g_array_sized_new(FALSE, TRUE, sizeof(RowKey), view->items->len);
    g_array_set_clear_func(view->keys, row_key_clear);
    for (guint i = 0; i < view->items->len; i++) {
        RowKey key = row_key(view, view->items->pdata[i], words);
        g_array_append_val(view->keys, key);
    }
    order_rows(view);
}

void view_revise_items(View *view, GPtrArray *items) {
    g_auto(GStrv) words = filter_words(view);
    g_ptr_array_unref(view->items);
    view->items = items;
    g_array_set_size(view->keys, items->len);
    for (guint i = 0; i < items->len; i++) {
        RowKey *key = &g_array_index(view->keys, RowKey, i);
        if (key->item != items->pdata[i]) {
            row_key_clear(key);
            *key = row_key(view, items->pdata[i], words);
        }
    }
    order_rows(view);
}

static void arrange_document(View *view) {
    g_auto(GStrv) words = filter_words(view);
    page_free(view->document);
    view->document = page_new(view->width);
    if (view->main->reply)
        view->ops->write(view, view->document);
    for (guint i = 0; i < view->document->lines->len; i++)
        if (!words || matches(page_line(view->document, i), words))
            g_ptr_array_add(view->rows, view->document->lines->pdata[i]);
}

void view_arrange(View *view) {
    g_ptr_array_set_size(view->rows, 0);
    if (view->ops->columns)
        arrange_list(view);
    else
        arrange_document(view);
}

void view_resize(View *view, int width) {
    if (width == view->width)
        return;
    view->width = width;
    if (view->ops->columns)
        table_fit(&view->table, width);
    else
        view_arrange(view);
}

int view_count(View *view) {
    return (int)view->rows->len;
}

char *view_row_id(View *view, int index) {
    return view->ops->id ? view->ops->id(view->rows->pdata[index]) : g_strdup_printf("%d", index);
}

int view_find(View *view, const char *id) {
    for (int i = 0; id && i < view_count(view); i++) {
        g_autofree char *candidate = view_row_id(view, i);
        if (strcmp(candidate, id) == 0)
            return i;
    }
    return -1;
}

static bool can_sort(const View *view) {
    return view->class->shape == VIEW_LIST;
}

static void sort_by(View *view, int column) {
    if (column == view->sorted)
        view->descending = !view->descending;
    else
        view->descending = column >= 0 && view->table.columns[column].kind == CELL_NUMBER;
    view->sorted = column;
    view_arrange(view);
}

bool view_sort(View *view, int step) {
    if (!can_sort(view))
        return false;
    // The engine's own order, -1, is one stop on the way round.
    int stops = view->table.count + 1;
    int column = step == 0 ? MAX(view->sorted, 0) : view->sorted;
    while (step != 0) {
        column = (column + 1 + step + stops) % stops - 1;
        if (column < 0 || view->table.width[column] > 0)
            break;
    }
    sort_by(view, column);
    return true;
}

void view_sort_at(View *view, int cell) {
    if (can_sort(view))
        sort_by(view, table_column_at(&view->table, cell));
}
