// Changes to peers, which are previewed and applied like any other but belong to no project.
#pragma once

#include "engine/api/api.h"

// Each answers the request and returns true where the changes, or the token, concern a peer.
bool peers_answer_preview(Request *request, const json_t *changes);
bool peers_answer_apply(Request *request, const char *token);
