// The input is one header line, and also the body, of an HTTP reply.
#include <stdint.h>

#include "engine/run/reply.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(Redactor) redactor = redactor_new();
    redactor_add(redactor, "key");
    Reply *reply = reply_new();
    reply_add_header_line(reply, (const char *)data, size);
    g_string_append_len(reply->bytes, (const char *)data, (gssize)size);
    reply_decode(reply, REPLY_JSON, redactor, INT64_MAX);
    g_assert(reply->body);
    reply_free(reply);
    return 0;
}
