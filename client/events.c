#include "client/events.h"

#include "base/clock.h"
#include "client/client_private.h"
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
    char *last_id;          // of the last event that arrived whole
    char *name, *text, *id; // of the one that is arriving
};

static void forget_partial_event(EventStream *stream) {
    g_clear_pointer(&stream->name, g_free);
    g_clear_pointer(&stream->text, g_free);
    g_clear_pointer(&stream->id, g_free);
}

static void replace(char **field, char *value) {
    g_free(*field);
    *field = value;
}

static void end_event(EventStream *stream) {
    g_autofree char *name = g_steal_pointer(&stream->name);
    g_autofree char *text = g_steal_pointer(&stream->text);
    if (stream->id)
        replace(&stream->last_id, g_steal_pointer(&stream->id));
    stream->pause_ms = FIRST_PAUSE_MS;
    if (name)
        stream->event(stream->data, name, text ? text : "");
}

static const char *field_value(const char *line, const char *label) {
    if (!g_str_has_prefix(line, label))
        return NULL;
    const char *value = line + strlen(label);
    return value + (*value == ' ');
}

// The engine's data is one line of JSON, and its ids are numbers.
static void on_line(void *data, const char *line) {
    EventStream *stream = data;
    const char *value;
    if (!*line)
        end_event(stream);
    else if ((value = field_value(line, "data:")))
        replace(&stream->text, g_strdup(value));
    else if ((value = field_value(line, "event:")))
        replace(&stream->name, g_strdup(value));
    else if ((value = field_value(line, "id:")))
        replace(&stream->id, g_strndup(value, strspn(value, "0123456789")));
}

static void connect_stream(void *data);

static void on_ended(void *data, const GString *body G_GNUC_UNUSED, const Error *error) {
    EventStream *stream = data;
    stream->transfer = NULL;
    forget_partial_event(stream);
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
    g_autofree char *header =
        stream->last_id ? g_strconcat("Last-Event-ID: ", stream->last_id, NULL) : NULL;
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
    forget_partial_event(stream);
    g_free(stream->last_id);
    g_free(stream->target);
    g_free(stream);
}
