// The replies that describe one project's policy. Each returns NULL, with the error, for bad input.
#pragma once

#include "engine/api/api.h"
#include "engine/policy/policy.h"

typedef json_t *PolicyReply(const Request *request, const Policy *policy, Error **error);

PolicyReply bundle_reply, patch_reply;

// Answers later: a list of thousands is written off the loop.
void reply_bundles(Request *request, const Policy *policy);
