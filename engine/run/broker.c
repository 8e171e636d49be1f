#include "engine/run/broker.h"

#include <string.h>

#include "engine/policy/dispatch.h"
#include "engine/run/exchange.h"
#include "engine/run/files.h"
#include "engine/run/limit.h"

// The script may have returned without waiting. Takes `value`.
static void resolve(Task *task, void *ask, json_t *value) {
    if (task->call)
        worker_call_resolve(task->call, GPOINTER_TO_UINT(ask), value);
    json_decref(value);
}

static void reject(Task *task, void *ask, const char *what, const Error *error) {
    bool denied = error->kind == ERROR_REFUSED;
    g_autofree char *message =
        denied ? g_strdup_printf("%s denied: %s: %s", what, error->code, error->message)
               : g_strdup_printf("%s failed: %s", what, error->message);
    if (denied) {
        error_free(task->denial);
        task->denial = NULL;
        error_set_code(&task->denial, ERROR_REFUSED, error->code, "%s", error->message);
    }
    if (task->call)
        worker_call_reject(task->call, GPOINTER_TO_UINT(ask), message);
}

static const char *text_or_empty(const json_t *arguments, const char *key) {
    const char *text = json_member_text(arguments, key);
    return text ? text : "";
}

static void on_exchanged(Task *task, const ExchangeResult *result, void *ask) {
    const Reply *reply = result->reply;
    if (reply)
        resolve(task, ask,
                json_pack("{sisOsO}", "status", (int)reply->status, "headers", reply->headers,
                          "body", reply->body));
    else
        reject(task, ask, "fetch", result->error);
}

static void fetch_url(Task *task, const json_t *arguments, void *ask) {
    const json_t *given = json_object_get(arguments, "body");
    g_autoptr(GString) body =
        json_is_string(given)
            ? g_string_new_len(json_string_value(given), (gssize)json_string_length(given))
            : NULL;
    g_autofree char *method = g_ascii_strup(text_or_empty(arguments, "method"), -1);
    HttpRequest request = {
        .method = method,
        .url = text_or_empty(arguments, "url"),
        .headers = json_object_get(arguments, "headers"),
        .body = body,
        .content_type = "text/plain;charset=UTF-8",
    };
    exchange_start(task, &request,
                   &(ExchangeOptions){REPLY_TEXT, .from_script = true, on_exchanged, ask});
}

static void on_read(Task *task, const FileResult *result, void *ask) {
    size_t size = 0;
    const char *bytes = result->error ? NULL : g_bytes_get_data(result->content, &size);
    if (!result->error)
        resolve(task, ask,
                json_pack("{sis{sO}so}", "status", 200, "headers", "content-type",
                          json_object_get(result->entry, "content_type"), "body",
                          json_of_bytes(size ? bytes : "", size)));
    else if (result->error->kind == ERROR_NOT_FOUND)
        resolve(task, ask, json_pack("{sis{}ss}", "status", 404, "headers", "body", ""));
    else
        reject(task, ask, "local fetch", result->error);
}

static void fetch_file(Task *task, const json_t *arguments, void *ask) {
    const char *path = text_or_empty(arguments, "path");
    files_start(task, &(FileRequest){FILE_FETCH, path + strspn(path, "/")}, on_read, ask);
}

static void run_program(Task *task, const json_t *arguments G_GNUC_UNUSED, void *ask) {
    Caller caller = task_caller(task);
    const char *key = sandbox_option(SANDBOX_ALLOW_RUN)->name;
    g_autoptr(Error) error = run_record(
        task->run, dispatch_refuse(run_policy(task->run), &caller, REFUSAL_SANDBOX, key,
                                   "%s may not run a program: %s is off", caller.kind, key));
    reject(task, ask, "run", error);
}

void broker_answer(Task *task, const WorkerAsk *ask) {
    static void (*const answers[])(Task * task, const json_t *arguments, void *ask) = {
        [WORKER_ASK_FETCH] = fetch_url,
        [WORKER_ASK_FILE] = fetch_file,
        [WORKER_ASK_RUN] = run_program,
    };
    answers[ask->kind](task, ask->arguments, GUINT_TO_POINTER(ask->id));
}
