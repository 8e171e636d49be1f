// The index of refusals: what a search needs of a thousand consecutive rows, in one read.
// Only a block that has all of its rows is stored. Any other is gathered from them when asked for.
#pragma once

#include "engine/policy/refusal.h"
#include "engine/store/marks.h"
#include "engine/store/span.h"

enum { BLOCK_ROWS = 1024, BLOCK_NO_ROW = -1 };

typedef struct {
    int64_t first; // the seq of its first row
    int64_t times[BLOCK_ROWS];
    int32_t causes[BLOCK_ROWS]; // an id, or BLOCK_NO_ROW
    Marks marks;                // of every run, and of the bodies that overflowed
} Block;

// The rows of the block that has `seq`.
Span block_span(int64_t seq);

// Fills in at least `part`, which lies within one block.
void block_read(Db *db, Span part, Block *block);

// Empty when zeroed.
typedef struct {
    Block block;
    int64_t next; // the seq that would continue it
} BlockBuilder;

// Takes rows in order; `overflow` is empty for one whose cause has its body. True once the builder
// holds a whole block.
bool block_add(BlockBuilder *builder, const Refusal *row, int64_t cause, Packed overflow);

void block_store(Db *db, const Block *block);
bool block_is_stored(Db *db, const Block *block);
int64_t block_count_stored(Db *db);
// Gives up those with a row in `span`, stored or being built.
void block_forget(Db *db, BlockBuilder *builder, Span span);
