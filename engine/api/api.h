// What an area of the API is made of: routes, requests and replies.
#pragma once

#include "base/json.h"
#include "engine/api/engine.h"
#include "engine/peers/role.h"
#include "engine/policy/policy.h"

typedef struct Request Request;

typedef struct {
    const char *method; // "GET" or "POST"
    const char *path;   // whole, such as "/v1/bundles"
    unsigned roles;     // those admitted beside the operator, who always is
    // Answers exactly once, now or later, with a reply_*() call or a stream. That frees the
    // request.
    void (*handle)(Request *request);
} Route;

// Areas start in the order of areas.c and stop in reverse; every member may be NULL. Before the
// first stops, every open request has been abandoned. The loop is drained before and after each
// stop.
typedef struct {
    const Route *routes; // ends with an empty route
    bool (*start)(Engine *engine, Error **error);
    void (*stop)(Engine *engine);
    // Add this area's members to GET /v1/summary, and to GET /v1/version. They must be cheap.
    void (*summarize)(Engine *engine, const char *project, json_t *summary);
    void (*describe)(Engine *engine, json_t *version);
} Area;

Engine *request_engine(const Request *request);
Role request_role(const Request *request);
// Who is asking, for the ledger: a user name, or a paired peer's name.
const char *request_actor(const Request *request);
// The `project` parameter, or "default".
const char *request_project(const Request *request);

// That project's policy. NULL once the request has been answered, because there is none.
const Policy *request_policy(Request *request);

// NULL where absent. The text is valid UTF-8 without NUL, and lives as long as the request.
const char *request_param(const Request *request, const char *name);
const char *request_header(const Request *request, const char *name);
// True for "1" and "true".
bool request_flag(const Request *request, const char *name);
// Leaves `value` as it is where the parameter is absent.
bool request_integer(const Request *request, const char *name, int64_t least, int64_t most,
                     int64_t *value, Error **error);
// The body: an object whose keys are among `known`. The request owns it. An empty body is {}.
json_t *request_body(const Request *request, const char *const *known, Error **error);

// Calls back, once, if the client goes away or the engine stops before the answer is complete.
// The request must still be answered, or its stream closed; that then only frees it.
void request_on_abandon(Request *request, LoopCall *call, void *data);

// Takes the reference.
void reply_json(Request *request, json_t *body);
// Takes the string.
void reply_text(Request *request, const char *content_type, GString *body);
void reply_error(Request *request, const Error *error);
void reply_problem(Request *request, ErrorKind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);

// A reply sent piece by piece. `drained`, which may be NULL, is called when the client has taken
// what was written: produce more then. A client that takes nothing for 30 s is dropped.
void stream_open(Request *request, const char *content_type, LoopCall *drained, void *data);
void stream_write(Request *request, const char *data, size_t size);
bool stream_is_full(const Request *request);
void stream_close(Request *request);

typedef enum { TOPIC_POLICY, TOPIC_REFUSALS, TOPIC_ACTIVITY, TOPIC_PEERS } Topic;

// Tells consoles that something they may be showing has moved. Cheap enough to call for each event.
void events_publish(struct Events *events, Topic topic, const char *project);
