#include "engine/api/ledger_evidence.h"

#include "engine/store/evidence.h"

typedef struct {
    Request *request;
    Engine *engine;
    LoopCall *work;
    LoopCall *done;
    bool busy; // with the store or a pool thread
    atomic_bool abandoned;
    Error *error;

    int64_t at;
    const json_t *head; // the request's
    const char *path;   // the request's
    json_t *reply;

    Period period;
    Export *export;
    ExportState state;
    GString *chunk;
} Job;

static void free_job(Job *job) {
    g_clear_pointer(&job->error, error_free);
    export_free(job->export);
    g_string_free(job->chunk, TRUE);
    g_free(job);
}

static void close_export(Job *job) {
    stream_close(job->request);
    free_job(job);
}

static void on_abandoned(void *data) {
    Job *job = data;
    job->abandoned = true;
    if (!job->busy)
        close_export(job);
}

// A full disk cannot take a checkpoint, and the ledger as it stands is still worth reading.
static void on_sealed(G_GNUC_UNUSED const Error *error, void *data) {
    Job *job = data;
    if (!job->abandoned) {
        loop_offload(job->engine->loop, job->work, job->done, job);
        return;
    }
    reply_problem(job->request, ERROR_FAILED, "the request was abandoned");
    free_job(job);
}

static void start_job(Request *request, const Job *plan) {
    Job *job = g_memdup2(plan, sizeof *plan);
    job->request = request;
    job->engine = request_engine(request);
    job->busy = true;
    job->chunk = g_string_new(NULL);
    request_on_abandon(request, on_abandoned, job);
    store_seal(job->engine->store, on_sealed, job);
}

static void send_reply(void *data) {
    Job *job = data;
    if (job->error)
        reply_error(job->request, job->error);
    else
        reply_json(job->request, job->reply);
    free_job(job);
}

static void read_head(void *data) {
    Job *job = data;
    job->reply = store_head(job->engine->store, job->at, &job->error);
}

void ledger_get_head(Request *request) {
    g_autoptr(Error) error = NULL;
    Job plan = {.work = read_head, .done = send_reply};
    if (request_integer(request, "at", 1, INT64_MAX - 1, &plan.at, &error))
        start_job(request, &plan);
    else
        reply_error(request, error);
}

static void verify(void *data) {
    Job *job = data;
    job->reply = store_verify(job->engine->store, job->head, &job->abandoned, &job->error);
}

void ledger_post_verify(Request *request) {
    g_autoptr(Error) error = NULL;
    const json_t *body = request_body(request, (const char *const[]){"head", NULL}, &error);
    if (!body) {
        reply_error(request, error);
        return;
    }
    const json_t *head = json_object_get(body, "head");
    start_job(request,
              &(Job){.work = verify, .done = send_reply, .head = json_is_null(head) ? NULL : head});
}

static void back_up(void *data) {
    Job *job = data;
    json_int_t bytes = store_backup(job->engine->store, job->path, &job->error);
    if (bytes >= 0)
        job->reply = json_pack("{ss sI}", "path", job->path, "bytes", bytes);
}

void ledger_post_backup(Request *request) {
    g_autoptr(Error) error = NULL;
    const json_t *body = request_body(request, (const char *const[]){"path", NULL}, &error);
    const char *path = json_member_text(body, "path");
    if (!path || !g_path_is_absolute(path)) {
        error_set(&error, ERROR_INPUT, "path: it must be absolute, on the engine's machine");
        reply_error(request, error);
        return;
    }
    store_record_counts(request_engine(request)->store);
    start_job(request, &(Job){.work = back_up, .done = send_reply, .path = path});
}

static void read_chunk(void *data) {
    Job *job = data;
    g_string_truncate(job->chunk, 0);
    job->state = export_read(job->export, job->chunk, &job->error);
}

static void send_chunk(void *data);

static void pump(void *data) {
    Job *job = data;
    if (job->busy || stream_is_full(job->request))
        return;
    job->busy = true;
    loop_offload(job->engine->loop, read_chunk, send_chunk, job);
}

// After a failure the file has no signed end, which the client and a verification report.
static void send_chunk(void *data) {
    Job *job = data;
    stream_write(job->request, job->chunk->str, job->chunk->len);
    job->busy = false;
    if (job->state == EXPORT_FAILED)
        g_warning("an export failed: %s", job->error->message);
    if (job->state != EXPORT_MORE || job->abandoned)
        close_export(job);
    else
        pump(job);
}

static void open_export(void *data) {
    Job *job = data;
    job->export = export_open(job->engine->store, job->period, &job->abandoned, &job->error);
}

static void start_export(void *data) {
    Job *job = data;
    if (job->error) {
        send_reply(job);
        return;
    }
    stream_open(job->request, "application/jsonl", pump, job);
    send_chunk(job);
}

static bool read_bound(const Request *request, const char *name, int64_t *time, Error **error) {
    const char *text = request_param(request, name);
    return !text || period_parse_bound(text, clock_wall_ms(), time, error) ||
           error_prefix(error, "%s", name);
}

void ledger_get_export(Request *request) {
    g_autoptr(Error) error = NULL;
    Period period = PERIOD_ALL;
    if (read_bound(request, "since", &period.since, &error) &&
        read_bound(request, "until", &period.until, &error) && period.since >= period.until)
        error_set(&error, ERROR_INPUT, "since must come before until");
    if (error) {
        reply_error(request, error);
        return;
    }
    store_record_counts(request_engine(request)->store);
    start_job(request, &(Job){.work = open_export, .done = start_export, .period = period});
}
