#include "engine/bundle/wasm.h"

#include <stdbool.h>
#include <string.h>

enum { SECTION_IMPORT = 2, NUMBER_BITS = 35 };

typedef struct {
    const guint8 *data;
    size_t size, at;
} Reader;

// Unsigned LEB128, of at most five bytes.
static bool read_number(Reader *reader, guint64 *number) {
    *number = 0;
    for (int shift = 0; shift < NUMBER_BITS && reader->at < reader->size; shift += 7) {
        guint8 byte = reader->data[reader->at++];
        *number |= (guint64)(byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return true;
    }
    return false;
}

const char *wasm_obstacle(GBytes *module) {
    static const char header[8] = "\0asm\1\0\0", damaged[] = "is not a WASM module";
    Reader reader = {.at = sizeof header};
    reader.data = g_bytes_get_data(module, &reader.size);
    if (reader.size < sizeof header || memcmp(reader.data, header, sizeof header) != 0)
        return damaged;
    while (reader.at < reader.size) {
        guint8 section = reader.data[reader.at++];
        guint64 length, imports;
        if (!read_number(&reader, &length) || length > reader.size - reader.at)
            return damaged;
        if (section == SECTION_IMPORT)
            return read_number(&reader, &imports) && imports > 0
                       ? "has imports, and a module is given none"
                       : NULL;
        reader.at += length;
    }
    return NULL;
}
