// Runs programs in a sandbox whose only way out is this engine's proxy.
#pragma once

#include "engine/state/state.h"
#include "engine/store/store.h"

typedef struct Gate Gate;

// A program of `project` started or ended, or its connections changed.
typedef void GateObserver(const char *project, void *data);

// Tries the kernel once, and listens for `cordon exec`.
Gate *gate_open(Loop *loop, Store *store, State *state, GateObserver *observer, void *data,
                Error **error);
// Kills every program.
void gate_close(Gate *gate);

size_t gate_count_running(const Gate *gate, const char *project);
// [{id, bundle, pid, started, connections[]}], oldest first.
json_t *gate_running(const Gate *gate, const char *project);

// The last report of kernel_inspect(), and a way to replace it, which takes the reference.
const json_t *gate_findings(const Gate *gate);
void gate_set_findings(Gate *gate, json_t *findings);
