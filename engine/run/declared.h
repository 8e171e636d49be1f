// Holds a call to what its bundle declares of the node. Each check that returns false has failed
// the task.
#pragma once

#include "engine/run/task.h"

// Required flags, choices, repeats and profiles. 0.10 requires only its credentials.
bool declared_check_config(Task *task, const BundleNode *node);
// For a trigger that is handed a delivery's `headers`: the secret that its sender must know.
bool declared_check_secret_header(Task *task, const BundleNode *node);

// The config's declared keys, less those that name a credential, as a new object.
json_t *declared_config(const Task *task, const BundleNode *node);
