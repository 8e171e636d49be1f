#include "engine/store/packed.h"

#include <stdlib.h>
#include <string.h>

static bool is_ascii(const char *text, size_t length) {
    uint64_t seen = 0;
    size_t at = 0;
    for (uint64_t word; at + sizeof word <= length; at += sizeof word) {
        memcpy(&word, text + at, sizeof word);
        seen |= word;
    }
    while (at < length)
        seen |= (uint8_t)text[at++];
    return (seen & UINT64_C(0x8080808080808080)) == 0;
}

// Its result passes through unchanged, so that a refusal read back packs to the same bytes.
static void pack_unusual_text(GString *out, const char *text, size_t length) {
    static const char ellipsis[] = "…";
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)length);
    if (strlen(valid) <= PACKED_MAX_TEXT) {
        g_string_append(out, valid);
        return;
    }
    const char *cut = g_utf8_prev_char(valid + PACKED_MAX_TEXT - strlen(ellipsis) + 1);
    g_string_append_len(out, valid, cut - valid);
    g_string_append(out, ellipsis);
}

void pack_text(GString *out, const char *text) {
    size_t length = text ? strnlen(text, PACKED_MAX_TEXT + 1) : 0;
    if (length <= PACKED_MAX_TEXT && is_ascii(text, length))
        g_string_append_len(out, text, (gssize)length);
    else
        pack_unusual_text(out, text, length);
    g_string_append_c(out, '\0');
}

static void append_digits(GString *out, unsigned number) {
    if (number >= 10)
        append_digits(out, number / 10);
    g_string_append_c(out, (char)('0' + number % 10));
}

void pack_number(GString *out, uint16_t number) {
    append_digits(out, number);
    g_string_append_c(out, '\0');
}

void pack_list(GString *out, const char *const *items) {
    for (size_t i = 0; items && i < PACKED_MAX_ITEMS && items[i]; i++)
        if (*items[i])
            pack_text(out, items[i]);
    g_string_append_c(out, '\0');
}

Unpacker unpacker_of(const void *bytes, size_t size) {
    const char *start = bytes ? bytes : "";
    return (Unpacker){.at = start, .end = start + size};
}

bool unpacker_done(const Unpacker *unpacker) {
    return !unpacker->overrun && unpacker->at == unpacker->end;
}

const char *unpack_text(Unpacker *unpacker) {
    const char *text = unpacker->at;
    const char *close = memchr(text, '\0', unpacker->end - text);
    if (!close) {
        unpacker->overrun = true;
        return NULL;
    }
    unpacker->at = close + 1;
    return *text ? text : NULL;
}

uint16_t unpack_number(Unpacker *unpacker) {
    const char *digits = unpack_text(unpacker);
    return digits ? (uint16_t)strtoul(digits, NULL, 10) : 0;
}

void unpack_list(Unpacker *unpacker, PackedList *list) {
    for (size_t i = 0; i <= PACKED_MAX_ITEMS; i++)
        if (!(list->items[i] = unpack_text(unpacker)))
            return;
    list->items[PACKED_MAX_ITEMS] = NULL;
    unpacker->overrun = true;
}

// A word at a time: g_bytes_hash() would cost as much as the insert that it precedes.
guint packed_hash(const void *packed) {
    const Packed *key = packed;
    uint64_t hash = key->size;
    for (size_t at = 0; at < key->size; at += sizeof hash) {
        uint64_t word = 0;
        if (key->size - at >= sizeof word)
            memcpy(&word, key->bytes + at, sizeof word);
        else
            memcpy(&word, key->bytes + at, key->size - at);
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return (guint)hash;
}

gboolean packed_equal(const void *left, const void *right) {
    const Packed *a = left, *b = right;
    return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}
