// Accepts connections, and rests for a moment when the process is out of descriptors.
#pragma once

#include <event2/event.h>
#include <stdbool.h>

typedef struct Listener Listener;

// The callee owns `fd`, which does not block.
typedef void Accepted(int fd, void *data);

// Takes `fd`, which is already listening.
Listener *listener_new(struct event_base *base, int fd, Accepted *accepted, void *data);
void listener_free(Listener *listener);

// While it is not accepting, connections wait in the kernel's queue.
void listener_set_accepting(Listener *listener, bool accepting);
