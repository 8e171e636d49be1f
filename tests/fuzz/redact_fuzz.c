// The input is a secret, a NUL, and text. Streaming must agree with redacting the text whole.
#include <stdint.h>
#include <string.h>

#include "engine/policy/redact.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *secret = g_strndup(size ? (const char *)data : "", size);
    const char *text = (const char *)data + strlen(secret);
    size -= strlen(secret);
    g_autoptr(Redactor) redactor = redactor_new();
    redactor_add(redactor, secret);

    g_autoptr(GString) whole = g_string_new(NULL);
    g_autoptr(GString) streamed = g_string_new(NULL);
    g_autoptr(GString) held = g_string_new(NULL);
    redact_append(redactor, whole, text, size);
    redact_chunk(redactor, held, streamed, text, size / 2);
    redact_chunk(redactor, held, streamed, text + size / 2, size - size / 2);
    redact_append(redactor, streamed, held->str, held->len);
    g_assert(g_string_equal(whole, streamed));
    return 0;
}
