// The HTTP node.
#include "base/clock.h"
#include "engine/run/credentials.h"
#include "engine/run/exchange.h"
#include "engine/run/files.h"
#include "engine/run/nodes.h"

typedef enum { BODY_JSON, BODY_TEXT, BODY_FORM_DATA } BodyFormat;

static const char *const body_formats[] = {"json", "text", "form-data", NULL};
static const char *const reply_forms[] = {"json", "text", "bytes", NULL};

// 0.10's `timeout_ms`.
enum { STANDARD_TIMEOUT_MS = 10000, LEAST_TIMEOUT_MS = 100, MOST_TIMEOUT_MS = 120000 };

typedef struct {
    HttpRequest request;
    ExchangeOptions options;
    json_t *headers;
    GString *body;
    char *content_type;
    json_t *response; // while its bytes are being saved
} Fetch;

static void fetch_free(void *data) {
    Fetch *fetch = data;
    json_decref(fetch->headers);
    json_decref(fetch->response);
    g_string_free(fetch->body, TRUE);
    g_free(fetch->content_type);
    g_free(fetch);
}

static void answer(Task *task, const Fetch *fetch) {
    json_t *request =
        json_pack("{ssss}", "url", fetch->request.url, "method", fetch->request.method);
    if (node_is_0_10(task)) {
        json_object_set_new(request, "timeout_ms", json_integer(fetch->options.timeout_ms));
        task_answer(task, json_pack("{sosO}", "request", request, "response", fetch->response));
    } else {
        json_object_set_new(fetch->response, "request", request);
        task_answer(task, json_incref(fetch->response));
    }
}

static void on_saved(Task *task, const FileResult *result, void *data) {
    Fetch *fetch = data;
    if (files_succeeded(task, result)) {
        json_object_set(fetch->response, "body", result->entry);
        answer(task, fetch);
    }
}

static void save_bytes(Task *task, const GString *bytes, Fetch *fetch) {
    g_autofree char *path = g_strdup_printf("downloads/%s-%08x", task->run->id, g_random_int());
    g_autoptr(GBytes) content = g_bytes_new(bytes->str, bytes->len);
    files_start(task, &(FileRequest){FILE_WRITE, path, .content = content}, on_saved, fetch);
}

static void on_exchanged(Task *task, const ExchangeResult *result, void *data) {
    Fetch *fetch = data;
    const Reply *reply = result->reply;
    if (!reply) {
        if (result->cause)
            task_fault(task, result->cause, "%s", result->error->message);
        else
            task_fail(task, error_copy(result->error));
        return;
    }
    fetch->response = json_pack(
        "{sisbsOsssO}", "status", (int)reply->status, "ok",
        reply->status >= 200 && reply->status < 400, "headers", reply->headers, "content_type",
        json_member_or_empty(reply->headers, "content-type"), "body", reply->body);
    if (fetch->options.form == REPLY_BYTES)
        save_bytes(task, reply->bytes, fetch);
    else
        answer(task, fetch);
}

static void append_value(GString *out, const json_t *value) {
    if (json_is_string(value))
        g_string_append_len(out, json_string_value(value), (gssize)json_string_length(value));
    else
        json_append(out, value);
}

static bool encode_form_data(Task *task, Fetch *fetch, json_t *fields) {
    if (!json_is_object(fields))
        return task_fault(task, "BODY", "a form-data body must be an object of fields");
    g_autofree char *boundary = g_uuid_string_random();
    const char *name;
    json_t *value;
    json_object_foreach (fields, name, value) {
        g_autofree char *quoted = g_uri_escape_string(name, " []", TRUE);
        g_string_append_printf(fetch->body,
                               "--%s\r\nContent-Disposition: form-data; name=\"%s\"\r\n\r\n",
                               boundary, quoted);
        append_value(fetch->body, value);
        g_string_append(fetch->body, "\r\n");
    }
    g_string_append_printf(fetch->body, "--%s--\r\n", boundary);
    fetch->content_type = g_strconcat("multipart/form-data; boundary=", boundary, NULL);
    // A type without this boundary would make the body unreadable.
    void *spare;
    json_object_foreach_safe (fetch->headers, spare, name, value)
        if (g_ascii_strcasecmp(name, "content-type") == 0)
            json_object_del(fetch->headers, name);
    return true;
}

static bool read_body(Task *task, Fetch *fetch) {
    int format = node_choice(task, node_word(task, "body_type", "format"), body_formats);
    const char *path = json_member_text(task->config, "body_path");
    json_t *value = node_value(task, "body");
    if (!value && path && node_is_0_10(task))
        value = json_at(task->input, path);
    if (format < 0 || !value || json_is_null(value) || !http_method_has_body(fetch->request.method))
        return format >= 0;
    fetch->request.body = fetch->body;
    if (format == BODY_FORM_DATA)
        return encode_form_data(task, fetch, value);
    append_value(fetch->body, value);
    fetch->request.body_is_json = !json_is_string(value);
    fetch->content_type = g_strdup(format == BODY_JSON ? "application/json" : "text/plain");
    return true;
}

static bool read_headers(Task *task, Fetch *fetch) {
    json_t *given = node_value(task, "headers");
    if (given && json_object_update(fetch->headers, given) != 0)
        return task_fault(task, "CONFIG", "config.headers must be an object");
    const char *id = node_text(task, "credential_id", "");
    if (!id || !*id)
        return id != NULL;
    fetch->request.credential = id;
    return credentials_add_headers(task, id, fetch->headers);
}

static bool read_options(Task *task, Fetch *fetch) {
    int form = node_choice(task, node_word(task, "response_type", "parse"), reply_forms);
    int64_t ms = STANDARD_TIMEOUT_MS;
    if (form < 0 || (node_is_0_10(task) && !node_duration(task, "timeout_ms", 1, &ms)))
        return false;
    fetch->options = (ExchangeOptions){
        .form = (ReplyForm)form,
        .timeout_ms = node_is_0_10(task) ? CLAMP(ms, LEAST_TIMEOUT_MS, MOST_TIMEOUT_MS) : 0,
        .done = on_exchanged,
        .data = fetch,
    };
    return true;
}

void http_node_start(Task *task) {
    const char *url = node_text(task, "url", NULL);
    int method = url ? node_choice(task, "method", http_methods) : -1;
    if (method < 0)
        return;
    Fetch *fetch = g_new(Fetch, 1);
    *fetch = (Fetch){{http_methods[method], url}, .headers = json_object(), g_string_new(NULL)};
    task_hold(task, fetch, fetch_free);
    if (!read_options(task, fetch) || !read_headers(task, fetch) || !read_body(task, fetch))
        return;
    fetch->request.headers = fetch->headers;
    fetch->request.content_type = fetch->content_type;
    exchange_start(task, &fetch->request, &fetch->options);
}
