// An event stream, which must read the same whole as in pieces whose size the first byte picks.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "client/framing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static GString *events_in(const char *stream, size_t size, size_t step) {
    GString *events = g_string_new(NULL);
    g_autoptr(GString) bytes = g_string_new(NULL);
    Splitter splitter = {bytes};
    EventReader reader = {0};
    for (size_t at = 0; at < size; at += step) {
        g_string_append_len(bytes, stream + at, (gssize)MIN(step, size - at));
        for (const char *line; (line = splitter_next(&splitter));) {
            g_auto(Event) event = {0};
            if (!event_reader_take(&reader, line, &event))
                continue;
            const char *id = reader.last_id ? reader.last_id : "";
            if (id[strspn(id, G_CSET_DIGITS)]) // it goes back to the engine in a header
                abort();
            g_string_append_printf(events, "%s\n%s\n%s\n", id, event.name, event.text);
        }
        if (memchr(bytes->str, '\n', bytes->len))
            abort();
    }
    event_reader_clear(&reader);
    return events;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    g_autoptr(GString) whole = events_in((const char *)data + 1, size - 1, size);
    g_autoptr(GString) pieces = events_in((const char *)data + 1, size - 1, data[0] + 1U);
    if (!g_string_equal(whole, pieces))
        abort();
    return 0;
}
