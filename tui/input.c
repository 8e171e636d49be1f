#include "tui/input.h"

#include <stdlib.h>
#include <string.h>

enum {
    ESC_PATIENCE_MS = 25,
    SEQUENCE_PATIENCE_MS = 250,
    PASTE_PATIENCE_MS = 3000,
    MAX_SEQUENCE = 32,
    PASTE_START = 200,
    CONSOLE_KEY_LENGTH = 4,
    LEGACY_MOUSE_LENGTH = 6,
    LEGACY_MOUSE_BIAS = 32,
};

static const char PASTE_END[] = "\033[201~";

struct InputDecoder {
    GString *bytes;
    size_t position; // bytes before it are decoded
    GString *paste;
    bool pasting;
};

typedef enum { DECODED, SKIPPED, INCOMPLETE } Outcome;

// Keys by the last byte of their sequence, or by the number before a final '~'.
static const struct {
    char final;
    int number;
    Key key;
} SEQUENCES[] = {
    {'A', 0, KEYCODE_UP},       {'B', 0, KEYCODE_DOWN},    {'C', 0, KEYCODE_RIGHT},
    {'D', 0, KEYCODE_LEFT},     {'H', 0, KEYCODE_HOME},    {'F', 0, KEYCODE_END},
    {'Z', 0, KEYCODE_BACK_TAB}, {'M', 0, KEYCODE_ENTER},   {'P', 0, KEYCODE_F1},
    {'Q', 0, KEYCODE_F1 + 1},   {'R', 0, KEYCODE_F1 + 2},  {'S', 0, KEYCODE_F1 + 3},
    {'~', 1, KEYCODE_HOME},     {'~', 2, KEYCODE_INSERT},  {'~', 3, KEYCODE_DELETE},
    {'~', 4, KEYCODE_END},      {'~', 5, KEYCODE_PAGE_UP}, {'~', 6, KEYCODE_PAGE_DOWN},
    {'~', 7, KEYCODE_HOME},     {'~', 8, KEYCODE_END},     {'~', 11, KEYCODE_F1},
    {'~', 12, KEYCODE_F1 + 1},  {'~', 13, KEYCODE_F1 + 2}, {'~', 14, KEYCODE_F1 + 3},
    {'~', 15, KEYCODE_F1 + 4},  {'~', 17, KEYCODE_F1 + 5}, {'~', 18, KEYCODE_F1 + 6},
    {'~', 19, KEYCODE_F1 + 7},  {'~', 20, KEYCODE_F1 + 8}, {'~', 21, KEYCODE_F1 + 9},
    {'~', 23, KEYCODE_F1 + 10}, {'~', 24, KEYCODE_F12},
};

InputDecoder *input_new(void) {
    InputDecoder *decoder = g_new0(InputDecoder, 1);
    decoder->bytes = g_string_new(NULL);
    decoder->paste = g_string_new(NULL);
    return decoder;
}

void input_free(InputDecoder *decoder) {
    g_string_free(decoder->bytes, TRUE);
    g_string_free(decoder->paste, TRUE);
    g_free(decoder);
}

void input_feed(InputDecoder *decoder, const char *bytes, size_t length) {
    g_string_erase(decoder->bytes, 0, (gssize)decoder->position);
    decoder->position = 0;
    g_string_append_len(decoder->bytes, bytes, (gssize)length);
}

static const char *unread(const InputDecoder *decoder) {
    return decoder->bytes->str + decoder->position;
}

static size_t unread_length(const InputDecoder *decoder) {
    return decoder->bytes->len - decoder->position;
}

static Outcome key_event(InputEvent *event, Key key) {
    *event = (InputEvent){.kind = INPUT_KEY, .key = key};
    return DECODED;
}

static Outcome mouse_event(InputEvent *event, int button, int column, int row) {
    enum { LEFT = 0, WHEEL_UP = 64, WHEEL_DOWN = 65 };
    if (button != LEFT && button != WHEEL_UP && button != WHEEL_DOWN)
        return SKIPPED;
    InputKind wheel = button == WHEEL_UP ? INPUT_WHEEL_UP : INPUT_WHEEL_DOWN;
    *event =
        (InputEvent){.kind = button == LEFT ? INPUT_CLICK : wheel, .x = column - 1, .y = row - 1};
    return DECODED;
}

static Outcome finish_paste(InputDecoder *decoder, InputEvent *event) {
    decoder->pasting = false;
    bool fits = decoder->paste->len <= INPUT_MAX_PASTE;
    *event = (InputEvent){.kind = INPUT_PASTE, .text = fits ? decoder->paste->str : NULL};
    return DECODED;
}

static Outcome decode_paste(InputDecoder *decoder, InputEvent *event) {
    for (; unread_length(decoder) > 0; decoder->position++) {
        size_t compared = MIN(unread_length(decoder), strlen(PASTE_END));
        if (memcmp(unread(decoder), PASTE_END, compared) == 0) {
            if (compared < strlen(PASTE_END))
                return INCOMPLETE;
            decoder->position += compared;
            return finish_paste(decoder, event);
        }
        if (*unread(decoder) && decoder->paste->len <= INPUT_MAX_PASTE)
            g_string_append_c(decoder->paste, *unread(decoder));
    }
    return INCOMPLETE;
}

Key input_key_as_read(Key key) {
    Key alt = key & KEYCODE_ALT;
    if (key == (alt | '\n'))
        return alt | KEYCODE_ENTER;
    return key == (alt | '\b') ? alt | KEYCODE_BACKSPACE : key;
}

// Decodes the character that starts `offset` bytes in, with `modifier` added.
static Outcome decode_character(InputDecoder *decoder, size_t offset, Key modifier,
                                InputEvent *event) {
    const char *start = unread(decoder) + offset;
    size_t available = unread_length(decoder) - offset;
    gunichar character = g_utf8_get_char_validated(start, (gssize)available);
    if (!g_unichar_validate(character)) {
        if (available < (size_t)(g_utf8_next_char(start) - start) && character == (gunichar)-2)
            return INCOMPLETE;
        decoder->position += offset + 1;
        return SKIPPED;
    }
    decoder->position += offset + (size_t)g_unichar_to_utf8(character, NULL);
    return key_event(event, input_key_as_read(character | modifier));
}

// Reads up to three numbers separated by ';'.
static void read_parameters(const char *text, int parameters[3]) {
    for (int i = 0; i < 3 && g_ascii_isdigit(*text); i++) {
        char *end;
        unsigned long value = strtoul(text, &end, 10);
        parameters[i] = (int)MIN(value, G_MAXINT16);
        text = *end == ';' ? end + 1 : end;
    }
}

static Outcome interpret_sequence(InputDecoder *decoder, const char *body, char final,
                                  InputEvent *event) {
    int parameters[3] = {0};
    bool mouse = body[0] == '<';
    read_parameters(body + mouse, parameters);
    if (mouse)
        return final == 'M' ? mouse_event(event, parameters[0], parameters[1], parameters[2])
                            : SKIPPED;
    if (final == '~' && parameters[0] == PASTE_START) {
        decoder->pasting = true;
        g_string_truncate(decoder->paste, 0);
        return SKIPPED;
    }
    // Terminals add a second parameter for modifiers. Ctrl and Alt both mean "by word".
    Key modifier = parameters[1] > 2 ? KEYCODE_ALT : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(SEQUENCES); i++)
        if (SEQUENCES[i].final == final && (final != '~' || SEQUENCES[i].number == parameters[0]))
            return key_event(event, SEQUENCES[i].key | modifier);
    return SKIPPED;
}

// Terminals without SGR reports send three raw bytes, which must not be taken for keys.
static Outcome decode_legacy_mouse(InputDecoder *decoder, InputEvent *event) {
    if (unread_length(decoder) < LEGACY_MOUSE_LENGTH)
        return INCOMPLETE;
    const unsigned char *report = (const unsigned char *)unread(decoder) + 3;
    decoder->position += LEGACY_MOUSE_LENGTH;
    return mouse_event(event, report[0] - LEGACY_MOUSE_BIAS, report[1] - LEGACY_MOUSE_BIAS,
                       report[2] - LEGACY_MOUSE_BIAS);
}

// The Linux console sends F1 to F5 as "ESC [ [" and a letter from A.
static Outcome decode_console_key(InputDecoder *decoder, InputEvent *event) {
    if (unread_length(decoder) < CONSOLE_KEY_LENGTH)
        return INCOMPLETE;
    char letter = unread(decoder)[CONSOLE_KEY_LENGTH - 1];
    decoder->position += CONSOLE_KEY_LENGTH;
    return letter >= 'A' && letter <= 'E' ? key_event(event, KEYCODE_F1 + (Key)(letter - 'A'))
                                          : SKIPPED;
}

// "ESC [" or "ESC O", then parameter bytes, then one final byte.
static Outcome decode_sequence(InputDecoder *decoder, InputEvent *event) {
    const char *start = unread(decoder);
    if (start[1] == '[' && start[2] == 'M')
        return decode_legacy_mouse(decoder, event);
    if (start[1] == '[' && start[2] == '[')
        return decode_console_key(decoder, event);
    size_t end = 2;
    while (end < MAX_SEQUENCE && start[end] >= ' ' && start[end] < '@')
        end++;
    if (end == unread_length(decoder))
        return INCOMPLETE;
    bool well_formed = start[end] >= '@' && start[end] <= '~';
    decoder->position += end + well_formed;
    return well_formed ? interpret_sequence(decoder, start + 2, start[end], event) : SKIPPED;
}

static Outcome decode(InputDecoder *decoder, InputEvent *event) {
    const char *start = unread(decoder);
    if (decoder->pasting)
        return decode_paste(decoder, event);
    if (unread_length(decoder) == 0)
        return INCOMPLETE;
    if (start[0] != KEYCODE_ESC)
        return decode_character(decoder, 0, 0, event);
    if (unread_length(decoder) == 1)
        return INCOMPLETE;
    if (start[1] == '[' || start[1] == 'O')
        return decode_sequence(decoder, event);
    if (start[1] == KEYCODE_ESC)
        return decode_character(decoder, 0, 0, event);
    return decode_character(decoder, 1, KEYCODE_ALT, event);
}

bool input_next(InputDecoder *decoder, InputEvent *event) {
    Outcome outcome;
    do
        outcome = decode(decoder, event);
    while (outcome == SKIPPED);
    return outcome == DECODED;
}

static bool holds_lone_esc(const InputDecoder *decoder) {
    return unread_length(decoder) == 1 && *unread(decoder) == KEYCODE_ESC;
}

int input_patience(const InputDecoder *decoder) {
    if (decoder->pasting)
        return PASTE_PATIENCE_MS;
    if (unread_length(decoder) == 0)
        return -1;
    return holds_lone_esc(decoder) ? ESC_PATIENCE_MS : SEQUENCE_PATIENCE_MS;
}

bool input_give_up(InputDecoder *decoder, InputEvent *event) {
    bool esc = holds_lone_esc(decoder);
    decoder->position = decoder->bytes->len;
    if (decoder->pasting)
        return finish_paste(decoder, event) == DECODED;
    return esc && key_event(event, KEYCODE_ESC) == DECODED;
}
