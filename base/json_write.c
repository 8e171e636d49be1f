// jansson's writer prints 0.1 as 0.10000000000000001 and passes bidi and C1 controls through.
#include "base/json.h"

#include <string.h>

#include "base/text.h"

enum { COMPACT = -1 };

static void append_escape(GString *out, gunichar character) {
    static const char plain[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
    const char *known = character && character < 0x80 ? strchr(plain, (int)character) : NULL;
    if (known) {
        g_string_append_c(out, '\\');
        g_string_append_c(out, letters[known - plain]);
    } else if (character <= 0xffff) {
        g_string_append_printf(out, "\\u%04x", character);
    } else {
        character -= 0x10000;
        g_string_append_printf(out, "\\u%04x\\u%04x", 0xd800 + (character >> 10),
                               0xdc00 + (character & 0x3ff));
    }
}

void json_append_string(GString *out, const char *text, gssize length) {
    if (!text) {
        g_string_append(out, "null");
        return;
    }
    const char *end = text + (length < 0 ? strlen(text) : (size_t)length);
    g_string_append_c(out, '"');
    while (text < end) {
        const char *plain = text;
        while (text < end && g_ascii_isprint(*text) && *text != '"' && *text != '\\')
            text++;
        g_string_append_len(out, plain, text - plain);
        if (text == end)
            break;
        gunichar character = *text ? g_utf8_get_char_validated(text, end - text) : 0;
        bool valid = character < (gunichar)-2;
        if (!valid || character < 0x80 || text_is_hidden(character))
            append_escape(out, valid ? character : 0xfffd);
        else
            g_string_append_unichar(out, character);
        text = valid ? g_utf8_next_char(text) : text + 1;
    }
    g_string_append_c(out, '"');
}

static void append_integer(GString *out, json_int_t number) {
    char digits[24];
    g_string_append_len(out, digits, snprintf(digits, sizeof digits, "%lld", number));
}

static void append_real(GString *out, double number) {
    static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_ascii_strtod(g_ascii_formatd(digits, sizeof digits, formats[i], number), NULL) ==
            number)
            break;
    g_string_append(out, digits);
}

static void break_line(GString *out, int depth) {
    if (depth != COMPACT)
        g_string_append_printf(out, "\n%*s", depth * 2, "");
}

static void append_value(GString *out, const json_t *value, int depth);

static void append_container(GString *out, json_t *container, int depth) {
    bool object = json_is_object(container);
    size_t size = object ? json_object_size(container) : json_array_size(container);
    int inner = depth == COMPACT ? COMPACT : depth + 1;
    void *member = json_object_iter(container);
    g_string_append_c(out, object ? '{' : '[');
    for (size_t i = 0; i < size; i++, member = json_object_iter_next(container, member)) {
        if (i > 0)
            g_string_append_c(out, ',');
        break_line(out, inner);
        if (object) {
            json_append_string(out, json_object_iter_key(member),
                               (gssize)json_object_iter_key_len(member));
            g_string_append(out, depth == COMPACT ? ":" : ": ");
        }
        append_value(out, object ? json_object_iter_value(member) : json_array_get(container, i),
                     inner);
    }
    if (size > 0)
        break_line(out, depth);
    g_string_append_c(out, object ? '}' : ']');
}

static void append_value(GString *out, const json_t *value, int depth) {
    if (json_is_object(value) || json_is_array(value))
        append_container(out, (json_t *)value, depth);
    else if (json_is_string(value))
        json_append_string(out, json_string_value(value), (gssize)json_string_length(value));
    else if (json_is_integer(value))
        append_integer(out, json_integer_value(value));
    else if (json_is_real(value))
        append_real(out, json_real_value(value));
    else if (json_is_boolean(value))
        g_string_append(out, json_is_true(value) ? "true" : "false");
    else
        g_string_append(out, "null");
}

void json_append(GString *out, const json_t *value) {
    append_value(out, value, COMPACT);
}

static char *format(const json_t *value, int depth) {
    GString *out = g_string_new(NULL);
    append_value(out, value, depth);
    return g_string_free(out, FALSE);
}

char *json_format(const json_t *value) {
    return format(value, COMPACT);
}

char *json_format_pretty(const json_t *value) {
    return format(value, 0);
}
