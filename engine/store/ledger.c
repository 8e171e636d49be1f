#include "engine/store/ledger.h"

#include "engine/store/schema.h"

// After a crash, the refusals past the last checkpoint are in no total yet.
static void count_unsealed(Ledger *ledger) {
    Catalog *catalog = ledger->catalog;
    catalog->last_seq = ledger->checkpoint.refusal_seq;
    catalog->setback_ms = ledger->checkpoint.setback_ms;
    g_autoptr(Rows) rows =
        db_query(ledger->db, "SELECT seq, cause, time, hash FROM refusal WHERE seq > ?",
                 DB_VALUES(DB_INT(catalog->last_seq)));
    while (db_next(ledger->db, rows)) {
        Link link = {.seq = rows_int(rows, 0)};
        rows_copy(rows, 3, &link.hash, sizeof link.hash);
        Cause *cause = catalog_cause(catalog, rows_int(rows, 1));
        if (cause) {
            catalog_count(catalog, cause, link.seq, rows_int(rows, 2));
            cause->source->head = cause->source->tip = link;
        }
        catalog->last_seq = link.seq;
    }
}

// The next signature would vouch for whatever is on disk now, so a fault must be noticed first.
static const char *find_damage(Ledger *ledger) {
    Db *db = ledger->db;
    const Checkpoint *checkpoint = &ledger->checkpoint;
    PublicKey key = signer_key(ledger->signer);
    int64_t last_refusal = db_number(db, "SELECT max(seq) FROM refusal", NULL);
    if (ledger->head.seq == 0)
        return last_refusal > 0 ? "there were refusals, but no record" : NULL;
    if (!journal_is_authentic(db, ledger->hasher, &key, ledger->head.seq))
        return "the last record did not bear this engine's signature: it was edited, or the key "
               "was replaced";
    if (!journal_is_authentic(db, ledger->hasher, &key, checkpoint->seq))
        return "the last checkpoint was missing or edited";
    Hash sources = catalog_digest(ledger->catalog, ledger->hasher);
    if (!hash_equal(&sources, &checkpoint->sources))
        return "the chains of refusals did not end where the last checkpoint says";
    if (checkpoint->closed && last_refusal > checkpoint->refusal_seq)
        return "refusals had been added while the engine was stopped";
    return NULL;
}

Ledger *ledger_open(const char *folder, Error **error) {
    g_autofree char *database = g_build_filename(folder, STORE_DATABASE, NULL);
    g_autofree char *key = g_build_filename(folder, STORE_KEY, NULL);
    g_autoptr(Ledger) ledger = g_new0(Ledger, 1);
    ledger->db = schema_open(database, schema_steps, error);
    ledger->signer = ledger->db ? identity_open(key, error) : NULL;
    if (!ledger->signer)
        return NULL;
    ledger->hasher = hasher_new();
    ledger->catalog = catalog_load(ledger->db);
    ledger->head = ledger->tip = journal_link_before(ledger->db, INT64_MAX);
    ledger->checkpoint = journal_last_checkpoint(ledger->db);
    ledger->damage = find_damage(ledger);
    count_unsealed(ledger);
    if (!db_check(ledger->db, error))
        return NULL;
    if (ledger->head.seq == 0 && !ledger_seal(ledger, SEAL_OPEN, error))
        return NULL;
    return g_steal_pointer(&ledger);
}

void ledger_close(Ledger *ledger) {
    if (!ledger)
        return;
    catalog_free(ledger->catalog);
    hasher_free(ledger->hasher);
    g_clear_pointer(&ledger->signer, identity_free);
    db_close(ledger->db);
    g_free(ledger);
}

void ledger_begin(Ledger *ledger) {
    db_begin(ledger->db);
    if (ledger->damage)
        ledger_record(ledger,
                      &(Record){.actor = ACTOR_ENGINE, .op = OP_DAMAGE, .summary = ledger->damage});
}

void ledger_record(Ledger *ledger, const Record *record) {
    journal_append(ledger->db, ledger->hasher, ledger->signer, &ledger->tip, record);
}

bool ledger_commit(Ledger *ledger, Error **error) {
    if (!db_commit(ledger->db, error)) {
        ledger->tip = ledger->head;
        return false;
    }
    ledger->head = ledger->tip;
    ledger->damage = NULL;
    return true;
}

bool ledger_commit_sealed(Ledger *ledger, Seal seal, Error **error) {
    Catalog *catalog = ledger->catalog;
    Checkpoint checkpoint = {.seq = ledger->tip.seq + 1,
                             .refusal_seq = catalog->last_seq,
                             .sources = catalog_digest(catalog, ledger->hasher),
                             .setback_ms = catalog->setback_ms,
                             .closed = seal == SEAL_CLOSED};
    g_autofree char *detail = checkpoint_format(&checkpoint);
    catalog_save(catalog, ledger->db);
    ledger_record(ledger, &(Record){.actor = ACTOR_ENGINE, .op = OP_CHECKPOINT, .detail = detail});
    if (!ledger_commit(ledger, error))
        return false;
    ledger->checkpoint = checkpoint;
    catalog_saved(catalog);
    return true;
}

bool ledger_seal(Ledger *ledger, Seal seal, Error **error) {
    ledger_begin(ledger);
    return ledger_commit_sealed(ledger, seal, error);
}

int64_t ledger_unsealed(const Ledger *ledger) {
    return ledger->catalog->last_seq - ledger->checkpoint.refusal_seq;
}
