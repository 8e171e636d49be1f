// The key-value nodes. Each bundle has a space of its own, and so has the project.
#include "engine/store/kv.h"

#include <string.h>

#include "base/clock.h"
#include "base/json_weight.h"
#include "engine/run/nodes.h"

typedef void Finish(Task *task, const char *key, const KvResult *result);

typedef struct {
    Task *task;
    const char *key;
    Finish *finish;
} Pending;

static void on_result(const KvResult *result, void *data) {
    g_autofree Pending *pending = data;
    g_autoptr(Task) task = pending->task;
    if (task->ended)
        return;
    if (result->error)
        task_fault(task, "STORE", "%s", result->error->message);
    else
        pending->finish(task, pending->key, result);
}

static void submit(Task *task, KvRequest request, Finish *finish) {
    request.project = task->run->project;
    request.bundle = task->scope->home;
    request.key = node_text(task, "key", NULL);
    if (!request.key)
        return;
    Pending pending = {task_ref(task), request.key, finish};
    store_kv(task->run->runner->setup.store, &request, on_result,
             g_memdup2(&pending, sizeof pending));
}

static void finish_get(Task *task, const char *key, const KvResult *result) {
    const char *stored = result->value;
    if (stored && !limit_check(task, SANDBOX_MEMORY_BYTES, json_weigh_text(stored, strlen(stored))))
        return;
    g_autoptr(json_t) found = stored ? json_parse(stored, strlen(stored), key, NULL)
                                     : json_incref(node_value(task, "default"));
    json_t *value = found ? found : json_null();
    if (!node_is_0_10(task)) {
        task_answer(task, json_pack("{sssOsb}", "key", key, "value", value, "found", !!stored));
        return;
    }
    const char *name = node_text(task, "out_key", "");
    if (name)
        task_answer(task, task_payload_with(task, *name ? name : key, json_incref(value)));
}

void kv_get_node_start(Task *task) {
    submit(task, (KvRequest){KV_GET}, finish_get);
}

static void finish_change(Task *task, const char *key, const char *fact, bool holds) {
    if (node_is_0_10(task))
        task_pass(task, "out");
    else
        task_answer(task, json_pack("{sssb}", "key", key, fact, holds));
}

static void finish_put(Task *task, const char *key, const KvResult *result) {
    finish_change(task, key, "replaced", result->existed);
}

void kv_put_node_start(Task *task) {
    int64_t ttl_ms = 0;
    const char *path = node_text(task, "value_path", "");
    if (!path || !node_duration(task, "ttl", MS_PER_SECOND, &ttl_ms))
        return;
    const json_t *value = json_object_get(task->config, "value");
    g_autofree char *text = json_format(value ? value : json_at(task->input, path));
    submit(task, (KvRequest){KV_PUT, .value = text, .ttl_ms = ttl_ms}, finish_put);
}

static void finish_delete(Task *task, const char *key, const KvResult *result) {
    finish_change(task, key, "deleted", result->existed);
}

void kv_delete_node_start(Task *task) {
    submit(task, (KvRequest){KV_DELETE}, finish_delete);
}
