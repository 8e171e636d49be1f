// One HTTP request to the proxy and its response. It rewrites the request's head; of the rest it
// only finds the end, so that bodies pass unchanged.
#pragma once

#include <http_parser.h>

#include "engine/net/target.h"

typedef struct {
    http_parser request, response;
    GString *url;
    GString *fields;   // the header lines to pass on
    size_t line_start; // of the last of them
    bool in_value;
    bool head_read, request_read, response_read;
    bool malformed;
    bool keep_alive; // as far as has been read, neither side will close after it
} Turn;

void turn_init(Turn *turn);
// Readies it for the connection's next request.
void turn_reset(Turn *turn);
void turn_clear(Turn *turn);

// Each returns how many of the bytes belong to that part, and sets the flags above.
size_t turn_read_head(Turn *turn, const char *bytes, size_t size);
size_t turn_read_body(Turn *turn, const char *bytes, size_t size);
size_t turn_read_response(Turn *turn, const char *bytes, size_t size);

bool turn_is_tunnel(const Turn *turn);
// Whether the response agreed to another protocol, as for a WebSocket.
bool turn_is_upgraded(const Turn *turn);

// The error completes "outbound URL ...".
Target *turn_target(const Turn *turn, Error **error);
// The head for the origin. Its Host is the target's, whatever the program wrote.
GString *turn_forward_head(const Turn *turn, const Target *target);
