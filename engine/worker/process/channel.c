#include "engine/worker/process/channel.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void read_exactly(void *bytes, size_t length) {
    if (fread(bytes, 1, length, stdin) != length)
        _exit(EXIT_SUCCESS);
}

void channel_receive(Frame *frame) {
    read_exactly(&frame->header, sizeof frame->header);
    for (int i = 0; i < WIRE_PARTS; i++) {
        size_t length = frame->header.length[i];
        frame->part[i] = g_malloc(length + 1);
        read_exactly(frame->part[i], length);
        frame->part[i][length] = '\0';
    }
}

void channel_send(WireHeader header, const char *part, size_t length) {
    header.length[0] = length;
    if (fwrite(&header, sizeof header, 1, stdout) != 1 ||
        fwrite(part, 1, length, stdout) != length || fflush(stdout) != 0)
        _exit(EXIT_SUCCESS);
}

void frame_clear(Frame *frame) {
    for (int i = 0; i < WIRE_PARTS; i++)
        g_clear_pointer(&frame->part[i], g_free);
}
