// Between JSON and the model's structs, driven by tables of their members. Private to client/.
#pragma once

#include "base/json.h"
#include "client/model.h"

typedef enum {
    FIELD_TEXT,          // "" when absent
    FIELD_OPTIONAL_TEXT, // NULL when absent
    FIELD_JSON,          // any value, kept as indented text; NULL when absent
    FIELD_INTEGER,
    FIELD_TIME,
    FIELD_BOOL,
    FIELD_ENUM,
    FIELD_CAPABILITIES,
    FIELD_STRINGS,
    FIELD_COUNTS,
    FIELD_PAIRS,
    FIELD_OBJECT, // a pointer, NULL when absent
    FIELD_LIST,
} FieldType;

typedef struct Shape Shape;

typedef struct {
    const char *key; // NULL ends a shape's fields
    size_t offset;
    FieldType type;
    const Shape *shape;       // of an object, or of a list's items
    const char *const *names; // of an enum's values, ending in NULL
} Field;

struct Shape {
    size_t size;
    const Field *fields;
};

// Members that the shape lacks are ignored, so that a newer engine may send more.
void *model_decode(const Shape *shape, const char *text, Error **error);
// An array of `shape`, as a LIST_OF.
void *model_decode_list(const Shape *shape, const char *text, Error **error);
// The JSON that the reply was decoded from: as it came, and as a new value.
const char *model_text(const void *reply);
json_t *model_parse(const void *reply);

// A request body. What is NULL, false or empty is left out.
json_t *model_encode(const Shape *shape, const void *value);
