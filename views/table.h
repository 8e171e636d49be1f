// Columns fitted to a width, for views and for the shell's own tables.
#pragma once

#include "views/page.h"

typedef enum {
    CELL_TEXT,
    CELL_NUMBER, // aligned right, and sorted largest first
    CELL_DOTTED, // a host or a key, clipped from the front
} CellKind;

typedef struct {
    const char *title; // NULL ends a list of columns
    CellKind kind;
    int min_width; // it may be clipped down to this; 0 never clips it
    int optional;  // where room is short, the column with the highest is left out first; 0 stays
} Column;

#define TABLE_MAX_COLUMNS 12

// The cells of one row, each an empty line to start with.
typedef struct {
    Line *cell[TABLE_MAX_COLUMNS];
    Line *brief[TABLE_MAX_COLUMNS]; // NULL, or what stands in for a cell that does not fit
    Line *unseen;                   // NULL, or more words for a filter to find
    double rank[TABLE_MAX_COLUMNS]; // sorts a column before its text does
} Cells;

void cells_init(Cells *cells);
void cells_clear(Cells *cells);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cells, cells_clear)
// Fills a cell with a count, which sorts as a number. Zero is dim.
void cells_count(Cells *cells, int column, Style style, int64_t count);

typedef struct {
    const Column *columns;
    int count;
    int natural[TABLE_MAX_COLUMNS]; // the widest cell measured
    int width[TABLE_MAX_COLUMNS];   // once fitted; 0 where left out
    bool snug[TABLE_MAX_COLUMNS];   // the gutter after it is one cell narrower
} Table;

// Measure the rows, fit, then lay each out.
void table_init(Table *table, const Column *columns);
void table_measure(Table *table, const Cells *cells);
int table_natural_width(const Table *table);
void table_fit(Table *table, int width);
// `sorted` is the column to mark, or -1.
Line *table_header(const Table *table, int sorted, bool descending);
// Clips the cells as it goes.
Line *table_row(const Table *table, Cells *cells);
// The column at this cell, or -1.
int table_column_at(const Table *table, int cell);
