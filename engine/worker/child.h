// A child process whose end the event loop reports, with no SIGCHLD handler.
#pragma once

#include <event2/event.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "base/error.h"

typedef struct Child Child;

// `status` is as from wait(2). The Child is gone by then.
typedef void ChildEnded(int status, const struct rusage *usage, void *data);

// On failure the process is killed and reaped.
Child *child_watch(struct event_base *base, pid_t pid, ChildEnded *ended, void *data,
                   Error **error);

pid_t child_pid(const Child *child);

// Kills and reaps it now, without the callback. This blocks, so it is for shutting down.
void child_destroy(Child *child);
