// What one difference means to an operator: in words, and as a widening or a narrowing.
#pragma once

#include "engine/policy/change.h"
#include "engine/policy/diff.h"

typedef enum { EFFECT_NARROWS, EFFECT_NEUTRAL, EFFECT_WIDENS } Direction;

// It holds no secret.
typedef struct {
    ChangeOp op;
    Direction direction;
    char *subject;
    char *before, *after; // NULL where there is nothing
    int64_t until;        // 0 for good
    char *summary;
    char *opens;      // for a widening: what becomes possible, or NULL
    const char *word; // for a widening: what to type to confirm it; borrowed from the policies
} Effect;

// An array that owns an Effect for each of the differences that an operator should be shown.
GPtrArray *effects_of(const Policy *before, const Policy *after, const GArray *differences,
                      int64_t now);
Effect *effect_of_new_project(const char *project);

json_t *effect_to_json(const Effect *effect);
