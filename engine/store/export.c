#include "engine/store/export_format.h"

#include "engine/store/audit.h"
#include "engine/store/evidence.h"
#include "engine/store/parts.h"

enum { CHUNK_BYTES = 256 << 10, CHUNK_ROWS = 200000 };

typedef enum { STAGE_HEADER, STAGE_RECORDS, STAGE_REFUSALS, STAGE_END } Stage;

struct Export {
    Audit *audit;
    const Identity *signer;
    Period period;
    json_t *head;
    int64_t refusals_after; // none up to this seq is in the period
    Stage stage;
    int64_t seq;      // read up to here, in this stage
    Hash record_hash; // of the record at `seq`
    bool record_exported;
    GHashTable *exported; // a set of the Sources whose tip is in the file
    int64_t lines;
};

// Moves each source's tip up to where the period begins.
static void skip_earlier_refusals(Export *export) {
    Db *db = export->audit->db;
    audit_rewind(export->audit);
    g_autoptr(Rows) rows = db_query(db, SELECT_REFUSALS_AFTER, DB_VALUES(DB_INT(0)));
    while (db_next(db, rows)) {
        StoredRefusal stored = audit_read_refusal(export->audit, rows);
        if (period_holds(export->period, stored.row.time))
            return;
        export->refusals_after = stored.row.seq;
        if (stored.cause)
            stored.cause->source->tip = (Link){stored.row.seq, stored.hash};
    }
}

#define IN_PERIOD "time >= ?1 AND time < ?2"

// The log grows for as long as a transaction reads, and a client may take hours. So the audited
// rows go to temporary tables, which hide the real ones from this connection.
static bool copy_period(Export *export, Error **error) {
    Db *db = export->audit->db;
    const DbValue values[] = {DB_INT(export->period.since), DB_INT(export->period.until),
                              DB_INT(export->refusals_after)};
    db_script(db, "CREATE TEMP TABLE record(seq INTEGER PRIMARY KEY, time, revision, project,"
                  "  actor, op, summary, detail, hash, signature);"
                  "CREATE TEMP TABLE refusal(seq INTEGER PRIMARY KEY, cause, time, revision, run,"
                  "  hash, body)");
    db_run(db,
           "INSERT INTO temp.record SELECT * FROM main.record"
           " WHERE seq >= (SELECT min(seq) - 1 FROM main.record WHERE " IN_PERIOD ")"
           " AND seq <= (SELECT max(seq) FROM main.record WHERE " IN_PERIOD ")",
           values);
    db_run(db,
           "INSERT INTO temp.refusal SELECT * FROM main.refusal WHERE seq > ?3"
           " AND seq <= (SELECT max(seq) FROM main.refusal WHERE seq > ?3 AND " IN_PERIOD ")",
           values);
    return db_commit(db, error) ||
           error_prefix(error, "cannot copy the period to the engine's temporary folder");
}

Export *export_open(Store *store, Period period, const atomic_bool *cancelled, Error **error) {
    // The signature at the end must not vouch for a ledger with faults, so the header names them.
    Audit *audit = audit_run(store, cancelled, error);
    if (!audit)
        return NULL;
    g_autoptr(Export) export = g_new(Export, 1);
    *export = (Export){audit, store->signer, period, head_read(audit->db, &audit->key),
                       .exported = g_hash_table_new(NULL, NULL)};
    hasher_add_text(audit->hasher, EXPORT_FORMAT);
    skip_earlier_refusals(export);
    // A full disk has no room for the copy, nor for the log to grow.
    g_auto(StoreStatus) status = {0};
    writer_report(store->writer, &status);
    return status.trouble || copy_period(export, error) ? g_steal_pointer(&export) : NULL;
}

void export_free(Export *export) {
    if (!export)
        return;
    g_hash_table_unref(export->exported);
    json_decref(export->head);
    audit_free(export->audit);
    g_free(export);
}

// Takes the object.
static void append_line(GString *out, json_t *object) {
    json_append(out, object);
    g_string_append_c(out, '\n');
    json_decref(object);
}

static bool write_header(Export *export, GString *out) {
    Audit *audit = export->audit;
    Period period = export->period;
    append_line(out, json_pack("{ss ss so so so sO sO}", "type", LINE_HEADER, "format",
                               EXPORT_FORMAT, "time", json_of_time(clock_wall_ms()), "since",
                               json_of_time(period.since), "until",
                               json_of_time(period.until < INT64_MAX ? period.until : 0), "head",
                               export->head, "problems", audit->report.problems));
    return true;
}

static void write_record(Export *export, GString *out, const SignedRecord *read) {
    const Record *record = &read->record;
    append_line(out,
                json_pack("{ss sI so sI so so so so so ss* ss ss}", "type", LINE_RECORD, "seq",
                          (json_int_t)record->seq, "time", json_of_time(record->time), "revision",
                          (json_int_t)record->revision, "project", json_of_text(record->project),
                          "actor", json_of_text(record->actor), "op", json_of_text(record->op),
                          "summary", json_of_text(record->summary), "detail",
                          json_of_text(record->detail), "previous",
                          export->record_exported ? NULL : HEX(export->record_hash), "hash",
                          HEX(read->hash), "signature", HEX(read->signature)));
    export->lines++;
}

static bool write_records(Export *export, GString *out) {
    Db *db = export->audit->db;
    g_autoptr(Rows) rows =
        db_query(db, "SELECT * FROM record WHERE seq > ?", DB_VALUES(DB_INT(export->seq)));
    while (out->len < CHUNK_BYTES) {
        if (!db_next(db, rows))
            return true;
        SignedRecord read = journal_read(rows);
        bool wanted = period_holds(export->period, read.record.time);
        if (wanted)
            write_record(export, out, &read);
        export->seq = read.record.seq;
        export->record_hash = read.hash;
        export->record_exported = wanted;
    }
    return false;
}

static void write_refusal(Export *export, GString *out, const StoredRefusal *stored) {
    Body body;
    if (!body_unpack(&body, stored->body))
        return;
    body.refusal.seq = stored->row.seq;
    body.refusal.time = stored->row.time;
    body.refusal.revision = stored->row.revision;
    body.refusal.run = stored->row.run;
    Source *source = stored->cause->source;
    g_string_append(out, "{\"type\":\"" LINE_REFUSAL "\",");
    body_append_members(out, &body.refusal);
    if (g_hash_table_add(export->exported, source))
        g_string_append_printf(out, ",\"previous\":\"%s\"", HEX(source->tip.hash));
    g_string_append_printf(out, ",\"hash\":\"%s\"}\n", HEX(stored->hash));
    export->lines++;
}

static bool write_refusals(Export *export, GString *out) {
    Db *db = export->audit->db;
    g_autoptr(Rows) rows = db_query(db, SELECT_REFUSALS_AFTER, DB_VALUES(DB_INT(export->seq)));
    for (int read = 0; read < CHUNK_ROWS && out->len < CHUNK_BYTES; read++) {
        if (!db_next(db, rows))
            return true;
        StoredRefusal stored = audit_read_refusal(export->audit, rows);
        export->seq = stored.row.seq;
        if (!stored.cause)
            continue;
        if (period_holds(export->period, stored.row.time))
            write_refusal(export, out, &stored);
        else
            g_hash_table_remove(export->exported, stored.cause->source);
        stored.cause->source->tip = (Link){stored.row.seq, stored.hash};
    }
    return false;
}

static void write_end(const Export *export, GString *out) {
    Hash digest = hasher_finish(export->audit->hasher);
    Signature signature = signer_sign(export->signer, &digest);
    append_line(out, json_pack("{ss sI ss}", "type", LINE_END, "records",
                               (json_int_t) export->lines, "signature", HEX(signature)));
}

ExportState export_read(Export *export, GString *out, Error **error) {
    // Each returns true once it has written all of its lines.
    static bool (*const stages[])(Export *, GString *) = {[STAGE_HEADER] = write_header,
                                                          [STAGE_RECORDS] = write_records,
                                                          [STAGE_REFUSALS] = write_refusals};
    if (export->stage == STAGE_END) {
        write_end(export, out);
        return EXPORT_ENDED;
    }
    g_autoptr(GString) lines = g_string_new(NULL);
    if (stages[export->stage](export, lines)) {
        export->stage++;
        export->seq = export->stage == STAGE_REFUSALS ? export->refusals_after : 0;
    }
    hasher_add(export->audit->hasher, lines->str, lines->len);
    g_string_append_len(out, lines->str, (gssize)lines->len);
    return db_check(export->audit->db, error) ? EXPORT_MORE : EXPORT_FAILED;
}
