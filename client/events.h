// A stream of server-sent events that reconnects where it left off. Private to client/.
#pragma once

#include "client/client.h"

typedef struct EventStream EventStream;

// Both may close the stream.
typedef void (*OnEvent)(void *data, const char *name, const char *text);
// Another attempt follows, after a pause that grows.
typedef void (*OnLost)(void *data, const Error *error);

EventStream *event_stream_open(Client *client, const char *target, OnEvent event, OnLost lost,
                               void *data);
void event_stream_close(EventStream *stream);
