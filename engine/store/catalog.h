// What is known of the stored refusals without reading them: their distinct bodies, the bundles
// that they come from, and counts of both.
//
// One thread changes a catalog, and holds the lock while it does. Others hold it to read.
#pragma once

#include "engine/store/body.h"
#include "engine/store/db.h"
#include "engine/store/tally.h"

enum {
    CATALOG_CAUSES_PER_SOURCE = 1000,
    // When the catalog is full, a source still gets a few, so that a crowd cannot blur a newcomer.
    CATALOG_CAUSES = 100000,
    CATALOG_CAUSES_ASSURED = 20,
};

// A place in a hash chain.
typedef struct {
    int64_t seq;
    Hash hash;
} Link;

// A bundle of a project, or the project's own code. Each has its own hash chain, so that retention
// can shorten one and leave the others whole.
typedef struct {
    char *project;
    char *bundle; // "" for the project's own code
    Link head;    // its latest committed refusal
    Link tip;     // the same, counting the transaction in progress
    Link anchor;  // its latest pruned refusal
    int64_t pruned;
    int64_t swept_seq; // it has no refusal up to here
    Trend trend;
    GPtrArray *causes; // Cause, borrowed
    bool dirty;        // differs from its row
} Source;

// One distinct body. Reference-counted; any holder may read the members from `packed` to `source`,
// and the first two. What a scan reads of every cause comes first, beside the count of references.
typedef struct {
    int64_t id;
    bool overflow;     // stands for rows that have their own bodies
    bool stored;       // has a row in `cause`
    bool dirty;        // differs from its row in `total`
    int64_t first_seq; // a lower bound, once some are pruned
    int64_t last_seq;
    Trend trend;
    Packed packed;
    Hash digest;
    Refusal refusal; // borrows from `packed`
    Source *source;
} Cause;

Cause *cause_ref(Cause *cause);
void cause_unref(Cause *cause);

typedef struct {
    GMutex lock;
    GPtrArray *causes;    // by id; NULL where an id is free
    GArray *free_ids;     // int64_t
    GHashTable *by_body;  // Packed to Cause
    GHashTable *projects; // name to a GHashTable of bundle to Source
    GPtrArray *sources;
    int64_t count;
    int64_t last_seq;
    int64_t latest_time;
    int64_t setback_ms; // no refusal is older than an earlier one by more than this
} Catalog;

// The catalog as of the latest checkpoint. A cause that cannot be read is left out.
Catalog *catalog_load(Db *db);
void catalog_free(Catalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalog, catalog_free)

// NULL where there is none. A NULL bundle is the project's own code.
Cause *catalog_cause(const Catalog *catalog, int64_t id);
Source *catalog_source(const Catalog *catalog, const char *project, const char *bundle);
// Borrowed Sources: a project's or, with NULL, all.
GPtrArray *catalog_sources(const Catalog *catalog, const char *project);

// The cause to file a body under: its own, or else an overflow. NULL for a malformed body.
// It takes the lock itself.
Cause *catalog_intern(Catalog *catalog, Hasher *hasher, Packed packed);

void catalog_count(Catalog *catalog, Cause *cause, int64_t seq, int64_t time);
void catalog_uncount(Catalog *catalog, Cause *cause, int64_t time);
// Forgets a cause that has no refusal and no row.
void catalog_drop(Catalog *catalog, Cause *cause);

// Covers where every source's chain begins and ends.
Hash catalog_digest(const Catalog *catalog, Hasher *hasher);

// Writes what is dirty. Once that is committed, catalog_saved() drops the causes left with no
// refusal; it takes the lock itself.
void catalog_save(const Catalog *catalog, Db *db);
void catalog_saved(Catalog *catalog);
