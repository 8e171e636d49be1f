// Refusals as server-sent events. They are read from the store at the client's pace, never queued,
// so a slow or returning client misses none and costs no memory.
#include "engine/api/refusals_search.h"

enum { CHUNK_BYTES = 256 << 10 };

typedef struct {
    Search search;
    Loop *loop;
    bool follow;
    bool reading; // a pool thread has the members below
    bool stale;   // there may be refusals that `scan` does not cover

    Scan *scan; // NULL between passes
    int64_t position;
    GString *chunk;
} Stream;

static bool add_event(Match *match, void *data) {
    Stream *stream = data;
    g_string_append_printf(stream->chunk,
                           "event: refusal\nid: %" G_GINT64_FORMAT "\ndata: ", match->seq);
    search_append_row(&stream->search, stream->chunk, match);
    g_string_append(stream->chunk, "\n\n");
    stream->position = match->seq;
    return stream->chunk->len < CHUNK_BYTES;
}

static void read_chunk(void *data) {
    Stream *stream = data;
    if (!stream->scan)
        stream->scan = search_scan(&stream->search, stream->position, false);
    if (!stream->scan)
        return;
    scan_walk(stream->scan, (Span){stream->position + 1, SPAN_ALL.last}, OLDEST_FIRST, add_event,
              stream);
    if (scan_check(stream->scan, &stream->search.error) && stream->chunk->len < CHUNK_BYTES) {
        stream->position = stream->scan->last_seq;
        g_clear_pointer(&stream->scan, scan_free);
    }
}

static void on_refusals(const char *project, void *data);

static void close_stream(Stream *stream) {
    store_unobserve(stream->search.store, on_refusals, stream);
    stream_close(stream->search.request);
    scan_free(stream->scan);
    search_clear(&stream->search);
    g_string_free(stream->chunk, TRUE);
    g_free(stream);
}

static void send_chunk(void *data);

static void pump(void *data) {
    Stream *stream = data;
    if (stream->reading || stream_is_full(stream->search.request) ||
        (!stream->scan && !stream->stale))
        return;
    if (!stream->scan)
        stream->stale = false;
    stream->reading = true;
    loop_offload(stream->loop, read_chunk, send_chunk, stream);
}

static void send_chunk(void *data) {
    Stream *stream = data;
    bool failed = stream->search.error || stream->search.abandoned;
    bool ended = !failed && !stream->scan && !stream->follow;
    if (ended)
        g_string_append(stream->chunk, "event: end\ndata: {}\n\n");
    stream_write(stream->search.request, stream->chunk->str, stream->chunk->len);
    g_string_truncate(stream->chunk, 0);
    stream->reading = false;
    if (failed || ended)
        close_stream(stream);
    else
        pump(stream);
}

static void on_refusals(const char *project, void *data) {
    Stream *stream = data;
    if (g_strcmp0(project, stream->search.project) == 0) {
        stream->stale = true;
        pump(stream);
    }
}

static void on_abandoned(void *data) {
    Stream *stream = data;
    stream->search.abandoned = true;
    if (!stream->reading)
        close_stream(stream);
}

static bool read_position(const Request *request, int64_t *position, Error **error) {
    const char *resumed = request_header(request, "Last-Event-ID");
    if (!resumed)
        return request_integer(request, "after", 0, SPAN_ALL.last, position, error);
    return g_ascii_string_to_signed(resumed, 10, 0, SPAN_ALL.last, position, NULL) ||
           error_set(error, ERROR_INPUT, "Last-Event-ID must be the seq of a refusal");
}

void refusals_stream(Request *request) {
    Stream *stream = g_new0(Stream, 1);
    Search *search = &stream->search;
    if (!search_init(search, request) ||
        !read_position(request, &stream->position, &search->error)) {
        reply_error(request, search->error);
        search_clear(search);
        g_free(stream);
        return;
    }
    stream->loop = request_engine(request)->loop;
    stream->follow = request_flag(request, "follow");
    stream->stale = true;
    stream->chunk = g_string_new(NULL);
    if (stream->follow)
        store_observe(search->store, on_refusals, stream);
    request_on_abandon(request, on_abandoned, stream);
    stream_open(request, "text/event-stream", pump, stream);
    pump(stream);
}
