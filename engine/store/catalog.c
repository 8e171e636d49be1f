#include "engine/store/catalog.h"

#include <string.h>

// Far above any id that the catalog gives out; an edited one must not size an array.
enum { MAX_CAUSE_ID = 1 << 24 };

static void clear_cause(void *item) {
    Cause *cause = item;
    g_free(cause->refusal.chain);
    g_free(cause->refusal.refused_by);
    g_free((char *)cause->packed.bytes);
}

Cause *cause_ref(Cause *cause) {
    return g_atomic_rc_box_acquire(cause);
}

void cause_unref(Cause *cause) {
    if (cause)
        g_atomic_rc_box_release_full(cause, clear_cause);
}

static void free_source(void *item) {
    Source *source = item;
    g_ptr_array_unref(source->causes);
    g_free(source->project);
    g_free(source->bundle);
    g_free(source);
}

Cause *catalog_cause(const Catalog *catalog, int64_t id) {
    return id >= 0 && id < catalog->causes->len ? catalog->causes->pdata[id] : NULL;
}

Source *catalog_source(const Catalog *catalog, const char *project, const char *bundle) {
    GHashTable *bundles = g_hash_table_lookup(catalog->projects, project);
    return bundles ? g_hash_table_lookup(bundles, bundle ? bundle : "") : NULL;
}

GPtrArray *catalog_sources(const Catalog *catalog, const char *project) {
    GPtrArray *sources = g_ptr_array_new();
    for (guint i = 0; i < catalog->sources->len; i++) {
        Source *source = catalog->sources->pdata[i];
        if (!project || strcmp(source->project, project) == 0)
            g_ptr_array_add(sources, source);
    }
    return sources;
}

static Source *need_source(Catalog *catalog, const char *project, const char *bundle) {
    Source *source = catalog_source(catalog, project, bundle);
    if (source)
        return source;
    source = g_new0(Source, 1);
    source->project = g_strdup(project);
    source->bundle = g_strdup(bundle ? bundle : "");
    source->causes = g_ptr_array_new();
    GHashTable *bundles = g_hash_table_lookup(catalog->projects, project);
    if (!bundles) {
        bundles = g_hash_table_new(g_str_hash, g_str_equal);
        g_hash_table_insert(catalog->projects, source->project, bundles);
    }
    g_hash_table_insert(bundles, source->bundle, source);
    g_ptr_array_add(catalog->sources, source);
    return source;
}

static GStrv copy_pointers(GStrv items) {
    return g_memdup2(items, (g_strv_length(items) + 1) * sizeof *items);
}

static Cause *add_cause(Catalog *catalog, Hasher *hasher, int64_t id, Packed packed) {
    g_autofree char *bytes = g_memdup2(packed.bytes, packed.size);
    Body body;
    if (!body_unpack(&body, (Packed){bytes, packed.size}))
        return NULL;
    Cause *cause = g_atomic_rc_box_new0(Cause);
    cause->id = id;
    cause->overflow = body_is_overflow(&body.refusal);
    cause->packed = (Packed){g_steal_pointer(&bytes), packed.size};
    cause->digest = body_digest(hasher, packed);
    cause->refusal = body.refusal;
    cause->refusal.chain = copy_pointers(body.refusal.chain);
    cause->refusal.refused_by = copy_pointers(body.refusal.refused_by);
    cause->source = need_source(catalog, body.refusal.project, body.refusal.bundle);
    g_ptr_array_add(cause->source->causes, cause);
    if (id >= catalog->causes->len)
        g_ptr_array_set_size(catalog->causes, (int)id + 1);
    catalog->causes->pdata[id] = cause;
    g_hash_table_replace(catalog->by_body, &cause->packed, cause);
    return cause;
}

static Cause *add_new_cause(Catalog *catalog, Hasher *hasher, Packed packed) {
    int64_t id = catalog->causes->len;
    guint spare = catalog->free_ids->len;
    if (spare > 0) {
        id = g_array_index(catalog->free_ids, int64_t, spare - 1);
        g_array_set_size(catalog->free_ids, spare - 1);
    }
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&catalog->lock);
    return add_cause(catalog, hasher, id, packed);
}

static bool has_room(const Catalog *catalog, const Refusal *refusal) {
    const Source *source = catalog_source(catalog, refusal->project, refusal->bundle);
    bool crowded = g_hash_table_size(catalog->by_body) >= CATALOG_CAUSES;
    return !source ||
           source->causes->len < (crowded ? CATALOG_CAUSES_ASSURED : CATALOG_CAUSES_PER_SOURCE);
}

Cause *catalog_intern(Catalog *catalog, Hasher *hasher, Packed packed) {
    Cause *cause = g_hash_table_lookup(catalog->by_body, &packed);
    Body body;
    if (cause || !body_unpack(&body, packed))
        return cause;
    if (has_room(catalog, &body.refusal))
        return add_new_cause(catalog, hasher, packed);
    g_autoptr(GString) bytes = g_string_new(NULL);
    body_pack_overflow(bytes, &body.refusal);
    Packed overflow = {bytes->str, bytes->len};
    cause = g_hash_table_lookup(catalog->by_body, &overflow);
    return cause ? cause : add_new_cause(catalog, hasher, overflow);
}

void catalog_count(Catalog *catalog, Cause *cause, int64_t seq, int64_t time) {
    cause->first_seq = cause->trend.count > 0 ? MIN(cause->first_seq, seq) : seq;
    cause->last_seq = MAX(cause->last_seq, seq);
    trend_add(&cause->trend, REFUSAL_STEP_MS, time);
    trend_add(&cause->source->trend, REFUSAL_STEP_MS, time);
    cause->dirty = cause->source->dirty = true;
    catalog->count++;
    if (seq > catalog->last_seq) {
        catalog->last_seq = seq;
        catalog->latest_time = MAX(catalog->latest_time, time);
        catalog->setback_ms = MAX(catalog->setback_ms, catalog->latest_time - time);
    }
}

void catalog_uncount(Catalog *catalog, Cause *cause, int64_t time) {
    trend_remove(&cause->trend, REFUSAL_STEP_MS, time);
    trend_remove(&cause->source->trend, REFUSAL_STEP_MS, time);
    cause->dirty = cause->source->dirty = true;
    catalog->count--;
}

static int compare_sources(const void *left, const void *right) {
    const Source *a = *(Source *const *)left, *b = *(Source *const *)right;
    int order = strcmp(a->project, b->project);
    return order != 0 ? order : strcmp(a->bundle, b->bundle);
}

Hash catalog_digest(const Catalog *catalog, Hasher *hasher) {
    g_autoptr(GPtrArray) sources = catalog_sources(catalog, NULL);
    g_ptr_array_sort(sources, compare_sources);
    for (guint i = 0; i < sources->len; i++) {
        const Source *source = sources->pdata[i];
        if (source->head.seq == 0)
            continue;
        hasher_add_text(hasher, source->project);
        hasher_add_text(hasher, source->bundle);
        hasher_add_number(hasher, source->pruned);
        hasher_add_number(hasher, source->anchor.seq);
        hasher_add(hasher, &source->anchor.hash, sizeof(Hash));
        hasher_add_number(hasher, source->head.seq);
        hasher_add(hasher, &source->head.hash, sizeof(Hash));
    }
    return hasher_finish(hasher);
}

static void load_sources(Catalog *catalog, Db *db) {
    g_autoptr(Rows) rows = db_query(
        db, "SELECT project, bundle, head_seq, head, anchor_seq, anchor, pruned FROM source", NULL);
    while (db_next(db, rows)) {
        Source *source = need_source(catalog, rows_text(rows, 0), rows_text(rows, 1));
        source->head.seq = rows_int(rows, 2);
        rows_copy(rows, 3, &source->head.hash, sizeof(Hash));
        source->anchor.seq = source->swept_seq = rows_int(rows, 4);
        rows_copy(rows, 5, &source->anchor.hash, sizeof(Hash));
        source->pruned = rows_int(rows, 6);
        source->tip = source->head;
    }
}

static void load_total(Catalog *catalog, Cause *cause, Rows *rows) {
    cause->stored = true;
    cause->first_seq = rows_int(rows, 2);
    cause->last_seq = rows_int(rows, 3);
    rows_copy(rows, 4, &cause->trend, sizeof cause->trend);
    trend_merge(&cause->source->trend, REFUSAL_STEP_MS, &cause->trend);
    catalog->count += cause->trend.count;
    catalog->latest_time = MAX(catalog->latest_time, cause->trend.last);
}

static void load_causes(Catalog *catalog, Db *db) {
    g_autoptr(Hasher) hasher = hasher_new();
    g_autoptr(Rows) rows = db_query(db,
                                    "SELECT id, body, first_seq, last_seq, trend FROM cause"
                                    " LEFT JOIN total ON cause = id WHERE id BETWEEN 0 AND ?",
                                    DB_VALUES(DB_INT(MAX_CAUSE_ID)));
    while (db_next(db, rows)) {
        int64_t id = rows_int(rows, 0);
        for (int64_t unused = catalog->causes->len; unused < id; unused++)
            g_array_append_val(catalog->free_ids, unused);
        g_ptr_array_set_size(catalog->causes, (int)id + 1);
        Cause *cause = add_cause(catalog, hasher, id, rows_packed(rows, 1));
        if (cause)
            load_total(catalog, cause, rows);
    }
}

Catalog *catalog_load(Db *db) {
    Catalog *catalog = g_new0(Catalog, 1);
    g_mutex_init(&catalog->lock);
    catalog->causes = g_ptr_array_new_with_free_func((GDestroyNotify)cause_unref);
    catalog->free_ids = g_array_new(FALSE, FALSE, sizeof(int64_t));
    catalog->by_body = g_hash_table_new(packed_hash, packed_equal);
    catalog->projects =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_hash_table_unref);
    catalog->sources = g_ptr_array_new_with_free_func(free_source);
    load_sources(catalog, db);
    load_causes(catalog, db);
    return catalog;
}

void catalog_free(Catalog *catalog) {
    if (!catalog)
        return;
    g_hash_table_unref(catalog->by_body);
    g_hash_table_unref(catalog->projects);
    g_ptr_array_unref(catalog->causes);
    g_ptr_array_unref(catalog->sources);
    g_array_unref(catalog->free_ids);
    g_mutex_clear(&catalog->lock);
    g_free(catalog);
}

static void save_cause(const Cause *cause, Db *db) {
    if (cause->trend.count == 0) {
        db_run(db, "DELETE FROM cause WHERE id = ?", DB_VALUES(DB_INT(cause->id)));
        db_run(db, "DELETE FROM total WHERE cause = ?", DB_VALUES(DB_INT(cause->id)));
        return;
    }
    db_run(db, "REPLACE INTO total VALUES(?, ?, ?, ?)",
           DB_VALUES(DB_INT(cause->id), DB_INT(cause->first_seq), DB_INT(cause->last_seq),
                     DB_BLOB(&cause->trend, sizeof cause->trend)));
}

static void save_source(const Source *source, Db *db) {
    db_run(db, "REPLACE INTO source VALUES(?, ?, ?, ?, ?, ?, ?)",
           DB_VALUES(DB_TEXT(source->project), DB_TEXT(source->bundle), DB_INT(source->head.seq),
                     DB_BLOB(&source->head.hash, sizeof(Hash)), DB_INT(source->anchor.seq),
                     DB_BLOB(&source->anchor.hash, sizeof(Hash)), DB_INT(source->pruned)));
}

void catalog_save(const Catalog *catalog, Db *db) {
    for (guint id = 0; id < catalog->causes->len; id++) {
        const Cause *cause = catalog->causes->pdata[id];
        if (cause && cause->dirty)
            save_cause(cause, db);
    }
    for (guint i = 0; i < catalog->sources->len; i++) {
        const Source *source = catalog->sources->pdata[i];
        if (source->dirty)
            save_source(source, db);
    }
}

void catalog_drop(Catalog *catalog, Cause *cause) {
    g_hash_table_remove(catalog->by_body, &cause->packed);
    g_ptr_array_remove_fast(cause->source->causes, cause);
    g_array_append_val(catalog->free_ids, cause->id);
    catalog->causes->pdata[cause->id] = NULL;
    cause_unref(cause);
}

void catalog_saved(Catalog *catalog) {
    g_mutex_lock(&catalog->lock);
    for (guint id = 0; id < catalog->causes->len; id++) {
        Cause *cause = catalog->causes->pdata[id];
        if (!cause || !cause->dirty)
            continue;
        cause->dirty = cause->source->dirty = false;
        if (cause->trend.count == 0)
            catalog_drop(catalog, cause);
    }
    g_mutex_unlock(&catalog->lock);
}
