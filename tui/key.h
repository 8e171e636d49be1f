// A key press, and its name in cordonrc and on the help screen.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// A Unicode character or one of the codes below, optionally with KEYCODE_ALT added.
typedef uint32_t Key;

#define KEYCODE_CTRL(letter) ((Key)(letter)&0x1fU)

enum {
    KEYCODE_TAB = '\t',
    KEYCODE_ENTER = '\r',
    KEYCODE_ESC = 0x1b,
    KEYCODE_BACKSPACE = 0x7f,

    KEYCODE_UP = 0x110000, // the first value past Unicode
    KEYCODE_DOWN,
    KEYCODE_LEFT,
    KEYCODE_RIGHT,
    KEYCODE_HOME,
    KEYCODE_END,
    KEYCODE_PAGE_UP,
    KEYCODE_PAGE_DOWN,
    KEYCODE_INSERT,
    KEYCODE_DELETE,
    KEYCODE_BACK_TAB,
    KEYCODE_F1,
    KEYCODE_F12 = KEYCODE_F1 + 11,

    KEYCODE_ALT = 1 << 24,
};

// Reads "j", "G", "Enter", "ctrl-d", "Alt-x" or "F5". Only single characters are case-sensitive.
bool key_parse(const char *name, Key *key);

// The name that key_parse reads back. The caller frees it.
char *key_name(Key key);

// Whether the key stands for a character that can be typed into a field.
bool key_is_text(Key key);
