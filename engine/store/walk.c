#include "engine/store/walk.h"

#include "engine/store/block.h"

// Stepping over this many rows costs as much as one search.
enum { NEAR_ROWS = 4 };

enum { COLUMN_SEQ, COLUMN_TIME, COLUMN_REVISION, COLUMN_RUN, COLUMN_BODY };

#define SELECT_ROW "SELECT seq, time, revision, run, body FROM refusal"

struct Cursor {
    Db *db;
    Order order;
    Rows *rows;
    int64_t seq; // of the row that it is on; 0 for none
    Body body;
};

static void cursor_step(Cursor *cursor) {
    cursor->seq = db_next(cursor->db, cursor->rows) ? rows_int(cursor->rows, COLUMN_SEQ) : 0;
}

static void cursor_end(Cursor *cursor) {
    g_clear_pointer(&cursor->rows, rows_end);
    cursor->seq = 0;
}

static int64_t rows_until(const Cursor *cursor, int64_t seq) {
    return cursor->order == OLDEST_FIRST ? seq - cursor->seq : cursor->seq - seq;
}

// Moves on to that row or, if it is gone, to the next. Says whether it was there.
static bool cursor_seek(Cursor *cursor, int64_t seq) {
    if (cursor->seq == 0 || rows_until(cursor, seq) > NEAR_ROWS) {
        cursor_end(cursor);
        cursor->rows =
            db_query(cursor->db,
                     cursor->order == OLDEST_FIRST ? SELECT_ROW " WHERE seq >= ?"
                                                   : SELECT_ROW " WHERE seq <= ? ORDER BY seq DESC",
                     DB_VALUES(DB_INT(seq)));
        cursor_step(cursor);
    }
    while (cursor->seq > 0 && rows_until(cursor, seq) > 0)
        cursor_step(cursor);
    return cursor->seq == seq;
}

const Refusal *match_refusal(Match *match) {
    Cursor *cursor = match->cursor;
    Refusal *refusal = &cursor->body.refusal;
    const Refusal *common = &match->pick->cause->refusal;
    // A row that a block lists is missing only from a damaged store.
    bool present = cursor_seek(cursor, match->seq);
    if (!present || !match->pick->overflow ||
        !body_unpack(&cursor->body, rows_packed(cursor->rows, COLUMN_BODY)))
        *refusal = *common;
    const char *run = present ? rows_text(cursor->rows, COLUMN_RUN) : "";
    refusal->seq = match->seq;
    refusal->time = match->time;
    refusal->revision = present ? rows_int(cursor->rows, COLUMN_REVISION) : 0;
    refusal->run = *run ? (char *)run : NULL;
    return refusal;
}

typedef struct {
    Scan *scan;
    MatchVisitor *visit;
    void *data;
    Period period;
    bool asks_body, asks_row;
    Cursor cursor;
    Block block;
    bool body_may_match; // of an overflow in `block`
} Walk;

static bool row_matches(const Walk *walk, Match *match) {
    bool ask_body = walk->asks_body && match->pick->overflow;
    if (!period_holds(walk->period, match->time) || (ask_body && !walk->body_may_match))
        return false;
    if (!ask_body && !walk->asks_row)
        return true;
    const Filter *filter = walk->scan->request.filter;
    const Refusal *refusal = match_refusal(match);
    return filter_admits(filter, FILTER_ROW, refusal) &&
           (!ask_body || filter_admits(filter, FILTER_BODY, refusal));
}

// These say whether to go on.
static bool walk_row(Walk *walk, int64_t seq) {
    const Scan *scan = walk->scan;
    int64_t index = seq - walk->block.first, id = walk->block.causes[index];
    const Pick *pick = id >= 0 && id < scan->cause_ids ? scan->by_cause[id] : NULL;
    if (!pick)
        return true;
    Match match = {pick, seq, walk->block.times[index], &walk->cursor};
    return !(pick->certain || row_matches(walk, &match)) || walk->visit(&match, walk->data);
}

static bool walk_block(Walk *walk, Span part) {
    const Filter *filter = walk->scan->request.filter;
    block_read(walk->scan->db, part, &walk->block);
    if (!filter_may_admit(filter, FILTER_ROW, &walk->block.marks))
        return true;
    walk->body_may_match = filter_may_admit(filter, FILTER_BODY, &walk->block.marks);
    for (int64_t i = 0; i <= part.last - part.first; i++)
        if (!walk_row(walk, walk->cursor.order == OLDEST_FIRST ? part.first + i : part.last - i))
            return false;
    return true;
}

// Takes the next block that has any row off `rest`. Each is a read of its own, so that a long walk
// does not pin the log; `next` holds that read open, so that the block and its rows agree.
static bool walk_on(Walk *walk, Span *rest) {
    Db *db = walk->scan->db;
    bool forward = walk->cursor.order == OLDEST_FIRST;
    g_autoptr(Rows) next =
        db_query(db,
                 forward ? "SELECT seq FROM refusal WHERE seq BETWEEN ? AND ?"
                         : "SELECT seq FROM refusal WHERE seq BETWEEN ? AND ? ORDER BY seq DESC",
                 DB_VALUES(DB_INT(rest->first), DB_INT(rest->last)));
    if (!db_next(db, next))
        return false;
    Span part = span_overlap(*rest, block_span(rows_int(next, 0)));
    *rest = forward ? (Span){part.last + 1, rest->last} : (Span){rest->first, part.first - 1};
    bool more = walk_block(walk, part);
    cursor_end(&walk->cursor);
    return more;
}

// The least span that has every pick's refusals within `span`.
static Span occupied(const Scan *scan, Span span) {
    Span hull = {INT64_MAX, 0};
    for (guint i = 0; i < scan->picks->len; i++) {
        const Pick *pick = &g_array_index(scan->picks, Pick, i);
        Span part = span_overlap(pick->span, span);
        if (part.first <= part.last && scan->by_cause[pick->id])
            hull = (Span){MIN(hull.first, part.first), MAX(hull.last, part.last)};
    }
    return hull;
}

void scan_walk(Scan *scan, Span span, Order order, MatchVisitor *visit, void *data) {
    const Filter *filter = scan->request.filter;
    Walk walk = {.scan = scan,
                 .visit = visit,
                 .data = data,
                 .period = filter_period(filter),
                 .asks_body = filter_asks(filter, FILTER_BODY),
                 .asks_row = filter_asks(filter, FILTER_ROW),
                 .cursor = {scan->db, order}};
    Span rest = occupied(scan, span_overlap(span, scan->span));
    for (bool more = true; more && rest.first <= rest.last && !scan_is_cancelled(scan);)
        more = walk_on(&walk, &rest);
}

void scan_fetch(Scan *scan, Found found, MatchVisitor *visit, void *data) {
    Cursor cursor = {scan->db, OLDEST_FIRST};
    if (cursor_seek(&cursor, found.seq))
        visit(&(Match){found.pick, found.seq, rows_int(cursor.rows, COLUMN_TIME), &cursor}, data);
    cursor_end(&cursor);
}
