// A task's life: what it holds, how it waits, and how it is taken down.
#include "engine/run/task.h"

#include "base/clock.h"

// A run that waited for the loop's next turn after each task would queue behind every busy socket
// as often. One that never waited would starve them.
enum { TASKS_PER_TURN = 8 };

typedef struct {
    void *data;
    GDestroyNotify release;
} Hold;

// Ends all that the task has in progress, and leaves its outcome.
static void stop(Task *task) {
    task->ended = true;
    g_clear_pointer(&task->child, task_drop);
    g_clear_pointer(&task->call, worker_call_cancel);
    g_clear_pointer(&task->finish, event_free);
    while (task->holds->len > 0)
        task_release(task, g_array_index(task->holds, Hold, task->holds->len - 1).data);
}

static void on_finish(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    Task *task = data;
    stop(task);
    if (task->parent)
        task->parent->child = NULL;
    if (!task->parent || !task->parent->ended)
        task->done(task, task->data);
    task_unref(task);
}

Task *task_new(Run *run, Task *parent, const PipelineNode *node, json_t *input, TaskDone *done,
               void *data) {
    Task *task = g_rc_box_new(Task);
    *task = (Task){
        .run = run,
        .node = node,
        .scope = parent ? parent->scope : run->scope,
        .input = json_incref(input),
        .config = json_incref(node->config),
        .parent = parent,
        .holds = g_array_new(FALSE, FALSE, sizeof(Hold)),
        .finish = evtimer_new(loop_base(run->runner->setup.loop), on_finish, task),
        .done = done,
        .data = data,
    };
    if (parent)
        parent->child = task;
    return task;
}

void task_drop(Task *task) {
    stop(task);
    task_unref(task);
}

Task *task_ref(Task *task) {
    return g_rc_box_acquire(task);
}

static void task_clear(void *data) {
    Task *task = data;
    json_decref(task->input);
    json_decref(task->config);
    json_decref(task->trigger);
    json_decref(task->nodes);
    outcome_clear(&task->outcome);
    error_free(task->denial);
    g_array_unref(task->holds);
}

void task_unref(Task *task) {
    g_rc_box_release_full(task, task_clear);
}

void task_end(Task *task, Outcome outcome) {
    if (task->ended) {
        outcome_clear(&outcome);
        return;
    }
    task->outcome = outcome;
    for (Task *inner = task; inner; inner = inner->child)
        inner->ended = true;
    if (++task->run->tasks_ended % TASKS_PER_TURN == 0)
        loop_timer_start(task->finish, 0);
    else
        event_active(task->finish, EV_TIMEOUT, 0);
}

void task_hold(Task *task, void *data, GDestroyNotify release) {
    g_array_append_vals(task->holds, &(Hold){data, release}, 1);
}

void task_release(Task *task, void *data) {
    for (guint i = task->holds->len; i-- > 0;) {
        Hold hold = g_array_index(task->holds, Hold, i);
        if (hold.data == data) {
            g_array_remove_index(task->holds, i);
            hold.release(data);
            return;
        }
    }
}

void task_enter(Task *task, Scope *scope) {
    task_hold(task, scope, (GDestroyNotify)scope_free);
    task->scope = scope;
}

typedef struct {
    Task *task;
    TaskAlarm *call;
    int64_t ms, set_at;
    struct event *timer;
} Alarm;

static void on_alarm(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data) {
    const Alarm *alarm = data;
    // libevent's clock is coarser than ours, so it can ring a moment early.
    int64_t elapsed = MAX(clock_steady_ms() - alarm->set_at, alarm->ms);
    if (!alarm->task->ended)
        alarm->call(alarm->task, alarm->ms, elapsed);
}

static void alarm_free(void *data) {
    Alarm *alarm = data;
    event_free(alarm->timer);
    g_free(alarm);
}

void task_set_alarm(Task *task, int64_t ms, TaskAlarm *call) {
    Alarm *alarm = g_new(Alarm, 1);
    *alarm = (Alarm){task, call, ms, clock_steady_ms(),
                     evtimer_new(loop_base(task->run->runner->setup.loop), on_alarm, alarm)};
    loop_timer_start(alarm->timer, ms);
    task_hold(task, alarm, alarm_free);
}

typedef struct {
    Task *task;
    const TaskJob *job;
    void *data;
} Offloaded;

static void work_offloaded(void *data) {
    const Offloaded *offloaded = data;
    offloaded->job->work(offloaded->data);
}

static void finish_offloaded(void *data) {
    g_autofree Offloaded *offloaded = data;
    if (!offloaded->task->ended)
        offloaded->job->done(offloaded->task, offloaded->data);
    offloaded->job->release(offloaded->data);
    task_unref(offloaded->task);
}

void task_offload(Task *task, Lane *lane, const TaskJob *job, void *data) {
    Offloaded *offloaded = g_new(Offloaded, 1);
    *offloaded = (Offloaded){task_ref(task), job, data};
    if (lane)
        lane_offload(lane, work_offloaded, finish_offloaded, offloaded);
    else
        loop_offload(task->run->runner->setup.loop, work_offloaded, finish_offloaded, offloaded);
}

Caller task_caller(const Task *task) {
    const char *kind = task->node->kind;
    return (Caller){task->scope->chain, kind ? kind : "pipeline", task->node->id, task->run->id};
}

const Sandbox *task_sandbox(const Task *task) {
    return policy_sandbox(run_policy(task->run), task->scope->chain);
}
