// An HTTP reply: collected from the wire, then decoded with every secret taken out.
#pragma once

#include "engine/policy/redact.h"

typedef enum {
    REPLY_JSON, // or text, where it does not parse
    REPLY_TEXT,
    REPLY_BYTES,
} ReplyForm;

typedef struct {
    long status;
    json_t *header_values; // name in lower case -> a list of them, as they came
    size_t header_bytes;
    GString *bytes;

    // Once decoded.
    json_t *headers; // repeats are joined by ", "
    json_t *body;    // null for REPLY_BYTES
} Reply;

Reply *reply_new(void);
void reply_free(Reply *reply);

// Takes one line of the head, as libcurl gives it. False once the head is too large.
bool reply_add_header_line(Reply *reply, const char *line, size_t size);

// Returns an estimate of the memory that the decoded body needs. It decodes nothing if that is over
// `memory_cap`. A large reply takes long, and any thread may do it.
int64_t reply_decode(Reply *reply, ReplyForm form, const Redactor *redactor, int64_t memory_cap);
