#include "views/table.h"

#include "base/text.h"

enum { GUTTER = 2 };

void cells_init(Cells *cells) {
    *cells = (Cells){0};
    for (int i = 0; i < TABLE_MAX_COLUMNS; i++)
        cells->cell[i] = line_new();
}

void cells_clear(Cells *cells) {
    for (int i = 0; i < TABLE_MAX_COLUMNS; i++) {
        g_clear_pointer(&cells->cell[i], line_free);
        g_clear_pointer(&cells->brief[i], line_free);
    }
    g_clear_pointer(&cells->unseen, line_free);
}

void cells_count(Cells *cells, int column, Style style, int64_t count) {
    line_add(cells->cell[column], count ? style : STYLE_DIM, text_count(count).text);
    cells->rank[column] = (double)count;
}

void table_init(Table *table, const Column *columns) {
    *table = (Table){.columns = columns};
    while (columns[table->count].title)
        table->count++;
    g_assert(table->count <= TABLE_MAX_COLUMNS);
}

void table_measure(Table *table, const Cells *cells) {
    for (int i = 0; i < table->count; i++)
        table->natural[i] = MAX(table->natural[i], cells->cell[i]->width);
}

// An optional column that no row fills takes no room.
static int wanted_width(const Table *table, int index) {
    const Column *column = &table->columns[index];
    if (column->optional && table->natural[index] == 0)
        return 0;
    return MAX(table->natural[index], text_width(column->title));
}

static int least_width(const Table *table, int index) {
    const Column *column = &table->columns[index];
    if (column->min_width == 0)
        return table->width[index];
    return MIN(table->width[index], MAX(column->min_width, text_width(column->title)));
}

static int fitted_width(const Table *table, int index) {
    return table->width[index];
}

static int total_width(const Table *table, int (*width_of)(const Table *, int)) {
    int total = 0;
    for (int i = 0; i < table->count; i++)
        if (width_of(table, i) > 0)
            total += width_of(table, i) + (total > 0 ? GUTTER : 0);
    return total;
}

int table_natural_width(const Table *table) {
    return total_width(table, wanted_width);
}

static bool leave_out_column(Table *table) {
    int chosen = -1, highest = 0;
    for (int i = 0; i < table->count; i++)
        if (table->width[i] > 0 && table->columns[i].optional > highest) {
            chosen = i;
            highest = table->columns[i].optional;
        }
    if (chosen >= 0)
        table->width[chosen] = 0;
    return chosen >= 0;
}

// Takes up to `excess` cells from the column with the most to spare, down to the runner-up.
static bool narrow_column(Table *table, int excess) {
    int chosen = -1, most = 0, second = 0;
    for (int i = 0; i < table->count; i++) {
        int spare = table->width[i] - least_width(table, i);
        second = MAX(second, MIN(spare, most));
        if (spare > most) {
            chosen = i;
            most = spare;
        }
    }
    if (chosen >= 0)
        table->width[chosen] -= CLAMP(most - second, 1, excess);
    return chosen >= 0;
}

// Closing a gutter hides nothing, so it is done where that alone makes everything fit. Titles stay
// well apart, as some are several words.
static bool close_gutters(Table *table, int excess) {
    bool snug[TABLE_MAX_COLUMNS] = {0};
    for (int i = 0, before = -1; i < table->count && excess > 0; i++) {
        if (table->width[i] == 0)
            continue;
        if (before >= 0 && text_width(table->columns[before].title) < table->width[before] &&
            table->columns[before].kind != CELL_NUMBER) {
            snug[before] = true;
            excess--;
        }
        before = i;
    }
    if (excess <= 0)
        memcpy(table->snug, snug, sizeof snug);
    return excess <= 0;
}

void table_fit(Table *table, int width) {
    for (int i = 0; i < table->count; i++) {
        table->width[i] = wanted_width(table, i);
        table->snug[i] = false;
    }
    while (total_width(table, least_width) > width && leave_out_column(table))
        continue;
    int excess = total_width(table, fitted_width) - width;
    if (close_gutters(table, excess))
        return;
    while (excess > 0 && narrow_column(table, excess))
        excess = total_width(table, fitted_width) - width;
}

static int column_start(const Table *table, int index) {
    int start = 0;
    for (int i = 0; i < index; i++)
        if (table->width[i] > 0)
            start += table->width[i] + GUTTER - table->snug[i];
    return start;
}

// Pads `line` to where content of this width starts in the column.
static void align(const Table *table, int index, Line *line, int content_width) {
    int slack = table->columns[index].kind == CELL_NUMBER ? table->width[index] - content_width : 0;
    line_pad(line, column_start(table, index) + slack);
}

Line *table_header(const Table *table, int sorted, bool descending) {
    Line *line = line_new();
    for (int i = 0; i < table->count; i++) {
        if (table->width[i] == 0)
            continue;
        // The mark goes on the side that has room: the last column may end at the screen's edge.
        const char *mark = i != sorted  ? ""
                           : descending ? glyphs()->descending
                                        : glyphs()->ascending;
        bool in_front = table->columns[i].kind == CELL_NUMBER;
        align(table, i, line,
              text_width(table->columns[i].title) + (in_front ? text_width(mark) : 0));
        line_add(line, STYLE_ACCENT, in_front ? mark : "");
        line_add(line, STYLE_HEADING, table->columns[i].title);
        line_add(line, STYLE_ACCENT, in_front ? "" : mark);
    }
    return line;
}

Line *table_row(const Table *table, Cells *cells) {
    Line *line = line_new();
    for (int i = 0; i < table->count; i++) {
        Line *cell = cells->cell[i];
        if (cells->brief[i] && cell->width > table->width[i])
            cell = cells->brief[i];
        if (table->width[i] == 0 || cell->width == 0)
            continue;
        if (table->columns[i].kind == CELL_DOTTED)
            line_clip_start(cell, table->width[i]);
        else
            line_clip(cell, table->width[i]);
        align(table, i, line, cell->width);
        line_append(line, cell);
    }
    return line;
}

int table_column_at(const Table *table, int cell) {
    for (int i = table->count - 1; i >= 0; i--)
        if (table->width[i] > 0 && cell >= column_start(table, i))
            return i;
    return -1;
}
