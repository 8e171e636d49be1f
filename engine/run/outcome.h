// How a node ended.
#pragma once

#include "base/json.h"

typedef struct {
    char *pin;
    json_t *payload;
    json_t *answer; // what the node itself produced, where it produced anything
    Error *error;   // set exactly when the node failed
} Outcome;

Outcome outcome_copy(const Outcome *outcome);
void outcome_clear(Outcome *outcome);
