#include "engine/store/traffic.h"

#include <string.h>

#include "engine/store/parts.h"

enum { MAX_COUNTERS_PER_BUNDLE = 1000 };

#define FLUSH_AFTER_MS (5 * MS_PER_MINUTE)
#define FORGET_AFTER_MS (30 * MS_PER_DAY)

typedef enum { COUNTS_REQUESTS, COUNTS_RUNS } Counts;

typedef struct {
    Packed key; // owned
    Trend trend;
    int64_t unflushed;
} Counter;

// A key, unpacked. It borrows from the key, and `traffic` from the lists beside it.
typedef struct {
    Counts counts;
    Traffic traffic;
    PackedList chain;
    PackedList credentials;
} Key;

struct Meter {
    Store *store;
    GHashTable *projects; // name to a table of bundle to a table of Packed to Counter
    GPtrArray *unflushed; // Counter, borrowed
    GString *scratch;
    struct event *timer;
};

static Packed pack_key(GString *out, Counts counts, const Traffic *traffic) {
    g_string_truncate(out, 0);
    pack_number(out, counts);
    pack_text(out, traffic->project);
    pack_list(out, traffic->chain);
    pack_text(out, traffic->host);
    pack_number(out, traffic->port);
    pack_text(out, traffic->address);
    pack_list(out, traffic->credentials);
    pack_number(out, traffic->from_script);
    return (Packed){out->str, out->len};
}

static bool unpack_key(Key *key, Packed packed) {
    Unpacker fields = unpacker_of(packed.bytes, packed.size);
    key->traffic = (Traffic){.chain = key->chain.items, .credentials = key->credentials.items};
    key->counts = unpack_number(&fields);
    key->traffic.project = unpack_text(&fields);
    unpack_list(&fields, &key->chain);
    key->traffic.host = unpack_text(&fields);
    key->traffic.port = unpack_number(&fields);
    key->traffic.address = unpack_text(&fields);
    unpack_list(&fields, &key->credentials);
    key->traffic.from_script = unpack_number(&fields);
    return unpacker_done(&fields) && key->traffic.project;
}

static const char *innermost(const Traffic *traffic) {
    guint length = traffic->chain ? g_strv_length((GStrv)traffic->chain) : 0;
    return length > 0 ? traffic->chain[length - 1] : "";
}

static Counter *new_counter(Packed key) {
    Counter *counter = g_new0(Counter, 1);
    counter->key = (Packed){g_memdup2(key.bytes, key.size), key.size};
    return counter;
}

static void free_counter(void *item) {
    Counter *counter = item;
    g_free((char *)counter->key.bytes);
    g_free(counter);
}

static GHashTable *new_table_of_tables(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                 (GDestroyNotify)g_hash_table_unref);
}

static GHashTable *find_counters(const Meter *meter, const char *project, const char *bundle) {
    GHashTable *bundles = g_hash_table_lookup(meter->projects, project);
    return bundles ? g_hash_table_lookup(bundles, bundle) : NULL;
}

static GHashTable *need_counters(Meter *meter, const Traffic *traffic) {
    GHashTable *counters = find_counters(meter, traffic->project, innermost(traffic));
    if (counters)
        return counters;
    GHashTable *bundles = g_hash_table_lookup(meter->projects, traffic->project);
    if (!bundles) {
        bundles = new_table_of_tables();
        g_hash_table_insert(meter->projects, g_strdup(traffic->project), bundles);
    }
    counters = g_hash_table_new_full(packed_hash, packed_equal, NULL, free_counter);
    g_hash_table_insert(bundles, g_strdup(innermost(traffic)), counters);
    return counters;
}

static Counter *need_counter(GHashTable *counters, Packed key) {
    Counter *counter = g_hash_table_lookup(counters, &key);
    if (!counter) {
        counter = new_counter(key);
        g_hash_table_insert(counters, &counter->key, counter);
    }
    return counter;
}

static void count(Meter *meter, Counts counts, const Traffic *traffic) {
    GHashTable *counters = need_counters(meter, traffic);
    Packed key = pack_key(meter->scratch, counts, traffic);
    if (g_hash_table_size(counters) >= MAX_COUNTERS_PER_BUNDLE &&
        !g_hash_table_contains(counters, &key))
        key = pack_key(meter->scratch, counts,
                       &(Traffic){traffic->project, traffic->chain,
                                  .credentials = traffic->credentials,
                                  .from_script = traffic->from_script});
    Counter *counter = need_counter(counters, key);
    trend_add(&counter->trend, TRAFFIC_STEP_MS, clock_wall_ms());
    if (meter->unflushed->len == 0)
        loop_timer_start(meter->timer, FLUSH_AFTER_MS);
    if (counter->unflushed++ == 0)
        g_ptr_array_add(meter->unflushed, counter);
}

void store_count_traffic(Store *store, const Traffic *traffic) {
    count(store->meter, COUNTS_REQUESTS, traffic);
}

void store_count_run(Store *store, const char *project, const char *bundle) {
    count(store->meter, COUNTS_RUNS, &(Traffic){project, (const char *[]){bundle, NULL}});
}

int64_t store_runs_last_day(Store *store, const char *project, const char *bundle) {
    GHashTable *counters = find_counters(store->meter, project, bundle ? bundle : "");
    Packed key = pack_key(store->meter->scratch, COUNTS_RUNS,
                          &(Traffic){project, (const char *[]){bundle, NULL}});
    const Counter *counter = counters ? g_hash_table_lookup(counters, &key) : NULL;
    return counter ? trend_recent(&counter->trend, TRAFFIC_STEP_MS, clock_wall_ms()) : 0;
}

static void visit_counters(GHashTable *counters, TrafficVisitor *visit, void *data) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, counters);
    for (void *item; g_hash_table_iter_next(&each, NULL, &item);) {
        const Counter *counter = item;
        Key key = {0};
        if (unpack_key(&key, counter->key) && key.counts == COUNTS_REQUESTS)
            visit(&key.traffic, &counter->trend, data);
    }
}

void store_each_traffic(Store *store, const char *project, const char *bundle,
                        TrafficVisitor *visit, void *data) {
    GHashTable *bundles = g_hash_table_lookup(store->meter->projects, project);
    if (!bundles)
        return;
    if (bundle) {
        if (g_hash_table_contains(bundles, bundle))
            visit_counters(g_hash_table_lookup(bundles, bundle), visit, data);
        return;
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, bundles);
    for (void *counters; g_hash_table_iter_next(&each, NULL, &counters);)
        visit_counters(counters, visit, data);
}

static json_t *need_object(json_t *parent, const char *name) {
    if (!json_object_get(parent, name))
        json_object_set_new_nocheck(parent, name, json_object());
    return json_object_get(parent, name);
}

static void add_to_member(json_t *object, const char *name, int64_t amount) {
    json_int_t sum = json_integer_value(json_object_get(object, name)) + amount;
    json_object_set_new_nocheck(object, name, json_integer(sum));
}

// Hosts stay out of the ledger, which is never pruned, so that a bundle cannot inflate it.
static void add_to_report(json_t *projects, const Key *key, int64_t amount) {
    const Traffic *traffic = &key->traffic;
    json_t *bundle = need_object(need_object(projects, traffic->project), innermost(traffic));
    add_to_member(bundle, key->counts == COUNTS_RUNS ? "runs" : "requests", amount);
    for (size_t i = 0; traffic->credentials[i]; i++)
        add_to_member(need_object(bundle, "credentials"), traffic->credentials[i], amount);
}

static void record_report(Ledger *ledger, json_t *projects) {
    const char *project = NULL;
    json_t *bundles = NULL;
    json_object_foreach (projects, project, bundles) {
        g_autofree char *detail = json_format(bundles);
        int64_t revision = journal_revision(ledger->db, project);
        ledger_record(ledger, &(Record){.revision = revision,
                                        .project = project,
                                        .actor = ACTOR_ENGINE,
                                        .op = OP_TRAFFIC,
                                        .detail = detail});
    }
}

static void write_counters(Ledger *ledger, void *data) {
    const GPtrArray *counters = data;
    g_autoptr(json_t) projects = json_object();
    for (guint i = 0; i < counters->len; i++) {
        const Counter *counter = counters->pdata[i];
        db_run(ledger->db, "REPLACE INTO traffic VALUES(?, ?, ?)",
               DB_VALUES(DB_BLOB(counter->key.bytes, counter->key.size),
                         DB_INT(counter->trend.last), DB_BLOB(&counter->trend, sizeof(Trend))));
        Key key = {0};
        if (unpack_key(&key, counter->key))
            add_to_report(projects, &key, counter->unflushed);
    }
    db_run(ledger->db, "DELETE FROM traffic WHERE last < ?",
           DB_VALUES(DB_INT(clock_wall_ms() - FORGET_AFTER_MS)));
    record_report(ledger, projects);
}

static gboolean is_old(G_GNUC_UNUSED void *key, void *item, void *cutoff) {
    const Counter *counter = item;
    return counter->unflushed == 0 && counter->trend.last < *(int64_t *)cutoff;
}

static gboolean forget_in_bundle(G_GNUC_UNUSED void *name, void *counters, void *cutoff) {
    g_hash_table_foreach_remove(counters, is_old, cutoff);
    return g_hash_table_size(counters) == 0;
}

static gboolean forget_in_project(G_GNUC_UNUSED void *name, void *bundles, void *cutoff) {
    g_hash_table_foreach_remove(bundles, forget_in_bundle, cutoff);
    return g_hash_table_size(bundles) == 0;
}

static void forget_old(Meter *meter) {
    int64_t cutoff = clock_wall_ms() - FORGET_AFTER_MS;
    g_hash_table_foreach_remove(meter->projects, forget_in_project, &cutoff);
}

void meter_flush(Meter *meter) {
    forget_old(meter);
    if (meter->unflushed->len == 0)
        return;
    GPtrArray *copies = g_ptr_array_new_full(meter->unflushed->len, free_counter);
    for (guint i = 0; i < meter->unflushed->len; i++) {
        Counter *counter = meter->unflushed->pdata[i], *copy = new_counter(counter->key);
        copy->trend = counter->trend;
        copy->unflushed = counter->unflushed;
        counter->unflushed = 0;
        g_ptr_array_add(copies, copy);
    }
    g_ptr_array_set_size(meter->unflushed, 0);
    event_del(meter->timer);
    writer_add_task(meter->store->writer, &(Task){.write = write_counters,
                                                  .free = (GDestroyNotify)g_ptr_array_unref,
                                                  .data = copies,
                                                  .retry = true});
}

static void on_flush_due(G_GNUC_UNUSED evutil_socket_t fd, G_GNUC_UNUSED short what, void *meter) {
    meter_flush(meter);
}

Meter *meter_load(Store *store) {
    Meter *meter = g_new(Meter, 1);
    *meter = (Meter){store, new_table_of_tables(), g_ptr_array_new(), g_string_new(NULL),
                     evtimer_new(loop_base(store->loop), on_flush_due, meter)};
    g_autoptr(Rows) rows = db_query(store->reads, "SELECT key, trend FROM traffic", NULL);
    while (db_next(store->reads, rows)) {
        Packed packed = rows_packed(rows, 0);
        Key key = {0};
        if (unpack_key(&key, packed))
            rows_copy(rows, 1, &need_counter(need_counters(meter, &key.traffic), packed)->trend,
                      sizeof(Trend));
    }
    forget_old(meter);
    return meter;
}

void meter_free(Meter *meter) {
    meter_flush(meter);
    event_free(meter->timer);
    g_string_free(meter->scratch, TRUE);
    g_ptr_array_unref(meter->unflushed);
    g_hash_table_unref(meter->projects);
    g_free(meter);
}
