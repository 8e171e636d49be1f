#include "tui/key.h"

#include <string.h>

// Where a key has several names, the first is the one shown.
static const struct {
    const char *name;
    Key key;
} NAMES[] = {
    {"Enter", KEYCODE_ENTER},
    {"Return", KEYCODE_ENTER},
    {"Esc", KEYCODE_ESC},
    {"Escape", KEYCODE_ESC},
    {"Space", ' '},
    {"Tab", KEYCODE_TAB},
    {"Shift-Tab", KEYCODE_BACK_TAB},
    {"Backspace", KEYCODE_BACKSPACE},
    {"Up", KEYCODE_UP},
    {"Down", KEYCODE_DOWN},
    {"Left", KEYCODE_LEFT},
    {"Right", KEYCODE_RIGHT},
    {"Home", KEYCODE_HOME},
    {"End", KEYCODE_END},
    {"PgUp", KEYCODE_PAGE_UP},
    {"PageUp", KEYCODE_PAGE_UP},
    {"PgDn", KEYCODE_PAGE_DOWN},
    {"PageDown", KEYCODE_PAGE_DOWN},
    {"Insert", KEYCODE_INSERT},
    {"Delete", KEYCODE_DELETE},
};

// What follows "Ctrl-" or "Ctrl+", or NULL if the name does not start with that modifier.
static const char *after_modifier(const char *name, const char *modifier) {
    size_t length = strlen(modifier);
    if (g_ascii_strncasecmp(name, modifier, length) != 0)
        return NULL;
    return name[length] == '-' || name[length] == '+' ? name + length + 1 : NULL;
}

static bool parse_without_alt(const char *name, Key *key) {
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        if (g_ascii_strcasecmp(name, NAMES[i].name) == 0) {
            *key = NAMES[i].key;
            return true;
        }
    }
    const char *letter = after_modifier(name, "Ctrl");
    if (letter && g_ascii_isalpha(letter[0]) && !letter[1]) {
        *key = KEYCODE_CTRL(letter[0]);
        return true;
    }
    guint64 number;
    if (g_ascii_toupper(name[0]) == 'F' &&
        g_ascii_string_to_unsigned(name + 1, 10, 1, 12, &number, NULL)) {
        *key = KEYCODE_F1 + (Key)number - 1;
        return true;
    }
    if (!g_utf8_validate(name, -1, NULL) || g_utf8_strlen(name, -1) != 1)
        return false;
    *key = g_utf8_get_char(name);
    return key_is_text(*key);
}

bool key_parse(const char *name, Key *key) {
    const char *rest = after_modifier(name, "Alt");
    if (!parse_without_alt(rest ? rest : name, key))
        return false;
    if (rest)
        *key |= KEYCODE_ALT;
    return true;
}

char *key_name(Key key) {
    const char *alt = key & KEYCODE_ALT ? "Alt-" : "";
    key &= ~(Key)KEYCODE_ALT;
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++)
        if (NAMES[i].key == key)
            return g_strconcat(alt, NAMES[i].name, NULL);
    if (key >= KEYCODE_F1)
        return g_strdup_printf("%sF%u", alt, key - KEYCODE_F1 + 1);
    if (key < ' ')
        return g_strdup_printf("%sCtrl-%c", alt, (char)(key + '@'));
    return g_string_free(g_string_append_unichar(g_string_new(alt), key), FALSE);
}

bool key_is_text(Key key) {
    return key < KEYCODE_UP && !g_unichar_iscntrl(key);
}
