// Text on its way to a person: made safe for a terminal, measured, and matched against typos.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Some editors put it in front of UTF-8.
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef enum { CHARSET_UTF8, CHARSET_ASCII } Charset;

// True for what a terminal would obey or not show: controls, bidi marks, zero-width characters.
bool text_is_hidden(gunichar character);

// The one way that others' text reaches a terminal. Hidden characters (newlines too) and invalid
// UTF-8 become visible escapes such as \x1b and \u202e; with CHARSET_ASCII, all non-ASCII does.
// A negative length means up to the NUL.
void text_append_safe(GString *out, const char *text, gssize length, Charset charset);
// The same for UTF-8, as a new string.
char *text_safe(const char *text);

// Terminal cells, for text that is already safe.
int text_character_width(gunichar character);
int text_width(const char *text);

// The name that `typed` most likely means, or NULL when none is close. `names` ends in NULL.
const char *text_nearest(const char *typed, const char *const *names);
// "; did you mean 'NAME'?" or "", as a new string, to end an error message with.
char *text_hint(const char *typed, const char *const *names);

// "a, B ,,c" gives {"a", "B", "c"}.
GStrv text_split_list(const char *text);

// `word` as it must be typed in a shell: unchanged where that is safe, else quoted.
char *text_shell_word(const char *word);

// Orders the elements of a GPtrArray or GStrv of strings.
int text_compare_elements(const void *left, const void *right);

// Returned by value: `text_size(n).text` lives to the end of its expression.
typedef struct {
    char text[32];
} NumberText;

// "512 B", "1.5 KiB", "4 MiB".
NumberText text_size(guint64 bytes);
// "1,234,567".
NumberText text_count(gint64 count);

// on, off, true, false, yes or no, in any case, with any spaces around it.
bool text_parse_switch(const char *text, bool *value);
