#include "client/events.h"

#include "base/clock.h"
#include "client/client_private.h"
#include "client/framing.h"
#include "client/transfer.h"

#define FIRST_PAUSE_MS 100
#define LONGEST_PAUSE_MS (3 * MS_PER_SECOND)

struct EventStream {
    Client *client;
    char *target;
    OnEvent event;
    OnLost lost;
    void *data;

    Transfer *transfer; // while connected
    Wait *retry;        // while not
    int64_t pause_ms;
    EventReader reader;
};

static void on_line(void *data, const char *line) {
    EventStream *stream = data;
    g_auto(Event) event = {0};
    stream->pause_ms = FIRST_PAUSE_MS;
    if (event_reader_take(&stream->reader, line, &event))
        stream->event(stream->data, event.name, event.text);
}

static void connect_stream(void *data);

static void on_ended(void *data, const GString *body G_GNUC_UNUSED, const Error *error) {
    EventStream *stream = data;
    stream->transfer = NULL;
    event_reader_interrupt(&stream->reader);
    stream->retry =
        client_loop_after(client_loop(stream->client), stream->pause_ms, connect_stream, stream);
    stream->pause_ms = MIN(stream->pause_ms * 2, LONGEST_PAUSE_MS);

    g_autoptr(Error) closed = NULL;
    error_set(&closed, ERROR_UNREACHABLE, "the engine at %s closed the connection",
              client_location(stream->client));
    stream->lost(stream->data, error ? error : closed);
}

static void connect_stream(void *data) {
    EventStream *stream = data;
    const char *last_id = stream->reader.last_id;
    g_autofree char *header = last_id ? g_strconcat("Last-Event-ID: ", last_id, NULL) : NULL;
    Request request = {stream->target, .header = header, .line = on_line, .ended = on_ended,
                       .data = stream};
    stream->retry = NULL;
    stream->transfer = transfer_start(stream->client, &request);
}

EventStream *event_stream_open(Client *client, const char *target, OnEvent event, OnLost lost,
                               void *data) {
    EventStream *stream = g_new(EventStream, 1);
    *stream =
        (EventStream){client, g_strdup(target), event, lost, data, .pause_ms = FIRST_PAUSE_MS};
    connect_stream(stream);
    return stream;
}

void event_stream_close(EventStream *stream) {
    g_clear_pointer(&stream->transfer, transfer_cancel);
    g_clear_pointer(&stream->retry, wait_cancel);
    event_reader_clear(&stream->reader);
    g_free(stream->target);
    g_free(stream);
}
