// Jobs for the loop's thread pool that run one at a time, in the order given.
#pragma once

#include <glib.h>

#include "engine/loop/loop.h"

// `(Lane){loop}` is an empty one. It must outlive its jobs.
typedef struct {
    Loop *loop;
    GQueue jobs; // the first is running
} Lane;

// As loop_offload().
void lane_offload(Lane *lane, LoopCall *work, LoopCall *done, void *data);
