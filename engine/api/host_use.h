// What the store has seen of each host that a bundle lists or tried.
#pragma once

#include "engine/policy/policy.h"
#include "engine/store/store.h"

// The API's `host_use`, by host.
json_t *host_use_json(Store *store, const Policy *policy, const Installed *installed);
