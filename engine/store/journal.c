#include "engine/store/journal.h"

SignedRecord journal_read(Rows *rows) {
    SignedRecord read = {.record = {.seq = rows_int(rows, 0),
                                    .time = rows_int(rows, 1),
                                    .revision = rows_int(rows, 2),
                                    .project = rows_text(rows, 3),
                                    .actor = rows_text(rows, 4),
                                    .op = rows_text(rows, 5),
                                    .summary = rows_text(rows, 6),
                                    .detail = rows_text(rows, 7)}};
    rows_copy(rows, 8, &read.hash, sizeof read.hash);
    rows_copy(rows, 9, &read.signature, sizeof read.signature);
    return read;
}

Hash journal_link(Hasher *hasher, const Hash *previous, const Record *record) {
    hasher_add_text(hasher, "cordon record");
    hasher_add(hasher, previous, sizeof *previous);
    hasher_add_number(hasher, record->seq);
    hasher_add_number(hasher, record->time);
    hasher_add_number(hasher, record->revision);
    hasher_add_text(hasher, record->project);
    hasher_add_text(hasher, record->actor);
    hasher_add_text(hasher, record->op);
    hasher_add_text(hasher, record->summary);
    hasher_add_text(hasher, record->detail);
    return hasher_finish(hasher);
}

void journal_append(Db *db, Hasher *hasher, const Identity *signer, Link *head,
                    const Record *record) {
    Record next = *record;
    next.seq = ++head->seq;
    next.time = record->time ? record->time : clock_wall_ms();
    head->hash = journal_link(hasher, &head->hash, &next);
    Signature signature = signer_sign(signer, &head->hash);
    db_run(db, "INSERT INTO record VALUES(?, ?, ?, ifnull(?, ''), ?, ?, ?, ?, ?, ?)",
           DB_VALUES(
               DB_INT(next.seq), DB_INT(next.time), DB_INT(next.revision), DB_TEXT(next.project),
               DB_TEXT(next.actor), DB_TEXT(next.op), DB_TEXT(next.summary), DB_TEXT(next.detail),
               DB_BLOB(&head->hash, sizeof head->hash), DB_BLOB(&signature, sizeof signature)));
}

Link journal_link_before(Db *db, int64_t before) {
    Link link = {0};
    g_autoptr(Rows) rows =
        db_query(db, "SELECT seq, hash FROM record WHERE seq < ? ORDER BY seq DESC",
                 DB_VALUES(DB_INT(before)));
    if (db_next(db, rows)) {
        link.seq = rows_int(rows, 0);
        rows_copy(rows, 1, &link.hash, sizeof link.hash);
    }
    return link;
}

int64_t journal_revision(Db *db, const char *project) {
    return db_number(
        db, "SELECT revision FROM record WHERE project = ? AND " IS_HISTORY " ORDER BY seq DESC",
        DB_VALUES(DB_TEXT(project)));
}

bool journal_is_authentic(Db *db, Hasher *hasher, const PublicKey *key, int64_t seq) {
    Link previous = journal_link_before(db, seq);
    g_autoptr(Rows) rows =
        db_query(db, "SELECT * FROM record WHERE seq = ?", DB_VALUES(DB_INT(seq)));
    if (!db_next(db, rows))
        return false;
    SignedRecord read = journal_read(rows);
    Hash hash = journal_link(hasher, &previous.hash, &read.record);
    return hash_equal(&hash, &read.hash) && signature_holds(&read.signature, key, &hash);
}

Checkpoint journal_last_checkpoint(Db *db) {
    Checkpoint checkpoint = {0};
    g_autoptr(Rows) rows = db_query(
        db, "SELECT seq, detail FROM record WHERE op = '" OP_CHECKPOINT "' ORDER BY seq DESC",
        NULL);
    if (!db_next(db, rows))
        return checkpoint;
    Packed text = rows_packed(rows, 1);
    g_autoptr(json_t) detail =
        text.bytes ? json_parse(text.bytes, text.size, "detail", NULL) : NULL;
    checkpoint.seq = rows_int(rows, 0);
    checkpoint.refusal_seq = json_integer_value(json_object_get(detail, "refusal_seq"));
    hex_parse(json_member_text(detail, "sources"), &checkpoint.sources, sizeof(Hash));
    checkpoint.setback_ms = json_integer_value(json_object_get(detail, "setback_ms"));
    checkpoint.closed = json_is_true(json_object_get(detail, "closed"));
    return checkpoint;
}

char *checkpoint_format(const Checkpoint *checkpoint) {
    g_autoptr(json_t) detail =
        json_pack("{sI ss sI sb}", "refusal_seq", (json_int_t)checkpoint->refusal_seq, "sources",
                  HEX(checkpoint->sources), "setback_ms", (json_int_t)checkpoint->setback_ms,
                  "closed", checkpoint->closed);
    return json_format(detail);
}
