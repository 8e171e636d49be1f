// Checks a JSON document against tables that describe its objects.
#pragma once

#include "base/json.h"

typedef enum { FIELD_ANY, FIELD_TEXT, FIELD_BOOL, FIELD_COUNT, FIELD_OBJECT } FieldType;
typedef enum { FIELD_SINGLE, FIELD_LIST, FIELD_MAP } FieldForm;

// What is wrong with `text`, as a phrase such as "must not be blank"; NULL if nothing is.
typedef const char *TextCheck(const char *text);

// One member of an object. A table of them ends with an empty one. Null counts as absent.
typedef struct Field {
    const char *key;
    FieldType type; // of the value, or of each element of a list or map
    FieldForm form;
    bool required;
    TextCheck *check;
    const struct Field *members; // of an object; NULL leaves it free-form
    bool open;                   // an unknown member is a warning, not an error
    TextCheck *check_key;        // of a map
    size_t most;                 // elements of a list or map; 0 for any number
    const char *unique;          // the member that tells elements apart; "" for the text itself
    const char *code;            // for an error in this value
    const char *repeat_code;     // for a repeated element
} Field;

// Errors start with the path to the field. `warnings` takes new strings, and may be NULL.
bool schema_check(const json_t *object, const Field *members, GPtrArray *warnings, Error **error);

// Checks the envelope that Zebflow's documents and cordon's share, then `spec` against its table.
bool schema_check_document(const json_t *document, const char *api_version, const char *kind,
                           const Field *spec, GPtrArray *warnings, Error **error);

#define ZEBFLOW_API_VERSION "zebflow.com/v1"

// A member that lists texts, as a new list, which is empty where the member is absent.
GStrv schema_strings(const json_t *object, const char *key);

// Whether `text` is not empty, and holds only characters of `alphabet`.
bool spelled_with(const char *text, const char *alphabet);
#define LOWER_ALNUM G_CSET_a_2_z G_CSET_DIGITS
#define ALNUM G_CSET_A_2_Z LOWER_ALNUM

const char *check_not_blank(const char *text);
const char *check_one_line(const char *text);
const char *check_label(const char *text); // both of the above
const char *check_relative_path(const char *text);
const char *check_package_name(const char *text);
const char *check_version(const char *text);
