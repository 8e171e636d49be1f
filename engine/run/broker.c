#include "engine/run/broker.h"

#include <string.h>

#include "base/file.h"
#include "engine/gate/command.h"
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
        task->denial = error_copy(error);
    }
    if (task->call)
        worker_call_reject(task->call, GPOINTER_TO_UINT(ask), message);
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
    g_autofree char *method = g_ascii_strup(json_member_or_empty(arguments, "method"), -1);
    HttpRequest request = {
        .method = method,
        .url = json_member_or_empty(arguments, "url"),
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
                          json_of_bytes(bytes, size)));
    else if (result->error->kind == ERROR_NOT_FOUND)
        resolve(task, ask, json_pack("{sis{}ss}", "status", 404, "headers", "body", ""));
    else
        reject(task, ask, "local fetch", result->error);
}

static void fetch_file(Task *task, const json_t *arguments, void *ask) {
    const char *path = json_member_or_empty(arguments, "path");
    files_start(task, &(FileRequest){FILE_FETCH, path + strspn(path, "/")}, on_read, ask);
}

typedef struct {
    Task *task;
    void *ask;
    Command *command; // NULL once it has ended
} Running;

static void running_free(void *data) {
    Running *running = data;
    g_clear_pointer(&running->command, command_cancel);
    g_free(running);
}

static void on_command_done(const json_t *result, const Error *error, void *data) {
    Running *running = data;
    Task *task = running->task;
    running->command = NULL;
    if (error)
        reject(task, running->ask, "run", error);
    else
        resolve(task, running->ask,
                redact_json(vault_redactor(task->run->vault), (json_t *)result));
    task_release(task, running);
}

static GStrv read_argv(const json_t *words, Error **error) {
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    size_t count = 0;
    for (const char *word; (word = json_text(json_array_get(words, count))); count++)
        g_strv_builder_add(argv, word);
    if (count > 0 && count == json_array_size(words))
        return g_strv_builder_end(argv);
    error_set(error, ERROR_FAILED, "argv must be a list of one or more strings, without NUL");
    return NULL;
}

static bool start_command(Task *task, const json_t *arguments, void *ask, Error **error) {
    g_autofree char *files = files_of_project(task->run);
    g_auto(GStrv) argv = read_argv(json_object_get(arguments, "argv"), error);
    if (!argv || !folder_make_private(files, error))
        return false;
    CommandRequest request = {
        .project = task->run->project,
        .caller = task_caller(task),
        .sandbox = task_sandbox(task),
        .folder = files,
        .argv = (const char *const *)argv,
        .input = json_object_get(arguments, "stdin"),
    };
    Running *running = g_new(Running, 1);
    *running = (Running){task, ask};
    task_hold(task, running, running_free);
    running->command =
        command_start(task->run->runner->setup.gate, &request, on_command_done, running, error);
    return running->command != NULL;
}

static Refusal *check_may_run(Task *task) {
    if (sandbox_flag(task_sandbox(task), SANDBOX_ALLOW_RUN))
        return NULL;
    Caller caller = task_caller(task);
    return dispatch_refuse(
        run_policy(task->run), &caller, REFUSAL_SANDBOX, sandbox_option(SANDBOX_ALLOW_RUN)->name,
        "%s may not run a program: %s", caller.kind,
        caller.chain ? "a bundle's scripts never can" : "dangerZone.allowRun is off");
}

static void run_program(Task *task, const json_t *arguments, void *ask) {
    Refusal *refusal = check_may_run(task);
    g_autoptr(Error) error = refusal ? run_record(task->run, refusal) : NULL;
    if (!error && limit_spend_call(task))
        start_command(task, arguments, ask, &error);
    if (error)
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
