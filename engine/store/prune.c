// Retention. The sources with the most refusals lose their oldest until they are level with the
// next, so a flood evicts only itself. The checkpoint that commits with them signs the new anchors.
#include "engine/store/ledger.h"

enum {
    MAX_HEADROOM = 50000,   // pruned beyond the limit, so that checkpoints stay rare
    MAX_STEP_ROWS = 250000, // read in one step, which holds up recording
};

typedef struct {
    Cause *cause;
    Link link;
    int64_t time;
    Link old_anchor;
} Victim;

static int64_t count_above(const Catalog *catalog, int64_t level) {
    int64_t count = 0;
    for (guint i = 0; i < catalog->sources->len; i++)
        count += MAX(((Source *)catalog->sources->pdata[i])->trend.count - level, 0);
    return count;
}

// The highest level that leaves at least `excess` refusals above it.
static int64_t find_level(const Catalog *catalog, int64_t excess) {
    int64_t low = 0, high = catalog->count;
    while (low < high) {
        int64_t middle = low + (high - low + 1) / 2;
        if (count_above(catalog, middle) >= excess)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

typedef struct {
    GHashTable *quotas; // Source to the number that it has yet to lose, above zero
    int64_t seq;        // read up to here
    GArray *victims;
} Sweep;

static Sweep start_sweep(const Catalog *catalog, int64_t level) {
    Sweep sweep = {g_hash_table_new(NULL, NULL), catalog->last_seq,
                   g_array_new(FALSE, FALSE, sizeof(Victim))};
    for (guint i = 0; i < catalog->sources->len; i++) {
        Source *source = catalog->sources->pdata[i];
        if (source->trend.count > level && source->swept_seq < source->head.seq) {
            g_hash_table_insert(sweep.quotas, source,
                                GSIZE_TO_POINTER(source->trend.count - level));
            sweep.seq = MIN(sweep.seq, source->swept_seq);
        }
    }
    return sweep;
}

static bool use_quota(Sweep *sweep, Source *source) {
    gsize quota = GPOINTER_TO_SIZE(g_hash_table_lookup(sweep->quotas, source));
    if (quota > 1)
        g_hash_table_insert(sweep->quotas, source, GSIZE_TO_POINTER(quota - 1));
    else if (quota == 1)
        g_hash_table_remove(sweep->quotas, source);
    return quota > 0;
}

static void find_victims(Ledger *ledger, Sweep *sweep) {
    g_autoptr(Rows) rows =
        db_query(ledger->db, "SELECT seq, cause, time, hash FROM refusal WHERE seq > ?",
                 DB_VALUES(DB_INT(sweep->seq)));
    for (int read = 0; read < MAX_STEP_ROWS && g_hash_table_size(sweep->quotas) > 0; read++) {
        if (!db_next(ledger->db, rows)) {
            sweep->seq = ledger->catalog->last_seq;
            return;
        }
        sweep->seq = rows_int(rows, 0);
        Cause *cause = catalog_cause(ledger->catalog, rows_int(rows, 1));
        if (cause && use_quota(sweep, cause->source)) {
            Victim victim = {cause, {.seq = sweep->seq}, rows_int(rows, 2)};
            rows_copy(rows, 3, &victim.link.hash, sizeof(Hash));
            g_array_append_val(sweep->victims, victim);
        }
    }
}

// Neighbours go in one statement, which is how a flood's do.
static void delete_victims(Db *db, const GArray *victims) {
    for (guint i = 0; i < victims->len;) {
        int64_t first = g_array_index(victims, Victim, i++).link.seq, last = first;
        for (; i < victims->len && g_array_index(victims, Victim, i).link.seq == last + 1; i++)
            last++;
        db_run(db, "DELETE FROM refusal WHERE seq BETWEEN ? AND ?",
               DB_VALUES(DB_INT(first), DB_INT(last)));
    }
}

static void uncount_victims(Catalog *catalog, GArray *victims) {
    g_mutex_lock(&catalog->lock);
    for (guint i = 0; i < victims->len; i++) {
        Victim *victim = &g_array_index(victims, Victim, i);
        Cause *cause = victim->cause;
        victim->old_anchor = cause->source->anchor;
        cause->source->anchor = victim->link;
        cause->source->pruned++;
        cause->first_seq = victim->link.seq + 1;
        catalog_uncount(catalog, cause, victim->time);
        cause->trend.first = MAX(cause->trend.first, victim->time - catalog->setback_ms);
    }
    g_mutex_unlock(&catalog->lock);
}

static void recount_victims(Catalog *catalog, const GArray *victims) {
    g_mutex_lock(&catalog->lock);
    for (guint i = victims->len; i-- > 0;) {
        const Victim *victim = &g_array_index(victims, Victim, i);
        victim->cause->source->anchor = victim->old_anchor;
        victim->cause->source->pruned--;
        catalog_count(catalog, victim->cause, victim->link.seq, victim->time);
    }
    g_mutex_unlock(&catalog->lock);
}

static bool commit_victims(Ledger *ledger, GArray *victims, Error **error) {
    if (victims->len == 0)
        return db_check(ledger->db, error);
    ledger_begin(ledger);
    delete_victims(ledger->db, victims);
    block_forget(ledger->db, &ledger->indexing,
                 (Span){g_array_index(victims, Victim, 0).link.seq,
                        g_array_index(victims, Victim, victims->len - 1).link.seq});
    uncount_victims(ledger->catalog, victims);
    if (ledger_commit_sealed(ledger, SEAL_OPEN, error))
        return true;
    recount_victims(ledger->catalog, victims);
    return false;
}

static void note_progress(Catalog *catalog, const Sweep *sweep, GHashTable *projects) {
    for (guint i = 0; i < catalog->sources->len; i++) {
        Source *source = catalog->sources->pdata[i];
        if (source->anchor.seq > source->swept_seq)
            g_hash_table_add(projects, source->project);
        bool wanted_more = g_hash_table_contains(sweep->quotas, source);
        source->swept_seq = MAX(source->swept_seq, wanted_more ? sweep->seq : source->anchor.seq);
    }
}

PruneResult ledger_prune(Ledger *ledger, int64_t keep, GHashTable *projects, Error **error) {
    Catalog *catalog = ledger->catalog;
    if (catalog->count <= keep)
        return PRUNE_FINISHED;
    int64_t excess = catalog->count - keep + MIN(keep / 10, MAX_HEADROOM);
    Sweep sweep = start_sweep(catalog, find_level(catalog, excess));
    // Where rows were removed behind the engine's back, the counts promise more than is there.
    PruneResult result = g_hash_table_size(sweep.quotas) > 0 ? PRUNE_AGAIN : PRUNE_FINISHED;
    find_victims(ledger, &sweep);
    if (commit_victims(ledger, sweep.victims, error))
        note_progress(catalog, &sweep, projects);
    else
        result = PRUNE_FAILED;
    g_hash_table_unref(sweep.quotas);
    g_array_unref(sweep.victims);
    return result;
}
