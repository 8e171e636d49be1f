// Refusals on their way into the ledger: queued as bytes, then chained and inserted together.
#include "engine/store/ledger.h"

#include <string.h>

// In a batch, each is followed by its packed run and its body.
typedef struct {
    int64_t time;
    int64_t revision;
    uint32_t run_size;
    uint32_t body_size;
} EntryHeader;

typedef struct {
    Cause *cause;
    int64_t time;
    bool is_first; // of its cause
} Inserted;

void batch_add(Batch *batch, const Refusal *refusal) {
    GString *bytes = batch->bytes;
    EntryHeader header = {.time = refusal->time ? refusal->time : clock_wall_ms(),
                          .revision = refusal->revision};
    size_t start = bytes->len;
    g_string_set_size(bytes, start + sizeof header);
    pack_text(bytes, refusal->run);
    size_t body_start = bytes->len;
    body_pack(bytes, refusal);
    header.run_size = body_start - start - sizeof header;
    header.body_size = bytes->len - body_start;
    memcpy(bytes->str + start, &header, sizeof header);
    batch->count++;
}

// Fills in `row`, apart from its seq, and moves past the entry.
static Packed read_entry(const char **at, Refusal *row) {
    EntryHeader header;
    memcpy(&header, *at, sizeof header);
    row->time = header.time;
    row->revision = header.revision;
    row->run = (char *)*at + sizeof header;
    Packed body = {row->run + header.run_size, header.body_size};
    *at = body.bytes + body.size;
    return body;
}

static Inserted insert(Ledger *ledger, Cause *cause, const Refusal *row, Packed body) {
    Inserted inserted = {cause, row->time, .is_first = !cause->stored};
    if (!cause->stored)
        db_run(ledger->db, "REPLACE INTO cause VALUES(?, ?)",
               DB_VALUES(DB_INT(cause->id), DB_BLOB(cause->packed.bytes, cause->packed.size)));
    cause->stored = true;
    bool overflow = cause->overflow;
    Hash digest = overflow ? body_digest(ledger->hasher, body) : cause->digest;
    Link *tip = &cause->source->tip;
    *tip = (Link){row->seq, body_link(ledger->hasher, &tip->hash, row, &digest)};
    db_run(ledger->db, "INSERT INTO refusal VALUES(?, ?, ?, ?, ?, ?, ?)",
           DB_VALUES(DB_INT(row->seq), DB_INT(cause->id), DB_INT(row->time), DB_INT(row->revision),
                     DB_TEXT(row->run), DB_BLOB(&tip->hash, sizeof tip->hash),
                     DB_BLOB(overflow ? body.bytes : NULL, body.size)));
    if (block_add(&ledger->indexing, row, cause->id, overflow ? body : (Packed){0}))
        block_store(ledger->db, &ledger->indexing.block);
    return inserted;
}

static void publish(Catalog *catalog, const GArray *all, GHashTable *projects) {
    g_mutex_lock(&catalog->lock);
    for (guint i = 0; i < all->len; i++) {
        const Inserted *inserted = &g_array_index(all, Inserted, i);
        Source *source = inserted->cause->source;
        catalog_count(catalog, inserted->cause, catalog->last_seq + 1, inserted->time);
        if (source->head.seq != source->tip.seq)
            g_hash_table_add(projects, source->project);
        source->head = source->tip;
    }
    g_mutex_unlock(&catalog->lock);
}

// Newest first, so that nothing more refers to a cause when it is dropped.
static void retract(Catalog *catalog, const GArray *all) {
    g_mutex_lock(&catalog->lock);
    for (guint i = all->len; i-- > 0;) {
        const Inserted *inserted = &g_array_index(all, Inserted, i);
        inserted->cause->source->tip = inserted->cause->source->head;
        if (inserted->is_first)
            catalog_drop(catalog, inserted->cause);
    }
    g_mutex_unlock(&catalog->lock);
}

bool ledger_append(Ledger *ledger, const Batch *batch, GHashTable *projects, Error **error) {
    if (ledger->checkpoint.closed && !ledger_seal(ledger, SEAL_OPEN, error))
        return false;
    g_autoptr(GArray) all = g_array_sized_new(FALSE, FALSE, sizeof(Inserted), batch->count);
    ledger_begin(ledger);
    const char *at = batch->bytes->str;
    for (int64_t i = 1; i <= batch->count; i++) {
        Refusal row = {.seq = ledger->catalog->last_seq + i};
        Packed body = read_entry(&at, &row);
        Cause *cause = catalog_intern(ledger->catalog, ledger->hasher, body);
        g_assert(cause); // it was packed by batch_add()
        Inserted inserted = insert(ledger, cause, &row, body);
        g_array_append_val(all, inserted);
    }
    if (!ledger_commit(ledger, error)) {
        retract(ledger->catalog, all);
        return false;
    }
    publish(ledger->catalog, all, projects);
    return true;
}
