// The chain of records: changes, counts and checkpoints, each hashed whole and signed.
#pragma once

#include "engine/store/catalog.h"
#include "engine/store/record.h"

// The records that the store writes itself. The schema's `history` index names the first two.
#define OP_CHECKPOINT "checkpoint"
#define OP_TRAFFIC "traffic"
#define OP_UNRECORDED "unrecorded"
#define OP_DAMAGE "damage"
#define OP_RESTORE "restore"
#define ACTOR_ENGINE "engine"

// The condition that lets a query on `record` use that index.
#define IS_HISTORY "op NOT IN ('" OP_CHECKPOINT "', '" OP_TRAFFIC "')"

typedef struct {
    Record record;
    Hash hash;
    Signature signature;
} SignedRecord;

// Reads a row of `SELECT * FROM record`. The text lives until the next row.
SignedRecord journal_read(Rows *rows);

Hash journal_link(Hasher *hasher, const Hash *previous, const Record *record);

// Inserts the record after `head`, which then names it. A time of 0 becomes now.
void journal_append(Db *db, Hasher *hasher, const Identity *signer, Link *head,
                    const Record *record);

// The latest record below `before`; zeros where there is none.
Link journal_link_before(Db *db, int64_t before);

// The policy revision of the project's latest change.
int64_t journal_revision(Db *db, const char *project);

// Whether that record follows the one before it, and bears the key's signature.
bool journal_is_authentic(Db *db, Hasher *hasher, const PublicKey *key, int64_t seq);

// What a checkpoint record vouches for.
typedef struct {
    int64_t seq;         // of its record; 0 where there is none
    int64_t refusal_seq; // the last refusal that it covers
    Hash sources;        // catalog_digest()
    int64_t setback_ms;
    bool closed; // the engine stopped here, so another checkpoint precedes any further refusal
} Checkpoint;

Checkpoint journal_last_checkpoint(Db *db);
// The `detail` of its record.
char *checkpoint_format(const Checkpoint *checkpoint);
