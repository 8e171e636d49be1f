// What a filter can ask about a refusal, and how each answer is compared.
#pragma once

#include "engine/store/filter.h"

typedef enum { VALUE_EXACT, VALUE_GLOB, VALUE_NONE } ValueForm;

typedef struct {
    ValueForm form;
    char *text;
    char *folded;   // its usual spelling, where the field has one
    int64_t number; // a port, switch or time
    bool quoted;
    bool ascii;
} Value;

typedef struct {
    const char *name;
    FilterScope scope;
    bool (*matches)(const Value *value, const Refusal *refusal); // NULL for a bound on time
    bool (*prepare)(Value *value, int64_t now, Error **error);   // may be NULL
    bool (*may_match)(const Value *value, const Marks *marks);   // NULL where marks cannot tell
} Field;

// A term that names no field looks for its text in several.
extern const Field words_field;

// Fails with the nearest name, or with them all.
const Field *field_named(const char *name, Error **error);
