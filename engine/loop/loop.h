// The engine's one event loop, and the ways that other threads hand work to it and take work off
// it.
#pragma once

#include <event2/event.h>
#include <stdint.h>

typedef struct Loop Loop;
typedef void LoopCall(void *data);

Loop *loop_new(void);
// Waits for the jobs in progress, and makes every call that is still queued.
void loop_drain(Loop *loop);
void loop_free(Loop *loop);

struct event_base *loop_base(const Loop *loop);

// Makes the call on the loop's thread, later, in the order posted. Any thread may post.
void loop_post(Loop *loop, LoopCall *call, void *data);

// Runs `work` on a pool thread, then `done` on the loop's thread.
void loop_offload(Loop *loop, LoopCall *work, LoopCall *done, void *data);

// Arms a libevent timer.
void loop_timer_start(struct event *timer, int64_t ms);
