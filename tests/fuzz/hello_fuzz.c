// The first bytes in a tunnel, in two pieces.
#include <glib.h>
#include <stdint.h>

#include "engine/gate/hello.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2)
        return 0;
    const char *bytes = (const char *)data;
    Hello *hello = hello_new();
    HelloState state = hello_read(hello, bytes, size / 2);
    if (state == HELLO_INCOMPLETE)
        state = hello_read(hello, bytes + size / 2, size - size / 2);
    g_assert(state != HELLO_NAMED || g_str_is_ascii(hello_name(hello)));
    hello_free(hello);
    return 0;
}
