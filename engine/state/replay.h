// Recorded traffic, judged again by the policy that a preview proposes.
#pragma once

#include "engine/policy/preview.h"
#include "engine/store/store.h"

// The API's Replay.
json_t *replay_preview(Store *store, const Preview *preview);
