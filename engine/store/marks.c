#include "engine/store/marks.h"

#include <string.h>

enum {
    RUN_BITS = sizeof((Marks){0}.runs) * 8,
    TEXT_BITS = sizeof((Marks){0}.text) * 8,
    BITS_PER_RUN = 3,
    GRAM = sizeof(uint32_t), // text is marked by each stretch of this many bytes
};

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)
// Makes capitals small. What else it confuses only costs a false "may".
#define FOLD UINT32_C(0x20202020)

static void set_bit(uint8_t *bits, size_t bit) {
    bits[bit / 8] |= 1 << bit % 8;
}

static bool has_bit(const uint8_t *bits, size_t bit) {
    return bits[bit / 8] & 1 << bit % 8;
}

static uint64_t hash_run(const char *run) {
    uint64_t hash = 0;
    for (; run && *run; run++)
        hash = (hash + (uint8_t)(*run | FOLD)) * GOLDEN_RATIO;
    return hash >> 16;
}

void marks_add_run(Marks *marks, const char *run) {
    uint64_t hash = hash_run(run);
    for (int i = 0; i < BITS_PER_RUN; i++, hash /= RUN_BITS)
        set_bit(marks->runs, hash % RUN_BITS);
}

bool marks_may_have_run(const Marks *marks, const char *run) {
    uint64_t hash = hash_run(run);
    for (int i = 0; i < BITS_PER_RUN; i++, hash /= RUN_BITS)
        if (!has_bit(marks->runs, hash % RUN_BITS))
            return false;
    return true;
}

static size_t bit_of_gram(const char *at) {
    uint32_t gram;
    memcpy(&gram, at, GRAM);
    return ((gram | FOLD) * GOLDEN_RATIO >> 40) % TEXT_BITS;
}

void marks_add_text(Marks *marks, Packed text) {
    for (size_t at = 0; at + GRAM <= text.size; at++)
        set_bit(marks->text, bit_of_gram(text.bytes + at));
}

bool marks_may_have_text(const Marks *marks, const char *pattern) {
    size_t literal = 0;
    for (const char *at = pattern; *at; at++) {
        literal = strchr("*?\\", *at) ? 0 : literal + 1;
        if (literal >= GRAM && !has_bit(marks->text, bit_of_gram(at + 1 - GRAM)))
            return false;
    }
    return true;
}
