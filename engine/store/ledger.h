// The ledger as its one writer holds it: appending, checkpointing and pruning, a transaction each.
// A transaction that fails leaves memory, like the disk, as it was.
#pragma once

#include "engine/store/block.h"
#include "engine/store/journal.h"

#define STORE_DATABASE "cordon.db"
#define STORE_KEY "ledger.key"

typedef struct {
    Db *db;
    Identity *signer;
    Hasher *hasher;
    Catalog *catalog;
    Link head; // the latest committed record
    Link tip;  // the same, counting the transaction in progress
    Checkpoint checkpoint;
    BlockBuilder indexing;
    const char *damage; // what was found wrong on opening, until a record says so
} Ledger;

Ledger *ledger_open(const char *folder, Error **error);
void ledger_close(Ledger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ledger, ledger_close)

void ledger_begin(Ledger *ledger);
void ledger_record(Ledger *ledger, const Record *record);
bool ledger_commit(Ledger *ledger, Error **error);

typedef enum { SEAL_OPEN, SEAL_CLOSED } Seal;

// Ends the transaction with a checkpoint over every committed refusal.
bool ledger_commit_sealed(Ledger *ledger, Seal seal, Error **error);
// A transaction of a checkpoint alone.
bool ledger_seal(Ledger *ledger, Seal seal, Error **error);
// How many refusals no checkpoint covers yet.
int64_t ledger_unsealed(const Ledger *ledger);

// Refusals that wait to be written, packed end to end.
typedef struct {
    GString *bytes;
    int64_t count;
} Batch;

void batch_add(Batch *batch, const Refusal *refusal);

// Adds to the set `projects` the name of each that got a refusal, borrowed from the catalog.
bool ledger_append(Ledger *ledger, const Batch *batch, GHashTable *projects, Error **error);

typedef enum { PRUNE_FINISHED, PRUNE_AGAIN, PRUNE_FAILED } PruneResult;

// One bounded step towards at most `keep` refusals.
PruneResult ledger_prune(Ledger *ledger, int64_t keep, GHashTable *projects, Error **error);
