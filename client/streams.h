// Replies that are too long to hold, or never end. client_cancel() stops them.
#pragma once

#include "client/calls.h"

typedef struct {
    // One record as a line of JSON that is safe on a terminal.
    void (*record)(void *data, const char *json);
    // The last call; `error` is NULL when every record came.
    void (*ended)(void *data, const Error *error);
    // The connection of a stream that follows broke, and it will resume. May be NULL.
    void (*interrupted)(void *data, const Error *error);
    void *data;
} RecordReader;

// Oldest first, with no row missed or doubled however often it has to reconnect.
void client_stream_refusals(Client *client, const char *filter, int64_t after, bool follow,
                            const RecordReader *reader);
// A record of that stream as a reply, for model_unref().
Refusal *refusal_decode(const char *json, Error **error);

// Zero leaves that end of the range open.
void client_export_ledger(Client *client, int64_t since, int64_t until, const RecordReader *reader);
