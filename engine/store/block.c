#include "engine/store/block.h"

#include <string.h>

Span block_span(int64_t seq) {
    int64_t first = seq - (seq - 1) % BLOCK_ROWS;
    return (Span){first, first + MIN(BLOCK_ROWS - 1, INT64_MAX - first)};
}

static bool read_stored(Db *db, int64_t first, Block *block) {
    g_autoptr(Rows) rows =
        db_query(db, "SELECT bytes FROM block WHERE first = ?", DB_VALUES(DB_INT(first)));
    if (!db_next(db, rows))
        return false;
    rows_copy(rows, 0, block, sizeof *block);
    return block->first == first;
}

static void gather(Db *db, Span part, Block *block) {
    block->first = block_span(part.first).first;
    for (size_t i = 0; i < BLOCK_ROWS; i++)
        block->causes[i] = BLOCK_NO_ROW;
    memset(&block->marks, UINT8_MAX, sizeof block->marks); // anything may be there
    g_autoptr(Rows) rows =
        db_query(db, "SELECT seq, cause, time FROM refusal WHERE seq BETWEEN ? AND ?",
                 DB_VALUES(DB_INT(part.first), DB_INT(part.last)));
    while (db_next(db, rows)) {
        int64_t index = rows_int(rows, 0) - block->first;
        block->causes[index] = (int32_t)rows_int(rows, 1);
        block->times[index] = rows_int(rows, 2);
    }
}

void block_read(Db *db, Span part, Block *block) {
    if (!read_stored(db, block_span(part.first).first, block))
        gather(db, part, block);
}

bool block_add(BlockBuilder *builder, const Refusal *row, int64_t cause, Packed overflow) {
    Block *block = &builder->block;
    if (row->seq == block_span(row->seq).first) {
        *block = (Block){.first = row->seq};
    } else if (row->seq != builder->next) {
        builder->next = 0; // after a restart or a failed write; the next block starts afresh
        return false;
    }
    int64_t index = row->seq - block->first;
    block->causes[index] = (int32_t)cause;
    block->times[index] = row->time;
    marks_add_run(&block->marks, row->run);
    marks_add_text(&block->marks, overflow);
    builder->next = row->seq + 1;
    return index == BLOCK_ROWS - 1;
}

void block_store(Db *db, const Block *block) {
    db_run(db, "REPLACE INTO block VALUES(?, ?)",
           DB_VALUES(DB_INT(block->first), DB_BLOB(block, sizeof *block)));
}

bool block_is_stored(Db *db, const Block *block) {
    return db_number(db, "SELECT bytes = ? FROM block WHERE first = ?",
                     DB_VALUES(DB_BLOB(block, sizeof *block), DB_INT(block->first)));
}

int64_t block_count_stored(Db *db) {
    return db_number(db, "SELECT count(*) FROM block", NULL);
}

void block_forget(Db *db, BlockBuilder *builder, Span span) {
    if (span.last >= builder->block.first)
        builder->next = 0;
    db_run(db, "DELETE FROM block WHERE first BETWEEN ? AND ?",
           DB_VALUES(DB_INT(block_span(span.first).first), DB_INT(span.last)));
}
