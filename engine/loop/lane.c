#include "engine/loop/lane.h"

typedef struct {
    Lane *lane;
    LoopCall *work, *done;
    void *data;
} Job;

static void work_on(void *data) {
    const Job *job = data;
    job->work(job->data);
}

static void finish(void *data) {
    g_autofree Job *job = data;
    Lane *lane = job->lane;
    g_queue_pop_head(&lane->jobs);
    if (lane->jobs.length > 0)
        loop_offload(lane->loop, work_on, finish, g_queue_peek_head(&lane->jobs));
    job->done(job->data);
}

void lane_offload(Lane *lane, LoopCall *work, LoopCall *done, void *data) {
    Job *job = g_memdup2(&(Job){lane, work, done, data}, sizeof(Job));
    g_queue_push_tail(&lane->jobs, job);
    if (lane->jobs.length == 1)
        loop_offload(lane->loop, work_on, finish, job);
}
