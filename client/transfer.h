// One HTTP request to an engine. Private to client/.
#pragma once

#include "base/json.h"
#include "client/client.h"

typedef struct Transfer Transfer;

typedef struct {
    const char *target; // what follows /v1, with its query
    const json_t *body; // makes it a POST
    const char *header; // one more, or NULL
    int64_t timeout_ms; // zero for none
    bool has_effect;    // so it must not be sent twice

    // When set, a successful reply comes line by line, without the line ends.
    void (*line)(void *data, const char *line);
    // The transfer is gone when this runs.
    void (*ended)(void *data, const GString *body, const Error *error);
    void *data;
} Request;

Transfer *transfer_start(Client *client, const Request *request);
// Safe from within `line`.
void transfer_cancel(Transfer *transfer);

// A target for the client's project, to which parameters are then added.
GString *target_new(const Client *client, const char *path);
// These leave out NULL and zero.
void target_add(GString *target, const char *name, const char *value);
void target_add_number(GString *target, const char *name, int64_t value);
