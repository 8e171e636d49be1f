#include "client/streams.h"

#include "base/clock.h"
#include "client/client_private.h"
#include "client/events.h"
#include "client/shapes.h"
#include "client/transfer.h"

typedef struct {
    Client *client;
    RecordReader reader;
    bool follow;
    EventStream *events; // for refusals
    Transfer *transfer;  // for the ledger
    GString *last_line;  // of the ledger
} Stream;

static void stream_drop(void *data) {
    Stream *stream = data;
    g_clear_pointer(&stream->events, event_stream_close);
    g_clear_pointer(&stream->transfer, transfer_cancel);
    g_string_free(stream->last_line, true);
    g_free(stream);
}

static Stream *stream_new(Client *client, const RecordReader *reader) {
    Stream *stream =
        g_memdup2(&(Stream){client, *reader, .last_line = g_string_new(NULL)}, sizeof(Stream));
    client_add_task(client, reader->data, stream, stream_drop);
    return stream;
}

static void stream_end(Stream *stream, const Error *error) {
    RecordReader reader = stream->reader;
    client_drop_task(stream->client, stream);
    reader.ended(reader.data, error);
}

static bool is_printable_ascii(const char *text) {
    while (*text >= ' ' && *text <= '~')
        text++;
    return !*text;
}

// Nearly every record can be passed on as it came, which is many times faster than parsing it.
static void on_record(void *data, const char *text) {
    Stream *stream = data;
    if (is_printable_ascii(text)) {
        stream->reader.record(stream->reader.data, text);
        return;
    }
    g_autoptr(Error) error = NULL;
    g_autoptr(json_t) json = json_parse(text, strlen(text), "the engine's record", &error);
    g_autofree char *safe = json_format(json);
    if (json)
        stream->reader.record(stream->reader.data, safe);
    else
        stream_end(stream, error);
}

static void on_event(void *data, const char *name, const char *text) {
    if (g_str_equal(name, "refusal"))
        on_record(data, text);
    else if (g_str_equal(name, "end"))
        stream_end(data, NULL);
}

static void on_lost(void *data, const Error *error) {
    Stream *stream = data;
    if (!stream->follow || error->kind != ERROR_UNREACHABLE)
        stream_end(stream, error);
    else if (stream->reader.interrupted)
        stream->reader.interrupted(stream->reader.data, error);
}

void client_stream_refusals(Client *client, const char *filter, int64_t after, bool follow,
                            const RecordReader *reader) {
    g_autoptr(GString) target = target_new(client, "/refusals/stream");
    target_add(target, "filter", filter);
    target_add_number(target, "after", after);
    target_add_number(target, "follow", follow);
    Stream *stream = stream_new(client, reader);
    stream->follow = follow;
    stream->events = event_stream_open(client, target->str, on_event, on_lost, stream);
}

Refusal *refusal_decode(const char *json, Error **error) {
    Refusal *refusal = model_decode(&refusal_shape, json, error);
    if (!refusal)
        error_prefix(error, "the engine's record");
    return refusal;
}

static void on_export_line(void *data, const char *text) {
    g_string_assign(((Stream *)data)->last_line, text);
    on_record(data, text);
}

// An engine that fails in mid-export has already sent a status of 200.
static void on_export_ended(void *data, const GString *rest G_GNUC_UNUSED, const Error *error) {
    Stream *stream = data;
    stream->transfer = NULL;
    g_autoptr(json_t) last =
        json_parse(stream->last_line->str, stream->last_line->len, "export", NULL);
    g_autoptr(Error) cut = NULL;
    if (g_strcmp0(json_member_text(last, "type"), "end") != 0)
        error_set(&cut, ERROR_FAILED,
                  "the export stops before its signed end; the engine's log says why");
    stream_end(stream, error ? error : cut);
}

void client_export_ledger(Client *client, int64_t since, int64_t until,
                          const RecordReader *reader) {
    g_autoptr(GString) target = target_new(client, "/ledger/export");
    if (since)
        target_add(target, "since", timestamp_format(since).text);
    if (until)
        target_add(target, "until", timestamp_format(until).text);
    Stream *stream = stream_new(client, reader);
    Request request = {target->str, .line = on_export_line, .ended = on_export_ended,
                       .data = stream};
    stream->transfer = transfer_start(client, &request);
}
