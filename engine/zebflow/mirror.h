// Keeps one Zebflow project's policy and refusals current in this engine.
#pragma once

#include "engine/loop/watch.h"
#include "engine/state/state.h"
#include "engine/store/store.h"
#include "engine/zebflow/invocations.h"

// The store's table of cursors, by project.
#define MIRROR_CURSORS "zebflow_cursor"

// What mirrors work with. It outlives them.
typedef struct {
    Loop *loop;
    State *state;
    Store *store;
    Watch *watch; // made with mirror_notice_change()
    void (*notices_changed)(const char *project, void *data);
    void *data;
} MirrorHost;

typedef struct Mirror Mirror;

// Attaches the project in the folder `root`, as yet empty, and starts to read it.
Mirror *mirror_open(const MirrorHost *host, const char *project, const char *root,
                    LogCursor cursor);
void mirror_close(Mirror *mirror);
void mirror_notice_change(void *data);

// Appends sentences about what the mirror cannot show.
void mirror_add_notices(const Mirror *mirror, json_t *notices);
