#include "engine/store/audit.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "engine/store/block.h"
#include "engine/store/evidence.h"
#include "engine/store/parts.h"

static bool is_cancelled(const Audit *audit) {
    return audit->cancelled && *audit->cancelled;
}

static void report_missing(Audit *audit, const char *noun, int64_t first, int64_t last) {
    if (first == last)
        report_problem(&audit->report, "%s %" PRId64 " is missing", noun, first);
    else
        report_problem(&audit->report, "%ss %" PRId64 " to %" PRId64 " are missing", noun, first,
                       last);
}

static void check_record(Audit *audit, const Link *previous, const SignedRecord *read) {
    const Record *record = &read->record;
    Hash hash = journal_link(audit->hasher, &previous->hash, record);
    if (record->seq - 1 > previous->seq)
        report_missing(audit, "record", previous->seq + 1, record->seq - 1);
    else if (!hash_equal(&hash, &read->hash))
        report_problem(&audit->report,
                       "record %" PRId64 " (%s) does not match its hash: it was edited or moved",
                       record->seq, record->op);
    // A later signature covers an old checkpoint, and they are too many to check one by one.
    bool covered = strcmp(record->op, OP_CHECKPOINT) == 0 && record->seq < audit->checkpoint.seq;
    if (!covered && !signature_holds(&read->signature, &audit->key, &read->hash))
        report_problem(&audit->report,
                       "record %" PRId64 " (%s) does not bear the signature of this engine's key",
                       record->seq, record->op);
    if (strcmp(record->op, OP_DAMAGE) == 0)
        report_problem(&audit->report, "record %" PRId64 ": when the engine started at %s, %s",
                       record->seq, timestamp_format(record->time).text, record->summary);
}

static void check_records(Audit *audit) {
    Link previous = {0};
    g_autoptr(Rows) rows = db_query(audit->db, "SELECT * FROM record WHERE seq > 0", NULL);
    while (!is_cancelled(audit) && db_next(audit->db, rows)) {
        SignedRecord read = journal_read(rows);
        check_record(audit, &previous, &read);
        previous = (Link){read.record.seq, read.hash};
        audit->report.records++;
    }
    if (previous.seq < audit->written.seq)
        report_missing(audit, "record", previous.seq + 1, audit->written.seq);
    if (db_number(audit->db,
                  "SELECT EXISTS(SELECT 1 FROM record WHERE seq < 1)"
                  " OR EXISTS(SELECT 1 FROM refusal WHERE seq < 1)",
                  NULL))
        report_problem(&audit->report, "a record was inserted before the first");
}

StoredRefusal audit_read_refusal(const Audit *audit, Rows *rows) {
    const char *run = rows_text(rows, 4);
    StoredRefusal stored = {.row = {.seq = rows_int(rows, 0),
                                    .time = rows_int(rows, 2),
                                    .revision = rows_int(rows, 3),
                                    .run = *run ? (char *)run : NULL},
                            .cause = catalog_cause(audit->catalog, rows_int(rows, 1))};
    rows_copy(rows, 5, &stored.hash, sizeof stored.hash);
    if (stored.cause)
        stored.body = stored.cause->overflow ? rows_packed(rows, 6) : stored.cause->packed;
    return stored;
}

static const char *source_name(const Source *source) {
    return *source->bundle ? source->bundle : "its own code";
}

static bool follows(Audit *audit, const StoredRefusal *stored) {
    const Cause *cause = stored->cause;
    Hash digest = cause->digest;
    if (cause->overflow) {
        Body body;
        if (!body_unpack(&body, stored->body) || body.refusal.code != cause->refusal.code)
            return false;
        digest = body_digest(audit->hasher, stored->body);
    }
    Hash hash = body_link(audit->hasher, &cause->source->tip.hash, &stored->row, &digest);
    return hash_equal(&hash, &stored->hash);
}

// Counts the refusal off against the checkpoint: against its cause's total, and its source's head.
static void check_sealed(Audit *audit, const StoredRefusal *stored) {
    Cause *cause = stored->cause;
    Source *source = cause->source;
    int64_t seq = stored->row.seq;
    if (seq >= cause->first_seq && seq <= cause->last_seq &&
        stored->row.time >= cause->trend.first && stored->row.time <= cause->trend.last)
        cause->trend.count--;
    else
        audit->miscounted = source;
    if (seq > source->head.seq ||
        (seq == source->head.seq && !hash_equal(&stored->hash, &source->head.hash)))
        report_problem(&audit->report,
                       "refusal %" PRId64 " (%s, %s) is not what the checkpoint signed: it or an "
                       "earlier one was rewritten",
                       seq, source->project, source_name(source));
    source->swept_seq = seq;
}

static void check_refusal(Audit *audit, const StoredRefusal *stored, int64_t last_missing) {
    int64_t seq = stored->row.seq;
    if (!stored->cause) {
        report_problem(&audit->report, "refusal %" PRId64 " has lost its body", seq);
        return;
    }
    Source *source = stored->cause->source;
    // A link that may have passed through a refusal already named as missing is no second fault.
    if (!follows(audit, stored) && last_missing <= source->tip.seq)
        report_problem(&audit->report,
                       "refusal %" PRId64 " (%s, %s) does not match its hash: it was edited or "
                       "moved, or the one before it was removed",
                       seq, source->project, source_name(source));
    source->tip = (Link){seq, stored->hash};
    if (seq <= audit->checkpoint.refusal_seq)
        check_sealed(audit, stored);
}

int64_t audit_rewind(const Audit *audit) {
    const Catalog *catalog = audit->catalog;
    int64_t pruned_seq = 0;
    for (guint i = 0; i < catalog->sources->len; i++) {
        Source *source = catalog->sources->pdata[i];
        source->tip = source->anchor;
        pruned_seq = MAX(pruned_seq, source->anchor.seq);
    }
    return pruned_seq;
}

static bool ends_stored_block(Audit *audit, BlockBuilder *builder, const StoredRefusal *stored) {
    const Cause *cause = stored->cause;
    return cause &&
           block_add(builder, &stored->row, cause->id,
                     cause->overflow ? stored->body : (Packed){0}) &&
           block_is_stored(audit->db, &builder->block);
}

static void check_refusals(Audit *audit) {
    g_autofree BlockBuilder *builder = g_new0(BlockBuilder, 1);
    int64_t expected = audit_rewind(audit), last_missing = 0;
    g_autoptr(Rows) rows = db_query(audit->db, SELECT_REFUSALS_AFTER, DB_VALUES(DB_INT(0)));
    while (!is_cancelled(audit) && db_next(audit->db, rows)) {
        StoredRefusal stored = audit_read_refusal(audit, rows);
        if (stored.row.seq - 1 > expected) {
            last_missing = stored.row.seq - 1;
            report_missing(audit, "refusal", expected + 1, last_missing);
        }
        expected = MAX(expected, stored.row.seq);
        check_refusal(audit, &stored, last_missing);
        audit->sound_blocks += ends_stored_block(audit, builder, &stored);
        audit->report.records++;
    }
    if (expected < audit->checkpoint.refusal_seq)
        report_missing(audit, "refusal", expected + 1, audit->checkpoint.refusal_seq);
    if (expected > audit->checkpoint.refusal_seq)
        report_not_proved(&audit->report,
                          "refusals after %" PRId64 ": they are chained, but not yet signed",
                          audit->checkpoint.refusal_seq);
}

static void check_ends(Audit *audit) {
    const Catalog *catalog = audit->catalog;
    int64_t pruned = 0;
    for (guint i = 0; i < catalog->sources->len; i++) {
        const Source *source = catalog->sources->pdata[i];
        pruned += source->pruned;
        if (source->swept_seq < source->head.seq)
            report_problem(&audit->report, "the chain of %s, %s, stops short of refusal %" PRId64,
                           source->project, source_name(source), source->head.seq);
    }
    if (pruned > 0)
        report_not_proved(&audit->report,
                          "what the %s pruned refusals said: only their number is signed",
                          text_count(pruned).text);
}

// Searches trust the totals, so wrong ones would hide refusals. Any other fault upsets them too.
static void check_totals(Audit *audit) {
    for (guint id = 0; id < audit->catalog->causes->len; id++) {
        const Cause *cause = catalog_cause(audit->catalog, id);
        if (cause && cause->trend.count != 0)
            audit->miscounted = cause->source;
    }
    if (audit->miscounted && audit->report.problem_count == 0)
        report_problem(&audit->report, "the totals of %s, %s, do not match its refusals",
                       audit->miscounted->project, source_name(audit->miscounted));
}

// They trust the blocks likewise.
static void check_blocks(Audit *audit) {
    if (audit->report.problem_count == 0 && audit->sound_blocks != block_count_stored(audit->db))
        report_problem(&audit->report, "the index of refusals does not match them");
}

static void check_checkpoint(Audit *audit) {
    Hash sources = catalog_digest(audit->catalog, audit->hasher);
    if (audit->checkpoint.seq == 0)
        report_problem(&audit->report, "there is no checkpoint");
    else if (!hash_equal(&sources, &audit->checkpoint.sources))
        report_problem(&audit->report,
                       "the chains of refusals do not begin and end where record %" PRId64
                       " (checkpoint) says",
                       audit->checkpoint.seq);
}

Audit *audit_run(Store *store, const atomic_bool *cancelled, Error **error) {
    Db *db = db_open(store->database, DB_READ, error);
    if (!db)
        return NULL;
    g_autoptr(Audit) audit = g_new(Audit, 1);
    *audit = (Audit){db,
                     hasher_new(),
                     signer_key(store->signer),
                     writer_head(store->writer),
                     .cancelled = cancelled,
                     .report = report_new()};
    db_begin(db);
    audit->catalog = catalog_load(db);
    audit->checkpoint = journal_last_checkpoint(db);
    check_records(audit);
    check_checkpoint(audit);
    check_refusals(audit);
    check_ends(audit);
    check_totals(audit);
    check_blocks(audit);
    if (is_cancelled(audit)) {
        error_set(error, ERROR_FAILED, "the verification was cancelled");
        return NULL;
    }
    return db_check(db, error) ? g_steal_pointer(&audit) : NULL;
}

void audit_free(Audit *audit) {
    if (!audit)
        return;
    report_clear(&audit->report);
    catalog_free(audit->catalog);
    hasher_free(audit->hasher);
    db_close(audit->db);
    g_free(audit);
}

static void check_saved_head(Audit *audit, const SavedHead *saved) {
    saved_head_check_key(saved, &audit->key, &audit->report);
    if (!saved) {
        report_not_proved(&audit->report, "that the ledger was not cut short or rolled back: "
                                          "compare with a head saved elsewhere");
        return;
    }
    Link found = journal_link_before(audit->db, saved->record.seq + 1);
    if (found.seq != saved->record.seq || !hash_equal(&found.hash, &saved->record.hash))
        report_problem(&audit->report,
                       "record %" PRId64 " of the saved head is %s: the ledger was truncated or "
                       "rolled back",
                       saved->record.seq, found.seq == saved->record.seq ? "different" : "gone");
    else
        report_not_proved(&audit->report,
                          "that nothing was cut off after record %" PRId64 ", the saved head",
                          saved->record.seq);
}

json_t *store_verify(Store *store, const json_t *head, const atomic_bool *cancelled,
                     Error **error) {
    SavedHead saved;
    if (head && !saved_head_parse(&saved, head, error))
        return NULL;
    g_autoptr(Audit) audit = audit_run(store, cancelled, error);
    if (!audit)
        return NULL;
    check_saved_head(audit, head ? &saved : NULL);
    report_not_proved(&audit->report, "anything against someone who can read the signing key");
    report_not_proved(&audit->report,
                      "that the clock was right, or that the stored policy matches its records");
    g_autoptr(json_t) report = report_json(&audit->report, head_read(audit->db, &audit->key));
    return db_check(audit->db, error) ? g_steal_pointer(&report) : NULL;
}

json_t *store_head(Store *store, int64_t at, Error **error) {
    g_autoptr(Db) db = db_open(store->database, DB_READ, error);
    if (!db)
        return NULL;
    PublicKey key = signer_key(store->signer);
    db_begin(db);
    g_autoptr(json_t) head = head_read(db, &key);
    if (at > 0) {
        Link found = journal_link_before(db, at + 1);
        json_object_set_new(head, "hash_at",
                            json_of_text(found.seq == at ? HEX(found.hash) : NULL));
    }
    return db_commit(db, error) ? g_steal_pointer(&head) : NULL;
}
