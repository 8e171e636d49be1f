// Turns the terminal's bytes into keys, pastes and mouse events, however reads split them.
#pragma once

#include "tui/key.h"

// A longer paste is dropped whole, and reported with no text.
#define INPUT_MAX_PASTE ((size_t)1024 * 1024)

typedef enum {
    INPUT_KEY,
    INPUT_PASTE,
    INPUT_CLICK,
    INPUT_WHEEL_UP,
    INPUT_WHEEL_DOWN,
} InputKind;

typedef struct {
    InputKind kind;
    Key key;          // INPUT_KEY
    const char *text; // INPUT_PASTE; valid until the next call on the decoder
    int x, y;         // mouse events; the top left cell is 0, 0
} InputEvent;

typedef struct InputDecoder InputDecoder;

InputDecoder *input_new(void);
void input_free(InputDecoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(InputDecoder, input_free)

void input_feed(InputDecoder *decoder, const char *bytes, size_t length);

// Ctrl-J is read as Enter and Ctrl-H as Backspace, since some terminals send those for them.
Key input_key_as_read(Key key);

// Takes the next complete event. Sequences that mean nothing to the console are skipped.
bool input_next(InputDecoder *decoder, InputEvent *event);

// How many milliseconds of silence settle the unfinished input, or -1 if there is none.
int input_patience(const InputDecoder *decoder);

// Settles unfinished input after that silence: a lone ESC byte is the Esc key.
bool input_give_up(InputDecoder *decoder, InputEvent *event);
