// The script node.
#include <string.h>

#include "engine/run/broker.h"
#include "engine/run/code.h"
#include "engine/run/files.h"
#include "engine/run/nodes.h"

// What a script returned, while the files that it attached are written one by one.
typedef struct {
    json_t *value;
    json_t *files; // [{name, encoding, data}]
    size_t written;
} Returned;

static void returned_free(void *data) {
    Returned *returned = data;
    json_decref(returned->value);
    json_decref(returned->files);
    g_free(returned);
}

static void write_next(Task *task, Returned *returned);

static void on_written(Task *task, const FileResult *result, void *data) {
    if (files_succeeded(task, result))
        write_next(task, data);
}

static void write_next(Task *task, Returned *returned) {
    const json_t *file = json_array_get(returned->files, returned->written++);
    if (!file) {
        task_answer(task, json_incref(returned->value));
        return;
    }
    const char *name = json_member_text(file, "name");
    const json_t *data = json_object_get(file, "data");
    if (!name || !data) {
        task_fault(task, "RUN", "each of __zf_files needs a name and data");
        return;
    }
    g_autofree char *path = g_strconcat("files/", name, NULL);
    bool base64 = g_strcmp0(json_member_text(file, "encoding"), "base64") == 0;
    g_autoptr(GBytes) content = files_decode(task, data, base64);
    if (content)
        files_start(task, &(FileRequest){FILE_WRITE, path, content, CONFLICT_OVERWRITE}, on_written,
                    returned);
}

static void strip_engine_keys(json_t *value) {
    const char *key;
    json_t *member;
    void *spare;
    json_object_foreach_safe (value, spare, key, member)
        if (g_str_equal(key, "__signal") || g_str_equal(key, "__zf_files") ||
            g_str_has_prefix(key, "__zf_private_"))
            json_object_del(value, key);
}

static void on_returned(Task *task, json_t *value) {
    Returned *returned = g_new(Returned, 1);
    *returned = (Returned){json_incref(value), json_incref(json_object_get(value, "__zf_files"))};
    task_hold(task, returned, returned_free);
    strip_engine_keys(value);
    write_next(task, returned);
}

static void on_done(Task *task, const WorkerResult *result) {
    if (result->status == WORKER_OK)
        on_returned(task, result->value);
    // A script that lets a refusal through is ended by that refusal.
    else if (task->denial && strstr(result->message, task->denial->message))
        task_fail(task, g_steal_pointer(&task->denial));
    else
        task_fault(task, "RUN", "DenoSandboxError: %s", result->message);
}

static WorkerFeatures features_of(const Sandbox *sandbox) {
    const char *const *helpers = sandbox_list(sandbox, SANDBOX_CAPABILITIES);
    return (WorkerFeatures){
        .dynamic_code = sandbox_flag(sandbox, SANDBOX_ALLOW_DYNAMIC_CODE),
        .timers = sandbox_flag(sandbox, SANDBOX_ALLOW_TIMERS),
        .time_now = g_strv_contains(helpers, "time.now"),
        .math_imul = g_strv_contains(helpers, "math.imul"),
        .math_u32 = g_strv_contains(helpers, "math.u32"),
    };
}

void script_node_start(Task *task) {
    const char *source = node_text(task, "source", NULL);
    if (!source || !limit_check(task, SANDBOX_MAX_SOURCE_BYTES, (int64_t)strlen(source)))
        return;
    g_autoptr(json_t) context = code_context(task);
    WorkerRequest request = {
        .task = WORKER_SCRIPT,
        .source = source,
        .input = task->input,
        .context = context,
        .features = features_of(task_sandbox(task)),
    };
    code_start(task, request, SANDBOX_MAX_OUTPUT_BYTES, (CodeHandler){broker_answer, on_done});
}
