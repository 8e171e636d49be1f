// The worker's end of the wire: blocking frames on stdin and stdout.
#pragma once

#include "engine/worker/wire.h"

typedef struct {
    WireHeader header;
    char *part[WIRE_PARTS]; // each with a NUL after it
} Frame;

// Both end the process when the engine has gone.
void channel_receive(Frame *frame);
void channel_send(WireHeader header, const char *part, size_t length);

void frame_clear(Frame *frame);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Frame, frame_clear)
