#include "engine/store/writer.h"

#include <malloc.h>

#include "base/text.h"

enum {
    MAX_QUEUE_BYTES = 32 << 20,
    BULK_QUEUE_BYTES = 2 << 20,
    FLOOD_QUEUE_BYTES = 512 << 10,
    SHRINK_AFTER_US = G_USEC_PER_SEC,
    // After a commit of refusals, a flood gathers for this long; one alone does not wait.
    GATHER_US = 4000,
    RETRY_US = G_USEC_PER_SEC,
    SEAL_AFTER_US = 60 * G_USEC_PER_SEC,
    SEAL_AFTER_REFUSALS = 250000,
};

#define NEVER G_MAXINT64

struct Writer {
    Loop *loop;
    StoreObserver *observer;
    void *observer_data;
    GThread *thread;

    GMutex lock; // for the members down to the next gap
    GCond work_arrived, round_ended;
    Batch queued;
    GPtrArray *tasks;
    int64_t rounds_begun, rounds_ended;
    int waiters;
    int64_t unrecorded;
    char *trouble;
    Link head;
    bool stopping;

    // The thread's own. Times are g_get_monotonic_time().
    Ledger *ledger;
    int64_t keep_refusals;
    Batch writing;
    GPtrArray *backlog; // Task, to be retried
    int64_t unrecorded_on_record;
    int64_t gather_until, seal_at, upkeep_at, retry_at, wipe_at, shrink_at;
};

// What a round tells the loop.
typedef struct {
    Writer *writer;
    GHashTable *projects; // a set of names, borrowed from the catalog
    bool trouble_moved;
    GPtrArray *answered; // Task, borrowed
    GPtrArray *finished; // Task
    Error *task_error;
} Outcome;

static void free_task(void *item) {
    Task *task = item;
    if (task->free)
        task->free(task->data);
    g_free(task);
}

static void deliver(void *data) {
    Outcome *outcome = data;
    for (guint i = 0; i < outcome->answered->len; i++) {
        const Task *task = outcome->answered->pdata[i];
        if (task->done)
            task->done(outcome->task_error, task->data);
    }
    GHashTableIter projects;
    g_hash_table_iter_init(&projects, outcome->projects);
    for (void *project; g_hash_table_iter_next(&projects, &project, NULL);)
        outcome->writer->observer(project, outcome->writer->observer_data);
    if (outcome->trouble_moved)
        outcome->writer->observer(NULL, outcome->writer->observer_data);
    g_hash_table_unref(outcome->projects);
    g_ptr_array_unref(outcome->answered);
    g_ptr_array_unref(outcome->finished);
    g_clear_pointer(&outcome->task_error, error_free);
    g_free(outcome);
}

static int64_t unrecorded_off_record(Writer *writer) {
    g_mutex_lock(&writer->lock);
    int64_t count = writer->unrecorded - writer->unrecorded_on_record;
    g_mutex_unlock(&writer->lock);
    return count;
}

static void write_refusals(Writer *writer, Outcome *outcome, Error **error) {
    Batch *batch = &writer->writing;
    if (batch->count == 0)
        return;
    if (!ledger_append(writer->ledger, batch, outcome->projects, error)) {
        g_mutex_lock(&writer->lock);
        writer->unrecorded += batch->count;
        g_mutex_unlock(&writer->lock);
    }
    writer->gather_until = g_get_monotonic_time() + GATHER_US;
    if (batch->bytes->len > FLOOD_QUEUE_BYTES)
        writer->shrink_at = g_get_monotonic_time() + SHRINK_AFTER_US;
    batch->count = 0;
    g_string_truncate(batch->bytes, 0);
}

static void record_unrecorded(Ledger *ledger, int64_t count) {
    g_autofree char *summary =
        g_strdup_printf("refusals that could not be recorded: %s", text_count(count).text);
    g_autofree char *detail = g_strdup_printf("{\"count\":%" G_GINT64_FORMAT "}", count);
    ledger_record(ledger, &(Record){.actor = ACTOR_ENGINE,
                                    .op = OP_UNRECORDED,
                                    .summary = summary,
                                    .detail = detail});
}

static bool write_tasks(Writer *writer, const GPtrArray *tasks, int64_t unrecorded, Error **error) {
    Ledger *ledger = writer->ledger;
    bool seal = false;
    ledger_begin(ledger);
    if (unrecorded > 0)
        record_unrecorded(ledger, unrecorded);
    for (guint i = 0; i < tasks->len; i++) {
        const Task *task = tasks->pdata[i];
        if (task->write)
            task->write(ledger, task->data);
        seal |= task->seal;
        if (task->wipe)
            writer->wipe_at = 0;
    }
    return seal && ledger_unsealed(ledger) > 0 ? ledger_commit_sealed(ledger, SEAL_OPEN, error)
                                               : ledger_commit(ledger, error);
}

static void settle_tasks(Writer *writer, Outcome *outcome, int64_t unrecorded) {
    g_autoptr(GPtrArray) tasks = g_steal_pointer(&writer->backlog);
    writer->backlog = g_ptr_array_new();
    g_ptr_array_extend(tasks, outcome->answered, NULL, NULL);
    bool written = write_tasks(writer, tasks, unrecorded, &outcome->task_error);
    if (written)
        writer->unrecorded_on_record += unrecorded;
    for (guint i = 0; i < tasks->len; i++) {
        Task *task = tasks->pdata[i];
        g_ptr_array_add(!written && task->retry ? writer->backlog : outcome->finished, task);
    }
}

// Prunes and seals. While in trouble it always seals, to learn whether the disk takes writes again.
static void keep_up(Writer *writer, Outcome *outcome, Error **error) {
    Ledger *ledger = writer->ledger;
    int64_t now = g_get_monotonic_time();
    PruneResult pruned = ledger_prune(ledger, writer->keep_refusals, outcome->projects, error);
    int64_t unsealed = ledger_unsealed(ledger);
    if (writer->trouble || unsealed >= SEAL_AFTER_REFUSALS ||
        (unsealed > 0 && now >= writer->seal_at))
        ledger_seal(ledger, SEAL_OPEN, error);
    writer->seal_at =
        ledger_unsealed(ledger) > 0 ? MIN(writer->seal_at, now + SEAL_AFTER_US) : NEVER;
    writer->upkeep_at = pruned == PRUNE_AGAIN ? now : writer->seal_at;
}

static void wipe_log(Writer *writer) {
    if (g_get_monotonic_time() >= writer->wipe_at)
        writer->wipe_at =
            db_empty_log(writer->ledger->db) ? NEVER : g_get_monotonic_time() + RETRY_US;
}

static void set_trouble(Writer *writer, Outcome *outcome, const Error *error) {
    if (!error && !writer->trouble)
        return;
    g_mutex_lock(&writer->lock);
    g_free(writer->trouble);
    writer->trouble = error ? g_strdup(error->message) : NULL;
    g_mutex_unlock(&writer->lock);
    outcome->trouble_moved = true;
}

static Outcome *write_round(Writer *writer, GPtrArray *tasks) {
    Outcome *outcome = g_new(Outcome, 1);
    *outcome = (Outcome){.writer = writer,
                         .projects = g_hash_table_new(g_str_hash, g_str_equal),
                         .answered = tasks,
                         .finished = g_ptr_array_new_with_free_func(free_task)};
    bool retrying = g_get_monotonic_time() >= writer->retry_at;
    g_autoptr(Error) error = NULL;
    write_refusals(writer, outcome, &error);
    int64_t unrecorded = retrying ? unrecorded_off_record(writer) : 0;
    if (tasks->len > 0 || writer->backlog->len > 0 || unrecorded > 0 || writer->ledger->damage)
        settle_tasks(writer, outcome, unrecorded);
    wipe_log(writer);
    bool sound = !error && !outcome->task_error && (retrying || !writer->trouble);
    if (sound)
        keep_up(writer, outcome, &error);
    if (sound || error || outcome->task_error)
        set_trouble(writer, outcome, error ? error : outcome->task_error);
    if (retrying)
        writer->retry_at = NEVER;
    if (writer->trouble || unrecorded_off_record(writer) > 0)
        writer->retry_at = MIN(writer->retry_at, g_get_monotonic_time() + RETRY_US);
    return outcome;
}

static int64_t next_round_at(const Writer *writer) {
    if (writer->stopping || writer->tasks->len > 0)
        return 0;
    int64_t at = MIN(writer->retry_at, writer->trouble ? NEVER : writer->upkeep_at);
    at = MIN(at, MIN(writer->wipe_at, writer->shrink_at));
    if (writer->queued.count == 0)
        return at;
    return writer->waiters > 0 ? 0 : MIN(at, writer->gather_until);
}

static void await_work(Writer *writer) {
    for (int64_t at; (at = next_round_at(writer)) > g_get_monotonic_time();) {
        if (at == NEVER)
            g_cond_wait(&writer->work_arrived, &writer->lock);
        else
            g_cond_wait_until(&writer->work_arrived, &writer->lock, at);
    }
}

static void shrink(Batch *batch) {
    g_autoptr(GString) roomy = batch->bytes;
    batch->bytes = g_string_new_len(roomy->str, (gssize)roomy->len);
}

// Once a flood has passed, the room that it took goes back to the system.
static void shrink_queues(Writer *writer) {
    if (g_get_monotonic_time() < writer->shrink_at)
        return;
    writer->shrink_at = NEVER;
    shrink(&writer->writing);
    g_mutex_lock(&writer->lock);
    shrink(&writer->queued);
    g_mutex_unlock(&writer->lock);
    malloc_trim(0);
}

static void *run_writer(void *data) {
    Writer *writer = data;
    g_mutex_lock(&writer->lock);
    for (bool last = false; !last;) {
        await_work(writer);
        last = writer->stopping;
        if (last)
            writer->retry_at = 0;
        Batch emptied = writer->writing;
        writer->writing = writer->queued;
        writer->queued = emptied;
        GPtrArray *tasks = g_steal_pointer(&writer->tasks);
        writer->tasks = g_ptr_array_new();
        writer->rounds_begun++;
        g_cond_broadcast(&writer->round_ended);
        g_mutex_unlock(&writer->lock);

        loop_post(writer->loop, deliver, write_round(writer, tasks));
        shrink_queues(writer);

        g_mutex_lock(&writer->lock);
        writer->head = writer->ledger->head;
        writer->rounds_ended++;
        g_cond_broadcast(&writer->round_ended);
    }
    g_mutex_unlock(&writer->lock);
    return NULL;
}

Writer *writer_start(Loop *loop, Ledger *ledger, int64_t keep_refusals, StoreObserver *observer,
                     void *data) {
    Writer *writer = g_new(Writer, 1);
    *writer = (Writer){.loop = loop,
                       .observer = observer,
                       .observer_data = data,
                       .queued = {g_string_new(NULL)},
                       .tasks = g_ptr_array_new(),
                       .ledger = ledger,
                       .keep_refusals = keep_refusals,
                       .writing = {g_string_new(NULL)},
                       .backlog = g_ptr_array_new(),
                       .seal_at = ledger_unsealed(ledger) > 0 ? 0 : NEVER,
                       .shrink_at = NEVER,
                       // An earlier engine may have died with a wipe due.
                       .wipe_at = ledger->head.seq > 1 ? 0 : NEVER};
    g_mutex_init(&writer->lock);
    g_cond_init(&writer->work_arrived);
    g_cond_init(&writer->round_ended);
    writer->thread = g_thread_new("store", run_writer, writer);
    return writer;
}

static void free_tasks(GPtrArray *tasks) {
    g_ptr_array_set_free_func(tasks, free_task);
    g_ptr_array_unref(tasks);
}

void writer_stop(Writer *writer) {
    g_mutex_lock(&writer->lock);
    writer->stopping = true;
    g_cond_signal(&writer->work_arrived);
    g_mutex_unlock(&writer->lock);
    g_thread_join(writer->thread);
    loop_drain(writer->loop);

    g_autoptr(Error) error = NULL;
    if (!writer->ledger->checkpoint.closed && !ledger_seal(writer->ledger, SEAL_CLOSED, &error))
        g_warning("cannot sign a last checkpoint: %s", error->message);
    if (writer->backlog->len > 0)
        g_warning("%u changes were never written: %s", writer->backlog->len, writer->trouble);
    ledger_close(writer->ledger);
    free_tasks(writer->backlog);
    free_tasks(writer->tasks);
    g_string_free(writer->queued.bytes, TRUE);
    g_string_free(writer->writing.bytes, TRUE);
    g_free(writer->trouble);
    g_cond_clear(&writer->round_ended);
    g_cond_clear(&writer->work_arrived);
    g_mutex_clear(&writer->lock);
    g_free(writer);
}

void writer_add_task(Writer *writer, const Task *task) {
    g_mutex_lock(&writer->lock);
    g_ptr_array_add(writer->tasks, g_memdup2(task, sizeof *task));
    g_cond_signal(&writer->work_arrived);
    g_mutex_unlock(&writer->lock);
}

// With the lock held: hurries the writer, and sleeps until a round begins or ends.
static void await_round(Writer *writer) {
    writer->waiters++;
    g_cond_signal(&writer->work_arrived);
    g_cond_wait(&writer->round_ended, &writer->lock);
    writer->waiters--;
}

void writer_add_refusals(Writer *writer, const Refusal *refusals, size_t count,
                         WhenFull when_full) {
    g_mutex_lock(&writer->lock);
    while (when_full == WHEN_FULL_WAIT && writer->queued.bytes->len >= BULK_QUEUE_BYTES)
        await_round(writer);
    if (writer->queued.count == 0)
        g_cond_signal(&writer->work_arrived);
    if (when_full == WHEN_FULL_DROP && writer->queued.bytes->len >= MAX_QUEUE_BYTES)
        writer->unrecorded += (int64_t)count;
    else
        for (size_t i = 0; i < count; i++)
            batch_add(&writer->queued, &refusals[i]);
    g_mutex_unlock(&writer->lock);
}

void writer_wait(Writer *writer) {
    g_mutex_lock(&writer->lock);
    bool queued = writer->queued.count > 0 || writer->tasks->len > 0;
    for (int64_t round = writer->rounds_begun + queued; writer->rounds_ended < round;)
        await_round(writer);
    g_mutex_unlock(&writer->lock);
}

Link writer_head(Writer *writer) {
    g_mutex_lock(&writer->lock);
    Link head = writer->head;
    g_mutex_unlock(&writer->lock);
    return head;
}

void writer_report(Writer *writer, StoreStatus *status) {
    g_mutex_lock(&writer->lock);
    status->unrecorded = writer->unrecorded;
    status->trouble = g_strdup(writer->trouble);
    g_mutex_unlock(&writer->lock);
}
