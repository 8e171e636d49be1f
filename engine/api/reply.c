// Answering a request, whole or as a stream.
#include "engine/api/connection.h"

enum { STREAM_BACKLOG = 256 << 10 };

// NULL once the client is gone.
static struct evbuffer *output_of(const Request *request) {
    return request->connection ? bufferevent_get_output(request->connection->socket) : NULL;
}

static void write_head(const Request *request, int status, const char *content_type) {
    evbuffer_add_printf(output_of(request), "HTTP/1.1 %d %s\r\nContent-Type: %s\r\n%s", status,
                        http_status_str(status), content_type,
                        request->keep_alive ? "" : "Connection: close\r\n");
}

static void finish(Request *request) {
    if (request->connection)
        connection_answered(request->connection, request->keep_alive);
    request_free(request);
}

static void reply(Request *request, int status, const char *content_type, GString *body) {
    struct evbuffer *output = output_of(request);
    if (output) {
        write_head(request, status, content_type);
        evbuffer_add_printf(output, "Content-Length: %zu\r\n\r\n", body->len);
        evbuffer_add(output, body->str, body->len);
    }
    g_string_free(body, TRUE);
    finish(request);
}

static GString *line_of(json_t *value) {
    GString *text = g_string_sized_new(1024);
    json_append(text, value);
    json_decref(value);
    return g_string_append_c(text, '\n');
}

void reply_json(Request *request, json_t *body) {
    reply(request, 200, "application/json", line_of(body));
}

void reply_text(Request *request, const char *content_type, GString *body) {
    reply(request, 200, content_type, body);
}

void reply_error(Request *request, const Error *error) {
    int status = error_http_status(error->kind);
    json_t *problem = json_pack("{ss ss si so so}", "type", "about:blank", "title",
                                http_status_str(status), "status", status, "code",
                                json_of_text(error->code), "detail", json_of_text(error->message));
    reply(request, status, "application/problem+json", line_of(problem));
}

void reply_problem(Request *request, ErrorKind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(Error) error = NULL;
    error_set(&error, kind, "%s", message);
    reply_error(request, error);
}

void stream_open(Request *request, const char *content_type, LoopCall *drained, void *data) {
    request->drained = drained;
    request->drained_data = data;
    if (!request->connection)
        return;
    write_head(request, 200, content_type);
    evbuffer_add_printf(output_of(request),
                        "Cache-Control: no-store\r\nTransfer-Encoding: chunked\r\n\r\n");
}

void stream_write(Request *request, const char *data, size_t size) {
    struct evbuffer *output = output_of(request);
    if (!output || size == 0)
        return;
    evbuffer_add_printf(output, "%zx\r\n", size);
    evbuffer_add(output, data, size);
    evbuffer_add(output, "\r\n", 2);
}

bool stream_is_full(const Request *request) {
    return !request->connection || evbuffer_get_length(output_of(request)) > STREAM_BACKLOG;
}

void stream_close(Request *request) {
    if (request->connection)
        evbuffer_add_printf(output_of(request), "0\r\n\r\n");
    finish(request);
}
