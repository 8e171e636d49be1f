// Fields laid end to end, each closed by a NUL: quick to write, hash, compare and read in place.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    PACKED_MAX_TEXT = 2048, // longer text is clipped, and ends in an ellipsis
    PACKED_MAX_ITEMS = 32,  // a longer list keeps its first ones
};

// NULL and "" pack alike. What is not UTF-8 becomes U+FFFD.
void pack_text(GString *out, const char *text);
void pack_number(GString *out, uint16_t number);
// Ends with an empty field. `items` may be NULL.
void pack_list(GString *out, const char *const *items);

typedef struct {
    const char *at;
    const char *end;
    bool overrun; // a field was missing or malformed
} Unpacker;

Unpacker unpacker_of(const void *bytes, size_t size);
// True if every field was there, and no more.
bool unpacker_done(const Unpacker *unpacker);

// Borrowed from the bytes; NULL for an empty field.
const char *unpack_text(Unpacker *unpacker);
uint16_t unpack_number(Unpacker *unpacker);

typedef struct {
    const char *items[PACKED_MAX_ITEMS + 1];
} PackedList;

void unpack_list(Unpacker *unpacker, PackedList *list);

// A key for a GHashTable, borrowing its bytes.
typedef struct {
    const char *bytes;
    size_t size;
} Packed;

guint packed_hash(const void *packed);
gboolean packed_equal(const void *left, const void *right);
