// A reading of the whole ledger as of one moment, which trusts nothing that is in memory but the
// key.
#pragma once

#include <stdatomic.h>

#include "engine/store/journal.h"
#include "engine/store/report.h"

typedef struct {
    Db *db; // in a transaction
    Hasher *hasher;
    PublicKey key;
    Link written; // a record that this engine knows it wrote
    Catalog *catalog;
    Checkpoint checkpoint;
    const atomic_bool *cancelled;
    const Source *miscounted; // one whose totals are wrong
    Report report;
    int64_t sound_blocks; // stored, and the same as their rows
} Audit;

// Checks every chain, and fills the report.
Audit *audit_run(Store *store, const atomic_bool *cancelled, Error **error);
void audit_free(Audit *audit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Audit, audit_free)

// Puts each source's tip at its anchor, and returns the last seq that was pruned.
int64_t audit_rewind(const Audit *audit);

#define SELECT_REFUSALS_AFTER "SELECT * FROM refusal WHERE seq > ?"

// A row of that query. It lives until the next.
typedef struct {
    Refusal row;  // its seq, time, revision and run
    Cause *cause; // NULL where that is missing
    Packed body;
    Hash hash;
} StoredRefusal;

StoredRefusal audit_read_refusal(const Audit *audit, Rows *rows);
