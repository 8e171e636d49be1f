#include "engine/api/connection.h"

#include <string.h>

#include "base/text.h"

enum {
    LARGEST_BODY = 32 << 20,
    LARGEST_STRANGER_BODY = 4 << 10,
    READ_AHEAD = 256 << 10,
    PATIENCE_SECONDS = 30,
};

static size_t body_limit(const Connection *connection) {
    return connection->role == ROLE_STRANGER ? LARGEST_STRANGER_BODY : LARGEST_BODY;
}

static Request *request_of(const http_parser *parser) {
    return ((Connection *)parser->data)->request;
}

static int on_message_begin(http_parser *parser) {
    Connection *connection = parser->data;
    if (connection->door->identify)
        connection->door->identify(connection);
    connection->request = request_new(connection);
    return 0;
}

static int on_url(http_parser *parser, const char *text, size_t size) {
    g_string_append_len(request_of(parser)->target, text, (gssize)size);
    return 0;
}

// Names and values arrive in pieces, and only the start of the other kind ends one.
static int add_header_piece(Request *request, bool is_value, const char *text, size_t size) {
    if (request->in_header_value != is_value)
        g_string_append_c(request->headers, '\0');
    request->in_header_value = is_value;
    g_string_append_len(request->headers, text, (gssize)size);
    return 0;
}

static int on_header_name(http_parser *parser, const char *text, size_t size) {
    return add_header_piece(request_of(parser), false, text, size);
}

static int on_header_value(http_parser *parser, const char *text, size_t size) {
    return add_header_piece(request_of(parser), true, text, size);
}

static int on_headers_complete(http_parser *parser) {
    const Connection *connection = parser->data;
    if ((parser->flags & F_CONTENTLENGTH) && parser->content_length > body_limit(connection))
        return -1;
    if (request_header(connection->request, "Expect"))
        evbuffer_add_printf(bufferevent_get_output(connection->socket),
                            "HTTP/1.1 100 Continue\r\n\r\n");
    return 0;
}

static int on_body(http_parser *parser, const char *data, size_t size) {
    GString *body = request_of(parser)->body;
    if (body->len + size > body_limit(parser->data))
        return -1;
    g_string_append_len(body, data, (gssize)size);
    return 0;
}

static int on_message_complete(http_parser *parser) {
    Request *request = request_of(parser);
    request->method = http_method_str(parser->method);
    request->keep_alive = http_should_keep_alive(parser) && !parser->upgrade;
    http_parser_pause(parser, 1);
    return 0;
}

static const http_parser_settings parser_settings = {
    .on_message_begin = on_message_begin,
    .on_url = on_url,
    .on_header_field = on_header_name,
    .on_header_value = on_header_value,
    .on_headers_complete = on_headers_complete,
    .on_body = on_body,
    .on_message_complete = on_message_complete,
};

// Only a stranger is hurried: others keep an idle connection for as long as they like.
static void set_patience(const Connection *connection) {
    const struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    bufferevent_set_timeouts(connection->socket,
                             connection->role == ROLE_STRANGER ? &patience : NULL, &patience);
}

static void reject(Connection *connection, enum http_errno cause) {
    connection->discardable = 4 * body_limit(connection);
    if (!connection->request)
        connection->request = request_new(connection);
    if (cause == HPE_CB_headers_complete || cause == HPE_CB_body)
        reply_problem(connection->request, ERROR_TOO_LARGE,
                      "the request is larger than the limit of %s",
                      text_size(body_limit(connection)).text);
    else
        reply_problem(connection->request, ERROR_INPUT, "not an HTTP request: %s",
                      http_errno_description(cause));
}

// Closing under a client that is still sending would fail its write before it has read the answer.
static void discard_input(Connection *connection) {
    struct evbuffer *input = bufferevent_get_input(connection->socket);
    size_t size = evbuffer_get_length(input);
    evbuffer_drain(input, size);
    if (size < connection->discardable)
        connection->discardable -= size;
    else
        connection_free(connection);
}

static void finish_closing(Connection *connection) {
    if (connection->discardable == 0) {
        connection_free(connection);
        return;
    }
    shutdown(bufferevent_getfd(connection->socket), SHUT_WR);
    bufferevent_set_timeouts(connection->socket, &(struct timeval){.tv_sec = PATIENCE_SECONDS},
                             NULL);
    discard_input(connection);
}

static void on_readable(struct bufferevent *socket, void *data) {
    Connection *connection = data;
    struct evbuffer *input = bufferevent_get_input(socket);
    if (connection->discardable > 0 && evbuffer_get_length(bufferevent_get_output(socket)) == 0) {
        discard_input(connection);
        return;
    }
    // A client that sends without reading waits, so that its answers do not pile up here.
    if (connection->answering || connection->closing ||
        evbuffer_get_length(bufferevent_get_output(socket)) > READ_AHEAD)
        return;
    enum http_errno state = HPE_OK;
    for (size_t size; state == HPE_OK && (size = evbuffer_get_contiguous_space(input)) > 0;) {
        const char *text = (const char *)evbuffer_pullup(input, (ev_ssize_t)size);
        evbuffer_drain(input,
                       http_parser_execute(&connection->parser, &parser_settings, text, size));
        state = HTTP_PARSER_ERRNO(&connection->parser);
    }
    if (state == HPE_OK)
        return;
    connection->answering = true;
    if (state != HPE_PAUSED) {
        reject(connection, state);
        return;
    }
    http_parser_pause(&connection->parser, 0);
    connection->door->route(connection->request);
}

static void on_drained(struct bufferevent *socket, void *data) {
    Connection *connection = data;
    if (connection->closing) {
        if (evbuffer_get_length(bufferevent_get_output(socket)) == 0)
            finish_closing(connection);
    } else if (!connection->answering) {
        on_readable(socket, connection);
    } else if (connection->request->drained) {
        connection->request->drained(connection->request->drained_data);
    }
}

static void on_event(G_GNUC_UNUSED struct bufferevent *socket, short what, void *connection) {
    if (!(what & BEV_EVENT_CONNECTED))
        connection_free(connection);
}

Connection *connection_new(Engine *engine, struct bufferevent *socket, GQueue *siblings,
                           const Door *door) {
    Connection *connection = g_new(Connection, 1);
    *connection = (Connection){.engine = engine,
                               .socket = socket,
                               .link.data = connection,
                               .siblings = siblings,
                               .door = door};
    g_queue_push_tail_link(siblings, &connection->link);
    http_parser_init(&connection->parser, HTTP_REQUEST);
    connection->parser.data = connection;
    bufferevent_setcb(socket, on_readable, on_drained, on_event, connection);
    bufferevent_setwatermark(socket, EV_READ, 0, READ_AHEAD);
    bufferevent_set_max_single_write(socket, READ_AHEAD);
    bufferevent_enable(socket, EV_READ | EV_WRITE);
    connection_identify(connection, ROLE_STRANGER, "stranger");
    return connection;
}

void connection_identify(Connection *connection, Role role, const char *actor) {
    connection->role = role;
    g_free(connection->actor);
    connection->actor = g_strdup(actor);
    set_patience(connection);
}

void connection_answered(Connection *connection, bool keep_alive) {
    connection->request = NULL;
    connection->answering = false;
    connection->closing = !keep_alive;
    // A next request that has already arrived is read when this answer has drained.
}

void connection_free(Connection *connection) {
    Request *request = connection->request;
    bool answering = connection->answering;
    g_queue_unlink(connection->siblings, &connection->link);
    bufferevent_free(connection->socket);
    g_free(connection->actor);
    g_free(connection);
    if (!request)
        return;
    request->connection = NULL;
    if (!answering)
        request_free(request);
    else if (request->abandoned)
        request->abandoned(request->abandoned_data);
}
