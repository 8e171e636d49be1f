// Each project's gaps, computed once per policy, with what the probes last found.
#pragma once

#include "engine/api/engine.h"
#include "engine/policy/gaps.h"

// `policy` is one in force. Valid until control returns to the loop.
const Gaps *gaps_in_force(Engine *engine, const Policy *policy);

// Shown beside the gap until its state changes. `policy` is the one that was probed.
void gaps_note_probe(Engine *engine, const Policy *policy, GapId id, bool held, const char *detail);

// The reply of GET /v1/gaps.
json_t *gaps_reply(Engine *engine, const Policy *policy);

// For when what the kernel offers has changed.
void gaps_forget(Engine *engine);
