#include "client/transfer.h"

#include "base/clock.h"
#include "base/text.h"
#include "client/client_private.h"
#include "client/framing.h"
#include "client/loop_curl.h"
#include "client/pairing.h"

#define CONNECT_TIMEOUT_MS (5 * MS_PER_SECOND)
#define KEEPALIVE_SECONDS 5L
#define REPLY_LIMIT (512 << 20)

// Reference-counted, so that a callback may cancel it while lines are being delivered.
struct Transfer {
    Client *client;
    Request request; // its pointers to text are not kept
    CURL *easy;      // NULL once it has ended or was cancelled
    struct curl_slist *headers;
    Completion completion;
    GString *received;
    Splitter lines; // of `received`
    Wait *pending;  // to deliver lines, or `failure`
    Error *failure;
};

GString *target_new(const Client *client, const char *path) {
    GString *target = g_string_new(path);
    g_string_append(target, "?project=");
    return g_string_append_uri_escaped(target, client_project(client), NULL, false);
}

void target_add(GString *target, const char *name, const char *value) {
    if (!value)
        return;
    g_string_append_printf(target, "&%s=", name);
    g_string_append_uri_escaped(target, value, NULL, false);
}

void target_add_number(GString *target, const char *name, int64_t value) {
    if (value)
        g_string_append_printf(target, "&%s=%" G_GINT64_FORMAT, name, value);
}

static void transfer_clear(void *data) {
    Transfer *transfer = data;
    libcurl()->slist_free_all(transfer->headers);
    g_string_free(transfer->received, true);
    g_clear_pointer(&transfer->failure, error_free);
}

static void transfer_unref(Transfer *transfer) {
    g_rc_box_release_full(transfer, transfer_clear);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Transfer, transfer_unref)

void transfer_cancel(Transfer *transfer) {
    g_clear_pointer(&transfer->pending, wait_cancel);
    client_loop_remove(client_loop(transfer->client), transfer->easy);
    g_clear_pointer(&transfer->easy, libcurl()->easy_cleanup);
    transfer_unref(transfer);
}

static long read_info(const Transfer *transfer, CURLINFO info) {
    long value = 0;
    libcurl()->easy_getinfo(transfer->easy, info, &value);
    return value;
}

static bool is_accepted(const Transfer *transfer) {
    return read_info(transfer, CURLINFO_RESPONSE_CODE) / 100 == 2;
}

// Returns false when a callback cancelled the transfer.
static bool deliver_lines(Transfer *transfer) {
    g_autoptr(Transfer) held = g_rc_box_acquire(transfer);
    for (const char *line; held->easy && (line = splitter_next(&held->lines));)
        held->request.line(held->request.data, line);
    return held->easy != NULL;
}

static void on_lines_waiting(void *data) {
    Transfer *transfer = data;
    transfer->pending = NULL;
    deliver_lines(transfer);
}

// Only collects: curl forbids its callbacks to start or cancel transfers, which ours may do.
static size_t on_bytes(char *bytes, size_t unit G_GNUC_UNUSED, size_t size, void *data) {
    Transfer *transfer = data;
    if (transfer->received->len + size > REPLY_LIMIT) {
        error_set(&transfer->failure, ERROR_FAILED, "the engine's reply is larger than %s",
                  text_size(REPLY_LIMIT).text);
        return 0;
    }
    g_string_append_len(transfer->received, bytes, size);
    if (transfer->request.line && !transfer->pending && is_accepted(transfer))
        transfer->pending =
            client_loop_after(client_loop(transfer->client), 0, on_lines_waiting, transfer);
    return size;
}

static void explain_status(const Transfer *transfer, Error **error) {
    int status = read_info(transfer, CURLINFO_RESPONSE_CODE);
    ErrorKind kind = error_kind_of_http_status(status);
    g_autoptr(json_t) problem =
        json_parse(transfer->received->str, transfer->received->len, "reply", NULL);
    const char *code = json_member_text(problem, "code");
    const char *detail = json_member_text(problem, "detail");
    if (code && detail)
        error_set_code(error, kind, code, "%s", detail);
    else
        error_set(error, kind, "the engine answered with HTTP status %d", status);
}

static void explain_failure(const Transfer *transfer, CURLcode result, Error **error) {
    const Client *client = transfer->client;
    const char *where = client_location(client);
    long cause = read_info(transfer, CURLINFO_OS_ERRNO);
    const char *why = cause ? g_strerror(cause) : libcurl()->easy_strerror(result);
    bool sent = read_info(transfer, CURLINFO_REQUEST_SIZE) > 0;

    if (client_is_remote(client) && pairing_explain(transfer->easy, where, result, error))
        return;
    if (sent && transfer->request.has_effect)
        error_set_code(error, ERROR_UNREACHABLE, "outcome_unknown",
                       "outcome unknown: the engine at %s took the request but gave no answer, so "
                       "check what it did before trying again",
                       where);
    else if (result == CURLE_OPERATION_TIMEDOUT)
        error_set_code(error, ERROR_UNREACHABLE, "timeout",
                       "the engine at %s did not answer in time", where);
    else if (sent)
        error_set(error, ERROR_UNREACHABLE, "the engine at %s closed the connection", where);
    else
        error_set(error, ERROR_UNREACHABLE, "cannot reach the engine at %s: %s", where, why);
}

static void finish(Transfer *transfer) {
    g_autoptr(Transfer) held = g_rc_box_acquire(transfer);
    transfer_cancel(transfer);
    held->request.ended(held->request.data, held->received, held->failure);
}

static void on_ended(void *data, CURLcode result) {
    Transfer *transfer = data;
    if (transfer->request.line && is_accepted(transfer) && !deliver_lines(transfer))
        return;
    if (result != CURLE_OK)
        explain_failure(transfer, result, &transfer->failure);
    else if (!is_accepted(transfer))
        explain_status(transfer, &transfer->failure);
    finish(transfer);
}

static void on_not_started(void *data) {
    Transfer *transfer = data;
    transfer->pending = NULL;
    finish(transfer);
}

static void set_request(Transfer *transfer, const Request *request) {
    CURL *easy = transfer->easy;
    if (request->header)
        transfer->headers = libcurl()->slist_append(transfer->headers, request->header);
    if (request->body) {
        g_autofree char *body = json_format(request->body);
        // Without a size, curl takes no body of more than 8 MB.
        libcurl()->easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)strlen(body));
        libcurl()->easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, body);
        transfer->headers =
            libcurl()->slist_append(transfer->headers, "Content-Type: application/json");
        transfer->headers = libcurl()->slist_append(transfer->headers, "Expect:");
    }
    libcurl()->easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);
    libcurl()->easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)request->timeout_ms);
    // curl silently repeats a request that dies on a reused connection.
    libcurl()->easy_setopt(easy, CURLOPT_FRESH_CONNECT, (long)request->has_effect);
    libcurl()->easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_bytes);
    libcurl()->easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    libcurl()->easy_setopt(easy, CURLOPT_PRIVATE, &transfer->completion);
}

static bool set_destination(CURL *easy, const Client *client, const char *target, Error **error) {
    const char *where = client_location(client);
    bool remote = client_is_remote(client);
    g_autofree char *url = g_strconcat(remote ? where : "http://engine", "/v1", target, NULL);
    libcurl()->easy_setopt(easy, CURLOPT_URL, url);
    libcurl()->easy_setopt(easy, CURLOPT_PROXY, "");
    libcurl()->easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    if (!remote) {
        libcurl()->easy_setopt(easy, CURLOPT_UNIX_SOCKET_PATH, where);
        return true;
    }
    // The kernel notices a host that vanished from an idle stream, without waking us to check.
    libcurl()->easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    libcurl()->easy_setopt(easy, CURLOPT_TCP_KEEPIDLE, KEEPALIVE_SECONDS);
    libcurl()->easy_setopt(easy, CURLOPT_TCP_KEEPINTVL, KEEPALIVE_SECONDS);
    return pairing_configure(easy, where, error);
}

Transfer *transfer_start(Client *client, const Request *request) {
    Transfer *transfer = g_rc_box_new0(Transfer);
    transfer->client = client;
    transfer->request = *request;
    transfer->easy = libcurl()->easy_init();
    transfer->completion = (Completion){on_ended, transfer};
    transfer->lines.bytes = transfer->received = g_string_new(NULL);
    set_request(transfer, request);
    if (set_destination(transfer->easy, client, request->target, &transfer->failure))
        client_loop_add(client_loop(client), transfer->easy);
    else
        transfer->pending = client_loop_after(client_loop(client), 0, on_not_started, transfer);
    return transfer;
}
