// One client's HTTP connection, and the request on it. Private to the server.
#pragma once

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <http_parser.h>

#include "engine/api/api.h"

typedef struct Connection Connection;

// What a listener does with the connections that it accepts.
typedef struct {
    void (*identify)(Connection *connection); // as each request begins; may be NULL
    void (*route)(Request *request);          // once it is whole
} Door;

struct Connection {
    Engine *engine;
    struct bufferevent *socket;
    GList link; // in `siblings`
    GQueue *siblings;
    Role role;
    char *actor;
    const Door *door;
    http_parser parser;
    Request *request; // being read or answered
    bool answering;
    size_t discardable; // of a rejected request that the client may still be sending
    bool closing;       // once the output has been sent
};

struct Request {
    Engine *engine;
    Connection *connection; // NULL once the client is gone
    Role role;
    char *actor;
    const char *method;
    GString *target;  // the path and query as sent; the path alone once parsed
    GString *headers; // each name and value ends in NUL
    bool in_header_value;
    GHashTable *params;
    GString *body;
    json_t *parsed_body;
    Error *body_error;
    void (*handle)(Request *request); // once the body is parsed
    bool keep_alive;
    LoopCall *abandoned, *drained;
    void *abandoned_data, *drained_data;
};

// Takes the socket. The caller is a stranger until identified.
Connection *connection_new(Engine *engine, struct bufferevent *socket, GQueue *siblings,
                           const Door *door);
void connection_identify(Connection *connection, Role role, const char *actor);
void connection_free(Connection *connection);
// The answer to the current request has been written: go on to the next, or close.
void connection_answered(Connection *connection, bool keep_alive);

Request *request_new(Connection *connection);
// Splits the query from the path.
bool request_parse_target(Request *request, Error **error);
// Calls `handle`, now or later, unless the body is bad, which is answered, or the client has gone.
void request_parse_body(Request *request, void (*handle)(Request *request));
void request_free(Request *request);
