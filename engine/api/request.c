// Reading a request: its caller, parameters and body.
#include <inttypes.h>
#include <string.h>

#include "base/json_weight.h"
#include "base/text.h"
#include "engine/api/connection.h"
#include "engine/state/state.h"

#define BODY_NAME "the request's body"

// A larger body is parsed off the loop. One of many small values takes far more room than its text.
enum { INLINE_BODY_BYTES = 64 << 10, LARGEST_PARSED_BODY = 512 << 20 };

Request *request_new(Connection *connection) {
    Request *request = g_new(Request, 1);
    *request = (Request){.engine = connection->engine,
                         .connection = connection,
                         .target = g_string_new(NULL),
                         .headers = g_string_new(NULL),
                         .body = g_string_new(NULL)};
    return request;
}

void request_free(Request *request) {
    g_free(request->actor);
    g_string_free(request->target, TRUE);
    g_string_free(request->headers, TRUE);
    g_string_free(request->body, TRUE);
    g_clear_pointer(&request->params, g_hash_table_unref);
    json_decref(request->parsed_body);
    error_free(request->body_error);
    g_free(request);
}

bool request_parse_target(Request *request, Error **error) {
    const char *mark = strchr(request->target->str, '?');
    if (!mark)
        return true;
    g_autoptr(GError) cause = NULL;
    request->params = g_uri_parse_params(mark + 1, -1, "&", G_URI_PARAMS_WWW_FORM, &cause);
    g_string_truncate(request->target, mark - request->target->str);
    return request->params || error_set(error, ERROR_INPUT, "the query: %s", cause->message);
}

Engine *request_engine(const Request *request) {
    return request->engine;
}

Role request_role(const Request *request) {
    return request->role;
}

const char *request_actor(const Request *request) {
    return request->actor;
}

const char *request_project(const Request *request) {
    const char *project = request_param(request, "project");
    return project ? project : "default";
}

const Policy *request_policy(Request *request) {
    g_autoptr(Error) error = NULL;
    const Policy *policy = state_policy(request->engine->state, request_project(request), &error);
    if (!policy)
        reply_error(request, error);
    return policy;
}

const char *request_param(const Request *request, const char *name) {
    return request->params ? g_hash_table_lookup(request->params, name) : NULL;
}

const char *request_header(const Request *request, const char *name) {
    const char *end = request->headers->str + request->headers->len;
    for (const char *key = request->headers->str, *value; key < end;
         key = value + strlen(value) + 1) {
        value = key + strlen(key) + 1;
        if (value > end)
            break;
        if (g_ascii_strcasecmp(key, name) == 0)
            return g_utf8_validate(value, -1, NULL) ? value : NULL;
    }
    return NULL;
}

bool request_flag(const Request *request, const char *name) {
    const char *value = request_param(request, name);
    return value && (strcmp(value, "1") == 0 || strcmp(value, "true") == 0);
}

bool request_integer(const Request *request, const char *name, int64_t least, int64_t most,
                     int64_t *value, Error **error) {
    const char *text = request_param(request, name);
    return !text || g_ascii_string_to_signed(text, 10, least, most, value, NULL) ||
           error_set(error, ERROR_INPUT,
                     "%s: '%s' is not a whole number from %" PRId64 " to %" PRId64, name, text,
                     least, most);
}

static void parse_body(void *data) {
    Request *request = data;
    const GString *body = request->body;
    if (body->len == 0)
        request->parsed_body = json_object();
    else if (json_weigh_text(body->str, body->len) <= LARGEST_PARSED_BODY)
        request->parsed_body = json_parse(body->str, body->len, BODY_NAME, &request->body_error);
    else
        error_set(&request->body_error, ERROR_TOO_LARGE,
                  BODY_NAME " would take over %s once parsed", text_size(LARGEST_PARSED_BODY).text);
}

static void handle_parsed(void *data) {
    Request *request = data;
    if (!request->connection)
        request_free(request);
    else if (request->body_error)
        reply_error(request, request->body_error);
    else
        request->handle(request);
}

void request_parse_body(Request *request, void (*handle)(Request *request)) {
    request->handle = handle;
    if (request->body->len > INLINE_BODY_BYTES) {
        loop_offload(request->engine->loop, parse_body, handle_parsed, request);
        return;
    }
    parse_body(request);
    handle_parsed(request);
}

json_t *request_body(const Request *request, const char *const *known, Error **error) {
    if (json_check_keys(request->parsed_body, known, error))
        return request->parsed_body;
    error_prefix(error, BODY_NAME);
    return NULL;
}

void request_on_abandon(Request *request, LoopCall *call, void *data) {
    request->abandoned = call;
    request->abandoned_data = data;
}
