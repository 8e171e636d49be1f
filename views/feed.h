// A sliding window on the engine's refusals, so that memory stays flat however many there are.
#pragma once

#include "views/ops.h"

typedef enum {
    FETCH_NEWEST,
    FETCH_OLDEST,
    FETCH_NEWER, // the page after the window
    FETCH_OLDER, // the page before it
    FETCH_SAME,  // the window again, whose fixes follow the policy
} FeedFetch;

// The state of a VIEW_FEED.
typedef struct {
    GArray *window; // oldest first
    bool has_older, has_newer;
    int64_t scanned;   // no match up to this number lies after the window
    int64_t paused_at; // the newest row at the pause; zero while following
    int64_t pruned;
    FeedFetch next, asked;
    Source *total, *unseen, *histogram;
} Feed;

// Members of its ViewOps.
void feed_open(View *view);
void feed_close(View *view);
void feed_ask(Source *source);
void feed_arrived(Source *source);
void feed_refresh(View *view);
void feed_refilter(View *view);
void feed_shown(View *view, int first, int count);
void feed_notify(View *view, Topic topic);
