// The terminal's bytes, in reads whose size the first byte picks.
#include <stdlib.h>

#include "tui/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(InputDecoder) decoder = input_new();
    InputEvent event;
    for (size_t at = 1; at < size; at += data[0] + 1U) {
        input_feed(decoder, (const char *)data + at, MIN(data[0] + 1U, size - at));
        while (input_next(decoder, &event))
            if (event.kind == INPUT_KEY)
                g_free(key_name(event.key));
    }
    input_give_up(decoder, &event);
    if (input_patience(decoder) >= 0)
        abort();
    return 0;
}
