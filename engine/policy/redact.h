// Takes secrets out of text: as they are, percent-encoded, JSON-escaped, or one inside the other.
#pragma once

#include "base/json.h"

#define REDACTED "[redacted]"

// Any number of threads may read one that nobody adds to.
typedef struct Redactor Redactor;

Redactor *redactor_new(void);
Redactor *redactor_copy(const Redactor *redactor);
void redactor_free(Redactor *redactor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Redactor, redactor_free)

// Copies the secret. An empty one, or one that is known already, changes nothing.
void redactor_add(Redactor *redactor, const char *secret);
bool redactor_is_empty(const Redactor *redactor);

// Appends `data` to `out` with REDACTED in place of each secret.
void redact_append(const Redactor *redactor, GString *out, const char *data, size_t size);
// A new string; NULL for NULL.
char *redact_text(const Redactor *redactor, const char *text);
// A new reference to a value whose strings, keys and numbers hold no secret. `value` is unchanged.
json_t *redact_json(const Redactor *redactor, json_t *value);

// For one chunk of a stream. `held` starts empty and keeps, between calls, a tail that could be the
// start of a secret. End the stream with redact_append() of what it still holds.
void redact_chunk(const Redactor *redactor, GString *held, GString *out, const char *data,
                  size_t size);
